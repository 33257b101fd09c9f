"""Copy a box of a world's blocks, or a map of its biomes, into a NumPy array, for host code."""

import ctypes
from collections.abc import Sequence

import numpy as np

from voxelgym.jit import Pool, Ref, Struct, flag, i64, native, rule, struct, u8
from voxelgym.sim.world.blocks import get_block
from voxelgym.sim.world.saved_map import base_data
from voxelgym.sim.worldgen.base import block_at
from voxelgym.sim.worldgen.biome_map import biome_at
from voxelgym.state.task import Terrain
from voxelgym.state.world import HEIGHT, World


@struct
class Region(Struct):
    """A box of blocks in one world: its lowest corner and its size."""

    world: Ref[World]
    x: i64
    y: i64
    z: i64
    size_x: i64
    size_y: i64
    size_z: i64


@struct
class ReadRequest(Struct):
    """The argument of the `read_box` kernel."""

    box: Region
    base: flag  # read the base terrain, and ignore the edits
    data: flag  # read the base terrain's data values in place of blocks
    biome_spacing: i64  # if it is not 0, read Biome ids in place of blocks, at places this many blocks apart
    blocks: Pool[u8]  # the output: block ids, as (size_x, size_y, size_z)


@rule
def read_box(request: ReadRequest) -> None:
    """Kernel, for the CPU: write the id of every block in `request.box` to `request.blocks`."""
    box, w, spacing, index = request.box, request.box.world, request.biome_spacing, 0
    for x in range(box.x, box.x + box.size_x):
        for y in range(box.y, box.y + box.size_y):
            for z in range(box.z, box.z + box.size_z):
                if spacing and w.task.terrain == Terrain.BIOMES:
                    request.blocks[index] = biome_at(w, box.x + spacing * (x - box.x), box.z + spacing * (z - box.z))
                elif request.data:
                    request.blocks[index] = base_data(w, x, y, z) if 0 <= y < HEIGHT else 0
                else:
                    request.blocks[index] = block_at(w, x, y, z) if request.base else get_block(w, x, y, z)
                index += 1


def read_blocks(world: World, corner: Sequence[int], size: Sequence[int], base: bool = False) -> np.ndarray:
    """Return the uint8 block ids of a box, indexed [x, y, z]. With `base`, return them as they were before any edit."""
    return _read(ReadRequest(Region(ctypes.addressof(world), *corner, *size), base), size)


def read_base_data(world: World, corner: Sequence[int], size: Sequence[int]) -> np.ndarray:
    """Return the uint8 data values that the blocks of a box had before any edit, indexed [x, y, z]."""
    if not world.task.dimensions and not len(world.map.marks):
        return np.zeros(size, np.uint8)
    return _read(ReadRequest(Region(ctypes.addressof(world), *corner, *size), data=True), size)


def read_biomes(world: World, x: int, z: int, side: int = 1, spacing: int = 1) -> np.ndarray:
    """Return the Biome ids of a square grid that starts at (x, z), indexed [x, z]. The terrain must have biomes."""
    return _read(
        ReadRequest(Region(ctypes.addressof(world), x, 0, z, side, 1, side), biome_spacing=spacing), (side, side)
    )


def _read(request: ReadRequest, shape: Sequence[int]) -> np.ndarray:
    blocks = np.empty(shape, np.uint8)
    request.blocks.address, request.blocks.length = blocks.ctypes.data, blocks.size
    native.load(read_box)(request)
    return blocks
