"""Game events, and the reward terms that count them. `sim/events.py` records them."""

import itertools
from enum import IntEnum
from typing import Annotated

from voxelgym.content.ids import BLOCK_IDS, ITEM_IDS, KIND_IDS, PACK_BLOCKS, PACK_KINDS
from voxelgym.jit import Array, Struct, f64, flag, i32, struct, table, u8, u16

MAX_TERMS = 96  # reward terms in one task
MAX_SUBJECTS = 32  # item, block or kind ids in one term
THE_GOAL = 0  # the subject of REACHED that stands for the task's goal, in place of a block id
TOUCH_MARGIN = 0.05  # blocks: anything this near a player's box counts as touched
_DIMENSIONS = 3  # the members of Dimension, whose module cannot be imported here


class Event(IntEnum):
    """Something that happens to a player, and that a reward term can count. docs/task-files.md defines each.

    An event has an amount and may have a subject: the id of the item, block or entity kind that it is about.
    """

    COLLECTED = 0  # from here on, the subject is an Item
    CRAFTED = 1
    SMELTED = 2
    PLACED = 3
    EATEN = 4
    MINED = 5  # from here on, the subject is a Block
    REACHED = 6
    KILLED = 7  # from here on, the subject is a Kind
    DEALT = 8
    RODE = 9
    HURT = 10  # from here to VIOLATED, there is no subject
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
    PROGRESSED = 25
    FULFILLED = 26
    VIOLATED = 27
    ENTERED = 28  # the subject is a Dimension
    OPENED = 29  # the subject is a Block: one of the two portals
    THROWN = 30  # the subject is a Kind


class Subject(IntEnum):
    """What sort of id the subject of an event is."""

    NONE = 0
    ITEM = 1
    BLOCK = 2
    KIND = 3
    DIMENSION = 4


SUBJECTS = {  # by Event
    **dict.fromkeys(Event, Subject.NONE),
    **dict.fromkeys((Event.COLLECTED, Event.CRAFTED, Event.SMELTED, Event.PLACED, Event.EATEN), Subject.ITEM),
    **dict.fromkeys((Event.MINED, Event.REACHED, Event.OPENED), Subject.BLOCK),
    **dict.fromkeys((Event.KILLED, Event.DEALT, Event.RODE, Event.THROWN), Subject.KIND),
    Event.ENTERED: Subject.DIMENSION,
}


def _event_starts(blocks: int, kinds: int) -> tuple[int, ...]:
    widths = 1, ITEM_IDS, blocks, kinds, _DIMENSIONS  # by Subject
    return 0, *itertools.accumulate(widths[SUBJECTS[event]] for event in Event)


# An agent's row of event amounts has a column for each subject of each event. These give the first column of each
# Event, and then the length of the row: without content packs, and with them.
EVENT_STARTS = _event_starts(BLOCK_IDS, KIND_IDS)
PACK_EVENT_STARTS = _event_starts(PACK_BLOCKS.stop, PACK_KINDS.stop)


class Role(IntEnum):
    """What a reward term does when it reaches its limit, besides giving reward."""

    REWARD = 0  # nothing more
    ACHIEVEMENT = 1  # unlocks an achievement
    SUCCESS = 2  # marks the episode a success
    FINAL_SUCCESS = 3  # marks it a success, and ends it
    END = 4  # ends it


@table
class RewardTerm(Struct):
    """One reward, achievement, success condition or end condition of a task. It counts one Event."""

    event: u8  # an Event
    role: u8  # a Role
    shared: flag  # it counts what the whole team does
    subject_count: u8  # entries of `subjects` in use; 0 to count any subject
    column: u16  # an achievement's column in Shard.achievements
    every: f64  # the amount that makes one whole unit; 0 to count the amount as it is
    limit: f64  # the most units that are rewarded
    value: f64  # the reward for each unit
    subjects: Annotated[Array[u16], MAX_SUBJECTS]  # the item, block or kind ids that count


@struct
class PlacedCounts(Struct):
    """Counts of the blocks that players have placed, by block id, so that placing and breaking never pays twice."""

    unmined: Annotated[Array[i32], BLOCK_IDS]  # placed, and not mined since
    unrecovered: Annotated[Array[i32], BLOCK_IDS]  # placed, and not picked up since
    recovered: Annotated[Array[i32], BLOCK_IDS]  # picked up, and not placed again
