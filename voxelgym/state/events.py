"""What can happen to a player, and the terms of a task that count it."""

from enum import IntEnum
from typing import Annotated

from voxelgym.content.ids import BLOCK_IDS, ITEM_IDS, KIND_IDS
from voxelgym.jit import Array, Struct, f64, flag, i32, struct, table, u8, u16

MAX_TERMS = 96
MAX_SUBJECTS = 32  # of one term
THE_GOAL = 0  # the subject of REACHED for the task's goal, in place of a block


class Event(IntEnum):
    COLLECTED = 0  # these have an item as their subject,
    CRAFTED = 1
    SMELTED = 2
    PLACED = 3
    EATEN = 4
    MINED = 5  # these a block,
    REACHED = 6
    KILLED = 7  # these a kind,
    DEALT = 8
    RODE = 9
    HURT = 10  # and the rest none
    HEALTH = 11
    FED = 12
    MOVED = 13
    APPROACHED = 14
    SURVIVED = 15
    DIED = 16
    TILLED = 17
    SLEPT = 18
    MATCHED = 19
    BUILT = 20
    CLEARED = 21
    ACHIEVED = 22
    WOUNDED = 23
    WON = 24


# An agent's row of event amounts has a column for each subject of each event.
EVENT_WIDTHS = tuple(
    ITEM_IDS if e < Event.MINED else BLOCK_IDS if e < Event.KILLED else KIND_IDS if e < Event.HURT else 1 for e in Event
)
EVENT_STARTS = tuple(sum(EVENT_WIDTHS[:event]) for event in Event)
EVENT_COLUMNS = sum(EVENT_WIDTHS)


class Role(IntEnum):
    """What a term does, beyond paying, when it reaches its limit."""

    REWARD = 0
    ACHIEVEMENT = 1
    SUCCESS = 2
    FINAL_SUCCESS = 3  # it also ends the episode
    END = 4


@table
class RewardTerm(Struct):
    event: u8
    role: u8
    shared: flag  # it counts what the whole team does
    subject_count: u8  # 0 for any subject
    column: u16  # of an achievement, in `info`
    every: f64  # the amount that makes one unit; 0 if any amount counts as it is
    limit: f64  # the most units that it pays for
    value: f64  # for each unit
    subjects: Annotated[Array[u16], MAX_SUBJECTS]


@struct
class PlacedCounts(Struct):
    """What players have placed, by block, so that placing and breaking never counts twice."""

    unmined: Annotated[Array[i32], BLOCK_IDS]  # placed, and not mined since
    unrecovered: Annotated[Array[i32], BLOCK_IDS]  # placed, and not picked up since
    recovered: Annotated[Array[i32], BLOCK_IDS]  # picked up, and not placed again
