"""The terrain's height map, from Perlin noise, and its layers: bedrock, stone, soil, sand, sea and lava."""

from voxelgym.content.ids import Block
from voxelgym.jit import floor, inline_rule, rare_rule, rule
from voxelgym.sim.rng import RngStream, rng_terrain
from voxelgym.state.task import Terrain
from voxelgym.state.world import CLASSIC_HEIGHT, CLASSIC_SIDE, HEIGHT, World

TOP_WATER = 63  # sea level: the y of the highest water
TOP_BEACH = 64  # ground up to this height is sand
FLAT_GROUND = 63  # the y of the ground in Terrain.FLAT
CLASSIC_GROUND = 42  # and in Terrain.CLASSIC
SOIL_DEPTH = 4  # blocks of dirt or sand over the stone
TOP_LAVA = 10  # caves are filled with lava up to this height
SNOW_LINE = 94  # ground at least this high has a snow layer on it
_DEEP_SNOW = 99  # ground at least this high is a snow block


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
def perlin(w: World, stream: int, x: int, z: int, scale: float) -> float:
    """Return 2D Perlin noise, -1 to 1, for an RngStream. `scale` is the frequency, in lattice cells per block.

    The seed shifts the lattice, so that the origin is like any other place.
    """
    u = (x + (w.state.land_a >> stream & 1023)) * scale
    v = (z + (w.state.land_b >> stream & 1023)) * scale
    i, k = floor(u), floor(v)
    u, v = u - i, v - k
    near_west = _slope(rng_terrain(w, stream, i, 0, k), u, v)
    near_east = _slope(rng_terrain(w, stream, i + 1, 0, k), u - 1.0, v)
    far_west = _slope(rng_terrain(w, stream, i, 0, k + 1), u, v - 1.0)
    far_east = _slope(rng_terrain(w, stream, i + 1, 0, k + 1), u - 1.0, v - 1.0)
    near = near_west + _ease(u) * (near_east - near_west)
    return near + _ease(v) * (far_west + _ease(u) * (far_east - far_west) - near)


@rule
def is_buildable(w: World, x: int, y: int, z: int) -> bool:
    """Return whether a cell is inside the world: within its height and, for classic terrain, its sides."""
    if w.task.terrain == Terrain.CLASSIC:
        return 0 <= x < CLASSIC_SIDE and 0 <= y < CLASSIC_HEIGHT and 0 <= z < CLASSIC_SIDE
    return 0 <= y < HEIGHT


@rule
def _flat_ground(w: World, x: int, z: int) -> int:
    """Return the y of the ground in flat or classic terrain; -1 outside the classic world."""
    if w.task.terrain == Terrain.FLAT:
        return FLAT_GROUND
    return CLASSIC_GROUND if is_buildable(w, x, 0, z) else -1


@rule
def flat_block(w: World, x: int, y: int, z: int) -> int:
    """Return the id of a block of flat or classic terrain."""
    if y > _flat_ground(w, x, z):
        return Block.AIR
    return Block.GRASS if w.task.terrain == Terrain.CLASSIC and y == CLASSIC_GROUND else Block.STONE


@inline_rule
def hill_height(w: World, x: int, z: int) -> int:
    """Return the y of the ground in natural terrain: three octaves of noise round y = 64."""
    hills = 32.0 * perlin(w, RngStream.HILLS, x, z, 0.005) + 16.0 * perlin(w, RngStream.HILLS + 1, x, z, 0.01)
    return 64 + floor(hills + 4.0 * perlin(w, RngStream.HILLS + 2, x, z, 0.05) + 0.5)


@rare_rule
def ground_height(w: World, x: int, z: int) -> int:
    """Return the y of the highest block of generated ground at (x, z), before caves, for any Terrain."""
    if w.task.terrain != Terrain.NATURAL:
        return _flat_ground(w, x, z)
    return hill_height(w, x, z)


@rule
def layer_block(y: int, ground: int, carved: bool) -> int:
    """Return the block of natural terrain at height y, before ores and plants. `carved` is whether it is in a cave."""
    if y > ground:
        return Block.WATER if y <= TOP_WATER else Block.AIR
    if carved:
        return Block.LAVA if y <= TOP_LAVA else Block.AIR
    if y <= ground - SOIL_DEPTH:
        return Block.STONE if y > 0 else Block.BEDROCK
    if ground <= TOP_BEACH:
        return Block.SAND
    return Block.DIRT if y < ground else Block.GRASS if ground < _DEEP_SNOW else Block.SNOW
