"""Caves: tunnels where two noise fields are both near their middle.

The fields are whole numbers on a lattice 8 blocks wide, with linear blends between. They travel as the two halves of
one integer, so that one multiplication blends both.
"""

from voxelgym.jit import rare_rule, rule
from voxelgym.sim.chance import WORD, Purpose, cell_bits
from voxelgym.sim.world.relief import SOIL_DEPTH, TOP_WATER
from voxelgym.state.world import World

_TWO_BYTES = 0x00FF00FF
_DETAIL = 8  # the weight of the fine octave, against 32 for the coarse one
_MIDDLE = (32 + _DETAIL) * 255 // 2 * 8**3
_RADIUS = 370 * 8**3
_STEEPEST_STEP = 3  # the ground never rises more than this from one block to the next


@rule
def lattice_point(w: World, i: int, j: int, k: int) -> int:
    """Both fields at block (8 i, 8 j, 8 k), in 16 bits each."""
    total = _DETAIL * (cell_bits(w, Purpose.CAVE_DETAIL, i, j, k) & _TWO_BYTES)
    for corner in range(8):
        east, up, south = corner & 1, corner >> 1 & 1, corner >> 2
        weight = (i & 3 if east else 4 - (i & 3)) * (j & 1 if up else 2 - (j & 1)) * (k & 3 if south else 4 - (k & 3))
        total += weight * (cell_bits(w, Purpose.CAVES, (i >> 2) + east, (j >> 1) + up, (k >> 2) + south) & _TWO_BYTES)
    return total


@rule
def corner_share(point: int, corner: int, x: int, z: int) -> int:
    """What one of the four lattice points round (x, z) adds to the blend, with 32 bits for each field."""
    weight = (x & 7 if corner & 1 else 8 - (x & 7)) * (z & 7 if corner & 2 else 8 - (z & 7))
    return weight * (point >> 16 << 32 | point & 0xFFFF)


@rule
def cave_ceiling(ground: int) -> int:
    """The highest block that may be carved. Near the sea that is under the soil, so that no cave touches water."""
    return ground if ground >= TOP_WATER + _STEEPEST_STEP else ground - SOIL_DEPTH - 1


@rule
def is_tunnel(below: int, above: int, y: int) -> bool:
    """Whether height y is hollow, given the blends on the lattice planes below and above it."""
    both = below * (8 - (y & 7)) + above * (y & 7)
    first, second = (both & WORD) - _MIDDLE, (both >> 32) - _MIDDLE
    return (first * first + second * second < _RADIUS * _RADIUS) & (y > 1)


@rare_rule
def is_carved(w: World, x: int, y: int, z: int, ground: int) -> bool:
    if y > cave_ceiling(ground):
        return False
    below = above = 0
    for corner in range(4):
        i, k = (x >> 3) + (corner & 1), (z >> 3) + (corner >> 1)
        below += corner_share(lattice_point(w, i, y >> 3, k), corner, x, z)
        above += corner_share(lattice_point(w, i, (y >> 3) + 1, k), corner, x, z)
    return is_tunnel(below, above, y)
