"""Goals that are set for each episode: a player's `GoalState`, and the `Grammar` that a task draws goals from.

The `goal` and `instruction` sensors and `world.instruction` show whatever is in a `GoalState`. A task's rules write it
with sim/goals/clauses.py, whether or not the task has a grammar, and its `TaskFile.sets_goals` must then be true.
"""

from enum import IntEnum
from typing import Annotated

from voxelgym.jit import Array, Struct, flag, struct, table, u8, u16, u32

MAX_CLAUSES = 6  # in one goal, with its bans
MAX_COUNT = 255  # that a clause can ask for
MAX_CHOICES = 128  # in a grammar
MAX_TIERS = 16
MAX_FORMS = 32  # in one tier
BAN = 0  # in place of a clause's stage: it must not be done at any time


class GoalVerb(IntEnum):
    """What a clause asks for."""

    NONE = 0
    OBTAIN = 1  # up to PLACE, the subject is an Item
    CRAFT = 2
    PLACE = 3
    REACH = 4  # a Block
    DEFEAT = 5  # a Kind
    BUILD = 6  # a Block
    RETURN = 7  # to the start, after a trail. It has no subject, and no grammar has it


class BuildShape(IntEnum):
    """What a clause of BUILD asks for. Its count is the n here."""

    NONE = 0
    TOWER = 1  # n high
    ROW = 2  # n long, along x or z
    WALL = 3  # n long and 2 high
    SQUARE = 4  # n by n, and level


@struct
class Clause(Struct):
    """One thing to do, or not to do."""

    verb: u8  # a GoalVerb
    shape: u8  # a BuildShape
    stage: u8  # from 1, or BAN. It counts only once every clause of the earlier stages is done
    subject: u16
    count: u16
    progress: u16  # up to `count`


@struct
class GoalState(Struct):
    """One player's goal. It is all zeros at the start of an episode, until a rule sets it."""

    clause_count: u8  # entries of `clauses` in use, in order of stage, with the bans last
    stage: u8  # the one that is under way, or one past the last
    tier: u8  # its place among the tiers of the task file
    recorded: u8  # the finished clauses that PROGRESSED has been recorded for
    is_over: flag  # it has been fulfilled or violated
    wording: u32  # random bits that choose the instruction's words
    clauses: Annotated[Array[Clause], MAX_CLAUSES]


class Split(IntEnum):
    """Which of a grammar's goals are drawn."""

    TRAIN = 0  # those with no held-out choice or pair
    TEST = 1  # the others
    ALL = 2


class Relation(IntEnum):
    """What it means for two choices to be in one goal. That of a choice with itself is about it alone."""

    ALLOWED = 0
    HELD_OUT = 1
    CONFLICT = 2  # no goal has both


@table
class Choice(Struct):
    """A verb and a subject that a grammar can fill a clause with. The count is `unit` times `least` to `most`."""

    verb: u8  # a GoalVerb
    shape: u8  # a BuildShape
    subject: u16
    least: u8
    most: u8
    unit: u8


@table
class Form(Struct):
    """The structure of a goal, such as "A then B without C"."""

    clause_count: u8
    stages: Annotated[Array[u8], MAX_CLAUSES]  # the `Clause.stage` of each


@table
class Tier(Struct):
    """The forms of one level of difficulty."""

    number: u8  # its place among the tiers of the task file
    form_count: u8
    forms: Annotated[Array[Form], MAX_FORMS]


@table
class Grammar(Struct):
    """A task's [goals], with the env's options applied. Each of its tiers has goals in its split."""

    split: u8  # a Split
    tier_count: u8
    first_ban: u8  # the choices from here on are for bans
    choice_count: u8
    tiers: Annotated[Array[Tier], MAX_TIERS]
    choices: Annotated[Array[Choice], MAX_CHOICES]
    relations: Annotated[Array[u8], MAX_CHOICES * MAX_CHOICES]  # a Relation, as [choice, choice]
