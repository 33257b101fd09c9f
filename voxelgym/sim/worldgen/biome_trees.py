"""Where the biomes' trees stand. As on natural terrain, each square of a grid holds at most one."""

from voxelgym.content.ids import Block
from voxelgym.content.tables import WIDEST_CROWN
from voxelgym.jit import optional, rare_rule
from voxelgym.sim.worldgen.biome_cover import biome_of, soil_block
from voxelgym.sim.worldgen.biome_map import biome_sample
from voxelgym.sim.worldgen.caves import is_carved
from voxelgym.sim.worldgen.plants import TREE_GRID, spot_in_square
from voxelgym.sim.worldgen.settings import drawn, sea_level
from voxelgym.sim.worldgen.tree_shapes import tree_part
from voxelgym.state.generator import Setting
from voxelgym.state.world import World

# The first square with a tree that may reach x is (x - FIRST_SQUARE_BACK) // TREE_GRID: a trunk is at most 3 blocks in.
FIRST_SQUARE_BACK = WIDEST_CROWN + 3 - (TREE_GRID - 1)


@rare_rule
def biome_tree_on(w: World, x: int, z: int, ground: int, surface: int, bits: int) -> tuple[int, int, int]:
    """Return the tree on a spot from `spot_in_square`: the y of its lowest log, its logs (0 for none) and its kind."""
    biome = biome_of(w, surface)
    if bits >> 16 >= 256.0 * biome.tree_chance * drawn(w, Setting.TREES) or ground < sea_level(w):
        return 0, 0, 0
    if soil_block(biome, surface, 0, False) != Block.GRASS or is_carved(w, x, ground, z, ground):
        return 0, 0, 0
    kind = biome.trees[bits >> 12 & 15]
    tree = w.content.trees[kind]
    return ground + 1, tree.least + ((bits >> 4 & 255) * (tree.most - tree.least + 1) >> 8), kind


@optional
@rare_rule
def biome_trees_block(w: World, x: int, bottom: int, top: int, z: int, most_chance: int) -> int:
    """Return the most opaque block that any tree has at (x, z) with bottom <= y <= top, or else air.

    Of two that are as opaque, the earlier square's wins. `most_chance` is a bound on those trees' `tree_chance`.
    """
    found, limit = Block.AIR, 256.0 * most_chance * drawn(w, Setting.TREES)
    for k in range((z - FIRST_SQUARE_BACK) // TREE_GRID, (z + WIDEST_CROWN) // TREE_GRID + 1):
        for i in range((x - FIRST_SQUARE_BACK) // TREE_GRID, (x + WIDEST_CROWN) // TREE_GRID + 1):
            root_x, root_z, bits = spot_in_square(w, i, k)
            dx, dz = x - root_x, z - root_z
            if bits >> 16 < limit and max(abs(dx), abs(dz)) <= WIDEST_CROWN and abs(dx) + abs(dz) <= WIDEST_CROWN + 1:
                ground, surface, _ = biome_sample(w, root_x, root_z)
                root_y, height, kind = biome_tree_on(w, root_x, root_z, ground, surface, bits)
                for y in range(max(bottom, root_y), min(top, root_y + height) + 1 if height else 0):
                    block = tree_part(w, w.content.trees[kind], x, y, z, dx, y - root_y, dz, height)
                    if found == Block.AIR or w.content.blocks[block].opacity > w.content.blocks[found].opacity:
                        found = block
    return found
