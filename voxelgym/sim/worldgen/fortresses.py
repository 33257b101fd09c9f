"""Nether fortresses: where they are, and which piece is on each of their tiles. x is stored x throughout.

A region of 256 x 256 blocks has at most one, which stays inside it. Four *arms* lead from the crossing at its start,
and each has a *branch* to one side at its second and fourth tiles. So every tile can be walked to, and its piece
follows from the fortress's random bits alone. Arm 0 ends in a spawner's platform, and arm 3 may. Arm 2 has the hall
and, beyond it, the corridors. Arms 1 and 3 have a stair room.
"""

from voxelgym.jit import inline_rule, optional, rare_rule, rule
from voxelgym.sim.rng import RngStream, hash32, randint, rng_terrain
from voxelgym.sim.world.dimensions import is_in_nether
from voxelgym.sim.worldgen.fortress_pieces import (
    HALF_TILE,
    HEADING,
    HIGHEST_PART,
    SPAWNER_AHEAD,
    SPAWNER_RISE,
    TILE,
    crossing,
    hall,
    platform,
    stair_room,
    walkway,
)
from voxelgym.state.dimensions import BAND_BORDER, NETHER_X
from voxelgym.state.world import World

NO_FORTRESS = -1  # in place of a y
REGION = 256  # its side, in blocks
_ODDS = 3  # one region in this many has a fortress
_LOWEST_DECK, _HIGHEST_DECK = 48, 70
_LONGEST_ARM = 5  # in tiles
_HALL_ARM, _SECOND_PLATFORM_ARM = 2, 3
_MOST_RINGS = 8  # of regions, in a search. The chance that all 289 are empty is 1 in 10 ** 50

Fortress = tuple[int, int, int, int]  # the middle block of the deck of its first crossing, and its random bits


@rule
def fortress_in_region(w: World, x: int, z: int) -> Fortress:
    """Return the fortress of the region that holds (x, z). Its y is NO_FORTRESS if there is none."""
    bits, x, z = rng_terrain(w, RngStream.FORTRESSES, x >> 8, 0, z >> 8), x & -REGION, z & -REGION
    if randint(bits, 1, _ODDS) != 1 or max(abs(x - NETHER_X), abs(z)) > BAND_BORDER - REGION:
        return 0, NO_FORTRESS, 0, 0
    y = _LOWEST_DECK + (bits >> 6 & 1023) % (_HIGHEST_DECK - _LOWEST_DECK + 1)
    return x + 16 * (4 + (bits & 7)) + 8, y, z + 16 * (4 + (bits >> 3 & 7)) + 8, hash32(bits)


@inline_rule
def _turned(u: int, v: int, quarters: int) -> tuple[int, int]:
    """Return a vector rotated by quarter turns, each of which takes +x to +z."""
    u, v = (-u, -v) if quarters & 2 else (u, v)
    return (-v, u) if quarters & 1 else (u, v)


@rule
def _room(fortress: Fortress, arm: int) -> int:
    """Return how many tiles fit between a fortress's start and the edge of its region along an arm: at least 3."""
    heading = arm + fortress[3] & 3
    offset = (fortress[2] if heading & 1 else fortress[0]) & REGION - 1
    return ((offset if heading & 2 else REGION - 1 - offset) - HALF_TILE) // TILE


@inline_rule
def _arm_bits(fortress: Fortress, arm: int) -> int:
    return fortress[3] >> 4 + 6 * arm


@rule
def _arm_length(fortress: Fortress, arm: int) -> int:
    return min(3 + (_arm_bits(fortress, arm) & 3), _LONGEST_ARM, _room(fortress, arm))


@inline_rule
def _has_platform(fortress: Fortress, arm: int) -> bool:
    return arm == 0 or (arm == _SECOND_PLATFORM_ARM and fortress[3] & 4 != 0)


