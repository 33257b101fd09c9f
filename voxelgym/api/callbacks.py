"""The options that are Python functions: `reward_fn`, `terminate_fn` and `on_reset`, and the steps that call them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from voxelgym.api.action_failures import step_and_record_failures
from voxelgym.api.events import Events
from voxelgym.batch.batch import Batch
from voxelgym.batch.levels import DRAW_SEED, DRAWS, EPISODES
from voxelgym.tasks.callbacks import accept_edits

EventFunction = Callable[[Events], Any]
ResetFunction = Callable[[Any, np.ndarray], object]
_ARGUMENTS = {"reward_fn": "a step's events", "terminate_fn": "a step's events", "on_reset": "(envs, indices)"}
CALLBACK_NAMES = tuple(_ARGUMENTS)


class Callbacks:
    """One env's Python functions, each of which may be None. The env is not stored, as that would make a cycle."""

    def __init__(
        self, reward_fn: EventFunction | None, terminate_fn: EventFunction | None, on_reset: ResetFunction | None
    ) -> None:
        self.reward_fn, self.terminate_fn, self.on_reset = reward_fn, terminate_fn, on_reset
        self._in_on_reset = False
        for name, function in self.given.items():
            if not callable(function):
                raise ValueError(f"{name} must be a function of {_ARGUMENTS[name]}, not {function!r:.80}.")

    def __reduce__(self) -> tuple[Any, ...]:
        return Callbacks, (self.reward_fn, self.terminate_fn, self.on_reset)

    @property
    def given(self) -> dict[str, Any]:
        """The functions that are not None, by the name of their option."""
        return {name: getattr(self, name) for name in CALLBACK_NAMES if getattr(self, name) is not None}

    @property
    def need_events(self) -> bool:
        """Whether the batch must keep each step's event counts."""
        return self.reward_fn is not None or self.terminate_fn is not None

    def refuse_inside_on_reset(self, what: str) -> None:
        """Raise RuntimeError if `on_reset` is running. `what` names the refused call."""
        if self._in_on_reset:
            raise RuntimeError(f"on_reset may read, edit and restore worlds, but cannot call {what}.")

    def step(self, batch: Batch, actions: Any) -> None:
        """Step the batch, and then apply the results of `reward_fn` and `terminate_fn`."""
        if self.reward_fn is None and self.terminate_fn is None:
            step_and_record_failures(batch, actions)
            return
        idle = idle_agents(batch)
        step_and_record_failures(batch, actions)
        self.after_step(batch, idle)

    def after_step(self, batch: Batch, idle: Any) -> None:
        """Apply the results of `reward_fn` and `terminate_fn`. `idle` is from `idle_agents`, before the step."""
        backend, reward = batch.backend, batch.buffers["reward"]
        own_reward = backend.copy(reward)
        if self.reward_fn is not None:
            backend.assign(
                reward, _rewards(batch, self.reward_fn(Events(batch.buffers["events"], backend.copy(reward))))
            )
            reward[idle] = 0.0
        if self.terminate_fn is not None:
            ends = backend.copy(idle)
            backend.assign(ends, _ends(batch, self.terminate_fn(Events(batch.buffers["events"], own_reward))))
            batch.terminate(ends & ~idle)

    def ended_worlds(self, batch: Batch) -> np.ndarray | None:
        """Return a mask of the worlds that have ended, if `on_reset` needs it and there are any. It waits for a GPU."""
        if self.on_reset is None:
            return None
        ended = batch.backend.to_numpy(batch.buffers["ended"])
        return ended.copy() if np.count_nonzero(ended) else None

    def after_restart(self, envs: Any, mask: np.ndarray | None) -> None:
        """Call `on_reset` for the worlds of a mask, and then make their observations again. They are left active."""
        if self.on_reset is None or mask is None:
            return
        batch, mask = envs._batch, mask.copy()
        levels = batch.backend.copy(batch.buffers["levels"])
        try:
            self._in_on_reset = True
            self.on_reset(envs, np.flatnonzero(mask))
        finally:
            self._in_on_reset = False
            if batch.started:
                for column in (DRAW_SEED, DRAWS, EPISODES):  # a `restore` would set these back in every episode
                    batch.buffers["levels"][:, column] = levels[:, column]
                batch.refresh(mask, accept_edits)
        batch.check_open()


def idle_agents(batch: Batch) -> Any:
    """Return a mask of the agents with no part in the next step: they have terminated, or their world has ended."""
    gone = ~batch.buffers["alive"].reshape(batch.count, batch.players)
    return (gone | batch.buffers["ended"][:, None]).reshape(-1)


def _rewards(batch: Batch, result: Any) -> Any:
    """Return the result of `reward_fn` as an array, or raise ValueError."""
    agents, on_device = batch.count * batch.players, batch.backend.holds(result)
    values = result if on_device else np.asarray(result)
    if tuple(values.shape) not in ((agents,), ()) or not (on_device or values.dtype.kind in "biuf"):
        raise ValueError(f"reward_fn must return {agents} numbers, one for each agent, not {result!r:.80}.")
    if not on_device and not np.isfinite(values).all():
        raise ValueError(f"reward_fn returned a reward that is not finite: {result!r:.80}.")
    return values


def _ends(batch: Batch, result: Any) -> Any:
    """Return the result of `terminate_fn` as an array, or raise ValueError."""
    agents, values = batch.count * batch.players, result if batch.backend.holds(result) else np.asarray(result)
    if tuple(values.shape) not in ((agents,), ()) or "bool" not in str(values.dtype):
        raise ValueError(f"terminate_fn must return {agents} bools, one for each agent, not {result!r:.80}.")
    return values
