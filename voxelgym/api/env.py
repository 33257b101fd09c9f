"""One world as a Gymnasium env."""

import os
from typing import Any

import gymnasium as gym
import numpy as np

from voxelgym.api.common import METADATA
from voxelgym.api.events import RewardFunction, step_batch
from voxelgym.api.one_world import OneWorld
from voxelgym.api.seeds import checked_seed
from voxelgym.batch.locking import synchronized
from voxelgym.batch.snapshot import Snapshot
from voxelgym.errors import choice_error


@synchronized
class VoxelEnv(OneWorld, gym.Env[Any, Any]):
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
        setup = self._checked_setup(task, options)
        if setup.players > 1:
            raise ValueError(
                f"{setup.file.id} has {setup.players} agents: use voxelgym.parallel_env or gym.make_vec, not gym.make."
            )
        self._open(setup, render_mode, reward_fn)
        self.observation_space, self.action_space = self.agent_observation_space, self.agent_action_space

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        for name in options or ():
            raise choice_error("reset option", name, ())
        seed = checked_seed(seed)
        super().reset(seed=seed)
        self._restart(seed, self.np_random)
        return self._observation(0), self._info(0)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """A "discrete" action may also be given by its name."""
        self._require_start("step()")
        step_batch(self._batch, self._checked_action(action), self._reward_function)
        reward, terminated, truncated = (
            self._batch.buffers[name].item() for name in ("reward", "terminated", "truncated")
        )
        return self._observation(0), reward, terminated, truncated, self._info(0)

    def set_wrapper_attr(self, name: str, value: Any, *, force: bool = True) -> bool:
        """Set an attribute as Gymnasium does, but raise ValueError for an option, which would have no effect."""
        if name in self._FIXED and not hasattr(self, name):
            raise self._fixed_option_error(name)
        return super().set_wrapper_attr(name, value, force=force)

    def action_masks(self) -> np.ndarray:
        """The actions that could do something, as flat bools for MaskablePPO; for "multi", head by head."""
        self._require_start("action_masks()")
        return np.asarray(self._action_masks()[0])

    def restore(self, snapshot: Snapshot) -> Any:
        """Returns to a snapshot, and gives the observation there. Wrappers keep their own state."""
        self._batch.restore(snapshot, [0])
        return self._observation(0)
