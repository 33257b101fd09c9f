"""The native batch as an SB3 VecEnv."""

import os
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices

from voxelgym.api.outcomes import each_part, on_host
from voxelgym.api.vector import VoxelVectorEnv
from voxelgym.errors import whole

_STATISTICS = ("seed", "overflow", "success", "achievements", "task")


class VoxelVecEnv(VecEnv):
    """`num_worlds` worlds, with an env for each of their agents, who share one policy. Wrap it in `VecMonitor`.

    SB3 has no notion of an agent that is waiting, so one that terminates before its world ends has observations of
    zero and no reward until then, when all are done together.
    """

    def __init__(self, task: str | os.PathLike[str], num_worlds: int = 1, **options: Any) -> None:
        """The options are those of `gym.make_vec`. The batch may be on a GPU, though SB3 takes its data on the host."""
        for name in options.keys() & {"autoreset_mode", "copy"}:
            raise ValueError(f"{name} is not an option here: SB3 needs the values that VoxelVecEnv sets.")
        if "num_envs" in options:
            raise ValueError("Give num_worlds, not num_envs: SB3's num_envs is the worlds times their agents.")
        num_worlds = whole("num_worlds", num_worlds, 1, 2**24)
        self.envs = VoxelVectorEnv(task, num_worlds, autoreset_mode="SameStep", **options)
        self._agents = self.envs.num_agents or 1
        super().__init__(num_worlds * self._agents, self.envs.agent_observation_space, self.envs.agent_action_space)
        self.metadata = self.envs.metadata
        self._actions: Any = None

    def _rows(self, value: Any) -> np.ndarray:
        """On the host, with a row for each agent."""
        array = on_host(value)
        return array.reshape(self.num_envs, *array.shape[2:]) if self.envs.num_agents else array

    def reset(self) -> Any:
        """After `seed(s)`, world i has the seed `s + i`."""
        options = next((options for options in self._options if options), None)
        observations, _ = self.envs.reset(seed=self._seeds[0], options=options)
        self._reset_seeds()
        self._reset_options()
        return each_part(self._rows, observations)

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        actions = np.asarray(self._actions)
        if self.envs.num_agents and len(actions) == self.num_envs:
            actions = actions.reshape(self.envs.num_envs, self._agents, *actions.shape[1:])
        observations, rewards, terminated, truncated, info = self.envs.step(actions)
        observations = each_part(self._rows, observations)
        terminated, truncated = self._rows(terminated), self._rows(truncated)
        dones = np.repeat((terminated | truncated).reshape(-1, self._agents).all(1), self._agents)
        for part in observations.values() if isinstance(observations, dict) else [observations]:
            part[terminated & ~dones] = 0
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for row in np.flatnonzero(dones).tolist():
            infos[row] = self._last_info(info, row) | {"TimeLimit.truncated": not terminated[row]}
        return observations, self._rows(rewards).astype(np.float32), dones, infos

    def _last_info(self, info: dict[str, Any], row: int) -> dict[str, Any]:
        world, agent = divmod(row, self._agents)
        own = (agent,) if self.envs.num_agents else ()
        final, last = info["final_obs"], info["final_info"]
        final = final[world] if isinstance(final, np.ndarray) else each_part(lambda part: part[world], final)
        found: dict[str, Any] = {key: on_host(last[key][world]) for key in _STATISTICS if key in last}
        found = {key: value[own] if key in ("success", "achievements") else value[()] for key, value in found.items()}
        found |= {"is_success": bool(found["success"])} if "success" in found else {}
        return found | {"terminal_observation": each_part(lambda part: on_host(part[own]), final)}

    def action_masks(self) -> np.ndarray:
        """For MaskablePPO."""
        return self._rows(self.envs.action_masks())

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """The spaces are one agent's, and `world` is the one that it is in."""
        rows = list(self._get_indices(indices))
        if attr_name == "world":
            return [self.envs.worlds[row // self._agents] for row in rows]
        own = attr_name in ("observation_space", "action_space")
        return [getattr(self if own else self.envs, attr_name)] * len(rows)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """The envs share their attributes."""
        self.envs.set_attr(attr_name, [value] * self.envs.num_envs)

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        """An agent's result is that of its world, but for `action_masks`."""
        if method_name == "action_masks":
            masks = self.action_masks()
            return [masks[row] for row in self._get_indices(indices)]
        results = self.envs.call(method_name, *args, **kwargs)
        return [results[row // self._agents] for row in self._get_indices(indices)]

    def env_is_wrapped(
        self, wrapper_class: type[gym.Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        return [False] * len(list(self._get_indices(indices)))

    def get_images(self) -> Sequence[np.ndarray | None]:
        """A frame of each world."""
        return list(self.envs.render() or ())

    def close(self) -> None:
        self.envs.close()
