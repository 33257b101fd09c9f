"""A breadth-first search's scratch memory: the cells within 15 of a start, and a queue of them."""

from voxelgym.jit import rule
from voxelgym.state.world import Search

SEARCH_RADIUS = 15
NOTE_SHIFT = 15  # an entry is dy, dz and dx in 5 bits each, under a note that is the caller's


@rule
def begin_search(search: Search) -> None:
    """Unmarks only what the last search marked."""
    for index in range(search.count):
        search.seen[search.queue[index] >> 5 & 1023] = 0
    search.count = 0


@rule
def is_seen(search: Search, dx: int, dy: int, dz: int) -> bool:
    return search.seen[(dy & 31) << 5 | dz & 31] >> (dx & 31) & 1 == 1


@rule
def enqueue(search: Search, dx: int, dy: int, dz: int, note: int) -> None:
    row = (dy & 31) << 5 | dz & 31
    search.seen[row] |= 1 << (dx & 31)
    search.queue[search.count] = note << NOTE_SHIFT | row << 5 | dx & 31
    search.count += 1


@rule
def queued(search: Search, index: int) -> tuple[int, int, int, int]:
    """The dx, dy, dz and note of an entry."""
    entry = search.queue[index]
    return ((entry & 31) ^ 16) - 16, ((entry >> 10 & 31) ^ 16) - 16, ((entry >> 5 & 31) ^ 16) - 16, entry >> NOTE_SHIFT