@rule
def _arm_pillar(fortress: Fortress, arm: int, out: int, aside: int, u: int, v: int) -> int:
    """Return the pillar at (u, v) of the tile that is `out` tiles along an arm and `aside` tiles along its branch."""
    length, is_covered = _arm_length(fortress, arm), arm == _HALL_ARM and out >= 2
    is_platform = out == length and _has_platform(fortress, arm)
    if out > length or (aside > 0 and (out & 1 or is_platform)):
        return 0
    if aside > 0:
        if aside > _arm_bits(fortress, arm) >> out & 3:
            return 0
        return walkway(abs(v), abs(u), is_covered) if aside & 1 else crossing(u, v, is_covered)
    if is_platform:
        return platform(u, v)
    if out & 1 == 0:
        return hall(u, v) if is_covered and out == 2 else crossing(u, v, is_covered)
    return stair_room(u, v) if arm & 1 and out == 4 - arm else walkway(abs(u), abs(v), is_covered)


@rare_rule
def fortress_pillar(fortress: Fortress, x: int, z: int) -> int:
    """Return what a fortress builds at an (x, z) of its region, for `built_block` to read, or 0 for nothing."""
    u, v = _turned(x - fortress[0], z - fortress[2], -fortress[3])
    if max(abs(u), abs(v)) <= HALF_TILE:
        return crossing(u, v, False)
    arm = 0
    while u <= HALF_TILE or v < -HALF_TILE:
        arm, u, v = arm + 1, v, -u
    out, aside = (u + HALF_TILE) // TILE, (v + HALF_TILE) // TILE
    pillar = _arm_pillar(fortress, arm, out, aside, u - TILE * out, v - TILE * aside)
    return pillar | (arm + fortress[3] & 3) << HEADING if pillar else 0


@optional
@rare_rule
def is_in_fortress(w: World, x: int, y: int, z: int) -> bool:
    """Return whether a cell of any dimension is on or in a piece of a fortress, as it was generated."""
    fortress = fortress_in_region(w, x, z)
    if not is_in_nether(x) or fortress[1] == NO_FORTRESS:
        return False
    return 0 <= y - fortress[1] <= HIGHEST_PART and fortress_pillar(fortress, x, z) != 0


@rule
def fortress_spawner(fortress: Fortress, number: int) -> tuple[int, int, int]:
    """Return the position of a fortress's spawner 0, which it always has, or 1, whose y may be NO_FORTRESS."""
    arm = number * _SECOND_PLATFORM_ARM
    dx, dz = _turned(TILE * _arm_length(fortress, arm) + SPAWNER_AHEAD, 0, arm + fortress[3])
    y = fortress[1] + SPAWNER_RISE if _has_platform(fortress, arm) else NO_FORTRESS
    return fortress[0] + dx, y, fortress[2] + dz


@optional
@rare_rule
def nearest_fortress(w: World, x: int, z: int) -> Fortress:
    """Return the fortress whose start is nearest to an (x, z) of the Nether."""
    best, least = (0, NO_FORTRESS, 0, 0), 1 << 62
    for ring in range(_MOST_RINGS + 1):
        if least <= (REGION * (ring - 1)) * (REGION * (ring - 1)) and ring > 0:
            break
        for k in range(-ring, ring + 1):
            for i in range(-ring, ring + 1):
                if max(abs(i), abs(k)) == ring:
                    fortress = fortress_in_region(w, x + REGION * i, z + REGION * k)
                    squared = (fortress[0] - x) * (fortress[0] - x) + (fortress[2] - z) * (fortress[2] - z)
                    if fortress[1] != NO_FORTRESS and squared < least:
                        best, least = fortress, squared
    return best


@optional
@rare_rule
def nearest_spawner(w: World, x: int, z: int) -> tuple[int, int, int]:
    """Return the position of the nearer spawner of the `nearest_fortress`."""
    fortress = nearest_fortress(w, x, z)
    first, second = fortress_spawner(fortress, 0), fortress_spawner(fortress, 1)
    to_first = (first[0] - x) * (first[0] - x) + (first[2] - z) * (first[2] - z)
    to_second = (second[0] - x) * (second[0] - x) + (second[2] - z) * (second[2] - z)
    return second if second[1] != NO_FORTRESS and to_second < to_first else first
