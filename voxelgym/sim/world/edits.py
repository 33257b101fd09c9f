"""Edits: the blocks that differ from the base terrain, kept as one sorted array of 64-bit integers.

From its high bits down, an edit is: chunk x (18), chunk z (18), y (7), z (4), x (4), data (4), block (8). The edits of
a chunk or a section are therefore contiguous, and equal worlds have equal arrays. The position alone, without data and
block, is a *cell key*.
"""

from voxelgym.jit import Pool, i64, rule
from voxelgym.state.world import HEIGHT, Overflow, World

VALUE_BITS = 12  # the data value and block id, below the cell key
CHUNK_SHIFT = 15 + VALUE_BITS  # an edit shifted right by this is its chunk key
NO_EDIT = -1
_CHUNK_BIAS = 1 << 17  # added to chunk coordinates, so that they are not negative


@rule
def cell_index(x: int, y: int, z: int) -> int:
    """Return a block's index in Section.cells, from its world position."""
    return (y & 15) << 8 | (z & 15) << 4 | x & 15


@rule
def map_index(x: int, z: int) -> int:
    """Return a block's index in the height maps of its Column, from its world position."""
    return (z & 15) << 4 | x & 15


@rule
def chunk_key(x: int, z: int) -> int:
    """Return the key of the chunk that holds (x, z). It is never 0 inside the world's border."""
    return ((x >> 4) + _CHUNK_BIAS) << 18 | ((z >> 4) + _CHUNK_BIAS)


@rule
def cell_key(x: int, y: int, z: int) -> int:
    """Pack a block's position into one integer. Keys sort by chunk, then y, z and x."""
    return (chunk_key(x, z) << 15) + (y << 8 | (z & 15) << 4 | x & 15)


@rule
def key_position(key: int) -> tuple[int, int, int]:
    """Return the world position (x, y, z) in a cell key."""
    chunk_x, chunk_z = (key >> 33) - _CHUNK_BIAS, (key >> 15 & 2 * _CHUNK_BIAS - 1) - _CHUNK_BIAS
    return 16 * chunk_x + (key & 15), key >> 8 & 127, 16 * chunk_z + (key >> 4 & 15)


@rule
def make_edit(x: int, y: int, z: int, block: int, data: int) -> int:
    """Pack a position, a block id and a data value into an edit."""
    return cell_key(x, y, z) << VALUE_BITS | data << 8 | block


@rule
def edit_position(edit: int) -> tuple[int, int, int]:
    """Return an edit's (x, y, z) within its chunk."""
    return edit >> VALUE_BITS & 15, edit >> (VALUE_BITS + 8) & 127, edit >> (VALUE_BITS + 4) & 15


@rule
def lower_bound(values: Pool[i64], count: int, least: int) -> int:
    """Return the index of the first value >= `least` among the first `count`, which are sorted; `count` if none is."""
    low, high = 0, count
    while low < high:
        middle = (low + high) >> 1
        if values[middle] < least:
            low = middle + 1
        else:
            high = middle
    return low


@rule
def first_edit_from(w: World, key: int) -> int:
    """Return the index of the first edit whose cell key is at least `key`."""
    return lower_bound(w.edits, w.state.edit_count, key << VALUE_BITS)


@rule
def edit_run(w: World, x: int, z: int, bottom: int, top: int) -> tuple[int, int]:
    """Return the indices (first, end) of the edits with bottom <= y < top in the chunk that holds (x, z)."""
    return first_edit_from(w, cell_key(x & ~15, bottom, z & ~15)), first_edit_from(w, cell_key(x & ~15, top, z & ~15))


@rule
def highest_edit(w: World, x: int, z: int) -> int:
    """Return the y of the highest edited block at (x, z), or NO_EDIT."""
    first, end = edit_run(w, x, z, 0, HEIGHT)
    for index in range(end - 1, first - 1, -1):
        at_x, y, at_z = edit_position(w.edits[index])
        if map_index(at_x, at_z) == map_index(x, z):
            return y
    return NO_EDIT


@rule
def find_edit(w: World, x: int, y: int, z: int) -> int:
    """Return the edit at a position, or NO_EDIT."""
    key = cell_key(x, y, z)
    index = first_edit_from(w, key)
    return w.edits[index] if index < w.state.edit_count and w.edits[index] >> VALUE_BITS == key else NO_EDIT


@rule
def record_edit(w: World, edit: int, equals_base: bool) -> bool:
    """Insert or replace an edit; or, if it `equals_base`, remove any edit at its position.

    A new edit costs 1 effort. Returns False, and sets Overflow.EDITS, if the pool is full.
    """
    count = w.state.edit_count
    index = first_edit_from(w, edit >> VALUE_BITS)
    present = index < count and w.edits[index] >> VALUE_BITS == edit >> VALUE_BITS
    if equals_base:
        if present:
            for later in range(index + 1, count):
                w.edits[later - 1] = w.edits[later]
            w.state.edit_count = count - 1
        return True
    if not present:
        if count == len(w.edits):
            w.state.overflow = Overflow.EDITS
            return False
        for later in range(count, index, -1):
            w.edits[later] = w.edits[later - 1]
        w.state.edit_count = count + 1
        w.state.effort -= 1
    w.edits[index] = edit
    return True
