"""What covers the stone in each biome: its soil, water and ice, and the plants and snow on those."""

from voxelgym.content.ids import Block
from voxelgym.content.tables import BiomeDef, Needs
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.rng import RngStream, rng_terrain
from voxelgym.sim.worldgen.biome_map import BIOME_BITS, PATCHY, SNOWY, biome_sample
from voxelgym.sim.worldgen.heightmap import SOIL_DEPTH
from voxelgym.sim.worldgen.tree_shapes import TALLEST_STALK
from voxelgym.state.world import World

COVER_DEPTH = SOIL_DEPTH + 3  # blocks of top, soil and subsoil
_DEEPEST_PAD = 3  # lily pads grow on water no deeper than this


@rule
def biome_of(w: World, surface: int) -> BiomeDef:
    """Return the definition of a surface's biome."""
    return w.content.biomes[surface & BIOME_BITS]


@rule
def soil_block(biome: BiomeDef, surface: int, depth: int, is_wet: bool) -> int:
    """Return the block that is `depth` under the top of the ground, from 0 to COVER_DEPTH - 1."""
    if depth >= SOIL_DEPTH:
        return biome.subsoil
    if is_wet:
        return biome.bed_patch if surface & PATCHY else biome.bed
    if surface & PATCHY and biome.patch:
        return biome.patch
    return biome.soil if depth else biome.top


@rule
def bare_block(y: int, ground: int, sea: int) -> int:
    """Return the block at height y of terrain that is only bedrock, stone and water."""
    if y > ground:
        return Block.WATER if y <= sea else Block.AIR
    return Block.STONE if y > 0 else Block.BEDROCK


@rare_rule
def _has_side_beyond(w: World, x: int, z: int, ground: int, sign: int) -> bool:
    """Return whether the ground at any side of (x, z) is higher than `ground` or, if `sign` is -1, lower."""
    for side in range(4):
        step = 2 * (side & 1) - 1
        if sign * (biome_sample(w, x + step * (side >> 1), z + step * (1 - (side >> 1)))[0] - ground) > 0:
            return True
    return False


@rule
def _suits(w: World, needs: int, x: int, z: int, ground: int, surface: int, sea: int) -> bool:
    """Return whether a plant with these Needs can stand at a place, if no cave opens there."""
    if ground < sea or needs == Needs.WATER:
        return needs == Needs.WATER and sea - _DEEPEST_PAD <= ground < sea and not surface & SNOWY
    top = soil_block(biome_of(w, surface), surface, 0, False)
    if needs == Needs.SHORE:
        is_soft = top == Block.GRASS or top == Block.SAND
        return is_soft and ground == sea and not surface & SNOWY and _has_side_beyond(w, x, z, ground, -1)
    if needs == Needs.OPEN_SAND:
        return top == Block.SAND and (x | z) & 1 == 0 and not _has_side_beyond(w, x, z, ground, 1)
    return top == (Block.SAND if needs == Needs.SAND else Block.GRASS)


@rule
def plant_at(w: World, x: int, z: int, ground: int, surface: int, sea: int) -> tuple[int, int]:
    """Return the plant or snow on the ground or water at (x, z), and its height, which is 0 if there is none.

    The caller checks that no cave opens there.
    """
    biome, bits = biome_of(w, surface), rng_terrain(w, RngStream.PLANTS, x, 0, z)
    if bits & 0xFFFF < biome.plant_chance:
        index = 0
        while bits & 0xFFFF >= biome.plants[index].below:
            index += 1
        block = biome.plants[index].block
        needs = w.content.blocks[block].needs
        if _suits(w, needs, x, z, ground, surface, sea):
            is_stalk = needs == Needs.SHORE or needs == Needs.OPEN_SAND
            return block, min(1 + (bits >> 16 & 3), TALLEST_STALK) if is_stalk else 1
    return Block.SNOW_LAYER, int(surface & SNOWY != 0 and ground >= sea)
