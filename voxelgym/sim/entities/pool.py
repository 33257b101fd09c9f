"""The entity pool: adding and removing entities, and their eye heights and distances.

A new entity takes the lowest free slot of `w.entities`. The players' bodies have the first ones.
"""

import math

from voxelgym.jit import clear, rare_rule, rule
from voxelgym.sim.rng import RngStream, rng_tick, weighted_choice
from voxelgym.state.capacity import ENTITY_EFFORT
from voxelgym.state.entity import MAX_AIR, Entity
from voxelgym.state.task import Terrain
from voxelgym.state.world import SIMULATED_RADIUS, Overflow, World

NO_SLOT = -1  # in place of an index, when no entity was added
_SNEAK_DIP = 0.08  # how much sneaking lowers the eyes


@rule
def take_slot(w: World) -> int:
    """Return the lowest free slot, for the caller to fill. With none free, flag an overflow and return NO_SLOT."""
    for index in range(len(w.entities)):
        if w.entities[index].kind == 0:
            w.state.entity_end = max(w.state.entity_end, index + 1)
            return index
    w.state.overflow = Overflow.ENTITIES
    return NO_SLOT


@rule
def init_entity(w: World, e: Entity, kind: int, x: float, y: float, z: float) -> None:
    """Fill a free slot with a new entity of a Kind, with full health and the next serial."""
    e.kind, e.x, e.y, e.z = kind, x, y, z
    e.health, e.air = w.content.kinds[kind].health, MAX_AIR
    e.serial = w.state.next_serial
    if w.content.kinds[kind].carries.count > 0:
        e.stack.item = weighted_choice(w.content.kinds[kind].carries, rng_tick(w, RngStream.CARRIED, e.serial, 0))
        e.stack.count = 1
    w.state.next_serial += 1


@rare_rule
def add_entity(w: World, kind: int, x: float, y: float, z: float) -> int:
    """Spawn an entity of a Kind, and charge it to the world's work budget. Return its index, or NO_SLOT."""
    index = take_slot(w)
    if index != NO_SLOT:
        init_entity(w, w.entities[index], kind, x, y, z)
        w.state.effort -= ENTITY_EFFORT
    return index


@rule
def free_slot(w: World, index: int) -> None:
    """Remove entity `index` at once. To remove one at the end of the tick, set `e.removed` instead."""
    clear(w.entities[index])
    while w.state.entity_end > 0 and w.entities[w.state.entity_end - 1].kind == 0:
        w.state.entity_end -= 1


@rule
def eye_y(w: World, e: Entity) -> float:
    """Return the y coordinate of an entity's eyes."""
    return e.y + w.content.kinds[e.kind].eye - (_SNEAK_DIP if e.sneaking else 0.0)


@rule
def distance_to(e: Entity, x: float, y: float, z: float) -> float:
    """Return the distance from an entity's feet to a point."""
    dx, dy, dz = e.x - x, e.y - y, e.z - z
    return math.sqrt(dx * dx + dy * dy + dz * dz)


@rule
def distance_between(e: Entity, other: Entity) -> float:
    """Return the distance between the feet of two entities."""
    return distance_to(e, other.x, other.y, other.z)


@rule
def nearest_player(w: World, x: float, y: float, z: float) -> int:
    """Return the index of the player nearest to a point, whether alive or dead."""
    nearest = 0
    for index in range(1, len(w.players)):
        if distance_to(w.entities[index], x, y, z) < distance_to(w.entities[nearest], x, y, z):
            nearest = index
    return nearest


@rule
def distance_to_players(w: World, x: float, y: float, z: float) -> float:
    """Return the distance from a point to the nearest player."""
    return distance_to(w.entities[nearest_player(w, x, y, z)], x, y, z)


@rule
def is_near_players(w: World, x: int, y: int, z: int) -> bool:
    """Return whether the centre of a cell is within the simulated radius of some player."""
    return distance_to_players(w, x + 0.5, y + 0.5, z + 0.5) <= SIMULATED_RADIUS


@rule
def is_simulated(w: World, x: int, y: int, z: int) -> bool:
    """Return whether a cell is simulated: it is near a player, or anywhere on classic terrain."""
    return w.task.terrain == Terrain.CLASSIC or is_near_players(w, x, y, z)
