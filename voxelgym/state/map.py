"""A saved world as the kernels see it. All the worlds of a batch share it, and nothing writes to it."""

from typing import Annotated

from voxelgym.jit import Array, Pool, Struct, flag, i32, i64, table, u8
from voxelgym.state.container import Container
from voxelgym.state.entity import Cell, Entity, Player

NOT_SAVED = -1  # in place of a chunk's index
WAKE = -1  # in place of a delay: the block is scheduled only if it has cause to change


@table
class MapChunk(Struct):
    """Its maps are indexed by 16 z + x, and mean what a Column's do."""

    sections: Annotated[Array[i32], 8]  # by level: where each starts in Map.cells
    top: u8
    roof: Annotated[Array[u8], 256]
    cover: Annotated[Array[u8], 256]
    ground: Annotated[Array[u8], 256]  # the highest solid block that is no part of a tree


@table
class Pending(Struct):
    """A block update that an episode starts with."""

    key: i64  # of its cell
    delay: i64
    behaviour: u8


@table
class Map(Struct):
    """It is all zeros for terrain that is only generated."""

    is_open: flag
    has_spawn: flag
    seed: i64  # of the land beyond its chunks
    spawn: Cell
    keys: Pool[i64]  # of the chunks, sorted
    chunks: Pool[MapChunk]
    cells: Pool[u8]  # sections of block ids
    marks: Pool[i64]  # laid out and sorted as edits: the blocks with a data value, and those that rules look for
    pending: Pool[Pending]
    containers: Pool[Container]
    entities: Pool[Entity]  # their serials count up from MAX_PLAYERS
    players: Pool[Player]
    bodies: Pool[Entity]  # by player
