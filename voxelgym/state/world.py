"""The structs of one world: its state, and the chunk cache and scratch memory that are not part of the state.

A *chunk* is 16 x 16 blocks and the full height of the world. A *section* is a 16 x 16 x 16 part of it, and its *level*
is y // 16. A *column* is the cache's record of one chunk. `sim/world/chunk_cache.py` manages the cache.
"""

from enum import IntEnum
from typing import Annotated

from voxelgym.content.tables import TINTS, Content
from voxelgym.jit import Array, Pool, Ref, Struct, f32, f64, flag, i8, i16, i32, i64, struct, u8, u16, u32
from voxelgym.state.container import Container
from voxelgym.state.entity import Cell, Entity, Player
from voxelgym.state.events import PlacedCounts
from voxelgym.state.extension import ExtensionState
from voxelgym.state.goals import GoalState
from voxelgym.state.map import Map
from voxelgym.state.packs import PackState
from voxelgym.state.scenario import ScenarioState
from voxelgym.state.task import Task

RULES_VERSION = 1  # raised by any change that alters a trajectory

HEIGHT = 128  # of the world, in blocks
LEVELS = HEIGHT // 16  # sections in a column
BORDER = 2_000_000  # entities stop at this distance from 0 along x and z; `cell_key` has room for a little more
MAX_ABS_Y = 100_000  # the greatest distance from y = 0 of a position that a user, a save or a message gives
DAY_TICKS = 24_000
MINUTE = 1200  # ticks
SIMULATED_RADIUS = 32.0  # in blocks: entities and blocks farther than this from every player are not simulated
CLASSIC_SIDE, CLASSIC_HEIGHT = 256, 64  # the size of Terrain.CLASSIC, in blocks
MAX_PATH_NODES = 512  # in one path search
_SEARCH_CELLS = 4991  # those within 15 steps of a cell

# The sizes beyond which a world's pools do not grow: see Overflow.
MAX_ENTITIES = 2048
MAX_PARKED = 1 << 16
MAX_EDITS = 1 << 24
MAX_UPDATES = 1 << 20
MAX_CONTAINERS = 1 << 16

MISSING = -1  # in place of the index of a section's slot or of a column: it is not in the cache
AIR_SLOT = 0  # the slot of World.sections that every all-air section shares
SECTION_BYTES = 4096
RECLAIMED = 1 << 62  # in place of a slot's stamp: its memory holds part of a pool. See sim/world/loans.py


class Overflow(IntEnum):
    """Which capacity of a world was exceeded, as reported in `info["overflow"]`.

    A world that exceeds one has its episode truncated.

    Attributes:
        NONE: Nothing has overflowed.
        EDITS: More than 16,777,216 blocks differ from the generated or saved terrain.
        ENTITIES: More than 2,048 entities are active.
        PARKED: More than 65,536 entities are parked, that is, frozen because no player is near.
        UPDATES: More than 1,048,576 block updates are scheduled.
        CONTAINERS: More than 65,536 chests, furnaces, signs and redstone torches hold state.
    """

    NONE = 0
    EDITS = 1
    ENTITIES = 2
    PARKED = 3
    UPDATES = 4
    CONTAINERS = 5


@struct
class Blast(Struct):
    """An explosion whose blocks have yet to be broken. `dig_crater` does that before the next tick."""

    x: f64  # its centre
    y: f64
    z: f64
    power: f64  # 0 if no explosion is pending


@struct
class WorldState(Struct):
    """The fixed-size part of a world's state: its seeds, clocks, and the used lengths of its pools."""

    seed: i64  # the episode's seed: the bits of an unsigned 64-bit number
    key_a: u32  # two hashes of the seed, which key every random draw: see sim/rng.py
    key_b: u32
    land_a: u32  # the same for the terrain's seed, which a saved map fixes
    land_b: u32
    tick: i64  # game ticks since the episode began or, if it has several trials, this one
    steps: i64  # env steps since the episode began
    time: i32  # of day, in ticks below DAY_TICKS; 6,000 is noon
    next_serial: u32  # the Entity.serial of the next new entity
    entity_end: i32  # no slot of World.entities from this index on is in use
    parked_count: i32  # this and the next three are the used lengths of the pools of World
    edit_count: i32
    update_count: i32
    container_count: i32
    turns: u32  # the order in which players act in this tick: 4 bits for each player's index
    pathfinder_count: i32  # 1 while a path search is running, or else 0
    exploding: i32  # 1 + the index of the entity that explodes in this tick, or 0
    effort: i32  # what is left of the work budget, which may be negative: see capacity.py
    overflow: u8  # an Overflow
    trial: u8  # the number of the trials that this episode has finished
    trials_left: u8  # and of those that follow this one
    dragon: u8  # a DragonStage
    next_due: i64  # no block update within the simulated radius is due before this tick
    resume_key: i64  # the `cell_key` at which block updates last ran out of budget, or 0
    blast: Blast
    scenery: ScenarioState  # this episode's scenario
    ledger: PlacedCounts  # the blocks that players have placed


