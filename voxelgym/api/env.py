"""One world as a Gymnasium env."""

import os
from typing import Any

import gymnasium as gym
import numpy as np

from voxelgym.api.common import METADATA, TaskInterface, checked_render_mode, make_setup
from voxelgym.api.events import RewardFunction, apply_reward_function, checked_reward_function
from voxelgym.api.seeds import LARGEST_SEED, checked_seed, fresh_seeds
from voxelgym.api.text import describe
from voxelgym.backends.cpu import CpuBackend
from voxelgym.batch.batch import Batch
from voxelgym.batch.snapshot import Snapshot
from voxelgym.batch.world_view import WorldView
from voxelgym.errors import choice, unknown
from voxelgym.sensors.catalogue import TEXT

_VECTOR_OPTIONS = {"device", "num_threads", "autoreset_mode", "copy", "tasks"}


class VoxelEnv(TaskInterface, gym.Env[Any, Any]):
    """What `gym.make("voxelgym/<Task>-v0", **options)` builds. The step limit is Gymnasium's TimeLimit wrapper."""

    metadata = METADATA

    def __init__(
        self,
        task: str | os.PathLike[str] = "Sandbox",
        render_mode: str | None = None,
        *,
        reward_fn: RewardFunction | None = None,
        **options: Any,
    ) -> None:
        for name in _VECTOR_OPTIONS & options.keys():
            raise ValueError(f"{name} is an option of the native vector env: use gym.make_vec.")
        self.render_mode = checked_render_mode(render_mode)
        self._reward_function = checked_reward_function(reward_fn)
        self._adopt(Batch([make_setup(task, options)], 1, CpuBackend(1), events=reward_fn is not None))
        self.observation_space, self.action_space = self._make_observation_space(), self._make_action_space()

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        for name in options or ():
            raise unknown("reset option", name, ())
        seed = checked_seed(seed)
        super().reset(seed=seed)
        if seed is None and not self._batch.started:
            (seed,) = fresh_seeds(self.np_random, 1)
        self._batch.reset(np.ones(1, bool), [seed])
        return self._observation(), self._info()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """A "discrete" action may also be given by its name."""
        self._require_start("step()")
        if isinstance(action, str) and self._batch.setup.discrete:
            action = self.action_names.index(choice("action", action.strip(), self.action_names))
        self._batch.step(self._checked_actions(action, ()))
        if self._reward_function:
            apply_reward_function(self._reward_function, self._batch)
        reward, terminated, truncated = (
            self._batch.buffers[name].item() for name in ("reward", "terminated", "truncated")
        )
        return self._observation(), reward, terminated, truncated, self._info()

    def render(self) -> Any:
        """The player's view at `render_size`, if `render_mode` is "rgb_array"."""
        if self.render_mode is None:
            gym.logger.warn('render() needs gym.make(..., render_mode="rgb_array").')
            return None
        self._require_start("render()")
        return self._studio.frame(0)

    @property
    def world(self) -> WorldView:
        self._require_start("using the world")
        return WorldView(self._batch, 0)

    def snapshot(self) -> Snapshot:
        """The whole state, random state included."""
        self._require_start("snapshot()")
        return self._batch.snapshot([0])

    def restore(self, snapshot: Snapshot) -> Any:
        """Returns to a snapshot, and gives the observation there. Wrappers keep their own state."""
        self._batch.restore(snapshot, [0])
        return self._observation()

    def state_hash(self) -> int:
        """64 bits that are equal for equal states, on any device."""
        self._require_start("state_hash()")
        return self._batch.images([0])[0].hash()

    def _observation(self) -> Any:
        setup, batched = self._batch.setup, self._batch.observation(copy=False)
        if not isinstance(batched, dict):
            return batched[0].copy()
        parts = {name: describe(self._batch) if name == TEXT else batched[name][0].copy() for name in setup.sensors}
        return parts[TEXT] if setup.options.obs == TEXT else parts

    def _info(self) -> dict[str, Any]:
        buffers = self._batch.buffers
        info = {
            key: buffers[key][0].copy() if key == "achievements" else buffers[key].item() for key in self._info_keys
        }
        return info | {"seed": np.uint64(info["seed"] & LARGEST_SEED)}
