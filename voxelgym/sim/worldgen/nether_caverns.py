"""The shape of the Nether's caverns: a 3D density field, which is netherrack where it is high and open elsewhere.

The field is three octaves of integer value noise plus a bias for each height. Every part is linear between the points
of a lattice with a spacing of 8 blocks, so interpolating a column's cached lattice gives exactly the same values.
"""

from voxelgym.jit import inline_rule, lanes, rare_rule, rule
from voxelgym.sim.rng import RngStream, rng_terrain
from voxelgym.state.world import Column, World

# The bias at y = 0, 8, 16 ... 128. It closes the bottom and the top, and leaves a broken shelf near y = 60.
_BIAS = (1700, 800, 290, 170, 110, 80, 110, 235, 170, 70, 80, 150, 220, 310, 480, 900, 1700)
_UNIT = 1 << 18  # of the density, for one unit of the bias
SOLID = 774 * _UNIT  # a block is solid if the density is above this
BURIED = SOLID + 100 * _UNIT  # above this, so are its six neighbours, from y = 16 to 111


@inline_rule
def _blend(low: int, high: int, coordinate: int, shift: int) -> int:
    """Interpolate between two lattice values that are 2 ** `shift` blocks apart. The result is scaled by as much."""
    return (low << shift) + (high - low) * (coordinate & (1 << shift) - 1)


@inline_rule
def _pillar_noise(w: World, stream: int, i: int, y: int, k: int, tall: int) -> int:
    below = rng_terrain(w, stream, i, y >> tall, k) & 255
    return _blend(below, rng_terrain(w, stream, i, (y >> tall) + 1, k) & 255, y, tall)


@inline_rule
def _octave(w: World, stream: int, x: int, y: int, z: int, wide: int, tall: int) -> int:
    """Return value noise, 0 to 255 times the volume of its cells, which are 2 ** `wide` by 2 ** `tall` blocks."""
    i, k = x >> wide, z >> wide
    west = _blend(_pillar_noise(w, stream, i, y, k, tall), _pillar_noise(w, stream, i, y, k + 1, tall), z, wide)
    east = _blend(_pillar_noise(w, stream, i + 1, y, k, tall), _pillar_noise(w, stream, i + 1, y, k + 1, tall), z, wide)
    return _blend(west, east, x, wide)


@inline_rule
def _coarse_noise(w: World, x: int, y: int, z: int) -> int:
    halls = _octave(w, RngStream.NETHER_HALLS, x, y, z, 6, 5)
    return 4 * halls + 32 * _octave(w, RngStream.NETHER_CAVERNS, x, y, z, 5, 4)


@rare_rule
def density_at(w: World, x: int, y: int, z: int) -> int:
    """Return the density at a block, which must be inside the world. It needs no cached lattice."""
    bias = _blend(_BIAS[y >> 3], _BIAS[(y >> 3) + 1], y, 3) * (_UNIT >> 3)
    return bias + _coarse_noise(w, x, y, z) + 256 * _octave(w, RngStream.NETHER_DETAIL, x, y, z, 3, 3)


@rule
def fill_lattice(w: World, column: Column) -> None:
    """Fill `column.caves` with the density at every 8th block, divided by 8 ** 3."""
    for index in lanes(len(column.caves)):
        i, j, k = (column.x >> 3) + index % 3, index // 9, (column.z >> 3) + index // 3 % 3
        detail = 256 * (rng_terrain(w, RngStream.NETHER_DETAIL, i, j, k) & 255)
        column.caves[index] = (_BIAS[j] * _UNIT + _coarse_noise(w, 8 * i, 8 * j, 8 * k) >> 9) + detail


@inline_rule
def density_on_plane(column: Column, i: int, y: int, z: int) -> int:
    """Return the density, divided by 8, at x = 8 i within a cached chunk."""
    at = 9 * (y >> 3) + 3 * (z >> 3) + i
    below = _blend(column.caves[at], column.caves[at + 3], z, 3)
    return _blend(below, _blend(column.caves[at + 9], column.caves[at + 12], z, 3), y, 3)


@rule
def density_in(column: Column, x: int, y: int, z: int) -> int:
    """Return `density_at` for an x and a z within a cached chunk."""
    return _blend(density_on_plane(column, x >> 3, y, z), density_on_plane(column, (x >> 3) + 1, y, z), x, 3)
