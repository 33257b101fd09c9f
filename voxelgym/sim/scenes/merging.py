"""Adds many entries to a world's sorted edits or its schedule in one pass, where one at a time would be quadratic."""

from voxelgym.jit import Pool, copy, i64, rule
from voxelgym.sim.blocks.schedule import SHATTER, first_update_from, insert_update
from voxelgym.sim.world.edits import VALUE_BITS, first_edit_from
from voxelgym.sim.world.loans import reclaim
from voxelgym.state.world import World

_PLACEHOLDER = SHATTER - 1  # in place of a Behaviour: any request replaces this update


@rule
def _sift_down(values: Pool[i64], first: int, count: int, root: int) -> None:
    value = values[first + root]
    while 2 * root + 1 < count:
        child = 2 * root + 1
        child += int(child + 1 < count and values[first + child + 1] > values[first + child])
        if values[first + child] <= value:
            break
        values[first + root], root = values[first + child], child
    values[first + root] = value


@rule
def sort_distinct(values: Pool[i64], first: int, end: int) -> int:
    """Heapsort the values from index `first` to `end`, and remove the repeats. Return the new end."""
    for root in range(((end - first) >> 1) - 1, -1, -1):
        _sift_down(values, first, end - first, root)
    for last in range(end - 1, first, -1):
        values[first], values[last] = values[last], values[first]
        _sift_down(values, first, last - first, 0)
    kept = min(first + 1, end)
    for index in range(first + 1, end):
        if values[index] != values[kept - 1]:
            values[kept], kept = values[index], kept + 1
    return kept


@rule
def _has_edit(w: World, index: int, key: int) -> bool:
    return index < w.state.edit_count and w.edits[index] >> VALUE_BITS == key


@rule
def add_missing_edits(w: World, edits: Pool[i64], first: int, end: int) -> None:
    """Merge sorted edits into the world's, but for those whose cell has one already. The pool must have room."""
    missing = 0
    for index in range(first, end):
        key = edits[index] >> VALUE_BITS
        missing += int(not _has_edit(w, first_edit_from(w, key), key))
    old = w.state.edit_count  # those from this index on have been moved
    w.state.edit_count += missing
    while missing > 0:
        end -= 1
        key = edits[end] >> VALUE_BITS
        while old > 0 and w.edits[old - 1] >> VALUE_BITS > key:
            old -= 1
            w.edits[old + missing] = w.edits[old]
        if old == 0 or w.edits[old - 1] >> VALUE_BITS != key:
            missing -= 1
            w.edits[old + missing] = edits[end]


@rule
def remove_edits(w: World, edits: Pool[i64], first: int, end: int) -> None:
    """Remove each of the world's edits that equals one of these, which are sorted, and whose cells all have one."""
    removed, old = 0, 0  # those before index `old` have been moved
    for index in range(first, end):
        key = edits[index] >> VALUE_BITS
        if removed == 0:
            old = first_edit_from(w, key)
        while w.edits[old] >> VALUE_BITS != key:
            w.edits[old - removed], old = w.edits[old], old + 1
        if w.edits[old] == edits[index]:
            removed, old = removed + 1, old + 1
    for later in range(old, w.state.edit_count if removed > 0 else 0):
        w.edits[later - removed] = w.edits[later]
    w.state.edit_count -= removed


@rule
def room_for_requests(w: World) -> int:
    """Return how many more requests for block updates can be deferred before `apply_requests` must run."""
    return min((len(w.updates) - w.state.update_count) >> 1, len(w.edits) - w.state.edit_count) - w.deferred_count


@rule
def _add_placeholders(w: World, keys: Pool[i64], first: int, end: int) -> None:
    """Merge a placeholder into the schedule for each of these sorted cell keys, none of which is in it."""
    old = w.state.update_count
    w.state.update_count += end - first
    reclaim(w, w.updates_loan, old, w.state.update_count)
    for index in range(end - 1, first - 1, -1):
        while old > 0 and w.updates[old - 1].key > keys[index]:
            old -= 1
            copy(w.updates[old + index - first + 1], w.updates[old])
        update = w.updates[old + index - first]
        update.key, update.entry = keys[index], _PLACEHOLDER


@rule
def apply_requests(w: World) -> None:
    """Stop deferring, and give the schedule what it would hold had each deferred request been applied at once.

    The unused end of the pool of edits serves as scratch memory.
    """
    first = end = w.state.edit_count
    for number in range(w.deferred_count):
        key = w.updates[len(w.updates) - 1 - number].key
        index = first_update_from(w, key)
        if index == w.state.update_count or w.updates[index].key != key:
            w.edits[end], end = key, end + 1
    _add_placeholders(w, w.edits, first, sort_distinct(w.edits, first, end))
    w.deferring = False
    for number in range(w.deferred_count):
        request = w.updates[len(w.updates) - 1 - number]
        insert_update(w, request.key, request.entry & 255, request.entry >> 9, request.entry >> 8 & 1 == 1)
    w.deferred_count = 0
