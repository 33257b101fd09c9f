"""Two-dimensional noise for the terrain: Perlin noise, and value noise that can share its lattice's hashes."""

from voxelgym.jit import floor, inline_rule, rule
from voxelgym.sim.rng import rng_terrain
from voxelgym.state.world import World

# The random bits of a lattice cell's near west, near east, far west and far east corners, and a point in it, 0 to 1.
LatticeCell = tuple[int, int, int, int, float, float]


@rule
def _slope(bits: int, dx: float, dz: float) -> float:
    """Return the dot product of (dx, dz) with one of eight gradients of length sqrt(2), chosen by `bits`."""
    dx, dz = dx * ((bits & 2) - 1), dz * ((bits >> 1 & 2) - 1)
    return dx * (1.306563 if bits & 1 else 0.541196) + dz * (0.541196 if bits & 1 else 1.306563)


@rule
def _ease(t: float) -> float:
    """Return Perlin's quintic fade curve at t, 0 to 1."""
    return t * t * t * (t * (t * 6.0 - 15.0) + 10.0)


@inline_rule
def lattice_cell(w: World, stream: int, u: float, v: float) -> LatticeCell:
    """Return the cell of an RngStream's lattice that holds a point. The corners are at whole numbers."""
    i, k = floor(u), floor(v)
    near_west, near_east = rng_terrain(w, stream, i, 0, k), rng_terrain(w, stream, i + 1, 0, k)
    far_west, far_east = rng_terrain(w, stream, i, 0, k + 1), rng_terrain(w, stream, i + 1, 0, k + 1)
    return near_west, near_east, far_west, far_east, u - i, v - k


@inline_rule
def gradient_noise(cell: LatticeCell) -> float:
    """Return Perlin noise, -1 to 1, from the lowest three bits of each corner."""
    u, v = cell[4], cell[5]
    near_west, near_east = _slope(cell[0], u, v), _slope(cell[1], u - 1.0, v)
    far_west, far_east = _slope(cell[2], u, v - 1.0), _slope(cell[3], u - 1.0, v - 1.0)
    near = near_west + _ease(u) * (near_east - near_west)
    return near + _ease(v) * (far_west + _ease(u) * (far_east - far_west) - near)


@inline_rule
def smoothstep(t: float) -> float:
    """Return the cubic fade curve at t, 0 to 1."""
    return t * t * (3.0 - 2.0 * t)


@inline_rule
def value_noise(cell: LatticeCell, byte: int) -> float:
    """Return value noise, -1 to 1, from byte 1, 2 or 3 of each corner. The three are independent."""
    near_west, near_east = float(cell[0] >> 8 * byte & 255), float(cell[1] >> 8 * byte & 255)
    far_west, far_east = float(cell[2] >> 8 * byte & 255), float(cell[3] >> 8 * byte & 255)
    u, v = smoothstep(cell[4]), smoothstep(cell[5])
    near = near_west + u * (near_east - near_west)
    return (near + v * (far_west + u * (far_east - far_west) - near)) * (2.0 / 255.0) - 1.0


@inline_rule
def perlin(w: World, stream: int, x: int, z: int, scale: float) -> float:
    """Return 2D Perlin noise, -1 to 1, for an RngStream. `scale` is the frequency, in lattice cells per block.

    The seed shifts the lattice, so that the origin is like any other place.
    """
    u = (x + (w.state.land_a >> stream & 1023)) * scale
    v = (z + (w.state.land_b >> stream & 1023)) * scale
    return gradient_noise(lattice_cell(w, stream, u, v))
