"""Dropped items and experience (XP) orbs: spawning, movement, merging and pickup."""

import math

from voxelgym.content.ids import Kind
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.entities.pool import NO_SLOT, add_entity, eye_y, nearest_player
from voxelgym.sim.entities.spatial_hash import area_around, first_in, next_in
from voxelgym.sim.events import record_recovered
from voxelgym.sim.items.inventory import give
from voxelgym.sim.items.stacks import space_in, top_up
from voxelgym.sim.physics.collision import bounds_of, inflate, overlap
from voxelgym.sim.physics.motion import move
from voxelgym.sim.players import whose_turn
from voxelgym.sim.rng import RngStream, rng_tick
from voxelgym.sim.rule_params import rule_param
from voxelgym.state.entity import Entity
from voxelgym.state.task import RuleParam
from voxelgym.state.world import World

PICKUP_DELAY = 10  # ticks
_GRAVITY = 0.04
_DRAG = 0.98
_GROUND_DRAG = 0.7
_ORB_RANGE = 8.0  # within which a player attracts an orb
_ORB_PULL = 0.1
_MERGE_INTERVAL = 25  # ticks
_MERGE_REACH = 0.5
_AT_REST = 1e-4  # blocks a tick


@rule
def _toss(w: World, e: Entity) -> None:
    """Give a new drop a small hop in a random direction."""
    bits = rng_tick(w, RngStream.TOSS, e.serial, 0)
    e.vx, e.vy, e.vz = (bits & 255) / 1275.0 - 0.1, 0.2, (bits >> 8 & 255) / 1275.0 - 0.1


@rare_rule
def drop_item(w: World, item: int, count: int, wear: int, x: float, y: float, z: float) -> int:
    """Spawn a dropped stack with a small hop. Return its index, or NO_SLOT if `count` is 0 or the pool is full."""
    index = add_entity(w, Kind.ITEM, x, y, z) if count > 0 else NO_SLOT
    if index != NO_SLOT:
        e = w.entities[index]
        e.stack.item, e.stack.count, e.stack.wear, e.pickup_timer = item, count, wear, PICKUP_DELAY
        _toss(w, e)
    return index


@rule
def add_to_recent_drop(w: World, item: int, count: int, first_serial: int) -> int:
    """Add items to a dropped stack whose serial is `first_serial` or later. Return how many fitted."""
    for index in range(w.state.entity_end if first_serial < w.state.next_serial else 0):
        e = w.entities[index]
        if e.kind == Kind.ITEM and e.serial >= first_serial and space_in(w, e.stack, item) > 0:
            return top_up(w, e.stack, item, count, 0)
    return 0


@rare_rule
def drop_xp(w: World, points: int, x: float, y: float, z: float) -> None:
    """Spawn one orb that is worth `points`, if that is more than 0."""
    index = add_entity(w, Kind.XP_ORB, x, y, z) if points > 0 else NO_SLOT
    if index != NO_SLOT:
        w.entities[index].xp = points
        _toss(w, w.entities[index])


@rule
def attract_orb(w: World, orb: Entity) -> None:
    """Accelerate an XP orb towards the nearest player, if that player is alive and in range."""
    body = w.entities[nearest_player(w, orb.x, orb.y, orb.z)]
    dx, dy, dz = body.x - orb.x, eye_y(w, body) - orb.y, body.z - orb.z
    distance = math.sqrt(dx * dx + dy * dy + dz * dz)
    if 0.0 < distance < _ORB_RANGE and body.health > 0.0:
        nearness = 1.0 - distance / _ORB_RANGE
        pull = _ORB_PULL * nearness * nearness / distance
        orb.vx, orb.vy, orb.vz = orb.vx + dx * pull, orb.vy + dy * pull, orb.vz + dz * pull


@rule
def move_object(w: World, e: Entity) -> None:
    """Run one tick of gravity, collision and drag for an entity of Group.OBJECT, such as a dropped item."""
    e.vy -= _GRAVITY * rule_param(w, RuleParam.GRAVITY)
    move(w, e, 0.0)
    drag = _DRAG * _GROUND_DRAG if e.on_ground else _DRAG
    e.vx, e.vy, e.vz = e.vx * drag, e.vy * _DRAG, e.vz * drag
    if abs(e.vx) + abs(e.vz) < _AT_REST:
        e.vx = e.vz = 0.0
    e.pickup_timer = max(e.pickup_timer - 1, 0)


@rule
def try_pickup(w: World, e: Entity) -> None:
    """Let the players within reach pick up an item, orb or arrow, in turn order, as far as they have room."""
    for turn in range(len(w.players) if e.pickup_timer == 0 else 0):
        index = whose_turn(w, turn)
        player, body = w.players[index], w.entities[index]
        if (
            body.health > 0.0
            and not (e.removed or player.score.out)
            and overlap(inflate(bounds_of(w, body), 1.0, 0.5), bounds_of(w, e))
        ):
            player.xp += e.xp
            taken = give(w, player, e.stack.item, e.stack.count, e.stack.wear)
            record_recovered(w, e.stack.item, taken)
            e.stack.count -= taken
            e.removed = e.stack.count == 0


@rare_rule
def _merge_neighbours(w: World, e: Entity) -> None:
    """Merge into a dropped item the newer stacks beside it that fit whole."""
    area, box = area_around(e, 2.0), inflate(bounds_of(w, e), _MERGE_REACH, 0.0)
    cursor = first_in(w, area)
    while cursor[0] != 0:
        other = w.entities[cursor[0] - 1]
        alike = other.kind == Kind.ITEM and other.stack.item == e.stack.item and other.serial > e.serial
        if alike and other.stack.count <= space_in(w, e.stack, e.stack.item) and other.health > 0.0:
            if not other.removed and overlap(box, bounds_of(w, other)):
                e.stack.count, other.removed = e.stack.count + other.stack.count, True
                e.age, e.pickup_timer = min(e.age, other.age), max(e.pickup_timer, other.pickup_timer)
        cursor = next_in(w, area, cursor)


@rule
def merge_drops(w: World, e: Entity) -> None:
    """Merge nearby stacks into a dropped item, on one tick in 25. The result lasts as long as the newest would have."""
    if (w.state.tick + e.serial) % _MERGE_INTERVAL == 0 and space_in(w, e.stack, e.stack.item) > 0 and not e.removed:
        _merge_neighbours(w, e)
