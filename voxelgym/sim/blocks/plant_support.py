"""What the plants of the biomes stand on or hang from, and when a stalk (cactus or reeds) has room to grow."""

from voxelgym.content.ids import Block
from voxelgym.content.tables import Behaviour, Form, Needs
from voxelgym.jit import rare_rule
from voxelgym.sim.world.blocks import block_def_at, get_block, side_neighbour
from voxelgym.sim.worldgen.tree_shapes import TALLEST_STALK
from voxelgym.state.world import World


@rare_rule
def has_plant_support(w: World, needs: int, base: int, x: int, y: int, z: int) -> bool:
    """Return whether the block `base` at (x, y, z) holds a plant whose Needs are SAND or later."""
    base_def = w.content.blocks[base]
    if needs == Needs.WATER:
        return base_def.behaviour == Behaviour.WATER or base_def.melts
    if needs == Needs.OVERHANG:
        return base_def.form == Form.CUBE or base_def.needs == needs
    crowded, watered = False, False
    for side in range(0 if needs == Needs.SAND else 4):
        side_x, side_z = side_neighbour(x, z, side)
        beside = block_def_at(w, side_x, y + int(needs == Needs.OPEN_SAND), side_z)
        crowded, watered = crowded or beside.solid, watered or beside.behaviour == Behaviour.WATER
    if needs == Needs.SHORE:
        return base_def.needs == needs or (watered and base in (Block.GRASS, Block.DIRT, Block.SAND))
    return not crowded and (base == Block.SAND or (needs == Needs.OPEN_SAND and base_def.needs == needs))


@rare_rule
def can_stalk_grow(w: World, x: int, y: int, z: int) -> bool:
    """Return whether a block of cactus or reeds has air over it, and is not yet the top of a full-grown one."""
    is_grown = get_block(w, x, y - TALLEST_STALK + 1, z) == get_block(w, x, y, z)
    return not is_grown and get_block(w, x, y + 1, z) == Block.AIR
