"""Reading a box of blocks for the host."""

import ctypes
from collections.abc import Sequence

import numpy as np

from voxelgym.jit import Pool, Ref, Struct, flag, i64, native, rule, struct, u8
from voxelgym.sim.world.blocks import get_block
from voxelgym.sim.worldgen.base import block_at
from voxelgym.state.world import World


@struct
class Region(Struct):
    """A box of blocks in one world."""

    world: Ref[World]
    x: i64
    y: i64
    z: i64
    size_x: i64
    size_y: i64
    size_z: i64


@struct
class Probe(Struct):
    box: Region
    base: flag  # leave the edits out
    blocks: Pool[u8]  # indexed [x, y, z]


@rule
def read_box(probe: Probe) -> None:
    box, w, place = probe.box, probe.box.world, 0
    for x in range(box.x, box.x + box.size_x):
        for y in range(box.y, box.y + box.size_y):
            for z in range(box.z, box.z + box.size_z):
                probe.blocks[place] = block_at(w, x, y, z) if probe.base else get_block(w, x, y, z)
                place += 1


def read_blocks(world: World, corner: Sequence[int], size: Sequence[int], base: bool = False) -> np.ndarray:
    """Ids, indexed [x, y, z]; with `base`, as they were before any edit."""
    blocks = np.empty(size, np.uint8)
    probe = Probe(Region(ctypes.addressof(world), *corner, *size), base)
    probe.blocks.address, probe.blocks.length = blocks.ctypes.data, blocks.size
    native.load(read_box)(probe)
    return blocks
