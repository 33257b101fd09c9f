"""Mob spawner blocks, and the activation of a dungeon or a fortress when a player comes near."""

from voxelgym.content.ids import Kind
from voxelgym.content.tables import Behaviour, Group
from voxelgym.jit import floor, optional, rare_rule, rule
from voxelgym.sim.blocks.containers import is_treasure_chest, open_container
from voxelgym.sim.blocks.neighbour_updates import SPAWNER_DELAY, wake
from voxelgym.sim.blocks.schedule import schedule
from voxelgym.sim.entities.pool import distance_to, distance_to_players
from voxelgym.sim.entities.spawning import add_mob, find_standing_height, has_spare_slots
from voxelgym.sim.physics.collision import bounds_of, inflate, overlap
from voxelgym.sim.rng import RngStream, hash32, randint, rng_cell_tick, rng_terrain, weighted_choice
from voxelgym.sim.world.block_light import has_light
from voxelgym.sim.world.blocks import get_data
from voxelgym.sim.world.dimensions import is_in_nether
from voxelgym.sim.world.edits import NO_EDIT, find_edit
from voxelgym.sim.worldgen.dungeons import CHEST_OFFSET, NO_DUNGEON, dungeon_in_chunk
from voxelgym.sim.worldgen.fortresses import NO_FORTRESS, fortress_in_region, fortress_spawner
from voxelgym.state.entity import Entity
from voxelgym.state.task import Difficulty
from voxelgym.state.world import World

_RANGE = 16.0  # a spawner works only with a player within this many blocks
_SHORTEST_WAIT, _LONGEST_WAIT = 200, 799  # ticks between rounds of spawning
_TRIES = 4  # spawn attempts in each round
_SPREAD = 4  # blocks from the spawner within which mobs appear, and are counted
_MAX_NEARBY = 6  # it stops spawning with this many of its kind nearby
_TOO_BRIGHT = 8  # monsters do not spawn at this light level or above
_DISCOVERY_RANGE = 24  # covers the spawner's range and a player's reach, plus its movement between checks


@rule
def spawner_kind(w: World, x: int, y: int, z: int) -> int:
    """Return the Kind that a spawner makes: its data value if that is a mob's id.

    Any other makes blazes in the Nether, and elsewhere a kind that is drawn by position.
    """
    data = get_data(w, x, y, z)
    if w.content.kinds[data].group >= Group.MONSTER:
        return data
    if is_in_nether(x):
        return Kind.BLAZE
    return weighted_choice(w.content.dungeon_mobs, rng_terrain(w, RngStream.SPAWNER, x, y, z))


@rule
def _count_nearby(w: World, kind: int, x: int, y: int, z: int) -> int:
    count, box = 0, inflate((float(x), float(y), float(z), x + 1.0, y + 1.0, z + 1.0), _SPREAD, _SPREAD)
    for index in range(w.state.entity_end):
        count += w.entities[index].kind == kind and overlap(box, bounds_of(w, w.entities[index]))
    return count


@rule
def _try_spawns(w: World, kind: int, x: int, y: int, z: int) -> None:
    monster = w.content.kinds[kind].group == Group.MONSTER
    needs_dark = monster and not (is_in_nether(x) and kind == Kind.BLAZE)
    for attempt in range(0 if monster and w.task.difficulty == Difficulty.PEACEFUL else _TRIES):
        bits = rng_cell_tick(w, RngStream.SPAWNER, x, y, z, 1 + attempt)
        at_x, at_z = x + randint(bits, -_SPREAD, _SPREAD), z + randint(hash32(bits), -_SPREAD, _SPREAD)
        at_y = find_standing_height(w, at_x, y + 1, at_z, 2)
        if at_y >= 0 and has_spare_slots(w) and _count_nearby(w, kind, x, y, z) < _MAX_NEARBY:
            if not (needs_dark and has_light(w, at_x, at_y, at_z, _TOO_BRIGHT, w.state.time)):
                add_mob(w, kind, at_x, at_y, at_z)


@rare_rule
def update_spawner(w: World, x: int, y: int, z: int) -> None:
    """Run a spawner's update: spawn mobs if a player is near, and schedule the next.

    A spawner that is part of the base terrain counts as natural spawning, and stops if the task has turned that off.
    """
    wait = SPAWNER_DELAY
    if not w.task.mobs and find_edit(w, x, y, z) == NO_EDIT:
        return
    if distance_to_players(w, x + 0.5, y + 0.5, z + 0.5) <= _RANGE:
        _try_spawns(w, spawner_kind(w, x, y, z), x, y, z)
        wait = randint(rng_cell_tick(w, RngStream.SPAWNER, x, y, z, 0), _SHORTEST_WAIT, _LONGEST_WAIT)
    schedule(w, x, y, z, Behaviour.SPAWNER, wait)


@optional
@rare_rule
def _discover_fortress(w: World, body: Entity) -> None:
    """Start the fortress spawners near a player's entity. They may be just over the edge of its region."""
    for corner in range(4):
        near_x = floor(body.x) + _DISCOVERY_RANGE * (2 * (corner & 1) - 1)
        fortress = fortress_in_region(w, near_x, floor(body.z) + _DISCOVERY_RANGE * ((corner & 2) - 1))
        for number in range(0 if fortress[1] == NO_FORTRESS else 2):
            x, y, z = fortress_spawner(fortress, number)
            if y != NO_FORTRESS and distance_to(body, x + 0.5, y, z + 0.5) <= _DISCOVERY_RANGE:
                wake(w, x, y, z, False)


@rare_rule
def discover_dungeons(w: World, body: Entity) -> None:
    """Start the spawner and fill the chest of each dungeon near a player's entity, and so too for fortresses.

    Generated terrain comes with no scheduled updates and no containers, so nothing else would.
    """
    at_x, at_z = floor(body.x), floor(body.z)
    if is_in_nether(at_x):
        _discover_fortress(w, body)
        return
    for chunk_z in range((at_z - _DISCOVERY_RANGE) & ~15, at_z + _DISCOVERY_RANGE + 1, 16):
        for chunk_x in range((at_x - _DISCOVERY_RANGE) & ~15, at_x + _DISCOVERY_RANGE + 1, 16):
            x, y, z = dungeon_in_chunk(w, chunk_x, chunk_z)
            if y != NO_DUNGEON and distance_to(body, x + 0.5, y, z + 0.5) <= _DISCOVERY_RANGE:
                wake(w, x, y, z, False)
                if is_treasure_chest(w, x, y, z + CHEST_OFFSET):
                    open_container(w, x, y, z + CHEST_OFFSET, Behaviour.CHEST)
