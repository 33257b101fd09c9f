"""Find light sources, crafting tables and furnaces in a chunk without reading every block.

The overworld's generator makes none of them, except for deep lava and the lights of strongholds, which it can list. So
each of the others is either an edit or an entry of `Map.marks`, and those two sorted arrays serve as an index. An
*indexed block* is an entry of either, or a stronghold's light.
"""

from voxelgym.jit import rule
from voxelgym.sim.world.dimensions import has_dimensions
from voxelgym.sim.world.edits import NO_EDIT, VALUE_BITS, cell_key, edit_run, find_edit, key_position
from voxelgym.sim.world.saved_map import first_mark_from, saved_chunk
from voxelgym.sim.worldgen.stronghold_plan import may_have_stronghold
from voxelgym.sim.worldgen.strongholds import stronghold_light, stronghold_lights
from voxelgym.state.map import NOT_SAVED
from voxelgym.state.world import World

# The total count, the count of edits, the index of the first edit, and the index of the first mark. A generated chunk
# has no marks, and in a stronghold the last is the bitwise inverse of its list of lights.
IndexedRun = tuple[int, int, int, int]


@rule
def has_indexed_blocks(w: World) -> bool:
    """Return whether the world has any edit, any mark of a saved map, or strongholds."""
    return w.state.edit_count + len(w.map.marks) > 0 or has_dimensions(w)


@rule
def indexed_blocks_in(w: World, x: int, z: int, bottom: int, top: int) -> IndexedRun:
    """Return the indexed blocks with bottom <= y < top in the chunk that holds (x, z), for `indexed_block` to read.

    They include every other edit and mark there, so callers must check each block's id.
    """
    first, end = edit_run(w, x, z, bottom, top)
    if may_have_stronghold(w, x, bottom, z) and saved_chunk(w, x, z) == NOT_SAVED:
        count, lights = stronghold_lights(w, x, z, bottom, top)
        return end - first + count, end - first, first, ~lights
    first_mark = first_mark_from(w, cell_key(x & ~15, bottom, z & ~15))
    end_mark = first_mark_from(w, cell_key(x & ~15, top, z & ~15))
    return end - first + end_mark - first_mark, end - first, first, first_mark


@rule
def indexed_block(w: World, run: IndexedRun, number: int) -> tuple[int, int, int, int]:
    """Return (x, y, z, block id) of entry `number` of `run`. One that an edit has replaced is reported as air."""
    if number < run[1]:
        value = w.edits[run[2] + number]
    elif has_dimensions(w) and run[3] < 0:
        value = stronghold_light(~run[3], number - run[1])
    else:
        value = w.map.marks[run[3] + number - run[1]]
    x, y, z = key_position(value >> VALUE_BITS)
    replaced = number >= run[1] > 0 and find_edit(w, x, y, z) != NO_EDIT
    return x, y, z, 0 if replaced else value & 255