@struct
class Update(Struct):
    """A scheduled block update: see sim/blocks/schedule.py."""

    key: i64  # the `cell_key` of the block
    entry: i64  # 256 * the tick on which it is due + the Behaviour that it was scheduled for


@struct
class Tree(Struct):
    """A generated tree, cached in each column that it may reach into."""

    x: i8  # the position of its lowest log, with x and z from the chunk's corner
    y: u8
    z: i8
    height: u8  # the number of logs; 0 if there is no tree
    kind: u8  # with biomes: an index into Content.trees


@struct
class Column(Struct):
    """The chunk cache's record of one 16 x 16 chunk. Its height maps are indexed by 16 z + x."""

    key: i64  # its `chunk_key`; 0 if the entry is unused
    slots: Annotated[Array[i16], LEVELS]  # by level: the section's index in World.sections, or MISSING
    stamp: i64  # Cache.clock when it was last requested
    revision: i64  # Cache.revision when it was cached, or when a block of it last changed
    wanted: u8  # bit n is set if the section at level n has been requested and is not cached
    top: u8  # everything above this height is air
    x: i32  # the chunk's lowest corner, in blocks
    z: i32
    roof: Annotated[Array[u8], 256]  # for sky light: 1 + the y of the highest opaque block
    cover: Annotated[Array[u8], 256]  # 1 + the y of the highest block that dims or stops sky light
    ground: Annotated[Array[u8], 256]  # the y of the generator's ground, before caves
    caves: Annotated[Array[u32], 3 * 3 * (2 * LEVELS + 1)]  # cave noise at every 8th block, as [y, z, x]
    trees: Annotated[Array[Tree], 25]  # those that may reach into the chunk, from 5 x 5 grid squares
    # These two are filled only on terrain with biomes.
    surfaces: Annotated[Array[u8], 256]  # the Biome and its flags: see sim/worldgen/biome_map.py
    tints: Annotated[Array[u32], 4 * TINTS]  # by Tint - 1, and then by corner: see sim/worldgen/tint.py


@struct
class Section(Struct):
    """The block ids of 16 x 16 x 16 blocks, indexed by 256 y + 16 z + x. Data values are kept with the edits."""

    cells: Annotated[Array[u8], SECTION_BYTES]


@struct
class SlotOwner(Struct):
    """Which section occupies one slot of World.sections."""

    stamp: i64  # Cache.clock when it was last requested; 0 if the slot is free, or RECLAIMED
    column: u16  # an index into World.columns
    level: u8  # y // 16


@struct
class Loan(Struct):
    """Where in World.sections a pool lies, so that its unused part can serve as slots: see sim/world/loans.py."""

    first_slot: i32  # 0 if the pool is elsewhere
    element_size: i32  # in bytes


@struct
class CameraRequest(Struct):
    """All that decides which terrain a lone player's camera needs, as it was at the last `list_needs`."""

    x: i32  # the cell of its eyes
    y: i32
    z: i32
    revision: i64  # the world's Cache.revision


@struct
class Cache(Struct):
    """The bookkeeping of a world's chunk cache."""

    clock: i64  # rises by 1 each time that `list_needs` makes requests
    generated: i64  # the total number of sections generated
    revision: i64  # rises whenever a block changes
    requests: i64  # a hash of the last requests for terrain: see `list_needs`
    spare_slots: i16  # slots that have not been requested since `clock` last rose
    reclaimed_slots: i16  # those whose stamp is RECLAIMED
    hand: i32  # the hand of the clock eviction algorithm: the slot after which the next search starts
    row_stride: u8  # these two hash a chunk to its set of World.columns: see `first_column_index`
    set_mask: u16
    wanting: u32  # bit n is set if a column whose index is n, modulo 32, has `wanted` bits


@struct
class PortalSite(Struct):
    """A place for a new Nether portal: see sim/blocks/portal_sites.py."""

    rank: i64  # of several, the one with the lowest is built
    cell: Cell
    axis: u8  # NO_FRAME if there is no such place


@struct
class SurveyedSite(Struct):
    """The result of a world's last PortalSurvey, and all that it depended on."""

    revision: i64  # the world's Cache.revision
    target: Cell
    axis: u8  # of the portal that the body comes from
    site: PortalSite


