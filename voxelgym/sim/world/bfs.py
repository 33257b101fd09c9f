"""The queue and visited set of a breadth-first search (BFS) over blocks, for block light, fluids and redstone wire.

Cells are given as offsets (dx, dy, dz) from the start, up to SEARCH_RADIUS. A world has one `Search`, so searches
cannot be nested or run in parallel.
"""

from voxelgym.jit import rule
from voxelgym.state.world import Search

SEARCH_RADIUS = 15


@rule
def begin_search(search: Search) -> None:
    """Empty the queue and the visited set, clearing only the rows that the last search used."""
    for index in range(search.count):
        search.seen[search.queue[index] >> 5] = 0
    search.count = 0


@rule
def is_seen(search: Search, dx: int, dy: int, dz: int) -> bool:
    """Return whether a cell has been enqueued in this search."""
    return search.seen[(dy & 31) << 5 | dz & 31] >> (dx & 31) & 1 == 1


@rule
def enqueue(search: Search, dx: int, dy: int, dz: int, payload: int) -> None:
    """Mark a cell as visited and append it to the queue, with a `payload` of 0 to 255, such as a distance."""
    row = (dy & 31) << 5 | dz & 31
    search.seen[row] |= 1 << (dx & 31)
    search.queue[search.count], search.payloads[search.count] = row << 5 | dx & 31, payload
    search.count += 1


@rule
def queued(search: Search, index: int) -> tuple[int, int, int, int]:
    """Return (dx, dy, dz, payload) of the queue's entry at `index`."""
    entry = search.queue[index]
    return (
        ((entry & 31) ^ 16) - 16,
        ((entry >> 10 & 31) ^ 16) - 16,
        ((entry >> 5 & 31) ^ 16) - 16,
        search.payloads[index],
    )
