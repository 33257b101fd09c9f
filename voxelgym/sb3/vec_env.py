"""`VoxelVecEnv`: the native batch as a Stable-Baselines3 VecEnv."""

import functools
import inspect
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices

from voxelgym.api.registry import TaskSource
from voxelgym.api.step_results import map_arrays, to_numpy
from voxelgym.api.vector import VoxelVectorEnv
from voxelgym.errors import check_choice, check_int, plain, scalar
from voxelgym.sb3.methods import EnvMethods
from voxelgym.sb3.rows import batch_options, chosen_rows, row_infos

_METHODS = {name for name in vars(EnvMethods) if not name.startswith("_")}


class VoxelVecEnv(VecEnv):
    """A batch of worlds as an SB3 VecEnv, with one env for each agent of each world. Wrap it in `VecMonitor`.

    It behaves as a `DummyVecEnv` of single envs does, and raises ValueError where one batch cannot. SB3 has no
    inactive agents, so an agent that terminates before its world ends gets observations of zero and no reward until
    then, when all of that world's agents are done together.

    Args:
        task: A task's id, its short name, the path of a task file, or a dict with the keys of one.
        num_worlds: The number of worlds. `num_envs` is this times the number of agents in each.
        **options: The arguments of `VoxelVectorEnv`, except `num_envs`, `autoreset_mode` and `copy`. With a CUDA
            `device`, results are still copied to NumPy arrays.

    Attributes:
        envs: The underlying `VoxelVectorEnv`.

    Raises:
        ValueError: The task or an option is invalid.
    """

    def __init__(self, task: TaskSource, num_worlds: int = 1, **options: Any) -> None:
        for name in options.keys() & {"autoreset_mode", "copy"}:
            raise ValueError(f"{name} is not an option here: SB3 needs the values that VoxelVecEnv sets.")
        if "num_envs" in options:
            raise ValueError("Give num_worlds, not num_envs: SB3's num_envs is the worlds times their agents.")
        num_worlds = check_int("num_worlds", num_worlds, 1, 2**24)
        self.envs = VoxelVectorEnv(task, num_worlds, autoreset_mode="SameStep", **options)
        if self.envs._keyboard:
            raise ValueError('Stable-Baselines3 has no Dict actions, which "keyboard" is: use actions="multi".')
        self._agents, self._worlds = self.envs.num_agents or 1, list(range(num_worlds))
        self._attributes: dict[str, dict[int, Any]] = {}  # the user's own, with the values of those rows that differ
        self._actions: Any = None
        super().__init__(num_worlds * self._agents, self.envs.agent_observation_space, self.envs.agent_action_space)
        self.metadata = self.get_attr("metadata", 0)[0]

    def _rows(self, value: Any) -> np.ndarray:
        """Convert one of the batch's arrays to NumPy, with a row for each agent."""
        array = to_numpy(value)
        return array.reshape(self.num_envs, *array.shape[2:]) if self.envs.num_agents else array

    def _infos(self, info: Mapping[str, Any], worlds: list[int]) -> dict[int, dict[str, Any]]:
        """Return the info of each agent of these worlds, by row."""
        rows = (world * self._agents + agent for world in worlds for agent in range(self._agents))
        return dict(zip(rows, row_infos(info, worlds, self._agents), strict=True))

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Set the seeds of the next reset.

        Args:
            seed: World i gets `seed + i`. With None, it is drawn at random.

        Returns:
            The seed of each env's world.
        """
        seeds = super().seed(scalar(seed))
        self._seeds = [seeds[row // self._agents] for row in range(self.num_envs)]
        return self._seeds

    def set_options(self, options: Sequence[Mapping[str, Any]] | Mapping[str, Any] | None = None) -> None:
        """Set the options of the next reset.

        Args:
            options: One dict of `VoxelVectorEnv.reset` options for all envs, a dict for each env, or None. Only
                `tasks`, `elapsed_steps` and `world_seed` may differ between envs.

        Raises:
            ValueError: The length is wrong, another option differs, or the agents of one world have different options.
        """
        each = [options] * self.num_envs if options is None or isinstance(options, Mapping) else options
        if len(each) != self.num_envs:
            raise ValueError(f"Give one dict of options, or one for each of the {self.num_envs} envs, not {len(each)}.")
        copies = [plain(dict(one or {})) for one in each]
        batch_options(copies, self._agents)
        self._options = copies

    def reset(self) -> Any:
        """Reset the worlds, with any seeds and options that have been set, and store their infos in `reset_infos`.

        Returns:
            The observations: an array, or a dict of arrays, with a row for each env.

        Raises:
            ValueError: A seed or an option is invalid.
        """
        options, tasks = batch_options(self._options, self._agents)
        if tasks:
            self.envs.set_tasks(list(tasks.values()), list(tasks))
        observations, info = self.envs.reset(seed=self._seeds[0], options=options)
        for row, one in self._infos(info, np.flatnonzero(to_numpy(info["_seed"])).tolist()).items():
            self.reset_infos[row] = one
        self._reset_seeds()
        self._reset_options()
        return map_arrays(self._rows, observations)

    def step_async(self, actions: np.ndarray) -> None:
        """Store the actions for `step_wait`, which does the work.

        SB3 always calls the two back to back, so a step in the background would only add the cost of a thread.

        Args:
            actions: Integers of shape (num_envs,), or (num_envs, heads) for "multi" actions.
        """
        self._actions = actions

    def step_wait(self) -> Any:
        """Step every world with the stored actions, and reset those that end.

        Returns:
            `(observations, rewards, dones, infos)`. Rewards (float32) and dones have shape (num_envs,). Each info has
            "TimeLimit.truncated" and, if its env is done, "terminal_observation".

        Raises:
            ResetNeeded: `reset` has not been called.
            ValueError: The actions are outside the action space.
        """
        observations, rewards, terminated, truncated, info = self.envs.step(self._batch_actions())
        observations = map_arrays(self._rows, observations)
        terminated, truncated = self._rows(terminated), self._rows(truncated)
        ended = (terminated | truncated).reshape(-1, self._agents).all(1)
        dones = np.repeat(ended, self._agents)
        for part in observations.values() if isinstance(observations, dict) else [observations]:
            part[terminated & ~dones] = 0
        infos = list(self._infos(info, self._worlds).values())
        if ended.any():
            for row, last in self._infos(info["final_info"], np.flatnonzero(ended).tolist()).items():
                last["terminal_observation"] = self._last_observation(info["final_obs"], row)
                self.reset_infos[row], infos[row] = infos[row], last
        for one, timed_out in zip(infos, (dones & ~terminated).tolist(), strict=True):
            one["TimeLimit.truncated"] = timed_out
        return observations, self._rows(rewards).astype(np.float32), dones, infos

    def _batch_actions(self) -> np.ndarray:
        """Return the stored actions in the batch's shape, with any names converted to numbers."""
        actions = to_numpy(self._actions)
        if actions.dtype.kind == "U" and actions.ndim == 1:
            names = self.envs.action_names
            actions = np.array([names.index(check_choice("action", name.strip(), names)) for name in actions.tolist()])
        if self.envs.num_agents and actions.shape[:1] == (self.num_envs,):
            return actions.reshape(self.envs.num_envs, self._agents, *actions.shape[1:])
        return actions

    def _last_observation(self, final: Any, row: int) -> Any:
        """Return one row's terminal observation from `final_obs`, whose layout differs between the CPU and CUDA."""
        world, agent = divmod(row, self._agents)
        final = final[world] if isinstance(final, np.ndarray) else map_arrays(lambda part: part[world], final)
        return map_arrays(lambda part: to_numpy(part[agent] if self.envs.num_agents else part), final)

    def action_masks(self) -> np.ndarray:
        """Return which actions could have an effect now, for MaskablePPO.

        Returns:
            Bools of shape (num_envs, actions). For "multi" actions, the choices of all heads are concatenated.

        Raises:
            ResetNeeded: `reset` has not been called.
        """
        return self._rows(self.envs.action_masks())

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """Get an attribute of some or all envs, as if each were a single env.

        Args:
            attr_name: The attribute. "world" gives a view of the env's world. A method is bound to that env alone.
            indices: The envs: an index, a sequence of them, or None for all.

        Returns:
            A value for each chosen env.

        Raises:
            AttributeError: There is no such attribute.
            IndexError: An index is out of range.
        """
        rows, own = chosen_rows(indices, self.num_envs), self._attributes.get(attr_name, {})
        if all(row in own for row in rows):
            return [own[row] for row in rows]
        if attr_name in ("observation_space", "action_space"):
            return [getattr(self, attr_name)] * len(rows)
        if attr_name not in self._attributes and self._is_method(attr_name):
            return [functools.partial(self._call_one, attr_name, row) for row in rows]
        by_world = self.envs._per_world.get(self.envs, attr_name)
        return [own[row] if row in own else by_world[row // self._agents] for row in rows]

    def _is_method(self, name: str) -> bool:
        return name in _METHODS or inspect.ismethod(getattr(self.envs, name, None))

    def _call_one(self, name: str, row: int, /, *args: Any, **kwargs: Any) -> Any:
        return self.env_method(name, *args, indices=row, **kwargs)[0]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Set an attribute of some or all envs.

        Args:
            attr_name: The attribute. One that the batch itself has can only be set for all envs.
            value: The value that each chosen env gets.
            indices: The envs: an index, a sequence of them, or None for all.

        Raises:
            ValueError: The attribute is an option, or all envs share it and only some are chosen.
            IndexError: An index is out of range.
        """
        rows, batch = chosen_rows(indices, self.num_envs), self.envs
        for_all = len(set(rows)) == self.num_envs
        known = attr_name == "world" or attr_name in batch._FIXED or hasattr(batch, attr_name)
        if attr_name in self._attributes or not known:
            self._attributes.setdefault(attr_name, {}).update(dict.fromkeys(rows, value))
            if for_all:
                setattr(batch, attr_name, value)
                self._attributes[attr_name].clear()
        elif for_all:
            batch.set_attr(attr_name, [value] * batch.num_envs)
        elif rows:
            raise ValueError(f"All envs of a batch share {attr_name}, so it cannot be set for indices {rows}.")

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        """Call a single env's method for some or all envs. The other envs do not change.

        Args:
            method_name: The method, such as "action_masks", "snapshot" or "set_tasks".
            *args: Passed to the method.
            indices: The envs: an index, a sequence of them, or None for all.
            **kwargs: Passed to the method.

        Returns:
            A result for each chosen env.

        Raises:
            ValueError: The method is "step" or "close", or it would also change envs that are not chosen.
            AttributeError: There is no such method.
        """
        rows = chosen_rows(indices, self.num_envs)
        if not rows:
            return []
        if method_name in self._attributes or not self._is_method(method_name):
            values = self.get_attr(method_name, rows)
            return [value(*args, **kwargs) if callable(value) else value for value in values]
        if method_name in _METHODS:
            return list(getattr(EnvMethods(self, rows), method_name)(*args, **kwargs))
        if len(set(rows)) < self.num_envs:
            raise ValueError(f"{method_name}() acts on the whole batch, so it cannot be called for indices {rows}.")
        return [getattr(self.envs, method_name)(*args, **kwargs)] * len(rows)

    def env_is_wrapped(
        self, wrapper_class: type[gym.Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        """Report that no env is wrapped: the worlds of a batch have no Gymnasium wrappers.

        Args:
            wrapper_class: Ignored.
            indices: The envs: an index, a sequence of them, or None for all.

        Returns:
            False for each chosen env.
        """
        return [False] * len(chosen_rows(indices, self.num_envs))

    def get_images(self) -> Sequence[np.ndarray | None]:
        """Draw each world.

        Returns:
            A uint8 array of shape (height, width, 3) for each world. Unless `render_mode` is "rgb_array", it warns,
            and each entry is None.
        """
        if self.envs.render_mode != "rgb_array":
            warnings.warn(f'The render mode is {self.envs.render_mode}, and images need "rgb_array".', stacklevel=2)
            return [None] * self.envs.num_envs
        return list(self.envs.render())

    def close(self) -> None:
        """Free the worlds' memory."""
        self.envs.close()
