"""Finding lights, crafting tables and furnaces without reading every block.

But for its deep lava the generator makes none, so each is an edit, or a mark of the saved map.
"""

from voxelgym.jit import rule
from voxelgym.sim.world.edits import NO_EDIT, VALUE_BITS, cell_key, edit_run, find_edit, key_place
from voxelgym.sim.world.saved_map import first_mark_from
from voxelgym.state.world import World

Landmarks = tuple[int, int, int, int]  # how many in all, how many are edits, the first edit, and the first mark


@rule
def has_landmarks(w: World) -> bool:
    return w.state.edit_count + len(w.map.marks) > 0


@rule
def landmarks_in(w: World, x: int, z: int, bottom: int, top: int) -> Landmarks:
    """Those of a chunk from height `bottom` up to, but not including, `top`. Other blocks are among them."""
    first, end = edit_run(w, x, z, bottom, top)
    first_mark = first_mark_from(w, cell_key(x & ~15, bottom, z & ~15))
    end_mark = first_mark_from(w, cell_key(x & ~15, top, z & ~15))
    return end - first + end_mark - first_mark, end - first, first, first_mark


@rule
def landmark(w: World, run: Landmarks, number: int) -> tuple[int, int, int, int]:
    """Its x, y, z and block. A mark that an edit has replaced is air."""
    value = w.edits[run[2] + number] if number < run[1] else w.map.marks[run[3] + number - run[1]]
    x, y, z = key_place(value >> VALUE_BITS)
    replaced = number >= run[1] > 0 and find_edit(w, x, y, z) != NO_EDIT
    return x, y, z, 0 if replaced else value & 255
