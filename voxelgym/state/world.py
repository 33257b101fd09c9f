"""One world: its state, and the terrain cache that is not part of it."""

from enum import IntEnum
from typing import Annotated

from voxelgym.content.tables import Content
from voxelgym.jit import Array, Pool, Ref, Struct, f32, f64, flag, i8, i16, i32, i64, struct, u8, u16, u32
from voxelgym.state.container import Container
from voxelgym.state.entity import Cell, Entity, Player
from voxelgym.state.events import PlacedCounts
from voxelgym.state.map import Map
from voxelgym.state.scenario import ScenarioState
from voxelgym.state.task import Task

RULES_VERSION = 1  # raised by any change that alters a trajectory

HEIGHT = 128
LEVELS = HEIGHT // 16  # sections in a column
BORDER = 2_000_000  # bodies stop this far out; an edit's key has room for a little more
HIGHEST = 100_000  # blocks from y = 0, for a place that a user, a save or a message gives
DAY_TICKS = 24_000
MINUTE = 1200  # ticks
SIMULATED_RADIUS = 32.0
CLASSIC_SIDE, CLASSIC_HEIGHT = 256, 64
MOST_NODES = 512  # of one path search

MAX_ENTITIES = 2048
MAX_PARKED = 1 << 16
MAX_EDITS = 1 << 24
MAX_UPDATES = 1 << 20
MAX_CONTAINERS = 1 << 16

MISSING = -1  # in place of a slot: the section is not resident
AIR_SLOT = 0  # the slot that every empty section shares


class Overflow(IntEnum):
    """Which capacity ended an episode."""

    NONE = 0
    EDITS = 1
    ENTITIES = 2
    PARKED = 3
    UPDATES = 4
    CONTAINERS = 5


@struct
class Blast(Struct):
    """An explosion whose crater is dug before the next tick."""

    x: f64
    y: f64
    z: f64
    power: f64  # 0 if there is none


@struct
class WorldState(Struct):
    seed: i64  # the bits of an unsigned number
    key_a: u32  # the seed, scrambled
    key_b: u32
    land_a: u32  # the same for the seed of the terrain, which a saved world fixes
    land_b: u32
    tick: i64  # since the episode began
    steps: i64
    time: i32  # of day
    next_serial: u32
    entity_end: i32  # no slot from here on is in use
    parked_count: i32
    edit_count: i32
    update_count: i32
    container_count: i32
    turns: u32  # this tick's order of the players, 4 bits for each
    pathfinder_count: i32
    exploding: i32  # 1 + the index of the entity that explodes in this tick, or 0
    effort: i32  # what block updates may still spend: see capacity.py
    overflow: u8
    next_due: i64  # no update within the simulated radius is due before this tick
    resume_key: i64  # the cell at which updates last ran out of effort
    blast: Blast
    scenery: ScenarioState
    ledger: PlacedCounts


@struct
class Update(Struct):
    key: i64  # of its cell
    entry: i64  # 256 times the tick on which it is due, plus the Behaviour of the block that asked for it


@struct
class Tree(Struct):
    x: i32
    y: i32  # the lowest log
    z: i32
    height: i32  # logs; 0 if there is no tree


@struct
class Column(Struct):
    """What is cached for one 16 x 16 chunk. Its maps are indexed by 16 z + x."""

    key: i64  # 0 if unused
    stamp: i64  # Cache.clock when it was last wanted
    slots: Annotated[Array[i16], LEVELS]  # where each section is in World.sections
    wanted: u8  # a bit for each level that is needed and missing
    top: u8  # everything above this height is air
    x: i32  # the corner block
    z: i32
    roof: Annotated[Array[u8], 256]  # sky light: the height just over the highest block that stops it,
    cover: Annotated[Array[u8], 256]  # and over the highest that dims it
    ground: Annotated[Array[u8], 256]  # the generator's height
    caves: Annotated[Array[u32], 3 * 3 * (2 * LEVELS + 1)]  # the generator's lattice
    trees: Annotated[Array[Tree], 25]  # those that may reach into the chunk


@struct
class Section(Struct):
    """Block ids, indexed by 256 y + 16 z + x. Data values are kept with the edits."""

    cells: Annotated[Array[u8], 4096]


@struct
class SlotOwner(Struct):
    """Who has a slot of World.sections."""

    stamp: i64  # Cache.clock when it was last wanted; 0 if the slot is free
    column: u16
    level: u8


@struct
class Cache(Struct):
    clock: i64
    generated: i64  # sections, ever
    revision: i64  # rises whenever a block changes
    spare_slots: i32  # that nothing has asked for since the clock last rose
    hand: i32  # where the search for a slot resumes
    window_bits: u8  # World.columns wraps round every 2 ** window_bits chunks, and has a place there for each player
    wanting: u32  # bit n is set if a column whose place is n, modulo 32, has wanted levels


@struct
class Search(Struct):
    """Scratch memory: see sim/world/search.py."""

    count: i32
    seen: Annotated[Array[u32], 32 * 32]
    queue: Annotated[Array[u32], 4991]  # the cells within 15 steps


@struct
class Node(Struct):
    """A place to stand, from where the search began."""

    x: i8
    y: i8
    z: i8
    side: u8  # by which it was reached from its parent
    parent: u16


@struct
class Pathfinder(Struct):
    """A path search that is under way: see sim/ai/paths.py."""

    serial: i64  # of the mob that asked,
    seeker: i32  # and its index
    start: Cell
    end: Cell  # from the start
    node_count: i32
    front: i32  # the ends of the queue, which wraps round
    back: i32
    best: i32  # the node nearest the end
    seen: Annotated[Array[u8], 32 * 32]  # by z and x, with a bit for y modulo 8
    nodes: Annotated[Array[Node], MOST_NODES]
    queue: Annotated[Array[u16], MOST_NODES]


@struct
class Crater(Struct):
    """Scratch memory, all False between blasts: the cells to break, indexed as in a section, and the rows with any."""

    cells: Annotated[Array[flag], 4096]
    rows: Annotated[Array[flag], 256]


@struct
class Grid(Struct):
    """Scratch memory: see sim/entities/spatial_hash.py."""

    first: Annotated[Array[i16], 64]


@struct
class World(Struct):
    state: WorldState
    players: Pool[Player]
    entities: Pool[Entity]
    parked: Pool[Entity]  # those outside the simulated radius
    edits: Pool[i64]  # sorted; sim/world/edits.py gives the layout
    updates: Pool[Update]  # sorted by cell
    containers: Pool[Container]
    pathfinders: Pool[Pathfinder]  # one
    task: Ref[Task]
    content: Ref[Content]
    map: Ref[Map]
    events: Pool[f32]  # this step's, a row for each player; empty unless they are asked for
    cache: Cache
    columns: Pool[Column]
    sections: Pool[Section]
    tenants: Pool[SlotOwner]
    search: Pool[Search]  # one
    crater: Pool[Crater]  # one
    grid: Grid


def all_entities(w: World) -> list[Entity]:
    """For the host: every one but the players, active or parked, oldest first."""
    active = (w.entities[index] for index in range(len(w.players), w.state.entity_end))
    parked = (w.parked[index] for index in range(w.state.parked_count))
    return sorted((entity for entity in (*active, *parked) if entity.kind), key=lambda entity: entity.serial)


# The pools that belong to the state, each with the field of WorldState that counts its used part.
GROWING_POOLS = {
    "entities": "entity_end",
    "parked": "parked_count",
    "edits": "edit_count",
    "updates": "update_count",
    "containers": "container_count",
}
