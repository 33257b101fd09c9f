"""A spatial hash: finding the entities near a position without looking at them all.

In each tick, before they move, entities are listed under their squares of the ground. The grid of squares wraps round,
so a list may hold some that are far off, and callers must check. Lists are linked through 1 + an entity's index, and
end with 0. To iterate, call `first_in`, and then `next_in` until `cursor[0]` is 0.
"""

from voxelgym.jit import clear, floor, rule
from voxelgym.state.entity import Entity
from voxelgym.state.world import World

_SHIFT = 2  # log2 of a square's width, which is 4 blocks
_SIDE = 8  # squares along each side of the grid

Area = tuple[int, int, int, int]  # the first square's x and z, and the last one's
Cursor = tuple[int, int, int]  # an entity's link, or 0 after the last, and the x and z of its square


@rule
def _square(x: int, z: int) -> int:
    """Return the index in the grid of the square with these coordinates."""
    return (z & _SIDE - 1) * _SIDE + (x & _SIDE - 1)


@rule
def rebuild_spatial_hash(w: World) -> None:
    """Rebuild the spatial hash from the entities' current positions."""
    clear(w.grid)
    for index in range(w.state.entity_end):
        e = w.entities[index]
        if e.kind != 0:
            square = _square(floor(e.x) >> _SHIFT, floor(e.z) >> _SHIFT)
            e.next_near, w.grid.first[square] = w.grid.first[square], index + 1


@rule
def area_around(e: Entity, reach: float) -> Area:
    """Return the squares within `reach` blocks of an entity, but none twice."""
    x, z = floor(e.x - reach) >> _SHIFT, floor(e.z - reach) >> _SHIFT
    return x, z, min(floor(e.x + reach) >> _SHIFT, x + _SIDE - 1), min(floor(e.z + reach) >> _SHIFT, z + _SIDE - 1)


@rule
def is_alone_in(w: World, area: Area, index: int) -> bool:
    """Return whether entity `index` is the only one that is listed in an area of at most 2 x 2 squares."""
    alone = w.entities[index].next_near == 0
    for corner in range(4):
        link = w.grid.first[_square(area[2] if corner & 1 else area[0], area[3] if corner & 2 else area[1])]
        alone &= (link == 0) | (link == index + 1)
    return alone


@rule
def _skip_empty_squares(w: World, area: Area, link: int, x: int, z: int) -> Cursor:
    """Return a cursor at `link` or, if that is 0, at the first entity of the area's remaining squares."""
    while link == 0 and (x < area[2] or z < area[3]):
        x, z = (x + 1, z) if x < area[2] else (area[0], z + 1)
        link = w.grid.first[_square(x, z)]
    return link, x, z


@rule
def first_in(w: World, area: Area) -> Cursor:
    """Return a cursor at the first entity that is listed in an area."""
    return _skip_empty_squares(w, area, w.grid.first[_square(area[0], area[1])], area[0], area[1])


@rule
def next_in(w: World, area: Area, cursor: Cursor) -> Cursor:
    """Return a cursor at the entity after `cursor` in an area."""
    return _skip_empty_squares(w, area, w.entities[cursor[0] - 1].next_near, cursor[1], cursor[2])
