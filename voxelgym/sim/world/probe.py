"""The kernel that reads a box of blocks for the host."""

from voxelgym.jit import Pool, Ref, Struct, flag, i64, rule, struct, u8
from voxelgym.sim.world.base import block_at
from voxelgym.sim.world.blocks import get_block
from voxelgym.state.world import World


@struct
class Probe(Struct):
    world: Ref[World]
    x: i64
    y: i64
    z: i64
    size_x: i64
    size_y: i64
    size_z: i64
    base: flag  # leave the edits out
    blocks: Pool[u8]  # indexed [x, y, z]


@rule
def read_box(probe: Probe) -> None:
    w, place = probe.world, 0
    for x in range(probe.x, probe.x + probe.size_x):
        for y in range(probe.y, probe.y + probe.size_y):
            for z in range(probe.z, probe.z + probe.size_z):
                probe.blocks[place] = block_at(w, x, y, z) if probe.base else get_block(w, x, y, z)
                place += 1
