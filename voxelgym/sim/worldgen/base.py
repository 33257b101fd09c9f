"""The base terrain, one block at a time: a pure function of the seed, the saved map and the position."""

from voxelgym.content.ids import Block
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.world.dimensions import is_cell_beyond_overworld
from voxelgym.sim.world.saved_map import saved_block, saved_chunk
from voxelgym.sim.worldgen.biome_blocks import biome_block
from voxelgym.sim.worldgen.caves import is_carved
from voxelgym.sim.worldgen.dimension_terrain import dimension_block
from voxelgym.sim.worldgen.dungeons import dungeon_block, dungeon_in_chunk
from voxelgym.sim.worldgen.heightmap import BEACH_HEIGHT, cave_block, flat_block, ground_height, layer_block
from voxelgym.sim.worldgen.ores import stone_or_ore
from voxelgym.sim.worldgen.plants import TALLEST_TREE, cave_floor_block, ground_cover, trees_block
from voxelgym.sim.worldgen.settings import has_hills, sea_level
from voxelgym.sim.worldgen.stronghold_plan import may_have_stronghold
from voxelgym.sim.worldgen.strongholds import stronghold_value
from voxelgym.state.map import NOT_SAVED
from voxelgym.state.task import Terrain
from voxelgym.state.world import HEIGHT, World

GENERATOR_VERSION = 1  # raised by any change to the blocks that a seed gives
CANOPY = TALLEST_TREE + 9  # how far above the ground leaves may hang, from a tree that stands uphill


@rule
def _natural_block(w: World, x: int, y: int, z: int) -> int:
    """Return a block of natural terrain, with caves, ores and plants, but without dungeons."""
    ground, sea = ground_height(w, x, z), sea_level(w)
    block = cave_block(y) if is_carved(w, x, y, z, ground) else layer_block(y, ground, sea)
    if block == Block.STONE:
        return stone_or_ore(w, x, y, z)
    if block == Block.AIR and y < ground:
        block = cave_floor_block(w, x, y, z, ground)
    if block == Block.AIR and max(sea + BEACH_HEIGHT, ground - CANOPY) < y <= ground + CANOPY:
        block = trees_block(w, x, y, y, z)
        if block == Block.AIR and y == ground + 1:
            return ground_cover(w, x, z, ground)
    return block


@rare_rule
def block_at(w: World, x: int, y: int, z: int) -> int:
    """Return the id of a block before any edit. generation.py gives the same blocks a section at a time, far faster."""
    chunk = saved_chunk(w, x, z)
    if chunk != NOT_SAVED:
        return saved_block(w, chunk, x, y, z) if 0 <= y < HEIGHT else Block.AIR
    if is_cell_beyond_overworld(x):
        return dimension_block(w, x, y, z)
    if may_have_stronghold(w, x, y, z):
        value = stronghold_value(w, x, y, z)
        if value >= 0:
            return value & 255
    if not has_hills(w.task.terrain):
        return flat_block(w, x, y, z)
    block = biome_block(w, x, y, z) if w.task.terrain == Terrain.BIOMES else _natural_block(w, x, y, z)
    return dungeon_block(dungeon_in_chunk(w, x, z), x, y, z, block)
