"""The native batch as an SB3 VecEnv."""

import functools
import inspect
import os
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices

from voxelgym.api.step_results import each_part, on_host
from voxelgym.api.vector import VoxelVectorEnv
from voxelgym.errors import check_choice, check_int, plain, scalar
from voxelgym.sb3.methods import Methods
from voxelgym.sb3.rows import batch_options, chosen_rows, row_infos

_METHODS = {name for name in vars(Methods) if not name.startswith("_")}


class VoxelVecEnv(VecEnv):
    """Runs `num_worlds` worlds as a VecEnv, with an env for each of their agents. Wrap it in `VecMonitor`.

    It behaves as a `DummyVecEnv` of single envs does, and raises where one batch cannot. SB3 has no notion of an agent
    that is waiting, so one that terminates before its world ends has observations of zero and no reward until then,
    when all are done together.
    """

    def __init__(self, task: str | os.PathLike[str], num_worlds: int = 1, **options: Any) -> None:
        """The options are those of `gym.make_vec`. The batch may be on a GPU, though SB3 takes its data on the host."""
        for name in options.keys() & {"autoreset_mode", "copy"}:
            raise ValueError(f"{name} is not an option here: SB3 needs the values that VoxelVecEnv sets.")
        if "num_envs" in options:
            raise ValueError("Give num_worlds, not num_envs: SB3's num_envs is the worlds times their agents.")
        num_worlds = check_int("num_worlds", num_worlds, 1, 2**24)
        self.envs = VoxelVectorEnv(task, num_worlds, autoreset_mode="SameStep", **options)
        self._agents, self._worlds = self.envs.num_agents or 1, list(range(num_worlds))
        self._attributes: dict[str, dict[int, Any]] = {}  # the user's own, with the values of those rows that differ
        self._actions: Any = None
        super().__init__(num_worlds * self._agents, self.envs.agent_observation_space, self.envs.agent_action_space)
        self.metadata = self.get_attr("metadata", 0)[0]

    def _rows(self, value: Any) -> np.ndarray:
        """Brings an array of the batch to the host, with a row for each agent."""
        array = on_host(value)
        return array.reshape(self.num_envs, *array.shape[2:]) if self.envs.num_agents else array

    def _infos(self, info: Mapping[str, Any], worlds: list[int]) -> dict[int, dict[str, Any]]:
        """Returns the info of each agent of these worlds, by row."""
        rows = (world * self._agents + agent for world in worlds for agent in range(self._agents))
        return dict(zip(rows, row_infos(info, worlds, self._agents), strict=True))

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Gives world i the seed `seed + i` at the next reset, and returns the seed of each env's world."""
        seeds = super().seed(scalar(seed))
        self._seeds = [seeds[row // self._agents] for row in range(self.num_envs)]
        return self._seeds

    def set_options(self, options: Sequence[Mapping[str, Any]] | Mapping[str, Any] | None = None) -> None:
        """Sets the options of the next reset: one dict for all envs, or one for each."""
        each = [options] * self.num_envs if options is None or isinstance(options, Mapping) else options
        if len(each) != self.num_envs:
            raise ValueError(f"Give one dict of options, or one for each of the {self.num_envs} envs, not {len(each)}.")
        copies = [plain(dict(one or {})) for one in each]
        batch_options(copies, self._agents)
        self._options = copies

    def reset(self) -> Any:
        options, tasks = batch_options(self._options, self._agents)
        if tasks:
            self.envs.set_tasks(list(tasks.values()), list(tasks))
        observations, info = self.envs.reset(seed=self._seeds[0], options=options)
        for row, one in self._infos(info, np.flatnonzero(on_host(info["_seed"])).tolist()).items():
            self.reset_infos[row] = one
        self._reset_seeds()
        self._reset_options()
        return each_part(self._rows, observations)

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        observations, rewards, terminated, truncated, info = self.envs.step(self._batch_actions())
        observations = each_part(self._rows, observations)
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
        actions = on_host(self._actions)
        if actions.dtype.kind == "U" and actions.ndim == 1:
            names = self.envs.action_names
            actions = np.array([names.index(check_choice("action", name.strip(), names)) for name in actions.tolist()])
        if self.envs.num_agents and actions.shape[:1] == (self.num_envs,):
            return actions.reshape(self.envs.num_envs, self._agents, *actions.shape[1:])
        return actions

    def _last_observation(self, final: Any, row: int) -> Any:
        world, agent = divmod(row, self._agents)
        final = final[world] if isinstance(final, np.ndarray) else each_part(lambda part: part[world], final)
        return each_part(lambda part: on_host(part[agent] if self.envs.num_agents else part), final)

    def action_masks(self) -> np.ndarray:
        """Returns a row of flat bools for each env, for MaskablePPO."""
        return self._rows(self.envs.action_masks())

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """Returns each chosen env's attribute. `world` is the world that it is in, and a method acts on it alone."""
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
        """Sets an attribute of the chosen envs. One that the batch itself has can be set only for all of them."""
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
        """Calls a method for the chosen envs, and returns each one's result. No other env changes."""
        rows = chosen_rows(indices, self.num_envs)
        if not rows:
            return []
        if method_name in self._attributes or not self._is_method(method_name):
            values = self.get_attr(method_name, rows)
            return [value(*args, **kwargs) if callable(value) else value for value in values]
        if method_name in _METHODS:
            return list(getattr(Methods(self, rows), method_name)(*args, **kwargs))
        if len(set(rows)) < self.num_envs:
            raise ValueError(f"{method_name}() acts on the whole batch, so it cannot be called for indices {rows}.")
        return [getattr(self.envs, method_name)(*args, **kwargs)] * len(rows)

    def env_is_wrapped(
        self, wrapper_class: type[gym.Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        """Returns False for each chosen env: the worlds of a batch have no Gymnasium wrappers."""
        return [False] * len(chosen_rows(indices, self.num_envs))

    def get_images(self) -> Sequence[np.ndarray | None]:
        """Returns a frame of each world."""
        if self.envs.render_mode != "rgb_array":
            warnings.warn(f'The render mode is {self.envs.render_mode}, and images need "rgb_array".', stacklevel=2)
            return [None] * self.envs.num_envs
        return list(self.envs.render())

    def close(self) -> None:
        self.envs.close()
