"""A player's goal as the views give it: a tuple of `GoalClause`, and a sentence."""

import functools
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from voxelgym.content.content_set import ContentSet
from voxelgym.content.vocabulary import detokenize
from voxelgym.sensors.goal import write_instruction
from voxelgym.sensors.phrasebook import subject_enum
from voxelgym.sim.goals.clauses import is_active
from voxelgym.state.goals import BAN, BuildShape, GoalState, GoalVerb
from voxelgym.state.shard import Shard
from voxelgym.state.task import Task
from voxelgym.tasks.files.task import TaskFile

_MOST_TOKENS = 1024  # more than the longest names can fill


@dataclass(frozen=True)
class GoalClause:
    """One part of a player's goal, from `player.clauses`. It is a copy, and has what a row of the `goal` sensor has.

    Args:
        verb: "obtain", "craft", "place", "reach", "defeat", "build" or "return".
        subject: The name of the item, block or kind. For "return" it is "start".
        shape: For "build": "tower", "row", "wall" or "square". Otherwise None.
        amount: How many are asked for, or the size of the shape.
        stage: From 1. A clause counts only once those of the earlier stages are done. It is 0 if `forbidden`.
        forbidden: Whether it is what the player must not do.
        progress: How much of `amount` is done.
        active: Whether what the player does now counts for it.
    """

    verb: str
    subject: str
    shape: str | None
    amount: int
    stage: int
    forbidden: bool
    progress: int
    active: bool


def clauses_of(content: ContentSet, goal: GoalState) -> tuple[GoalClause, ...]:
    """Return a copy of each clause of a goal."""
    return tuple(
        GoalClause(
            GoalVerb(one.verb).name.lower(),
            "start" if one.verb == GoalVerb.RETURN else subject_enum(content, one.verb)(one.subject).name.lower(),
            BuildShape(one.shape).name.lower() if one.shape else None,
            *(one.count, one.stage, one.stage == BAN, one.progress, is_active(goal, one)),
        )
        for one in map(goal.clauses.__getitem__, range(goal.clause_count))
    )


@functools.lru_cache(256)
def _sentence(phrases: bytes, goal: bytes) -> str:
    """Interpret the rule of the `instruction` sensor, so that the text and the tokens cannot differ."""
    source, tokens = np.frombuffer(phrases, np.int32), np.zeros(_MOST_TOKENS, np.int16)
    pool, out = Task().phrases, Shard().instruction
    pool.address, pool.length, out.address, out.length = (
        source.ctypes.data,
        len(source),
        tokens.ctypes.data,
        len(tokens),
    )
    return detokenize(tokens[: write_instruction(pool, GoalState.from_buffer_copy(goal), out, 0, len(tokens))])


def instruction_of(file: TaskFile, goal: GoalState) -> str:
    """Return the sentence of a goal, or the task's own instruction if the goal is empty."""
    return _sentence(file.arrays.phrases, bytes(goal)) if goal.clause_count else file.instruction


class ClauseStatus(IntEnum):
    """Where a clause stands."""

    DONE = 0
    DUE = 1
    LATER = 2


class Caption(NamedTuple):
    """What videos and the game window show of a player's goal.

    Attributes:
        sentence: The instruction.
        checklist: For each clause but the bans: its progress in words, and a `ClauseStatus`.
    """

    sentence: str = ""
    checklist: tuple[tuple[str, int], ...] = ()


def caption_of(file: TaskFile, goal: GoalState) -> Caption:
    """Return the caption of a goal."""

    def line(one: GoalClause) -> tuple[str, int]:
        words = " ".join(filter(None, (one.verb, one.subject, one.shape))).replace("_", " ")
        status = ClauseStatus.DUE if one.active else ClauseStatus.LATER
        return f"{words} {one.progress}/{one.amount}", ClauseStatus.DONE if one.progress == one.amount else status

    clauses = clauses_of(file.content_set, goal)
    return Caption(instruction_of(file, goal), tuple(line(one) for one in clauses if not one.forbidden))
