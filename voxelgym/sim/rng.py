"""Random numbers: a counter-based generator (RNG), in which a draw is a hash of the seed, a stream, a place and a time.

No state advances between draws, so work can be reordered or skipped, and equal arguments give equal results. Get 32
random bits from `rng_tick`, `rng_cell`, `rng_cell_tick` or `rng_terrain`, then pass them to `uniform`, `randint` or
`weighted_choice`.
"""

from enum import IntEnum

from voxelgym.content.tables import WeightedTable
from voxelgym.jit import rule
from voxelgym.jit.packets import Ints
from voxelgym.state.world import World

MASK32 = 0xFFFFFFFF  # every product below is of a 32-bit and a 31-bit number, so nothing overflows


class RngStream(IntEnum):
    """What a draw is for. Streams are independent of each other, and changing a value changes trajectories."""

    HILLS = 0  # and 1 and 2, for the finer octaves
    FOREST = 3
    CAVES = 4
    CAVE_DETAIL = 5
    ORES = 6
    TREES = 7
    LEAVES = 8
    PLANTS = 9
    START = 10  # where players start
    SPAWN = 11
    WANDER_TURN = 12  # a wandering mob's turns
    WANDER_PAUSE = 13  # how long it walks or stands
    SWIM = 14
    SUNBURN = 15
    LOOT = 16
    TOSS = 17  # the velocity of a dropped item
    CLOUDS = 18
    STARS = 19
    RANDOM_TICK = 20
    GROWTH = 21
    FIRE = 22
    XP = 23
    MUSHROOMS = 24
    DUNGEONS = 25
    TREASURE = 26  # the contents of dungeon chests
    CARRIED = 27  # what a new entity carries, such as a sheep's wool
    MOB_ACTIONS = 28  # mobs' chance actions (leaping, grazing, laying, jumping), and the hatching of eggs
    AIM = 29  # the spread and critical damage of projectiles
    BLAST = 30
    PUSH = 31  # the direction in which entities at the same position push apart
    SPAWNER = 32
    RULE_PARAMS = 33  # see rule_params.py
    SCENARIO = 34  # what a task file sets up: see scenario/
    PLAYER_ORDER = 35
    EXTENSION = 36  # `ext.random`
    SEED_POOL = 37  # which seed of the pool an episode plays
    MAZE = 50
    TARGETS = 51  # which of its objects is named
    TRAIL = 52
    SHUFFLE = 59  # a task's shuffled recipes
    TEXTURES = 60  # the option textures="random"
    GOALS = 71  # see goals/drawing.py
    STRONGHOLDS = 110  # where they are
    STRONGHOLD_PIECES = 111
    FRAME_EYES = 112  # which frames of an end portal start with an eye
    EYE_BREAKS = 113
    END_ISLAND = 130
    END_PILLARS = 131
    DRAGON = 132
    DRAGON_EGG = 133
    NETHER_HALLS = 140  # this and the next two are the octaves of the Nether's caverns
    NETHER_CAVERNS = 141
    NETHER_DETAIL = 142
    NETHER_PATCHES = 143  # of soul sand and gravel
    NETHER_FEATURES = 144  # glowstone, fire, mushrooms, springs and bedrock
    FORTRESSES = 145


@rule
def hash32(value: int) -> int:
    """Return a 32-bit hash of the low 32 bits of `value`. It is a bijection."""
    value &= MASK32
    value = ((value ^ (value >> 16)) * 0x21F0AAAD) & MASK32
    value = ((value ^ (value >> 15)) * 0x735A2D97) & MASK32
    return value ^ (value >> 15)


@rule
def _hashed(key_a: int, key_b: int, stream: int, x: int, y: int, z: int) -> int:
    """Return 32 bits hashed from a seed's two keys, a stream and three coordinates."""
    first = hash32(key_a + stream * 0x3C6EF372 + ((x & MASK32) * 0x2545F491 & MASK32))
    return hash32((first ^ key_b) + ((y & MASK32) * 0x5851F42D & MASK32) + ((z & MASK32) * 0x14057B7F & MASK32))


