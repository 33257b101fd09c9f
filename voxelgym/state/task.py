"""A task as the kernels see it."""

from enum import IntEnum
from typing import Annotated

from voxelgym.content.ids import ITEM_IDS
from voxelgym.jit import Array, Struct, f64, flag, i32, i64, struct, table, u8, u16
from voxelgym.state.events import MAX_TERMS, RewardTerm
from voxelgym.state.scenario import Place, Range, Stage

MAX_NAMED_ACTIONS = 1024
MAX_PLAYERS = 8
MAX_MESSAGES = 32
INVENTORY_SLOTS = 36
ARMOUR_SLOTS = 4


class Terrain(IntEnum):
    NATURAL = 0
    FLAT = 1
    CLASSIC = 2


class Difficulty(IntEnum):
    PEACEFUL = 0
    EASY = 1
    NORMAL = 2
    HARD = 3


class Site(IntEnum):
    """Where an episode starts."""

    LAND = 0
    TREES = 1  # with a tree close by
    FOREST = 2
    CAVE = 3


class Verb(IntEnum):
    NONE = 0
    ATTACK = 1
    USE = 2
    DROP = 3
    CRAFT = 4
    EQUIP = 5
    WEAR = 6
    PLACE = 7
    SMELT = 8
    STORE = 9
    TAKE = 10


class Stance(IntEnum):
    NONE = 0
    SNEAK = 1
    SPRINT = 2


class Head(IntEnum):
    """The parts of a "multi" action, in order."""

    WALK = 0
    STRAFE = 1
    JUMP = 2
    STANCE = 3
    YAW = 4
    PITCH = 5
    VERB = 6
    ITEM = 7
    AMOUNT = 8
    MESSAGE = 9  # only in a task that has a channel


HEADS = len(Head)
ITEM_VERBS = len(Verb) - Verb.CRAFT  # the verbs from craft on take an item
TURNS = (0, 1, -1, 5, -5, 15, -15, 45, -45)  # degrees, by the choice on the yaw or pitch head


@struct
class Action(Struct):
    choices: Annotated[Array[u16], HEADS]
    hold: u16  # steps for which its movement stays pressed, this one included


class RuleParam(IntEnum):
    """The rules that a task can turn up or down."""

    BREAK_SPEED = 0
    HUNGER_DRAIN = 1  # food points a minute
    GROWTH = 2
    REGROWTH = 3  # ripe crops a minute on bare farmland, for each ripe crop near it
    DAMAGE = 4  # to players
    GRAVITY = 5


@table
class Supply(Struct):
    item: u16  # 0 in an unused row
    worn: flag
    count: Range


@table
class Start(Struct):
    place: Place
    is_placed: flag  # and does not start at the origin
    is_spread: flag  # but only because several players would otherwise share one place
    is_turned: flag  # and does not face as the terrain chooses
    time: Range
    yaw: Range
    pitch: Range
    health: Range
    food: Range
    kit: Annotated[Array[Supply], INVENTORY_SLOTS + ARMOUR_SLOTS]


@table
class Task(Struct):
    terrain: u8
    site: u8
    difficulty: u8
    mobs: flag
    respawn: flag
    time_frozen: flag
    instant_smelting: flag
    discrete: flag
    friendly_fire: flag
    teams: i32
    head_count: i32
    monster_cap: i32  # for each player
    animal_cap: i32
    ticks_per_step: i32
    max_steps: i64  # 0 for no limit
    pitch_limit: f64  # degrees
    counted_events: i64  # a bit for each that some term counts
    term_count: i32
    action_count: i32
    dials: Annotated[Array[Range], len(RuleParam)]
    head_sizes: Annotated[Array[u16], HEADS]
    terms: Annotated[Array[RewardTerm], MAX_TERMS]
    items: Annotated[Array[u16], ITEM_IDS]  # by the choice on the item head
    item_places: Annotated[Array[i32], ITEM_IDS]  # by item id: its place in the inventory sensor, or -1
    actions: Annotated[Array[Action], MAX_NAMED_ACTIONS + MAX_MESSAGES]
    start: Start
    stage: Stage
