"""Riding: mounting and dismounting. A rider does not move itself, but is put in its seat after its vehicle moves."""

from voxelgym.content.ids import Item
from voxelgym.content.tables import Group
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.entities.pool import distance_to
from voxelgym.sim.events import record_event
from voxelgym.sim.physics.collision import bounds_of, query_box
from voxelgym.state.entity import Entity
from voxelgym.state.events import Event
from voxelgym.state.world import World


@rule
def can_mount(w: World, body: Entity, e: Entity) -> bool:
    """Return whether a player's body can mount `e`: a vehicle or saddled mob with no rider. Sneaking prevents it."""
    has_seat = w.content.kinds[e.kind].group == Group.VEHICLE or e.stack.item == Item.SADDLE
    return has_seat and e.rider == 0 and body.vehicle == 0 and not body.sneaking


@rule
def mount(w: World, index: int, vehicle: int) -> None:
    """Seat player `index` on the entity with the index `vehicle`."""
    body, e = w.entities[index], w.entities[vehicle]
    body.vehicle, e.rider, body.x, body.z = vehicle + 1, index + 1, e.x, e.z


@rare_rule
def dismount(w: World, body: Entity) -> None:
    """Put a rider on top of its vehicle if there is room, or else at the vehicle's own height."""
    vehicle = w.entities[body.vehicle - 1]
    body.vehicle = vehicle.rider = 0
    body.y, body.on_ground = vehicle.y + w.content.kinds[vehicle.kind].height, False
    body.vx = body.vy = body.vz = 0.0
    if query_box(w, bounds_of(w, body))[0]:
        body.y = vehicle.y


@rule
def update_rider(w: World, body: Entity) -> None:
    """Move a rider to its seat and record RODE. It dismounts if it sneaks or dies, or the vehicle is destroyed."""
    vehicle = w.entities[body.vehicle - 1]
    distance = distance_to(body, vehicle.x, body.y, vehicle.z)
    record_event(w, w.players[body.serial], Event.RODE, vehicle.kind, distance)
    body.x, body.y, body.z = vehicle.x, vehicle.y + w.content.kinds[vehicle.kind].seat, vehicle.z
    body.vx, body.vy, body.vz = vehicle.vx, vehicle.vy, vehicle.vz
    body.on_ground, body.fall_distance, body.jump_timer = vehicle.on_ground, 0.0, 0
    if body.sneaking or body.health <= 0.0 or vehicle.health <= 0.0 or vehicle.removed:
        dismount(w, body)
