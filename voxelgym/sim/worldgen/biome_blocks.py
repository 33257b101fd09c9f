"""The terrain of the biomes, one block at a time. biome_chunks.py gives the same blocks a section at a time."""

from voxelgym.content.ids import Block
from voxelgym.jit import optional, rule
from voxelgym.sim.worldgen.biome_cover import COVER_DEPTH, bare_block, biome_of, plant_at, soil_block
from voxelgym.sim.worldgen.biome_map import SNOWY, biome_sample
from voxelgym.sim.worldgen.biome_trees import biome_trees_block
from voxelgym.sim.worldgen.caves import is_carved
from voxelgym.sim.worldgen.heightmap import cave_block
from voxelgym.sim.worldgen.ores import stone_or_ore
from voxelgym.sim.worldgen.plants import cave_floor_block
from voxelgym.sim.worldgen.settings import sea_level
from voxelgym.sim.worldgen.tree_shapes import TALLEST_STALK
from voxelgym.state.world import World

_CANOPY = 40  # no tree reaches this far over the ground, even from the top of a cliff


@optional
@rule
def biome_block(w: World, x: int, y: int, z: int) -> int:
    """Return a block of the biomes, with caves, ores, plants and trees, but without dungeons."""
    ground, surface, tree_chance = biome_sample(w, x, z)
    sea = sea_level(w)
    block, base = bare_block(y, ground, sea), max(ground, sea)
    if y <= ground and is_carved(w, x, y, z, ground):
        block = cave_block(y)
        block = cave_floor_block(w, x, y, z, ground) if block == Block.AIR else block
    elif 0 <= ground - y < COVER_DEPTH:
        block = soil_block(biome_of(w, surface), surface, ground - y, ground < sea)
    elif y == sea > ground and surface & SNOWY:
        block = Block.ICE
    elif base < y <= base + TALLEST_STALK:
        plant, height = plant_at(w, x, z, ground, surface, sea)
        if y <= base + height and not is_carved(w, x, ground, z, ground):
            block = plant
    if block == Block.STONE:
        return stone_or_ore(w, x, y, z)
    if tree_chance > 0 and sea < y <= ground + _CANOPY and w.content.blocks[block].opacity == 0:
        part = biome_trees_block(w, x, y, y, z, tree_chance)
        block = block if part == Block.AIR else part
    return block