@struct
class Search(Struct):
    """Scratch memory for a breadth-first search over blocks (see sim/world/bfs.py), and for a portal's site."""

    count: i32  # entries of `queue` in use
    seen: Annotated[Array[u32], 32 * 32]  # the visited set, by dy and dz modulo 32, with a bit for dx modulo 32
    queue: Annotated[Array[u16], _SEARCH_CELLS]  # dy, dz and dx, in 5 bits each
    payloads: Annotated[Array[u8], _SEARCH_CELLS]  # the caller's number for each entry of `queue`
    portal: SurveyedSite


@struct
class Node(Struct):
    """A node of a path search: a cell to stand in, relative to Pathfinder.start."""

    x: i8
    y: i8
    z: i8
    side: u8  # the direction of the step from its parent, as `side_neighbour` numbers them
    parent: u16  # an index into Pathfinder.nodes


@struct
class Pathfinder(Struct):
    """A path search that is in progress, spread over several ticks: see sim/ai/pathfinding.py."""

    serial: i64  # of the mob that requested the path
    seeker: i32  # that mob's index in World.entities
    start: Cell
    end: Cell  # the destination, relative to `start`
    node_count: i32  # entries of `nodes` in use
    front: i32  # the two ends of `queue`
    back: i32
    best: i32  # the index of the node nearest to `end` so far
    seen: Annotated[Array[u8], 32 * 32]  # the visited set, by z and x, with a bit for y modulo 8
    nodes: Annotated[Array[Node], MAX_PATH_NODES]
    queue: Annotated[Array[u16], MAX_PATH_NODES]  # a ring-buffer deque of indices into `nodes`


@struct
class Crater(Struct):
    """Scratch memory that marks the blocks which an explosion breaks. It is all False between explosions."""

    cells: Annotated[Array[flag], 4096]  # by `cell_index`, so that positions wrap every 16 blocks
    rows: Annotated[Array[flag], 256]  # by `cell_index` >> 4: some cell in that row along x is marked


@struct
class Grid(Struct):
    """Scratch memory for the spatial hash of entities: see sim/entities/spatial_hash.py."""

    first: Annotated[Array[i16], 64]  # by bucket: 1 + the index of its first entity, or 0


@struct
class Surroundings(Struct):
    """A cache of the cells round one entity, with a bit for each in each mask: see sim/physics/surroundings.py."""

    x: i32  # the lowest corner
    y: i32
    z: i32
    revision: i64  # the Cache.revision at which the cells were read
    known: i64  # the cells that have been read
    air: i64
    full: i64  # solid cubes


@struct
class World(Struct):
    """One world: the `w` that every rule takes. What each step reads comes first, to be prefetched together."""

    # With `state`, these are the state, which snapshots and hashes cover.
    players: Pool[Player]  # (players,)
    entities: Pool[Entity]  # the active entities, players first; used up to `state.entity_end`, with gaps
    parked: Pool[Entity]  # the entities outside the simulated radius, which are frozen
    edits: Pool[i64]  # the blocks that differ from the base terrain, packed and sorted: see sim/world/edits.py
    updates: Pool[Update]  # scheduled block updates, sorted by key
    containers: Pool[Container]  # block entities, in no order
    pathfinders: Pool[Pathfinder]  # (1,)

    # Read-only tables, shared between worlds.
    task: Ref[Task]
    content: Ref[Content]
    map: Ref[Map]

    events: Pool[f32]  # (players, event columns): this world's part of Shard.events; empty unless asked for

    # The chunk cache.
    cache: Cache
    columns: Pool[Column]  # (cache.set_mask + 1, players)
    sections: Pool[Section]  # (slots,); slot 0 is AIR_SLOT
    slot_owners: Pool[SlotOwner]  # (slots,): which section is in each
    surroundings: Pool[Surroundings]  # by index, for the first entities; empty on a GPU

    grid: Grid
    state: WorldState

    # Scratch memory, as is `grid`.
    search: Pool[Search]  # (1,)
    crater: Pool[Crater]  # (1,)
    deferring: flag  # during `set_blocks`: requests for block updates are listed at the end of `updates`
    is_blast_fiery: flag  # `state.blast` leaves fire. It is read later in the step that sets it
    start_try: u16  # from `find_nether_starts` until the restart: see `skip_failing_tries`. Otherwise 0
    deferred_count: i32  # of those requests: see sim/scenes/merging.py
    extension: Pool[ExtensionState]  # (1,) in an env with users' tick rules, and otherwise empty. It is state
    packs: Pool[PackState]  # (1,) in an env with content packs, and otherwise empty. It is state
    goals: Pool[GoalState]  # (players,). It is state, in a task that sets goals

    # More of the chunk cache, which few steps read.
    parked_loan: Loan
    updates_loan: Loan
    containers_loan: Loan
    camera_request: CameraRequest


def all_entities(w: World) -> list[Entity]:
    """Return every entity but the players, active or parked, oldest first. For host code only."""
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
