"""Reward functions in Python (`reward_fn`), and the event counts that they are given."""

from collections.abc import Callable
from typing import Any

import numpy as np

from voxelgym.api.action_failures import step_and_record_failures
from voxelgym.batch.batch import Batch
from voxelgym.state.events import EVENT_STARTS, EVENT_WIDTHS, Event


class Events:
    """What happened to each agent in one step: the argument of a `reward_fn`.

    Each attribute is a NumPy array, or a torch tensor on CUDA, with a row for each agent, ordered by world. The shape
    is (agents,) unless an id is named, and then there is a column for each id, as in
    `events.mined[:, voxelgym.Block.STONE]`. The next step overwrites the arrays.

    Attributes:
        reward: The reward that the task file gives for this step.
        collected: By `Item`: items gained by any means, less those that had been dropped, placed or stored.
        crafted: By `Item`: items crafted. Undoing a recipe and crafting it again counts once.
        smelted: By `Item`: items taken from a furnace.
        placed: By `Item`: items placed as blocks, less any that had been picked up again.
        eaten: By `Item`: items eaten.
        mined: By `Block`: blocks broken with a tool that gets their drop, less those that players had placed.
        reached: By `Block`: 1 on first touching that block in the episode. Column 0 is the task's goal.
        killed: By `Kind`: entities killed.
        dealt: By `Kind`: damage dealt, in half hearts.
        rode: By `Kind`: blocks travelled while riding.
        hurt: Damage taken, in half hearts.
        health: The change in health, up or down, in half hearts.
        fed: Food points gained.
        moved: Blocks travelled on foot.
        approached: The decrease in the distance to the goal, in blocks. It is negative when moving away.
        survived: Ticks spent alive.
        died: Deaths.
        tilled: Blocks turned into farmland.
        slept: Nights slept through.
        matched: The change, up or down, in the number of cells that agree with the blueprint.
        built: 1 when the blueprint is complete.
        cleared: Waves of mobs defeated.
        achieved: Achievements earned.
        wounded: Damage taken from players, the agent itself included, in half hearts.
        won: 1 when no opponent is left alive, given two teams and no respawning.
    """

    reward: Any
    collected: Any
    crafted: Any
    smelted: Any
    placed: Any
    eaten: Any
    mined: Any
    reached: Any
    killed: Any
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
    """Return `reward_fn` if it is callable or None, or raise ValueError."""
    if function is not None and not callable(function):
        raise ValueError(f"reward_fn must be a function of a step's events, not {function!r:.80}.")
    return function


def _idle_agents(batch: Batch) -> Any:
    """Return a mask of the agents with no reward next step: they have terminated, or their world will only reset."""
    gone = ~batch.buffers["alive"].reshape(batch.count, batch.players)
    return (gone | batch.buffers["ended"][:, None]).reshape(-1)


def step_batch(batch: Batch, actions: Any, function: RewardFunction | None) -> None:
    """Step the batch and then, if there is a reward function, replace the rewards with its result."""
    idle = function and _idle_agents(batch)
    step_and_record_failures(batch, actions)
    if function:
        _apply(function, batch, idle)


def _apply(function: RewardFunction, batch: Batch, idle: Any) -> None:
    """Call a reward function, validate its result, and write that to the batch's reward buffer."""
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
