"""Write many blocks in the order of their cell keys, while nothing is cached, as a reset does.

New edits wait in the unused end of `w.edits`, and are then inserted together, so that each older edit moves once. That
matters on a GPU, where one thread waits for every load.
"""

from voxelgym.jit import Pool, i64, rare_rule, rule
from voxelgym.sim.world.edits import VALUE_BITS, first_edit_from, lower_bound, make_edit, record_edit
from voxelgym.sim.world.saved_map import base_data
from voxelgym.sim.worldgen.base import block_at
from voxelgym.state.world import World

# No edit before the first index has a key as high as the next block's. The waiting edits lie between the other two.
EditBatch = tuple[int, int, int]


@rule
def _move_up(values: Pool[i64], first: int, end: int, by: int) -> None:
    """Move the values from index `first` to `end` up by `by` places, with eight loads in flight at a time."""
    while end - first >= 8:
        end -= 8
        a, b, c, d = values[end], values[end + 1], values[end + 2], values[end + 3]
        e, f, g, h = values[end + 4], values[end + 5], values[end + 6], values[end + 7]
        values[end + by], values[end + by + 1], values[end + by + 2], values[end + by + 3] = a, b, c, d
        values[end + by + 4], values[end + by + 5], values[end + by + 6], values[end + by + 7] = e, f, g, h
    for index in range(end - 1, first - 1, -1):
        values[index + by] = values[index]


@rule
def begin_batch(w: World) -> EditBatch:
    """Return an empty batch. It starts far enough along `w.edits` that inserting it cannot overwrite it."""
    first = (w.state.edit_count + len(w.edits) + 1) >> 1
    return 0, first, first


@rare_rule
def end_batch(w: World, batch: EditBatch) -> None:
    """Insert a batch's waiting edits, at 1 effort each."""
    edits, (_, first, end), old = w.edits, batch, w.state.edit_count
    w.state.edit_count += end - first
    w.state.effort -= end - first
    for index in range(end - 1, first - 1, -1):
        edit = edits[index]
        place = old if old == 0 or edits[old - 1] < edit else lower_bound(edits, old, edit)
        _move_up(edits, place, old, index - first + 1)
        edits[place + index - first], old = edit, place


@rule
def add_to_batch(w: World, batch: EditBatch, cell: tuple[int, int, int], block: int, data: int) -> EditBatch:
    """Set a block inside the world, whose key is above those of the batch so far. It shows after `end_batch`."""
    (x, y, z), (place, first, end), count = cell, batch, w.state.edit_count
    edit, equals_base = make_edit(x, y, z, block, data), block == block_at(w, x, y, z) and data == base_data(w, x, y, z)
    if place < count and w.edits[place] >> VALUE_BITS < edit >> VALUE_BITS:
        place = first_edit_from(w, edit >> VALUE_BITS)
    is_edited = place < count and w.edits[place] >> VALUE_BITS == edit >> VALUE_BITS
    if is_edited and not equals_base:
        w.edits[place] = edit
    elif is_edited:
        record_edit(w, edit, True)
    elif not equals_base and end < len(w.edits):
        w.edits[end] = edit
        return place, first, end + 1
    elif not equals_base:
        end_batch(w, batch)
        record_edit(w, edit, False)
        return begin_batch(w)
    return place, first, end
