"""The shapes of the trees of biomes.toml, for the generator of biomes and for saplings."""

from voxelgym.content.ids import Block
from voxelgym.content.tables import TreeDef
from voxelgym.jit import rule
from voxelgym.sim.rng import RngStream, rng_terrain
from voxelgym.state.world import World

TALLEST_STALK = 3  # of cactus or reeds, in blocks
LONGEST_VINE = 4
_MOST_STEPS = 4  # from the trunk to a leaf, so that all of them decay once it is felled


@rule
def tree_part(w: World, tree: TreeDef, x: int, y: int, z: int, dx: int, dy: int, dz: int, height: int) -> int:
    """Return the log, leaves, vine or air that a tree of `height` logs has at (x, y, z), (dx, dy, dz) from its base."""
    layer, side, steps = height - dy, max(abs(dx), abs(dz)), abs(dx) + abs(dz)
    if layer < 0 or dy < 0 or steps > _MOST_STEPS:
        return Block.AIR
    if steps == 0:
        return tree.log if layer > 0 else tree.leaves
    radius = tree.radii[min(layer, tree.layers - 1)]
    if side > radius or dy < tree.bare:
        return Block.AIR
    if layer < tree.layers:
        trimmed = steps == 2 * radius and (
            layer == 0 or tree.conical or rng_terrain(w, RngStream.LEAVES, x, y, z) & 1 == 1
        )
        return Block.AIR if trimmed else tree.leaves
    if tree.vines == 0 or side < radius or steps == 2 * radius:
        return Block.AIR
    bits = rng_terrain(w, RngStream.LEAVES, x, -1, z)
    return Block.VINE if bits & 255 < tree.vines and layer - tree.layers <= (bits >> 8) % LONGEST_VINE else Block.AIR
