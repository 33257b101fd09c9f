"""`AsyncStep`: `step_async` and `step_wait` for a wrapped vector env, since Gymnasium's wrappers forward neither."""

import copy
import functools
from typing import Any

from gymnasium.vector import VectorActionWrapper, VectorEnv, VectorWrapper

from voxelgym.api.async_steps import AsyncSteps, Finish, Work
from voxelgym.api.vector import VoxelVectorEnv


def _keeps_actions(env: VectorEnv) -> bool:
    """Return whether the native env is given the actions that this one is."""
    while isinstance(env, VectorWrapper):
        if isinstance(env, VectorActionWrapper) or env.action_space is not env.env.action_space:
            return False
        env = env.env
    return True


class AsyncStep(AsyncSteps, VectorWrapper):
    """Give a wrapped vector env `step_async` and `step_wait`, which go through all of its wrappers. Apply it last.

    On the CPU the wrapped env's whole `step` runs on a background thread: its wrappers, and any `reward_fn`,
    `terminate_fn` and `on_reset`, so these must share no random generator or other state with the caller. If a wrapper
    changes the actions, bad ones are refused by `step_wait`, and not by `step_async`.

    Args:
        env: A native vector env, in any wrappers.

    Raises:
        TypeError: `env` is not a native vector env.
    """

    def __init__(self, env: VectorEnv) -> None:
        native = getattr(env, "unwrapped", None)
        if not isinstance(native, VoxelVectorEnv):
            raise TypeError(f"AsyncStep wraps a native vector env, from gym.make_vec, and not {env!r:.80}.")
        super().__init__(env)
        self._native, self._batch, self._checks_actions = native, native._batch, _keeps_actions(env)

    def _split_step(self, actions: Any) -> tuple[Work, Finish | None]:
        if self._checks_actions:
            self._native._begin_step("step_async()", actions)
        else:
            self._native._require_start("step_async()")
        own = actions.clone() if hasattr(actions, "clone") else copy.deepcopy(actions)
        return functools.partial(self.env.step, own), None
