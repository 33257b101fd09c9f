"""Generation of trees, flowers, snow layers and mushrooms.

Each square of a grid holds at most one tree, so the few trees that might reach a block can be found directly.
"""

from voxelgym.content.ids import Block
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.rng import RngStream, rng_terrain
from voxelgym.sim.worldgen.caves import is_carved
from voxelgym.sim.worldgen.heightmap import BEACH_HEIGHT, SNOW_LINE, TOP_LAVA, ground_height
from voxelgym.sim.worldgen.noise import perlin
from voxelgym.sim.worldgen.settings import factor, sea_level
from voxelgym.state.generator import Setting
from voxelgym.state.world import World

TREE_GRID = 5  # the side of a grid square, in blocks
CROWN_RADIUS = 2  # how far leaves reach from the trunk
CROWN_WIDTH = 2 * CROWN_RADIUS + 1
TALLEST_TREE = 7  # in blocks over the ground, with its leaves
MUSHROOM_DEPTH = 12  # mushrooms grow more than this far below the ground
_FLOWER_CHANCE = 3  # in 256


@rule
def tree_density(w: World, x: int, z: int) -> float:
    """Return the fraction of grid squares near (x, z) that hold a tree: from 0.02 on plains to 0.6 in forests."""
    return min(max(0.16 + 1.1 * perlin(w, RngStream.FOREST, x, z, 0.008), 0.02), 0.6)


@rule
def spot_in_square(w: World, i: int, k: int) -> tuple[int, int, int]:
    """Return the x and z at which grid square (i, k) would have its trunk, and the square's random bits."""
    bits = rng_terrain(w, RngStream.TREES, i, 0, k)
    return i * TREE_GRID + (bits & 3), k * TREE_GRID + (bits >> 2 & 3), bits


@rare_rule
def tree_in_square(w: World, i: int, k: int) -> tuple[int, int, int, int]:
    """Return (x, y, z, logs) for the tree of grid square (i, k): its lowest log, and 4 to 6 logs, or 0 for no tree."""
    x, z, bits = spot_in_square(w, i, k)
    if (bits >> 16) >= 65536.0 * tree_density(w, x, z) * factor(w, Setting.TREES):
        return x, 0, z, 0
    ground = ground_height(w, x, z)
    if ground <= sea_level(w) + BEACH_HEIGHT or is_carved(w, x, ground, z, ground):
        return x, 0, z, 0
    return x, ground + 1, z, 4 + (bits >> 4 & 255) % 3


@rule
def tree_block(w: World, x: int, y: int, z: int, dx: int, dy: int, dz: int, height: int) -> int:
    """Return the log, leaves or air that a tree of `height` logs has at (x, y, z), (dx, dy, dz) from its base."""
    if dx == 0 and dz == 0 and 0 <= dy < height:
        return Block.LOG
    radius = CROWN_RADIUS if dy < height - 1 else 1
    if height == 0 or not height - 3 <= dy <= height or max(abs(dx), abs(dz)) > radius:
        return Block.AIR
    if abs(dx) == radius and abs(dz) == radius and (dy == height or rng_terrain(w, RngStream.LEAVES, x, y, z) & 1):
        return Block.AIR
    return Block.LEAVES


@rare_rule
def trees_block(w: World, x: int, bottom: int, top: int, z: int) -> int:
    """Return LOG if any generated tree has a log at (x, z) with bottom <= y <= top; or else LEAVES, or else AIR."""
    found = Block.AIR
    for i in range((x - CROWN_RADIUS) // TREE_GRID, (x + CROWN_RADIUS) // TREE_GRID + 1):
        for k in range((z - CROWN_RADIUS) // TREE_GRID, (z + CROWN_RADIUS) // TREE_GRID + 1):
            root_x, root_z, _ = spot_in_square(w, i, k)
            if max(abs(x - root_x), abs(z - root_z)) <= CROWN_RADIUS:
                _, root_y, _, height = tree_in_square(w, i, k)
                for y in range(max(bottom, root_y), min(top, root_y + height) + 1):
                    block = tree_block(w, x, y, z, x - root_x, y - root_y, z - root_z, height)
                    if block != Block.AIR and found != Block.LOG:
                        found = block
    return found


@rule
def ground_cover(w: World, x: int, z: int, ground: int) -> int:
    """Return the flower, snow layer or air that lies on the ground at (x, z), unless a tree is there."""
    bits = rng_terrain(w, RngStream.PLANTS, x, 0, z)
    bare = ground < SNOW_LINE and (bits & 255) >= _FLOWER_CHANCE
    if bare or ground <= sea_level(w) + BEACH_HEIGHT or is_carved(w, x, ground, z, ground):
        return Block.AIR
    return Block.SNOW_LAYER if ground >= SNOW_LINE else Block.YELLOW_FLOWER if bits & 256 else Block.RED_FLOWER


@rule
def mushroom_spot(w: World, x: int, level: int, z: int, ground: int) -> tuple[int, int]:
    """Return (y, block): the one height at (x, z) in the section at `level` that may have a mushroom, and which.

    The block is air if there is none. The caller checks that the spot is on the floor of a cave.
    """
    bits = rng_terrain(w, RngStream.MUSHROOMS, x, level, z)
    y = 16 * level + (bits & 15)
    if bits >> 4 & 7 != 0 or not TOP_LAVA + 1 < y < ground - MUSHROOM_DEPTH:
        return y, Block.AIR
    return y, Block.BROWN_MUSHROOM if bits & 128 else Block.RED_MUSHROOM


@rule
def cave_floor_block(w: World, x: int, y: int, z: int, ground: int) -> int:
    """Return the mushroom or air in a cell of a cave."""
    spot, mushroom = mushroom_spot(w, x, y >> 4, z, ground)
    return mushroom if spot == y and mushroom != Block.AIR and not is_carved(w, x, y - 1, z, ground) else Block.AIR