@rule
def rng_cell(w: World, stream: int, x: int, y: int, z: int) -> int:
    """Return 32 random bits for a cell, or for any three integers, which stay the same for the whole episode."""
    return _hashed(w.state.key_a, w.state.key_b, stream, x, y, z)


@rule
def hash_lanes(value: Ints) -> Ints:
    """Return `hash32` of a packet, whose lanes wrap round and are signed."""
    value = (value ^ (value >> 16 & 0xFFFF)) * 0x21F0AAAD
    value = (value ^ (value >> 15 & 0x1FFFF)) * 0x735A2D97
    return value ^ (value >> 15 & 0x1FFFF)


@rule
def _signed(value: int) -> int:
    return (value + (1 << 31) & MASK32) - (1 << 31)


@rule
def rng_cells(w: World, stream: int, x: Ints, y: Ints, z: Ints) -> Ints:
    """Return the bits of `rng_cell` for a packet of cells."""
    first = hash_lanes(x * 0x2545F491 + _signed(w.state.key_a + stream * 0x3C6EF372))
    return hash_lanes((first ^ _signed(w.state.key_b)) + y * 0x5851F42D + z * 0x14057B7F)


@rule
def rng_terrain(w: World, stream: int, x: int, y: int, z: int) -> int:
    """Return `rng_cell` bits from the terrain's seed. On a saved world they are the same in every episode."""
    return _hashed(w.state.land_a, w.state.land_b, stream, x, y, z)


@rule
def rng_tick(w: World, stream: int, who: int, draw: int) -> int:
    """Return 32 random bits for this tick.

    `who` is usually an entity's serial. `draw` numbers the draws that share the other arguments.
    """
    return rng_cell(w, stream, w.state.tick, draw, who)


@rule
def rng_cell_tick(w: World, stream: int, x: int, y: int, z: int, draw: int) -> int:
    """Return 32 random bits for a cell on this tick. `draw`, under 64, numbers the draws there."""
    return hash32(rng_cell(w, stream, x, y, z) + hash32(w.state.tick * 64 + draw))


@rule
def uniform(bits: int) -> float:
    """Turn 32 random bits into a float in [0, 1)."""
    return bits / 4294967296.0


@rule
def randint(bits: int, least: int, most: int) -> int:
    """Turn 32 random bits into an integer from `least` to `most`, both included. The high bits decide."""
    return least + ((bits * (most - least + 1)) >> 32)


@rule
def weighted_choice(table: WeightedTable, bits: int) -> int:
    """Turn 32 random bits into an entry of a weighted table, which must not be empty."""
    return table.tickets[randint(bits, 0, table.count - 1)]


@rule
def _keys(seed: int) -> tuple[int, int]:
    """Return the two 32-bit keys that are derived from a 64-bit seed."""
    first = hash32((seed & MASK32) + hash32((seed >> 32) + 1))
    return first, hash32((seed >> 32) + hash32(first + 2))


@rule
def rng_seed(seed: int, stream: int, x: int, y: int, z: int) -> int:
    """Return the `rng_cell` bits of any 64-bit seed, with no world."""
    key_a, key_b = _keys(seed)
    return _hashed(key_a, key_b, stream, x, y, z)


@rule
def terrain_seed(w: World) -> int:
    """Return the seed of the terrain: the saved world's if there is one, or else the episode's."""
    return w.map.seed if w.map.is_open else w.state.seed


@rule
def set_seed(w: World, seed: int) -> None:
    """Store an episode's 64-bit seed, and derive the keys of all its draws."""
    w.state.seed = seed
    w.state.key_a, w.state.key_b = _keys(seed)
    w.state.land_a, w.state.land_b = _keys(terrain_seed(w))


@rule
def next_seed(w: World) -> int:
    """Return the next episode's seed. It is at least 2 ** 62, so it never equals a seed that a user counts up to."""
    high = hash32(w.state.key_a ^ 0x6A09E667) >> 2 | 0x40000000
    return high << 32 | hash32(w.state.key_b ^ 0x3B67AE85)
