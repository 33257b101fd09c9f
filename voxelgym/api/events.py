"""A step's events, for a reward function in Python."""

from collections.abc import Callable
from typing import Any

import numpy as np

from voxelgym.api.failures import step_and_note_failures
from voxelgym.batch.batch import Batch
from voxelgym.state.events import EVENT_STARTS, EVENT_WIDTHS, Event


class Events:
    """The amounts of this step, with a row for each agent, world by world: NumPy arrays, or torch tensors on CUDA.

    The next step overwrites them. An event that has subjects has a column for each id, as in
    `events.mined[:, voxelgym.Block.STONE]`.
    """

    reward: Any  # what the task file pays
    collected: Any  # by Item
    crafted: Any
    smelted: Any
    placed: Any
    eaten: Any
    mined: Any  # by Block
    reached: Any  # by Block, with the goal in column 0
    killed: Any  # by Kind
    dealt: Any
    rode: Any
    hurt: Any
    health: Any
    fed: Any
    moved: Any
    approached: Any
    survived: Any
    died: Any
    tilled: Any
    slept: Any
    matched: Any
    built: Any
    cleared: Any
    achieved: Any
    wounded: Any
    won: Any

    def __init__(self, rows: Any, reward: Any) -> None:
        self.reward = reward
        for event, start, width in zip(Event, EVENT_STARTS, EVENT_WIDTHS, strict=True):
            setattr(self, event.name.lower(), rows[:, start] if width == 1 else rows[:, start : start + width])


RewardFunction = Callable[[Events], Any]


def checked_reward_function(function: Any) -> RewardFunction | None:
    if function is not None and not callable(function):
        raise ValueError(f"reward_fn must be a function of a step's events, not {function!r:.80}.")
    return function


def _idle_agents(batch: Batch) -> Any:
    """Those for whom the next step pays nothing: they have terminated, or it will only reset their world."""
    gone = ~batch.buffers["alive"].reshape(batch.count, batch.players)
    return (gone | batch.buffers["ended"][:, None]).reshape(-1)


def step_batch(batch: Batch, actions: Any, function: RewardFunction | None) -> None:
    idle = function and _idle_agents(batch)
    step_and_note_failures(batch, actions)
    if function:
        _apply(function, batch, idle)


def _apply(function: RewardFunction, batch: Batch, idle: Any) -> None:
    """Puts its result in place of the batch's rewards."""
    backend, reward = batch.backend, batch.buffers["reward"]
    result = function(Events(batch.buffers["events"], backend.copy(reward)))
    on_device = backend.holds(result)
    values = result if on_device else np.asarray(result)
    if tuple(values.shape) not in (tuple(reward.shape), ()) or not (on_device or values.dtype.kind in "biuf"):
        raise ValueError(f"reward_fn must return {len(reward)} numbers, one for each agent, not {result!r:.80}.")
    if not on_device and not np.isfinite(values).all():
        raise ValueError(f"reward_fn returned a reward that is not finite: {result!r:.80}.")
    backend.assign(reward, values)
    reward[idle] = 0.0
