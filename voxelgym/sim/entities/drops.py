"""Dropped items: thrown, tumbling, picked up or expiring."""

from voxelgym.content.names import Kind
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.chance import Purpose, tick_bits
from voxelgym.sim.entities.pool import NO_SLOT, add_entity
from voxelgym.sim.items.inventory import give
from voxelgym.sim.physics.collision import bounds_of, grown, overlap
from voxelgym.sim.physics.motion import move
from voxelgym.state.entity import Entity
from voxelgym.state.world import World

LIFETIME = 6000
PICKUP_DELAY = 10
_GRAVITY = 0.04
_DRAG = 0.98
_GROUND_DRAG = 0.7
_AT_REST = 1e-4  # blocks a tick


@rare_rule
def spill(w: World, item: int, count: int, wear: int, x: float, y: float, z: float) -> int:
    """Drops a stack with a small hop. Returns its index, or NO_SLOT."""
    index = add_entity(w, Kind.ITEM, x, y, z) if count > 0 else NO_SLOT
    if index != NO_SLOT:
        e = w.entities[index]
        e.stack.item, e.stack.count, e.stack.wear, e.pickup_timer = item, count, wear, PICKUP_DELAY
        bits = tick_bits(w, Purpose.TOSS, e.serial, 0)
        e.vx, e.vy, e.vz = (bits & 255) / 1275.0 - 0.1, 0.2, (bits >> 8 & 255) / 1275.0 - 0.1
    return index


@rule
def tumble(w: World, e: Entity) -> None:
    """One tick of an object's movement."""
    e.vy -= _GRAVITY
    move(w, e, 0.0)
    drag = _DRAG * _GROUND_DRAG if e.on_ground else _DRAG
    e.vx, e.vy, e.vz = e.vx * drag, e.vy * _DRAG, e.vz * drag
    if abs(e.vx) + abs(e.vz) < _AT_REST:
        e.vx = e.vz = 0.0
    e.pickup_timer = max(e.pickup_timer - 1, 0)
    if e.kind == Kind.ITEM and (e.age >= LIFETIME or e.health <= 0.0):
        e.removed = True


@rule
def offer(w: World, e: Entity) -> None:
    """Lets the players in reach take what they have room for. Who has first pick goes round with the ticks."""
    if e.pickup_timer > 0 or e.removed:
        return
    for turn in range(len(w.players)):
        index = (w.state.tick + turn) % len(w.players)
        body = w.entities[index]
        if body.health > 0.0 and overlap(grown(bounds_of(w, body), 1.0, 0.5), bounds_of(w, e)):
            e.stack.count -= give(w, w.players[index], e.stack.item, e.stack.count, e.stack.wear)
    e.removed = e.stack.count == 0
