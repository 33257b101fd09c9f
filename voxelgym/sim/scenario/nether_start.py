"""Where an episode starts in the Nether: on a level floor, with a lit portal behind the players, as if just arrived."""

from voxelgym.content.ids import Block
from voxelgym.jit import floor, optional, rare_rule, rule
from voxelgym.sim.angles import sine_cosine
from voxelgym.sim.blocks.portal_frames import ALONG_X
from voxelgym.sim.blocks.portal_sites import build_portal
from voxelgym.sim.rng import RngStream, hash32, randint, rng_cell, uniform
from voxelgym.sim.world.blocks import get_block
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
def _is_level(w: World, x: int, y: int, z: int) -> bool:
    """Return whether the 4 x 5 cells of a start's portal and players are netherrack, with four cells of air above."""
    for rise in range(-1, 4):
        for cell in range(4 * 5):
            block = get_block(w, x - 1 + (cell & 3), y + rise, z + 1 - (cell >> 2))
            if block != (Block.NETHERRACK if rise < 0 else Block.AIR):
                return False
    return True


@rule
def _is_by_a_spawner(fortress: Fortress, x: int, z: int) -> bool:
    for number in range(2):
        spawner = fortress_spawner(fortress, number)
        if spawner[1] > 0 and max(abs(spawner[0] - x), abs(spawner[2] - z)) < _SPAWNER_GAP:
            return True
    return False


@optional
@rare_rule
def build_nether_start(w: World) -> tuple[int, int, int]:
    """Find a start for Site.NETHER or Site.FORTRESS, build the portal on its north side, and return its cell."""
    fortress, attempt = nearest_fortress(w, NETHER_X, 0), 0
    while True:
        bits = rng_cell(w, RngStream.START, attempt, 4, 0)
        sine, cosine = sine_cosine(360.0 * uniform(bits))
        bits = hash32(bits)
        if w.task.site == Site.FORTRESS and attempt < _MOST_TRIES:
            x, z, distance = fortress[0], fortress[2], randint(bits, _NEAREST + 1, _FARTHEST - 1)
        else:
            x, z, distance = NETHER_X, 0, randint(bits, 0, 16 + attempt // 2)
        x, z = x + floor(distance * sine + 0.5), z + floor(distance * cosine + 0.5)
        y = _floor_under(w, x, randint(hash32(bits), LAVA_SEA + 8, _HIGHEST_FLOOR), z)
        if y != _NO_FLOOR and not _is_by_a_spawner(fortress, x, z) and _is_level(w, x, y, z):
            build_portal(w, (x, y, z - _PORTAL_GAP), ALONG_X)
            return x, y, z
        attempt += 1


@rule
def place_in_team(index: int) -> tuple[int, int]:
    """Return a player's offset in x and z from a start in the Nether: a team stands in two rows of four."""
    return (index + 1 & 3) - 1, index >> 2 & 1
