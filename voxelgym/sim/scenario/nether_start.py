"""Where an episode starts in the Nether: on a level floor, with a lit portal behind the players, as if just arrived."""

from voxelgym.content.ids import Block
from voxelgym.jit import barrier, floor, lanes, optional, rare_rule, rule
from voxelgym.sim.angles import sine_cosine
from voxelgym.sim.blocks.portal_frames import ALONG_X, LEAST_HEIGHT, LEAST_WIDTH
from voxelgym.sim.rng import RngStream, hash32, randint, rng_cell, uniform
from voxelgym.sim.world.set_block import set_block
from voxelgym.sim.worldgen.base import block_at
from voxelgym.sim.worldgen.fortresses import Fortress, fortress_spawner, nearest_fortress
from voxelgym.sim.worldgen.nether import LAVA_SEA
from voxelgym.sim.worldgen.nether_caverns import SOLID, density_at
from voxelgym.state.dimensions import NETHER_X
from voxelgym.state.task import Site
from voxelgym.state.world import World

_NEAREST, _FARTHEST = 34, 78  # from a fortress's first crossing, so that a whole team is 32 to 80 away
_SPAWNER_GAP = 32  # the least distance from its spawners, along x or z
_MOST_TRIES = 4096  # for a start by a fortress, which saved chunks can rule out. After those, any floor will do
_HIGHEST_FLOOR = 100
_PORTAL_GAP = 2  # blocks from the portal to the first row of players
_NO_FLOOR = -1
TRIES_AT_ONCE = 256  # a divisor of _MOST_TRIES


@rule
def _floor_under(w: World, x: int, y: int, z: int) -> int:
    """Return the y of an open cell on a cavern's floor, from `y` down to the sea, or _NO_FLOOR."""
    while y > LAVA_SEA and density_at(w, x, y, z) > SOLID:
        y -= 4
    while y > LAVA_SEA and density_at(w, x, y - 4, z) <= SOLID:
        y -= 4
    while y > LAVA_SEA and density_at(w, x, y - 1, z) <= SOLID:
        y -= 1
    return y if y > LAVA_SEA + 1 else _NO_FLOOR


@rule
def _suits_start(w: World, x: int, y: int, z: int, rise: int) -> bool:
    """Return whether the block `rise` over a start's height is as it must be. A new world has no edits."""
    return block_at(w, x, y + rise, z) == (Block.NETHERRACK if rise < 0 else Block.AIR)


@rule
def _is_level(w: World, x: int, y: int, z: int) -> bool:
    """Return whether the 4 x 5 cells of a start's portal and players are netherrack, with four cells of air above.

    The corners come first, since they rule out most slopes.
    """
    for cell in range(2 * 4):
        if not _suits_start(w, x - 1 + 3 * (cell & 1), y, z + 1 - 2 * (cell & 2), (cell >> 2) - 1):
            return False
    for rise in range(-1, 4):
        for cell in range(4 * 5):
            if not _suits_start(w, x - 1 + (cell & 3), y, z + 1 - (cell >> 2), rise):
                return False
    return True


@rule
def _is_by_a_spawner(fortress: Fortress, x: int, z: int) -> bool:
    for number in range(2):
        spawner = fortress_spawner(fortress, number)
        if spawner[1] > 0 and max(abs(spawner[0] - x), abs(spawner[2] - z)) < _SPAWNER_GAP:
            return True
    return False


@rule
def _propose(w: World, fortress: Fortress, attempt: int) -> tuple[int, int, int]:
    """Return the cell of try number `attempt`, which is on a floor unless its y is _NO_FLOOR."""
    bits = rng_cell(w, RngStream.START, attempt, 4, 0)
    sine, cosine = sine_cosine(360.0 * uniform(bits))
    bits = hash32(bits)
    if w.task.site == Site.FORTRESS and attempt < _MOST_TRIES:
        x, z, distance = fortress[0], fortress[2], randint(bits, _NEAREST + 1, _FARTHEST - 1)
    else:
        x, z, distance = NETHER_X, 0, randint(bits, 0, 16 + attempt // 2)
    x, z = x + floor(distance * sine + 0.5), z + floor(distance * cosine + 0.5)
    return x, _floor_under(w, x, randint(hash32(bits), LAVA_SEA + 8, _HIGHEST_FLOOR), z), z


@rare_rule
def _finds_start(w: World, fortress: Fortress, attempt: int) -> bool:
    x, y, z = _propose(w, fortress, attempt)
    return y != _NO_FLOOR and not _is_by_a_spawner(fortress, x, z) and _is_level(w, x, y, z)


@optional
@rule
def skip_failing_tries(w: World) -> None:
    """Set `w.start_try` to the first try that finds a start, or to _MOST_TRIES. A whole thread team must call this."""
    fortress, found = nearest_fortress(w, NETHER_X, 0), w.search[0].payloads
    for _ in lanes(1):
        w.start_try = _MOST_TRIES
    for first in range(0, _MOST_TRIES, TRIES_AT_ONCE):
        barrier()
        for number in lanes(TRIES_AT_ONCE):
            found[number] = int(first + number < w.start_try and _finds_start(w, fortress, first + number))
            if found[number]:
                w.start_try = first + number  # any lane's write may win: it only spares later tries
        barrier()
        if w.start_try < _MOST_TRIES:
            for _ in lanes(1):
                number = 0
                while not found[number]:
                    number += 1
                w.start_try = first + number
            return


@rule
def _build_portal(w: World, x: int, y: int, z: int) -> None:
    """Build the smallest lit portal along x, with corners, from its lowest western cell."""
    for rise in range(-1, LEAST_HEIGHT + 1):
        for along in range(-1, LEAST_WIDTH + 1):
            is_inner = 0 <= along < LEAST_WIDTH and 0 <= rise < LEAST_HEIGHT
            set_block(w, x + along, y + rise, z, Block.PORTAL if is_inner else Block.OBSIDIAN, ALONG_X * int(is_inner))


@optional
@rare_rule
def build_nether_start(w: World) -> tuple[int, int, int]:
    """Find a start for Site.NETHER or Site.FORTRESS, build the portal on its north side, and return its cell."""
    fortress, attempt, w.start_try = nearest_fortress(w, NETHER_X, 0), w.start_try, 0
    if not 0 < attempt < _MOST_TRIES:  # or else it is known to find one
        while not _finds_start(w, fortress, attempt):
            attempt += 1
    x, y, z = _propose(w, fortress, attempt)
    _build_portal(w, x, y, z - _PORTAL_GAP)
    return x, y, z


@rule
def place_in_team(index: int) -> tuple[int, int]:
    """Return a player's offset in x and z from a start in the Nether: a team stands in two rows of four."""
    return (index + 1 & 3) - 1, index >> 2 & 1
