"""The Gymnasium env: one world with one agent."""

from typing import Any

import gymnasium as gym
import numpy as np

from voxelgym.api.base_env import METADATA
from voxelgym.api.callbacks import Callbacks, EventFunction, ResetFunction
from voxelgym.api.one_world import OneWorld
from voxelgym.api.registry import TaskSource
from voxelgym.api.seeds import checked_seed
from voxelgym.batch.locking import synchronized
from voxelgym.batch.snapshot import Snapshot
from voxelgym.errors import choice_error


@synchronized
class VoxelEnv(OneWorld, gym.Env[Any, Any]):
    """One world with one agent, as a Gymnasium env. `gym.make("voxelgym/<Task>-v0", **options)` builds it.

    It has no step limit of its own: `gym.make` adds Gymnasium's `TimeLimit` wrapper.

    Args:
        task: A task's id, its short name (such as "Treechop"), the path of a task file, or a dict with its keys.
        render_mode: None, or "rgb_array" to make `render` return frames.
        reward_fn: Replaces the task's reward. It takes a step's `Events`, and returns one number.
        terminate_fn: Ends episodes, besides the task's own ends. It takes a step's `Events`, and returns one bool.
        on_reset: Called as `on_reset(env, indices)` after each reset, and before the first observation.
        **options: Env options, such as `obs`, `actions` and `terrain`. They override the task's defaults.

    Raises:
        ValueError: The task or an option is invalid, or the task has several agents.
    """

    metadata = METADATA
    _SELF_LOCKING = ("step",)  # the wrapper would take a twelfth of its time

    def __init__(
        self,
        task: TaskSource = "Sandbox",
        render_mode: str | None = None,
        *,
        reward_fn: EventFunction | None = None,
        terminate_fn: EventFunction | None = None,
        on_reset: ResetFunction | None = None,
        **options: Any,
    ) -> None:
        config = self._checked_config(task, options)
        if config.players > 1:
            raise ValueError(
                f"{config.file.id} has {config.players} agents: use voxelgym.parallel_env or gym.make_vec."
            )
        self._open(config, render_mode, Callbacks(reward_fn, terminate_fn, on_reset))
        self.observation_space, self.action_space = self.agent_observation_space, self.agent_action_space

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """Start a new episode.

        Args:
            seed: The world's seed, from 0 to 2**64 - 1. With None, it is derived from the last episode's seed, or
                drawn at random for the first episode. With the option `seed_pool`, it seeds the draws from the pool.
            options: A dict whose one key, `world_seed`, starts exactly that world, with or without a pool.

        Returns:
            The first observation, and an info dict that includes the episode's `seed`.

        Raises:
            ValueError: The seed or an option is invalid.
        """
        for name in options or ():
            if name != "world_seed":
                raise choice_error("reset option", name, ["world_seed"])
        seed, world_seeds = checked_seed(seed), self._world_seeds(options)
        super().reset(seed=seed)
        self._restart(seed, world_seeds, self.np_random)
        self._callbacks.after_restart(self, np.ones(1, bool))
        return self._observation(0), self._info(0)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Advance the world by one step, which is `ticks_per_step` ticks.

        Args:
            action: For "discrete" actions, a number or a name from `action_names`. For "multi", integers of shape
                (heads,), as `action()` returns them. For "keyboard", a dict in which a missing key is 0.

        Returns:
            `(observation, reward, terminated, truncated, info)`, as in Gymnasium. The observation is a new copy.

        Raises:
            ResetNeeded: `reset` has not been called.
            ValueError: The action is outside the action space. The world is unchanged.
        """
        with self._batch.lock: return self._take_step(action)  # fmt: skip  # noqa: E701  # see `holding_lock`

    def _take_step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self._require_start("step()")
        self._callbacks.refuse_inside_on_reset("step()")
        self._callbacks.step(self._batch, self._checked_action(action))
        buffers = self._batch.buffers
        terminated, truncated = buffers["terminated"].item(), buffers["truncated"].item()
        return self._observation(0), buffers["reward"].item(), terminated, truncated, self._info(0)

    def observe(self) -> Any:
        """Observe the world now, with any edits made since the last step. No time passes, and no state changes.

        Returns:
            The observation, as `step` gives it.

        Raises:
            ResetNeeded: `reset` has not been called.
        """
        self._require_start("observe()")
        self._batch.refresh()
        return self._observation(0)

    def set_wrapper_attr(self, name: str, value: Any, *, force: bool = True) -> bool:
        """Set an attribute, as Gymnasium's method of this name does.

        Args:
            name: The attribute's name.
            value: Its new value.
            force: Whether to create the attribute if it does not exist.

        Returns:
            Whether it was set.

        Raises:
            ValueError: `name` is an option, and those are fixed when the env is made.
        """
        if name in self._FIXED and not hasattr(self, name):
            raise self._fixed_option_error(name)
        return super().set_wrapper_attr(name, value, force=force)

    def action_masks(self) -> np.ndarray:
        """Return which actions could have an effect now, in the form that MaskablePPO takes.

        Returns:
            Bools of shape (actions,). For "multi" actions, the choices of all heads are concatenated.

        Raises:
            ResetNeeded: `reset` has not been called.
            ValueError: The env has "keyboard" actions.
        """
        self._require_start("action_masks()")
        return np.asarray(self._action_masks()[0])

    def restore(self, snapshot: Snapshot) -> Any:
        """Put the world back in a saved state. Wrappers, such as `TimeLimit`, keep their own state.

        Args:
            snapshot: A snapshot of one world, from `snapshot()`.

        Returns:
            The observation in that state.

        Raises:
            TypeError: `snapshot` is not a `Snapshot`.
            ValueError: It has several worlds, or is of another task, terrain or rules version.
        """
        self._batch.restore(snapshot, [0])
        return self._observation(0)
