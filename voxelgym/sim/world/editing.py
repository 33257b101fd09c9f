"""Writing a block, and nothing more. In play, blocks/changes.py also wakes what is round it."""

from voxelgym.content.ids import Block
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.world.blocks import find_column, get_block
from voxelgym.sim.world.edits import NO_EDIT, cell_index, find_edit, make_edit, record_edit
from voxelgym.sim.world.light import update_sky_maps
from voxelgym.sim.world.saved_map import base_data
from voxelgym.sim.worldgen.base import block_at
from voxelgym.sim.worldgen.heightmap import is_buildable
from voxelgym.state.world import AIR_SLOT, MISSING, World


@rule
def _base_block(w: World, x: int, y: int, z: int) -> int:
    return get_block(w, x, y, z) if find_edit(w, x, y, z) == NO_EDIT else block_at(w, x, y, z)


@rare_rule
def set_block(w: World, x: int, y: int, z: int, block: int, data: int) -> bool:
    """Records the edit and keeps the cache true. False if the place is outside the world or the edits are full."""
    if not is_buildable(w, x, y, z):
        return False
    equals_base = data == base_data(w, x, y, z) and block == _base_block(w, x, y, z)
    if not record_edit(w, make_edit(x, y, z, block, data), equals_base):
        return False
    w.cache.revision += 1
    place = find_column(w, x, z)
    if place != MISSING:
        column = w.columns[place]
        slot = column.slots[y >> 4]
        if slot > AIR_SLOT:
            w.sections[slot].cells[cell_index(x, y, z)] = block
        elif block != Block.AIR:
            column.slots[y >> 4] = MISSING
        update_sky_maps(w, column, x, y, z, block)
    return True
