"""The terrain of the End: one island over the void, and its obsidian pillars, by block and by section.

The island's middle is divided into squares, each with at most one pillar, so a block costs one hash above the island's
highest ground and five below. Functions whose names end in `_local` take a local x.
"""

from voxelgym.content.ids import Block
from voxelgym.jit import barrier, floor, inline_rule, lanes, rule
from voxelgym.sim.rng import RngStream, rng_terrain
from voxelgym.sim.worldgen.noise import LatticeCell, lattice_cell, value_noise
from voxelgym.state.dimensions import END_X
from voxelgym.state.world import Column, Section, World

_RADIUS, _RADIUS_SPREAD = 91.0, 15.0  # the coast is this far from the middle, give or take the spread
_FURTHEST = 106  # no land is further out than this along x or z
_WAIST = 47.0  # the height at which the top and the underside meet, at the coast
_RISE, _RELIEF = 14.5, 2.4  # the top's mean height over the waist, and its hills
_DEPTH, _DEPTH_SPREAD = 27.0, 4.0  # the same for the underside, at the middle
_SHORE = 0.25  # the share of the island's area, round the coast, in which the top slopes down
_PLATEAU = 65  # no shore is nearer to the middle than this
_NOISE_SCALE = 1.0 / 28.0
_LOWEST_GROUND, _HIGHEST_GROUND = 16, 63

PILLAR_SQUARES = 16  # a grid of 4 x 4, of which the corners and one or two others have no pillar
_SQUARE = 32  # blocks along the side of one
_GRID_REACH = 2 * _SQUARE
_MARGIN = 5  # between a pillar's middle and the side of its square
_SHORTEST, _TALLEST = 6, 37
_FOOTING = 56  # the y of a pillar's lowest obsidian, which is under the ground
_HIGHEST_FIRE = _HIGHEST_GROUND + _TALLEST + 2

Pillar = tuple[int, int, int, int]  # the local x and the z of its middle, its radius (0 for no pillar) and its height


@inline_rule
def _noise_at(w: World, x: int, z: int) -> LatticeCell:
    """Return the lattice cell of a local (x, z). Its bytes 1 to 3 shape the coast, the hills and the underside."""
    return lattice_cell(w, RngStream.END_ISLAND, x * _NOISE_SCALE + 0.5, z * _NOISE_SCALE + 0.5)


@rule
def _island_local(w: World, x: int, z: int) -> tuple[int, int]:
    """Return the y of the lowest and of the highest end stone at (x, z). Over the void the lowest is the greater."""
    cell = _noise_at(w, x, z)
    radius = _RADIUS + _RADIUS_SPREAD * value_noise(cell, 1)
    inland = 1.0 - (x * x + z * z) / (radius * radius)  # 1 in the middle, and 0 at the coast
    if inland <= 0.0:
        return 1, 0
    seaward = max(1.0 - inland / _SHORE, 0.0)
    top = _WAIST + (_RISE + _RELIEF * value_noise(cell, 2)) * (1.0 - 0.7 * seaward * seaward)
    return floor(_WAIST - (_DEPTH + _DEPTH_SPREAD * value_noise(cell, 3)) * inland * (2.0 - inland)), floor(top)


@rule
def _pillar_in_square(w: World, square: int) -> Pillar:
    """Return the pillar of one square of the grid, numbered from 0 along x and then z."""
    i, k = square & 3, square >> 2
    rank = square - 1 - int(square > 3) - int(square > 12)  # among the 12 that are not corners
    if ((i == 0 or i == 3) and (k == 0 or k == 3)) or rank == w.state.land_a % 12 or rank == w.state.land_b % 12:
        return 0, 0, 0, 0
    bits, room = rng_terrain(w, RngStream.END_PILLARS, i, 0, k), _SQUARE - 2 * _MARGIN
    x = _SQUARE * i - _GRID_REACH + _MARGIN + ((bits & 255) * room >> 8)
    z = _SQUARE * k - _GRID_REACH + _MARGIN + ((bits >> 8 & 255) * room >> 8)
    return x, z, 1 + (bits >> 16 & 3), _SHORTEST + (bits >> 24) % (_TALLEST - _SHORTEST + 1)


