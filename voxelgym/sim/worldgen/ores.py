"""Ore generation: at most one vein in each 4 x 4 x 4 cell of a grid that straddles the chunk borders."""

from voxelgym.content.ids import Block
from voxelgym.content.tables import VEIN_VARIANTS
from voxelgym.jit import rule
from voxelgym.sim.rng import RngStream, rng_terrain
from voxelgym.sim.worldgen.settings import drawn
from voxelgym.state.generator import Setting
from voxelgym.state.world import World

GRID_OFFSET = 2  # cell (i, j, k) starts at block (4 i - 2, 4 j, 4 k - 2)


@rule
def vein_in_cell(w: World, i: int, j: int, k: int) -> tuple[int, int]:
    """Return (ore, mask) for a grid cell. Bit 16 y + 4 z + x of the mask is set for each block of the vein.

    A cell with no vein gives (Block.STONE, 0).
    """
    bits = rng_terrain(w, RngStream.ORES, i, j, k)
    roll, scaled = bits & 0xFFFF, len(w.task.generator) > 0 and w.task.generator[0].scales_ores
    for index in range(w.content.ore_count):
        ore = w.content.ores[index]
        if 4 * j < ore.below:
            chance = int(ore.chance * drawn(w, Setting.FIRST_ORE + index)) if scaled else ore.chance
            if roll < chance:
                return ore.block, ore.veins[(bits >> 16) % VEIN_VARIANTS]
            roll -= chance
    return Block.STONE, 0


@rule
def stone_or_ore(w: World, x: int, y: int, z: int) -> int:
    """Return the block at a position where the terrain's layers give stone: an ore if a vein covers it."""
    x, z = x + GRID_OFFSET, z + GRID_OFFSET
    ore, vein = vein_in_cell(w, x >> 2, y >> 2, z >> 2)
    return ore if vein >> ((y & 3) * 16 + (z & 3) * 4 + (x & 3)) & 1 else Block.STONE
