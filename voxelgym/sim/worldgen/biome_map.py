"""The map of biomes: which is where, and the height of its ground.

The land is a grid of hexagons, each with a biome that is drawn by its climate, and seen through a warp so that no
border is straight. The heights of the three nearest are blended. Over that, one field of noise gives the ocean where it
is low, with beaches at its edge, and another gives rivers where it is near 0. Three lattices give all the noise, and
nothing branches, so a place costs little more than on natural terrain and a CPU takes several at once.

A place's *surface* is its Biome id, with the flags PATCHY and SNOWY. Heights here are floats, from sea level.
"""

import math

from voxelgym.content.ids import Biome
from voxelgym.content.tables import MAX_BIOMES, ShapeByte
from voxelgym.jit import floor, inline_rule, optional, rare_rule, rule
from voxelgym.sim.rng import RngStream, rng_terrain
from voxelgym.sim.worldgen.noise import gradient_noise, lattice_cell, smoothstep, value_noise
from voxelgym.sim.worldgen.settings import drawn
from voxelgym.state.generator import LAND_TICKETS, TOP_WATER, Setting
from voxelgym.state.world import World

BIOME_BITS, PATCHY, SNOWY = MAX_BIOMES - 1, MAX_BIOMES, 2 * MAX_BIOMES
LOWEST_GROUND, _HIGHEST_GROUND = 12, 113
_PEAKS_FROM = 100.0  # ground above this y is flattened, to leave room for trees
SPACING = 192.0  # between the middles of hexagons, in blocks
ROW_SPACING = SPACING * math.sqrt(0.75)
# A hexagon counts until its barycentric weight is this far below the nearest one's: about 29 blocks past its border.
# The warp stretches no distance by 6, so any tree that reaches a place stands in a hexagon that counts there.
_BLEND = 0.3
# Values of the ocean's field, which changes by about 0.0025 a block. The water's edge is at 0.
OCEAN_EDGE, BEACH_EDGE, _LAND_FROM, _LAND_SPAN = 0.006, 0.045, 0.03, 0.2
# The same for the size of the rivers' field.
RIVER_WATER, RIVER_EDGE, _VALLEY_SPAN = 0.016, 0.021, 0.1
_FAR = 9.0  # the value of either field in a world without its water

Fields = tuple[float, float, float, float, float, float]  # hills, bumps, ocean, river, and the warped x and z
Hexagons = tuple[int, int, int, float, float, float]  # the `BiomeDef.shape` of three, and weights that add up to 1
Sample = tuple[int, int, int]  # the y of the ground, the surface, and the highest `tree_chance` of any biome near


@inline_rule
def shape_byte(shape: int, byte: int) -> int:
    """Return one ShapeByte of a `BiomeDef.shape`."""
    return shape >> 8 * byte & 255


@inline_rule
def _ramp(t: float) -> float:
    return smoothstep(min(max(t, 0.0), 1.0))


@inline_rule
def noise_fields(w: World, x: int, z: int, sea: int) -> Fields:
    """Return the fields at a place. A higher sea level gives more ocean. Each lattice is turned by its own angle."""
    east, south = float(x + (w.state.land_a & 1023)), float(z + (w.state.land_b & 1023))
    fine = lattice_cell(w, RngStream.HILLS + 2, 0.056 * east + 0.042 * south, 0.056 * south - 0.042 * east)
    broad = lattice_cell(w, RngStream.HILLS + 1, 0.0133 * east - 0.004 * south, 0.0133 * south + 0.004 * east)
    dx = 30.0 * value_noise(broad, 2) + 4.0 * value_noise(fine, 2)
    dz = 30.0 * value_noise(broad, 3) + 4.0 * value_noise(fine, 3)
    vast = lattice_cell(w, RngStream.HILLS, (east + dx) * 0.0025, (south + dz) * 0.0025)
    generator = w.task.generator[0]
    ocean = value_noise(vast, 1) + 0.38 - 0.012 * (sea - TOP_WATER) + _FAR * int(not generator.has_ocean)
    river = gradient_noise(vast) + _FAR * int(not generator.has_rivers)
    return gradient_noise(broad), value_noise(fine, 1), ocean, river, x + dx, z + dz


@inline_rule
def hexagon_shape(w: World, i: int, k: int) -> int:
    """Return the `BiomeDef.shape` of the hexagon whose middle is at (SPACING * (i - k / 2), ROW_SPACING * k).

    The climate goes from cold to hot and back in bands, with enough chance in it that most neighbours differ.
    """
    phase = (w.state.land_a >> 16) + 2030 * i + 5440 * k + (rng_terrain(w, RngStream.FOREST, i, 0, k) >> 18) & 0xFFFF
    return w.task.generator[0].land[min(phase, 0xFFFF - phase) * LAND_TICKETS >> 15]


