"""Find light sources, crafting tables and furnaces in a chunk without reading every block.

The generator makes none of them, except for deep lava. So each is either an edit or an entry of `Map.marks`, and those
two sorted arrays serve as an index. An *indexed block* is an entry of either.
"""

from voxelgym.jit import rule
from voxelgym.sim.world.edits import NO_EDIT, VALUE_BITS, cell_key, edit_run, find_edit, key_position
from voxelgym.sim.world.saved_map import first_mark_from
from voxelgym.state.world import World

IndexedRun = tuple[
    int, int, int, int
]  # (total count, count of edits, index of the first edit, index of the first mark)


@rule
def has_indexed_blocks(w: World) -> bool:
    """Return whether the world has any edit or any mark of a saved map."""
    return w.state.edit_count + len(w.map.marks) > 0


@rule
def indexed_blocks_in(w: World, x: int, z: int, bottom: int, top: int) -> IndexedRun:
    """Return the indexed blocks with bottom <= y < top in the chunk that holds (x, z), for `indexed_block` to read.

    They include every other edit and mark there, so callers must check each block's id.
    """
    first, end = edit_run(w, x, z, bottom, top)
    first_mark = first_mark_from(w, cell_key(x & ~15, bottom, z & ~15))
    end_mark = first_mark_from(w, cell_key(x & ~15, top, z & ~15))
    return end - first + end_mark - first_mark, end - first, first, first_mark


@rule
def indexed_block(w: World, run: IndexedRun, number: int) -> tuple[int, int, int, int]:
    """Return (x, y, z, block id) of entry `number` of `run`. A mark that an edit has replaced is reported as air."""
    value = w.edits[run[2] + number] if number < run[1] else w.map.marks[run[3] + number - run[1]]
    x, y, z = key_position(value >> VALUE_BITS)
    replaced = number >= run[1] > 0 and find_edit(w, x, y, z) != NO_EDIT
    return x, y, z, 0 if replaced else value & 255
