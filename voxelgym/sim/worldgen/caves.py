"""Cave generation: tunnels where two 3D value-noise fields are both near the middle of their range.

The fields are integers on a lattice with a spacing of 8 blocks, interpolated linearly in between. They are packed as
the two halves of one integer, so that one multiplication interpolates both.
"""

from voxelgym.jit import rare_rule, rule
from voxelgym.sim.rng import MASK32, RngStream, rng_terrain
from voxelgym.sim.worldgen.heightmap import SOIL_DEPTH
from voxelgym.sim.worldgen.settings import cave_width, sea_level
from voxelgym.state.world import Column, World

_TWO_BYTES = 0x00FF00FF  # takes one random byte for each field from a hash
_DETAIL = 8  # the weight of the fine octave, against 32 for the coarse one
_MIDDLE = (32 + _DETAIL) * 255 // 2 * 8**3  # of an interpolated field's range
_RADIUS = 370 * 8**3  # a block is hollow if the two fields, as a point, are within this of their middle
_STEEPEST_STEP = 3  # the ground never rises more than this from one block to the next


@rule
def _weight(coordinate: int, spacing: int, far: int) -> int:
    """Return the interpolation weight, out of `spacing`, of the lattice point before (or, if `far`, after)."""
    return coordinate & (spacing - 1) if far else spacing - (coordinate & (spacing - 1))


@rule
def _widen(fields: int) -> int:
    """Repack the two fields from 16 bits each to 32 bits each."""
    return fields >> 16 << 32 | fields & 0xFFFF


@rule
def lattice_point(w: World, i: int, j: int, k: int) -> int:
    """Return both noise fields at block (8 i, 8 j, 8 k), packed in 16 bits each."""
    total = _DETAIL * (rng_terrain(w, RngStream.CAVE_DETAIL, i, j, k) & _TWO_BYTES)
    for corner in range(8):
        east, up, south = corner & 1, corner >> 1 & 1, corner >> 2
        weight = _weight(i, 4, east) * _weight(j, 2, up) * _weight(k, 4, south)
        total += weight * (
            rng_terrain(w, RngStream.CAVES, (i >> 2) + east, (j >> 1) + up, (k >> 2) + south) & _TWO_BYTES
        )
    return total


@rule
def _corner_share(point: int, corner: int, x: int, z: int) -> int:
    """Return the weighted term of one of the four lattice points round (x, z), with 32 bits for each field.

    `point` is from `lattice_point`. Bit 0 of `corner` means the far side in x, and bit 1 in z.
    """
    return _weight(x, 8, corner & 1) * _weight(z, 8, corner >> 1) * _widen(point)


@rule
def cave_plane(column: Column, x: int, plane: int, z: int) -> int:
    """Return the cave fields at (x, z) within a cached chunk, interpolated on the lattice plane at y = 8 * plane."""
    blend = 0
    for corner in range(4):
        point = column.caves[9 * plane + 3 * ((z >> 3) + (corner >> 1)) + (x >> 3) + (corner & 1)]
        blend += _corner_share(point, corner, x, z)
    return blend


@rule
def cave_radius(w: World) -> int:
    """Return how near to their middle the fields are in a tunnel."""
    return int(_RADIUS * cave_width(w))


@rule
def cave_ceiling(ground: int, sea: int) -> int:
    """Return the highest y that a cave may carve. Near sea level it is below the soil, so no cave touches water."""
    return ground if ground >= sea + _STEEPEST_STEP else ground - SOIL_DEPTH - 1


@rule
def _is_hollow(fields: int, y: int, radius: int) -> bool:
    first, second = (fields & MASK32) - _MIDDLE, (fields >> 32) - _MIDDLE
    return (first * first + second * second < radius * radius) & (y > 1)


@rule
def is_tunnel(below: int, above: int, y: int, radius: int) -> bool:
    """Return whether height y is hollow, given the interpolated fields on the lattice planes below and above it."""
    return _is_hollow(below * _weight(y, 8, 0) + above * _weight(y, 8, 1), y, radius)


@rule
def is_tunnel_in(column: Column, x: int, y: int, z: int, radius: int) -> bool:
    """Return whether the cave fields are hollow at height y and (x, z) within a cached chunk."""
    return is_tunnel(cave_plane(column, x, y >> 3, z), cave_plane(column, x, (y >> 3) + 1, z), y, radius)


@rule
def _nears_middle(below: int, above: int, radius: int) -> bool:
    return (8 * min(below, above) < _MIDDLE + radius) & (8 * max(below, above) > _MIDDLE - radius)


@rule
def may_have_tunnel(below: int, above: int, radius: int) -> bool:
    """Return False if no height between two lattice planes is hollow, as one field stays far from its middle."""
    return _nears_middle(below & MASK32, above & MASK32, radius) & _nears_middle(below >> 32, above >> 32, radius)


@rare_rule
def is_carved(w: World, x: int, y: int, z: int, ground: int) -> bool:
    """Return whether a cave hollows out a block, where the ground's height is `ground`. It needs no cached lattice."""
    if y > cave_ceiling(ground, sea_level(w)):
        return False
    fields = 0
    for corner in range(8):  # linear interpolations compose, so this equals the cached lattice's value exactly
        east, up, south = corner & 1, corner >> 1 & 1, corner >> 2
        coarse = rng_terrain(w, RngStream.CAVES, (x >> 5) + east, (y >> 4) + up, (z >> 5) + south)
        fine = rng_terrain(w, RngStream.CAVE_DETAIL, (x >> 3) + east, (y >> 3) + up, (z >> 3) + south)
        fields += _weight(x, 32, east) * _weight(y, 16, up) * _weight(z, 32, south) * _widen(coarse & _TWO_BYTES)
        fields += _DETAIL * _weight(x, 8, east) * _weight(y, 8, up) * _weight(z, 8, south) * _widen(fine & _TWO_BYTES)
    return _is_hollow(fields, y, cave_radius(w))
