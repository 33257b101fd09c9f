"""The data values of generated blocks. Only the structures and lava falls of a world with dimensions have any but 0."""

from voxelgym.jit import inline_rule
from voxelgym.sim.world.dimensions import is_in_nether
from voxelgym.sim.worldgen.nether import LAVA_SEA, nether_data
from voxelgym.sim.worldgen.stronghold_plan import may_have_stronghold
from voxelgym.sim.worldgen.strongholds import stronghold_value
from voxelgym.state.world import World


@inline_rule
def generated_data(w: World, x: int, y: int, z: int) -> int:
    """Return the data value that the generator gives a block."""
    if may_have_stronghold(w, x, y, z):
        return max(stronghold_value(w, x, y, z), 0) >> 8
    return nether_data(w, x, y, z) if is_in_nether(x) and y > LAVA_SEA else 0
