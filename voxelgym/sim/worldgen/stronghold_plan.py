"""Where a world's three strongholds are, and which piece of one each chunk holds. strongholds.py builds the pieces.

A stronghold has two storeys on the grid of chunks. On each, the pieces form a tree whose root is the spiral stair: a
piece's *parent* is a random neighbour that is nearer to the stair, and it exists only if its parent does. So all are
connected, and a chunk finds its own piece in a few draws.

A *piece* is a Room, plus DOOR << side for each side that has a door, as `side_neighbour` numbers them.
"""

import math
from enum import IntEnum

from voxelgym.jit import floor, inline_rule, optional, rare_rule, rule
from voxelgym.sim.angles import sine_cosine
from voxelgym.sim.rng import RngStream, randint, rng_terrain, uniform
from voxelgym.sim.world.dimensions import has_dimensions
from voxelgym.sim.worldgen.settings import sea_level
from voxelgym.state.world import World


class Room(IntEnum):
    """What a piece is."""

    NONE = 0
    CORRIDOR = 1  # straight, a corner, a junction or a dead end, by its doors
    PORTAL = 2
    STAIR = 3  # from here on, they are square and have torches
    HALL = 4
    LIBRARY = 5


DOOR = 8
STOREY = 8  # blocks from the lower floor to the upper one
HEIGHT_OF_STRONGHOLD = 15  # from the lower floor to the upper ceiling, both included
MIDDLE = 8  # of a piece, within its chunk
_COUNT = 3
_NEAREST, _FARTHEST = 652, 1140  # from the origin. Moving to the middle of a chunk leaves that within 640 to 1152
_REACH = 6  # the most steps from the stair to a piece
_INNER, _OUTER = 500**2, 1300**2  # all their chunks are between these squared distances from the origin
_LOWEST_FLOOR, _HIGHEST_FLOOR = 16, 23
_UNDER_SEA_LEVEL = 29  # the floor is at least this far down, which matters where a task lowers the sea
TOP_OF_STRONGHOLDS = _HIGHEST_FLOOR + HEIGHT_OF_STRONGHOLD  # they are all below this y
_GROWTH = 196  # the chance, out of 256, that a piece exists if its parent does
_THIRD_SINE = math.sqrt(0.75)  # of 120 degrees

Stronghold = tuple[int, int, int]  # the middle of the stair's lower floor
Plan = tuple[int, int, int]  # of one chunk: the y of the lower floor, and the pieces of the lower and upper storeys


@inline_rule
def may_have_stronghold(w: World, x: int, y: int, z: int) -> bool:
    """Return False for most places that have no part of a stronghold at height y or above. It is cheap."""
    return has_dimensions(w) and y < TOP_OF_STRONGHOLDS and _INNER < x * x + z * z < _OUTER


@optional
@rare_rule
def nearest_stronghold(w: World, x: float, z: float) -> Stronghold:
    """Return the stronghold whose stair is nearest to a point of the overworld."""
    sine, cosine = sine_cosine(360.0 * uniform(rng_terrain(w, RngStream.STRONGHOLDS, 0, 0, 0)))
    least, found = -1.0, (0, 0, 0)
    for number in range(_COUNT):
        bits = rng_terrain(w, RngStream.STRONGHOLDS, 0, 1 + number, 0)
        distance = randint(bits, _NEAREST, _FARTHEST)
        stair_x, stair_z = (floor(distance * cosine) & ~15) + MIDDLE, (floor(distance * sine) & ~15) + MIDDLE
        dx, dz = stair_x + 0.5 - x, stair_z + 0.5 - z
        if number == 0 or dx * dx + dz * dz < least:
            least, found = dx * dx + dz * dz, (stair_x, _LOWEST_FLOOR + (bits & 7), stair_z)
        sine, cosine = _THIRD_SINE * cosine - 0.5 * sine, -0.5 * cosine - _THIRD_SINE * sine
    return found[0], min(found[1], sea_level(w) - _UNDER_SEA_LEVEL), found[2]


