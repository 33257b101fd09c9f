"""Caves: tunnels where two noise fields are both near their middle.

The fields are whole numbers on a lattice 8 blocks wide, with linear blends between. They travel as the two halves of
one integer, so that one multiplication blends both.
"""

from voxelgym.jit import rare_rule, rule
from voxelgym.sim.rng import WORD, RngStream, rng_terrain
from voxelgym.sim.worldgen.heightmap import SOIL_DEPTH, TOP_WATER
from voxelgym.state.world import World

_TWO_BYTES = 0x00FF00FF
_DETAIL = 8  # the weight of the fine octave, against 32 for the coarse one
_MIDDLE = (32 + _DETAIL) * 255 // 2 * 8**3
_RADIUS = 370 * 8**3
_STEEPEST_STEP = 3  # the ground never rises more than this from one block to the next


@rule
def _weight(place: int, spacing: int, far: int) -> int:
    """The share, out of `spacing`, of the lattice point before a place or, if `far`, after it."""
    return place & (spacing - 1) if far else spacing - (place & (spacing - 1))


@rule
def _spread(both: int) -> int:
    """From 16 bits for each field to 32."""
    return both >> 16 << 32 | both & 0xFFFF


@rule
def lattice_point(w: World, i: int, j: int, k: int) -> int:
    """Both fields at block (8 i, 8 j, 8 k), in 16 bits each."""
    total = _DETAIL * (rng_terrain(w, RngStream.CAVE_DETAIL, i, j, k) & _TWO_BYTES)
    for corner in range(8):
        east, up, south = corner & 1, corner >> 1 & 1, corner >> 2
        weight = _weight(i, 4, east) * _weight(j, 2, up) * _weight(k, 4, south)
        total += weight * (
            rng_terrain(w, RngStream.CAVES, (i >> 2) + east, (j >> 1) + up, (k >> 2) + south) & _TWO_BYTES
        )
    return total


@rule
def corner_share(point: int, corner: int, x: int, z: int) -> int:
    """What one of the four lattice points round (x, z) adds to the blend, with 32 bits for each field."""
    return _weight(x, 8, corner & 1) * _weight(z, 8, corner >> 1) * _spread(point)


@rule
def cave_ceiling(ground: int) -> int:
    """The highest block that may be carved. Near the sea that is under the soil, so that no cave touches water."""
    return ground if ground >= TOP_WATER + _STEEPEST_STEP else ground - SOIL_DEPTH - 1


@rule
def _is_hollow(both: int, y: int) -> bool:
    first, second = (both & WORD) - _MIDDLE, (both >> 32) - _MIDDLE
    return (first * first + second * second < _RADIUS * _RADIUS) & (y > 1)


@rule
def is_tunnel(below: int, above: int, y: int) -> bool:
    """Whether height y is hollow, given the blends on the lattice planes below and above it."""
    return _is_hollow(below * _weight(y, 8, 0) + above * _weight(y, 8, 1), y)


@rare_rule
def is_carved(w: World, x: int, y: int, z: int, ground: int) -> bool:
    if y > cave_ceiling(ground):
        return False
    both = 0
    for corner in range(8):  # a blend of blends is one blend, so this equals the lattice's value to the bit
        east, up, south = corner & 1, corner >> 1 & 1, corner >> 2
        coarse = rng_terrain(w, RngStream.CAVES, (x >> 5) + east, (y >> 4) + up, (z >> 5) + south)
        fine = rng_terrain(w, RngStream.CAVE_DETAIL, (x >> 3) + east, (y >> 3) + up, (z >> 3) + south)
        both += _weight(x, 32, east) * _weight(y, 16, up) * _weight(z, 32, south) * _spread(coarse & _TWO_BYTES)
        both += _DETAIL * _weight(x, 8, east) * _weight(y, 8, up) * _weight(z, 8, south) * _spread(fine & _TWO_BYTES)
    return _is_hollow(both, y)
