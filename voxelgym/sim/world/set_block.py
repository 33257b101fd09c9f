"""Write one block, with no side effects on the game. `change_block` in sim/blocks also updates the neighbours."""

from voxelgym.content.ids import Block
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.world.blocks import find_column, get_block
from voxelgym.sim.world.edits import NO_EDIT, cell_index, find_edit, make_edit, record_edit
from voxelgym.sim.world.saved_map import base_data
from voxelgym.sim.world.sky_light import update_sky_maps
from voxelgym.sim.worldgen.base import block_at
from voxelgym.sim.worldgen.heightmap import is_buildable
from voxelgym.state.world import AIR_SLOT, MISSING, World


@rule
def base_block(w: World, x: int, y: int, z: int) -> int:
    """Return the id that a block has in the base terrain, from the cache if it has not been edited."""
    return get_block(w, x, y, z) if find_edit(w, x, y, z) == NO_EDIT else block_at(w, x, y, z)


@rare_rule
def set_block(w: World, x: int, y: int, z: int, block: int, data: int) -> bool:
    """Set a block and its data value: record the edit, and update the chunk cache and its sky light maps.

    Returns False, and changes no block, if the position is outside the world or the pool of edits is full.
    """
    if not is_buildable(w, x, y, z):
        return False
    equals_base = data == base_data(w, x, y, z) and block == base_block(w, x, y, z)
    if not record_edit(w, make_edit(x, y, z, block, data), equals_base):
        return False
    update_cache(w, x, y, z, block)
    return True


@rule
def update_cache(w: World, x: int, y: int, z: int, block: int) -> None:
    """Bring the chunk cache and its sky light maps up to date with an edit that has just been recorded."""
    w.cache.revision += 1
    column_index = find_column(w, x, z)
    if column_index != MISSING:
        column = w.columns[column_index]
        slot, column.revision = column.slots[y >> 4], w.cache.revision
        if slot > AIR_SLOT:
            w.sections[slot].cells[cell_index(x, y, z)] = block
        elif block != Block.AIR:
            column.slots[y >> 4] = MISSING
        update_sky_maps(w, column, x, y, z, block)
