"""The dragon egg jumps away when a player hits or uses it. It falls as sand does, by its row in blocks.toml."""

from voxelgym.content.ids import Block
from voxelgym.jit import inline_rule, optional, rare_rule
from voxelgym.sim.blocks.changes import change_block
from voxelgym.sim.rng import RngStream, rng_cell_tick
from voxelgym.sim.world.blocks import get_block
from voxelgym.sim.world.dimensions import has_dimensions
from voxelgym.sim.worldgen.heightmap import is_buildable
from voxelgym.state.world import World

_TRIES = 64


@inline_rule
def is_dragon_egg(w: World, x: int, y: int, z: int) -> bool:
    """Return whether a block is an egg that jumps."""
    return has_dimensions(w) and get_block(w, x, y, z) == Block.DRAGON_EGG


@optional
@rare_rule
def jump_egg(w: World, x: int, y: int, z: int) -> None:
    """Move an egg to a cell of air within 15 blocks along x and z and 7 along y, if it finds one. Near is likelier."""
    for attempt in range(_TRIES):
        bits = rng_cell_tick(w, RngStream.DRAGON_EGG, x, y, z, attempt)
        to_x, to_z = x + (bits & 15) - (bits >> 4 & 15), z + (bits >> 8 & 15) - (bits >> 12 & 15)
        to_y = y + (bits >> 16 & 7) - (bits >> 20 & 7)
        if is_buildable(w, to_x, to_y, to_z) and get_block(w, to_x, to_y, to_z) == Block.AIR:
            if change_block(w, to_x, to_y, to_z, Block.DRAGON_EGG, 0):
                change_block(w, x, y, z, Block.AIR, 0)
            return
