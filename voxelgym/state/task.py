"""A task as the kernels read it: its settings, action space, starting conditions and reward terms."""

from enum import IntEnum
from typing import Annotated

from voxelgym.jit import Array, Pool, Struct, f64, flag, i32, i64, struct, table, u8, u16
from voxelgym.state.events import RewardTerm
from voxelgym.state.generator import Generator
from voxelgym.state.goals import Grammar
from voxelgym.state.mazes import Maze, Trail
from voxelgym.state.scenario import Place, Range, Scenario
from voxelgym.state.shuffle import Shuffle

MAX_NAMED_ACTIONS = 1024  # in a discrete action space, not counting messages
MAX_PLAYERS = 8  # in one world
MAX_MESSAGES = 32  # distinct messages that agents can send each other
MAX_TRIALS = 256  # in one episode
INVENTORY_SLOTS = 36  # including the hotbar
ARMOUR_SLOTS = 4


class Terrain(IntEnum):
    """Which terrain generator a task uses."""

    NATURAL = 0  # hills, sea, caves, ores and trees
    FLAT = 1  # an endless plain of stone
    CLASSIC = 2  # a bounded, flat world of stone under grass
    BIOMES = 3  # deserts, forests, mountains and so on, over the same caves and ores as NATURAL


class Difficulty(IntEnum):
    """The game's difficulty setting. On PEACEFUL, monsters do not spawn."""

    PEACEFUL = 0
    EASY = 1
    NORMAL = 2
    HARD = 3


class Site(IntEnum):
    """The kind of place where an episode starts."""

    LAND = 0
    TREES = 1  # with a tree close by
    FOREST = 2
    CAVE = 3
    NETHER = 4  # from here on, they are beyond the overworld
    FORTRESS = 5  # in the Nether, near a fortress
    END = 6  # on the floor where an end portal leads


class Verb(IntEnum):
    """The choices of an action's verb head: what the player does with its hands or inventory."""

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
    """The choices of an action's stance head."""

    NONE = 0
    SNEAK = 1
    SPRINT = 2


class Head(IntEnum):
    """The components of a "multi" (MultiDiscrete) action, in order."""

    WALK = 0
    STRAFE = 1
    JUMP = 2
    STANCE = 3
    YAW = 4
    PITCH = 5
    VERB = 6
    ITEM = 7
    AMOUNT = 8
    MESSAGE = 9  # only in a task whose agents can send messages


HEADS = len(Head)
ITEM_VERBS = len(Verb) - Verb.CRAFT  # the verbs from craft on take an item
TURNS = (0, 1, -1, 5, -5, 15, -15, 45, -45)  # degrees, by the choice on the yaw or pitch head


@struct
class Action(Struct):
    """One player's action for one step. A discrete action is looked up in Task.actions to give one of these."""

    choices: Annotated[Array[u16], HEADS]  # by Head; all zeros is the no-op
    hold: u16  # steps for which its movement stays pressed, this one included


class RuleParam(IntEnum):
    """The parameters of the game rules that a task can set, or randomise for each episode."""

    BREAK_SPEED = 0  # a multiplier of mining speed
    HUNGER_DRAIN = 1  # extra food points lost per minute
    GROWTH = 2  # a multiplier of the growth rate of crops and saplings
    REGROWTH = 3  # ripe crops per minute that appear on bare farmland, for each ripe crop near it
    DAMAGE = 4  # a multiplier of damage to players
    GRAVITY = 5  # a multiplier of gravity


@table
class StartingItem(Struct):
    """One entry of a player's starting inventory."""

    item: u16  # an Item id
    worn: flag  # it is armour, and starts in its armour slot
    count: Range


@table
class Start(Struct):
    """The initial conditions of an episode: the players' position, orientation, vitals and inventory, and the time."""

    place: Place
    is_placed: flag  # players start at `place`, and not at the scenario's origin
    is_spread: flag  # `place` was not set by the task, and only keeps several players from starting in one spot
    is_turned: flag  # players face `yaw`, and not the direction that the terrain suggests
    time: Range  # of day, in ticks
    yaw: Range  # in degrees
    pitch: Range  # in degrees
    health: Range  # in half hearts
    food: Range  # in food points
    kit: Pool[StartingItem]  # the starting inventory


@table
class Task(Struct):
    """A task with its env options, packed for the kernels by tasks/env_config.py. A world points to one.

    Its pools point into the batch's arena (batch/task_tables.py), where tasks share the arrays that are equal.
    """

    terrain: u8  # a Terrain
    site: u8  # a Site
    difficulty: u8  # a Difficulty
    mobs: flag  # mobs spawn naturally
    respawn: flag  # a dead player respawns, and its episode goes on
    time_frozen: flag  # the time of day does not advance
    instant_smelting: flag  # the smelt verb gives its result at once
    discrete: flag  # the action space is Discrete, and not "multi"
    friendly_fire: flag  # teammates can hurt each other
    no_digging: flag  # players cannot break blocks
    hides_position: flag  # the option gps is off
    species: flag  # birch logs and the like drop as themselves, and not as what they count as
    dimensions: flag  # the world has the Nether and the End, and all that leads to them
    all_recipes: flag  # the craft verb has the regional recipes too
    start_biomes: u16  # bit b is set if an episode may start in Biome b
    generator: Pool[Generator]  # (1,), or empty for a terrain that has no biomes and the default settings
    teams: i32  # the number of teams
    head_count: i32  # the number of heads in a "multi" action
    monster_cap: i32  # natural spawning stops at this many monsters for each player
    animal_cap: i32  # the same for animals
    ticks_per_step: i32
    max_steps: i64  # 0 for no limit
    trial_count: i32  # the trials in an episode; 0 in a task with no [trials], whose episode is one trial
    trial_steps: i32  # the limit of each; 0 for none
    pitch_limit: f64  # how far up or down a player can look, in degrees
    counted_events: i64  # bit e is set if some reward term counts Event e
    term_count: i32  # the length of `terms`
    action_count: i32  # the length of `actions`
    dials: Annotated[Array[Range], len(RuleParam)]  # by RuleParam: the range that its value is drawn from
    head_sizes: Annotated[Array[u16], HEADS]  # by Head: the number of choices
    terms: Pool[RewardTerm]
    items: Pool[u16]  # (ITEM_IDS,), by the choice on the item head: an Item id
    item_places: Pool[i32]  # (ITEM_IDS,), by item id: its column in the inventory sensor, or -1
    actions: Pool[Action]  # by the number of a discrete action
    phrases: Pool[i32]  # what instructions are made of: see sensors/phrasebook.py
    grammar: Pool[Grammar]  # (1,) in a task that has [goals], and otherwise empty
    shuffle: Pool[Shuffle]  # (1,) in a task with shuffled recipes, and otherwise empty
    maze: Pool[Maze]  # (1,) in a task that has a [maze], and otherwise empty
    trail: Pool[Trail]  # the same for a [trail]
    start: Start
    stage: Scenario  # the scenario: structures, mob groups and the blueprint