@rule
def portal_room_offset(w: World, stronghold: Stronghold) -> tuple[int, int]:
    """Return the chunks from the stair to the portal room, along x and z. It is on the lower storey."""
    bits = rng_terrain(w, RngStream.STRONGHOLD_PIECES, stronghold[0], 2, stronghold[2])
    steps = randint(bits, 3, 5)
    i = (bits >> 2 & 255) % (steps + 1)
    return -i if bits & 1 else i, i - steps if bits & 2 else steps - i


@rule
def _draw(w: World, stronghold: Stronghold, storey: int, i: int, k: int) -> int:
    """Return the random bits of the piece that is (i, k) chunks from the stair."""
    return rng_terrain(w, RngStream.STRONGHOLD_PIECES, (stronghold[0] >> 4) + i, storey, (stronghold[2] >> 4) + k)


@rule
def _parent_side(bits: int, i: int, k: int) -> int:
    return int(i < 0) if k == 0 or (i != 0 and bits & 256 != 0) else 2 + int(k < 0)


@rule
def _step(i: int, k: int, side: int) -> tuple[int, int]:
    return (i, k + 2 * (side & 1) - 1) if side & 2 else (i + 2 * (side & 1) - 1, k)


@rule
def _grows(bits: int, i: int, k: int, portal: tuple[int, int]) -> bool:
    """Return whether a piece exists if its parent does. Those beside the stair do, and on the way to the portal."""
    steps, on_the_way = abs(i) + abs(k), i * (portal[0] - i) >= 0 and k * (portal[1] - k) >= 0
    return steps == 1 or on_the_way or (bits & 255 < _GROWTH and steps <= _REACH)


@rule
def _exists(w: World, stronghold: Stronghold, storey: int, i: int, k: int, portal: tuple[int, int]) -> bool:
    while i != 0 or k != 0:
        bits = _draw(w, stronghold, storey, i, k)
        if not _grows(bits, i, k, portal):
            return False
        i, k = _step(i, k, _parent_side(bits, i, k))
        if i == portal[0] and k == portal[1]:  # the portal room has no children
            return i == 0 and k == 0
    return True


@rare_rule
def _piece(w: World, stronghold: Stronghold, storey: int, i: int, k: int) -> int:
    """Return the piece of a storey, 0 or 1, that is (i, k) chunks from the stair."""
    portal = portal_room_offset(w, stronghold) if storey == 0 else (0, 0)  # (0, 0) is for none
    if not _exists(w, stronghold, storey, i, k, portal):
        return Room.NONE
    bits, is_stair = _draw(w, stronghold, storey, i, k), i == 0 and k == 0
    doors = 0 if is_stair else DOOR << _parent_side(bits, i, k)
    if i == portal[0] and k == portal[1] and not is_stair:
        return Room.PORTAL + doors
    for side in range(4):
        next_i, next_k = _step(i, k, side)
        next_bits = _draw(w, stronghold, storey, next_i, next_k)
        is_child = abs(next_i) + abs(next_k) > abs(i) + abs(k) and _parent_side(next_bits, next_i, next_k) == side ^ 1
        if is_child and _grows(next_bits, next_i, next_k, portal):
            doors |= DOOR << side
    roll = randint(bits, 1, 12)
    return doors + (
        Room.STAIR if is_stair else Room.LIBRARY if roll == 1 else Room.HALL if roll <= 4 else Room.CORRIDOR
    )


@optional
@rare_rule
def chunk_plan(w: World, x: int, z: int) -> Plan:
    """Return the Plan of the overworld's chunk that holds (x, z). Both pieces are Room.NONE far from a stronghold."""
    stronghold = nearest_stronghold(w, float(x), float(z))
    i, k = (x >> 4) - (stronghold[0] >> 4), (z >> 4) - (stronghold[2] >> 4)
    if abs(i) + abs(k) > _REACH:
        return 0, 0, 0
    return stronghold[1], _piece(w, stronghold, 0, i, k), _piece(w, stronghold, 1, i, k)


@rule
def room_of(piece: int) -> int:
    """Return the Room of a piece."""
    return piece & DOOR - 1
