"""Random numbers as hashes of (seed, purpose, where, when). There is no stream, so work can be reordered or skipped."""

from enum import IntEnum

from voxelgym.content.tables import WeightedTable
from voxelgym.jit import rule
from voxelgym.state.world import World

WORD = 0xFFFFFFFF  # every product below is of a 32-bit and a 31-bit number, so nothing overflows


class RngStream(IntEnum):
    HILLS = 0  # and 1 and 2, for the finer octaves
    FOREST = 3
    CAVES = 4
    CAVE_DETAIL = 5
    ORES = 6
    TREES = 7
    LEAVES = 8
    PLANTS = 9
    START = 10
    SPAWN = 11
    DRIFT = 12
    PAUSE = 13
    SWIM = 14
    SUNBURN = 15
    LOOT = 16
    TOSS = 17
    CLOUDS = 18
    STARS = 19
    RANDOM_TICK = 20
    GROWTH = 21
    FIRE = 22
    XP = 23
    MUSHROOMS = 24
    DUNGEONS = 25
    TREASURE = 26
    CARRIED = 27
    WHIM = 28
    AIM = 29
    BLAST = 30
    JOSTLE = 31
    SPAWNER = 32
    DIALS = 33
    STAGE = 34
    TURNS = 35


@rule
def hash32(value: int) -> int:
    """A one-to-one mix of the low 32 bits."""
    value &= WORD
    value = ((value ^ (value >> 16)) * 0x21F0AAAD) & WORD
    value = ((value ^ (value >> 15)) * 0x735A2D97) & WORD
    return value ^ (value >> 15)


@rule
def _hashed(key_a: int, key_b: int, purpose: int, x: int, y: int, z: int) -> int:
    first = hash32(key_a + purpose * 0x3C6EF372 + ((x & WORD) * 0x2545F491 & WORD))
    return hash32((first ^ key_b) + ((y & WORD) * 0x5851F42D & WORD) + ((z & WORD) * 0x14057B7F & WORD))


@rule
def rng_cell(w: World, purpose: int, x: int, y: int, z: int) -> int:
    """32 random bits that belong to a place, for the whole episode."""
    return _hashed(w.state.key_a, w.state.key_b, purpose, x, y, z)


@rule
def rng_terrain(w: World, purpose: int, x: int, y: int, z: int) -> int:
    """The same, for the generator. On a saved world they are alike in every episode."""
    return _hashed(w.state.land_a, w.state.land_b, purpose, x, y, z)


@rule
def rng_tick(w: World, purpose: int, who: int, draw: int) -> int:
    """32 random bits that belong to this tick. `draw` numbers the draws that share the other arguments."""
    return rng_cell(w, purpose, w.state.tick, draw, who)


@rule
def rng_place(w: World, purpose: int, x: int, y: int, z: int, draw: int) -> int:
    """32 random bits that belong to a place on this tick."""
    return hash32(rng_cell(w, purpose, x, y, z) + hash32(w.state.tick * 64 + draw))


@rule
def uniform(bits: int) -> float:
    """From 0 up to, but not including, 1."""
    return bits / 4294967296.0


@rule
def randint(bits: int, least: int, most: int) -> int:
    return least + ((bits * (most - least + 1)) >> 32)


@rule
def weighted_choice(lottery: WeightedTable, bits: int) -> int:
    return lottery.tickets[randint(bits, 0, lottery.count - 1)]


@rule
def _keys(seed: int) -> tuple[int, int]:
    first = hash32((seed & WORD) + hash32((seed >> 32) + 1))
    return first, hash32((seed >> 32) + hash32(first + 2))


@rule
def land_seed(w: World) -> int:
    return w.map.seed if w.map.is_open else w.state.seed


@rule
def set_seed(w: World, seed: int) -> None:
    w.state.seed = seed
    w.state.key_a, w.state.key_b = _keys(seed)
    w.state.land_a, w.state.land_b = _keys(land_seed(w))


@rule
def next_seed(w: World) -> int:
    """The seed of the next episode. It is at least 2 ** 62, so it never meets one that a user counts up to."""
    high = hash32(w.state.key_a ^ 0x6A09E667) >> 2 | 0x40000000
    return high << 32 | hash32(w.state.key_b ^ 0x3B67AE85)