@rule
def _pillar_near_local(w: World, x: int, z: int) -> Pillar:
    """Return the pillar of the square that holds (x, z). A chunk lies within one square."""
    if -_GRID_REACH <= x < _GRID_REACH and -_GRID_REACH <= z < _GRID_REACH:
        return _pillar_in_square(w, (x + _GRID_REACH) // _SQUARE + 4 * ((z + _GRID_REACH) // _SQUARE))
    return 0, 0, 0, 0


@rule
def _bedrock_height(w: World, pillar: Pillar) -> int:
    """Return the y of the bedrock on a pillar."""
    return _island_local(w, pillar[0], pillar[1])[1] + pillar[3] + 1


@rule
def _pillar_over_local(w: World, x: int, z: int) -> tuple[int, bool]:
    """Return 1 + the y of the highest obsidian at (x, z), or 0 for none, and whether that is a pillar's middle."""
    pillar = _pillar_near_local(w, x, z)
    squared = (x - pillar[0]) * (x - pillar[0]) + (z - pillar[1]) * (z - pillar[1])
    if pillar[2] == 0 or squared > pillar[2] * pillar[2] + 1:
        return 0, False
    return _bedrock_height(w, pillar), squared == 0


@rule
def _pillar_block(y: int, height: int, is_middle: bool) -> int:
    """Return what a pillar has at y, given the result of `_pillar_over_local`, or else air."""
    if _FOOTING <= y < height:
        return Block.OBSIDIAN
    if is_middle and height <= y <= height + 1:
        return Block.BEDROCK if y == height else Block.FIRE
    return Block.AIR


@rule
def crystal_cell(w: World, square: int) -> tuple[bool, int, int, int]:
    """Return whether a square, below PILLAR_SQUARES, has a pillar, and the stored x, the y and the z of its fire."""
    pillar = _pillar_in_square(w, square)
    return pillar[2] > 0, END_X + pillar[0], _bedrock_height(w, pillar) + 1, pillar[1]


@rule
def end_block(w: World, x: int, y: int, z: int) -> int:
    """Return the id of a generated block."""
    x -= END_X
    if not _LOWEST_GROUND <= y <= _HIGHEST_FIRE or max(abs(x), abs(z)) > _FURTHEST:
        return Block.AIR
    height, is_middle = _pillar_over_local(w, x, z)
    block = _pillar_block(y, height, is_middle)
    if block != Block.AIR or y > _HIGHEST_GROUND:
        return block
    if y >= _WAIST and x * x + z * z <= _PLATEAU * _PLATEAU:  # where most reads are: only the hills matter here
        is_stone = y <= _WAIST + _RISE - _RELIEF or y <= _WAIST + (_RISE + _RELIEF * value_noise(_noise_at(w, x, z), 2))
        return Block.END_STONE if is_stone else Block.AIR
    lowest, highest = _island_local(w, x, z)
    return Block.END_STONE if lowest <= y <= highest else Block.AIR


@rule
def _is_by_pillar(pillar: Pillar, x0: int, z0: int, x1: int, z1: int) -> bool:
    """Return whether the square round a pillar overlaps half-open ranges of local x and of z."""
    x, z, radius, _ = pillar
    return radius > 0 and x0 - radius <= x < x1 + radius and z0 - radius <= z < z1 + radius


@rule
def is_open_sky(w: World, x0: int, z0: int, x1: int, z1: int, y: int) -> bool:
    """Return True only if nothing is generated at height y within half-open ranges of stored x and of z."""
    if y <= _HIGHEST_GROUND or y > _HIGHEST_FIRE:
        return y > _HIGHEST_FIRE
    for z in range(z0 & -_SQUARE, z1, _SQUARE):
        for x in range((x0 - END_X) & -_SQUARE, x1 - END_X, _SQUARE):
            if _is_by_pillar(_pillar_near_local(w, x, z), x0 - END_X, z0, x1 - END_X, z1):
                return False
    return True


@rule
def fill_end_column(w: World, column: Column) -> None:
    """Fill a column's `top`, and the y of its highest and its lowest end stone in `ground` and `surfaces`."""
    x, z = column.x - END_X, column.z
    for index in lanes(256):
        column.surfaces[index], column.ground[index] = _island_local(w, x + (index & 15), z + (index >> 4))
    barrier()
    for _ in lanes(1):
        pillar = _pillar_near_local(w, x, z)
        top = _bedrock_height(w, pillar) + 1 if _is_by_pillar(pillar, x, z, x + 16, z + 16) else 0
        for index in range(256):
            top = max(top, column.ground[index])
        column.top = top


@rule
def fill_end_section(w: World, column: Column, section: Section, bottom: int) -> None:
    """Fill the section whose lowest blocks are at y = `bottom`. Each lane writes only its own (x, z)."""
    for rise in range(16):
        for index in lanes(256):
            is_stone = (column.surfaces[index] <= bottom + rise) & (bottom + rise <= column.ground[index])
            section.cells[256 * rise + index] = Block.END_STONE if is_stone else Block.AIR
    x, z = column.x - END_X, column.z
    for index in lanes(256 if _is_by_pillar(_pillar_near_local(w, x, z), x, z, x + 16, z + 16) else 0):
        height, is_middle = _pillar_over_local(w, x + (index & 15), z + (index >> 4))
        for y in range(max(bottom, _FOOTING), min(bottom + 16, height + 2 * int(is_middle))):
            section.cells[256 * (y - bottom) + index] = _pillar_block(y, height, is_middle)
