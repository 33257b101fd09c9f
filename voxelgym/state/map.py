"""A world loaded from a save, as the kernels read it. All the worlds of a batch share it, and nothing writes to it."""

from typing import Annotated

from voxelgym.jit import Array, Pool, Struct, flag, i32, i64, table, u8
from voxelgym.state.container import Container
from voxelgym.state.entity import Cell, Entity, Player

NOT_SAVED = -1  # in place of a chunk's index: the map does not have that chunk
WAKE = -1  # in place of a delay: schedule the block only if it could change, as `wake` does


@table
class MapChunk(Struct):
    """One saved 16 x 16 chunk. Its height maps are indexed by 16 z + x."""

    sections: Annotated[Array[i32], 8]  # by level (y // 16): where that section starts in Map.cells
    top: u8  # as Column.top
    roof: Annotated[Array[u8], 256]  # as Column.roof
    cover: Annotated[Array[u8], 256]  # as Column.cover
    ground: Annotated[Array[u8], 256]  # the y of the highest solid block that is not part of a tree


@table
class PendingUpdate(Struct):
    """A scheduled block update that every episode on this map starts with."""

    key: i64  # the `cell_key` of the block
    delay: i64  # in ticks, or WAKE
    behaviour: u8  # the Behaviour that the update is for


@table
class Map(Struct):
    """A saved world: its blocks, block entities, entities and players. All zeros if the terrain is only generated."""

    is_open: flag  # a save is loaded
    has_spawn: flag  # `spawn` is valid
    dragon: u8  # a DragonStage
    seed: i64  # of the terrain that is generated outside the saved chunks
    spawn: Cell  # the world's spawn point
    keys: Pool[i64]  # (chunks,): the `chunk_key` of each, sorted
    chunks: Pool[MapChunk]  # in the order of `keys`
    cells: Pool[u8]  # block ids, 4096 for each section, in the layout of Section
    # an index of the blocks that have a data value, and of those that rules search for (lights, crafting tables and
    # furnaces), packed and sorted like World.edits
    marks: Pool[i64]
    pending: Pool[PendingUpdate]
    containers: Pool[Container]
    entities: Pool[Entity]  # their serials count up from MAX_PLAYERS
    players: Pool[Player]
    bodies: Pool[Entity]  # the entity of each of `players`