@inline_rule
def hexagons_at(w: World, x: float, z: float) -> Hexagons:
    """Return the three hexagons round a warped place."""
    row = z * (1.0 / ROW_SPACING)
    along = x * (1.0 / SPACING) + 0.5 * row
    i, k = floor(along), floor(row)
    u, v = along - i, row - k
    a, b, c = 1.0 - max(u, v), abs(u - v), min(u, v)
    cut, turn = max(a, b, c) - _BLEND, int(u > v)
    a, b, c = max(a - cut, 0.0), max(b - cut, 0.0), max(c - cut, 0.0)
    scale = 1.0 / (a * a + b * b + c * c)
    first, last = hexagon_shape(w, i, k), hexagon_shape(w, i + 1, k + 1)
    return first, hexagon_shape(w, i + turn, k + 1 - turn), last, a * a * scale, b * b * scale, c * c * scale


@inline_rule
def _blended(near: Hexagons, byte: int) -> float:
    """Return the weighted mean of one of the heights of three hexagons, in blocks."""
    first, second = near[3] * shape_byte(near[0], byte), near[4] * shape_byte(near[1], byte)
    return 0.25 * (first + second + near[5] * shape_byte(near[2], byte))


@inline_rule
def _land_share(ocean: float) -> float:
    """Return how much of a place's height is the land's, and not the shore's, by the ocean's field."""
    return _ramp((ocean - _LAND_FROM) * (1.0 / _LAND_SPAN))


@inline_rule
def _height(w: World, fields: Fields, near: Hexagons, relief: float) -> float:
    """Return the height of the ground. The relief leaves the lowest 3 blocks of the land alone, to keep it dry."""
    hills, bumps, ocean, river = fields[0], fields[1], fields[2], abs(fields[3])
    mean = _blended(near, ShapeByte.HEIGHT)
    varying = hills * _blended(near, ShapeByte.HILLS) + bumps * _blended(near, ShapeByte.ROUGHNESS)
    land = min(mean, 3.0) + relief * (max(mean - 3.0, 0.0) + varying)
    deep, stream = w.content.biomes[Biome.OCEAN].shape, w.content.biomes[Biome.RIVER].shape
    uneven = hills * shape_byte(deep, ShapeByte.HILLS) + bumps * shape_byte(deep, ShapeByte.ROUGHNESS)
    sea_bed = min(0.25 * (relief * uneven - shape_byte(deep, ShapeByte.HEIGHT)), -1.0)
    shore = max(min(110.0 * ocean, 45.0 * ocean, 1.6), sea_bed)
    height = shore + _land_share(ocean) * (land - shore)
    depth = 0.25 * shape_byte(stream, ShapeByte.HEIGHT) * min(max(1.3 - river * (1.3 / RIVER_WATER), 0.0), 1.0)
    return min(height, _ramp((river - RIVER_WATER) * (1.0 / _VALLEY_SPAN)) * max(height, 0.0) - depth)


@inline_rule
def sample_with(w: World, x: int, z: int, sea: int, relief: float) -> Sample:
    """Return what `biome_sample` does, given the world's sea level and relief."""
    fields = noise_fields(w, x, z, sea)
    near = hexagons_at(w, fields[4], fields[5])
    height = _height(w, fields, near, relief)
    level = sea + height + 0.5
    ground = min(max(floor(min(level, _PEAKS_FROM + 0.5 * (level - _PEAKS_FROM))), LOWEST_GROUND), _HIGHEST_GROUND)
    land = near[1] if near[4] > near[3] else near[0]
    land = near[2] if near[5] > max(near[3], near[4]) else land
    biome = Biome.BEACH if (fields[2] < BEACH_EDGE) & w.task.generator[0].has_beaches else land & BIOME_BITS
    biome = Biome.RIVER if abs(fields[3]) < RIVER_EDGE else biome
    biome = Biome.OCEAN if fields[2] < OCEAN_EDGE else biome
    snowy = (max(ground - sea, 0) + 128 >= shape_byte(land, ShapeByte.SNOW)) & (biome != Biome.OCEAN)
    patchy = (fields[1] if ground >= sea else -fields[1]) + 0.05 * max(height - 15.0, 0.0) > 0.4
    trees = shape_byte(near[0], ShapeByte.TREES) * int(near[3] > 0.0)
    trees = max(trees, shape_byte(near[1], ShapeByte.TREES) * int(near[4] > 0.0))
    trees = max(trees, shape_byte(near[2], ShapeByte.TREES) * int(near[5] > 0.0))
    return ground, biome | PATCHY * int(patchy) | SNOWY * int(snowy), trees


@optional
@rare_rule
def biome_sample(w: World, x: int, z: int) -> Sample:
    """Return the y of the ground at (x, z), its surface, and a bound on the `tree_chance` of any tree there."""
    return sample_with(w, x, z, int(drawn(w, Setting.SEA_LEVEL)), drawn(w, Setting.RELIEF))


@rule
def biome_at(w: World, x: int, z: int) -> int:
    """Return the Biome at (x, z). The terrain must have biomes."""
    return biome_sample(w, x, z)[1] & BIOME_BITS
