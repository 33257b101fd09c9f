"""The base terrain, one block at a time: a pure function of the seed, the saved map and the position."""

from voxelgym.content.ids import Block
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.world.saved_map import saved_block, saved_chunk
from voxelgym.sim.worldgen.caves import is_carved
from voxelgym.sim.worldgen.dungeons import dungeon_block, dungeon_in_chunk
from voxelgym.sim.worldgen.heightmap import TOP_BEACH, flat_block, ground_height, layer_block
from voxelgym.sim.worldgen.ores import stone_or_ore
from voxelgym.sim.worldgen.plants import TALLEST_TREE, ground_cover, mushroom_spot, trees_block
from voxelgym.state.map import NOT_SAVED
from voxelgym.state.task import Terrain
from voxelgym.state.world import HEIGHT, World

GENERATOR_VERSION = 1  # raised by any change to the blocks that a seed gives
CANOPY = TALLEST_TREE + 5  # how far above the ground leaves may hang, from a tree that stands uphill


@rule
def _natural_block(w: World, x: int, y: int, z: int) -> int:
    """Return a block of natural terrain, with caves, ores and plants, but without dungeons."""
    ground = ground_height(w, x, z)
    block = layer_block(y, ground, is_carved(w, x, y, z, ground))
    if block == Block.STONE:
        return stone_or_ore(w, x, y, z)
    if block == Block.AIR and y < ground:
        spot, mushroom = mushroom_spot(w, x, y >> 4, z, ground)
        if spot == y and mushroom != Block.AIR and not is_carved(w, x, y - 1, z, ground):
            return mushroom
    if block == Block.AIR and max(TOP_BEACH, ground - CANOPY) < y <= ground + CANOPY:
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
    if w.task.terrain != Terrain.NATURAL:
        return flat_block(w, x, y, z)
    return dungeon_block(dungeon_in_chunk(w, x, z), x, y, z, _natural_block(w, x, y, z))
