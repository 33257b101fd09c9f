"""The Nether and the End in a save: their subfolders and numbers, which are Minecraft's.

Files hold local x, and a `SavedMap` stored x: see state/dimensions.py.
"""

import math
from pathlib import Path

import numpy as np

from voxelgym.content.ids import Block
from voxelgym.saves.formats import find_entry
from voxelgym.saves.nbt import Compound
from voxelgym.saves.saved_map import Chunk, ChunkPos
from voxelgym.saves.tags import clamped
from voxelgym.sim.blocks.portal_frames import ALONG_X, ALONG_Z
from voxelgym.sim.world.dimensions import dimension_at, origin_of
from voxelgym.state.dimensions import Dimension

DIMENSIONS_VERSION = 1  # of the generators of the Nether, the End and strongholds
_FOLDERS = {Dimension.OVERWORLD: "", Dimension.NETHER: "DIM-1", Dimension.END: "DIM1"}
_NUMBERS = {Dimension.OVERWORLD: 0, Dimension.NETHER: -1, Dimension.END: 1}
_BY_NUMBER = {number: dimension for dimension, number in _NUMBERS.items()}


def folder_of(dimension: int) -> Path:
    """Return the folder that a dimension's chunks are written to, relative to the world's."""
    return Path(_FOLDERS[Dimension(dimension)])


def find_dimensions(folder: Path) -> dict[Dimension, Path]:
    """Return the subfolders that a world has for the Nether and the End, in any letter case, relative to `folder`."""
    found = {}
    for dimension in (Dimension.NETHER, Dimension.END):
        exact = folder / _FOLDERS[dimension]
        if (entry := exact if exact.is_dir() else find_entry(folder, exact.name.lower())) and entry.is_dir():
            found[dimension] = Path(entry.name)
    return found


def stored_chunk(dimension: int, pos: ChunkPos) -> ChunkPos:
    """Return the stored position of a chunk of a dimension."""
    return pos[0] + origin_of(dimension) // 16, pos[1]


def local_chunk(pos: ChunkPos) -> tuple[int, ChunkPos]:
    """Return the Dimension of a stored chunk, and its position there."""
    dimension = dimension_at(16 * pos[0])
    return dimension, (pos[0] - origin_of(dimension) // 16, pos[1])


def dimension_tag(x: float) -> np.int32:
    """Return the tag that names the dimension of a stored x: -1 for the Nether, and 1 for the End."""
    return np.int32(_NUMBERS[Dimension(dimension_at(math.floor(x)))])


def read_dimension(tags: Compound, name: str) -> Dimension:
    """Return the Dimension in a tag that `dimension_tag` wrote. A missing one is the overworld."""
    return _BY_NUMBER[clamped(tags, name, -1, 1)]


def orient_portals(chunk: Chunk) -> None:
    """Give an axis to each portal block that has none, from its neighbours: Minecraft stored none before 1.7."""
    blocks, data = chunk
    for y, z, x in np.argwhere((blocks == Block.PORTAL) & (data == 0)).tolist():
        rows = blocks[y, z, max(x - 1, 0) : x + 2].tolist(), blocks[y, max(z - 1, 0) : z + 2, x].tolist()
        along_x, along_z = ((row.count(Block.PORTAL), set(row) <= {Block.PORTAL, Block.OBSIDIAN}) for row in rows)
        data[y, z, x] = ALONG_Z if along_z > along_x else ALONG_X
