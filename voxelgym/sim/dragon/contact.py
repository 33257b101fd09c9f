"""What the dragon does to the players and mobs that it flies into: its head hurts them, and its wings push them."""

from voxelgym.content.ids import Kind
from voxelgym.content.tables import Group
from voxelgym.jit import rule
from voxelgym.sim.clamp import clamp_abs
from voxelgym.sim.entities.damage import INVULNERABLE_ABOVE, damage_with_knockback
from voxelgym.sim.physics.collision import bounds_of, inflate, overlap, shifted
from voxelgym.sim.physics.dragon_parts import PARTS_REACH, DragonPart, part_bounds
from voxelgym.state.entity import MAX_AXIS_SPEED, Entity
from voxelgym.state.task import Difficulty
from voxelgym.state.world import World

_HEAD_MARGIN = 1.0
_WING_MARGIN, _WING_DEPTH = 4.0, 4.0  # a wing pushes what is this far beside it, and this far under it
_PUSH, _LIFT = 4.0, 0.2  # blocks a tick. The first is divided by the distance from the body, taken as at least 1


@rule
def _is_near_wing(w: World, e: Entity, part: int, other: Entity) -> bool:
    reach = shifted(inflate(part_bounds(e, part), _WING_MARGIN, _WING_DEPTH / 2.0), 0.0, -_WING_DEPTH / 2.0, 0.0)
    return overlap(reach, bounds_of(w, other))


@rule
def _touch(w: World, e: Entity, other: Entity) -> None:
    dx, dz = other.x - e.x, other.z - e.z
    if overlap(inflate(part_bounds(e, DragonPart.HEAD), _HEAD_MARGIN, _HEAD_MARGIN), bounds_of(w, other)):
        if other.kind != Kind.PLAYER or w.task.difficulty != Difficulty.PEACEFUL:
            damage_with_knockback(w, other, w.content.kinds[e.kind].damage, e.serial, dx, dz)
    if other.vehicle == 0:
        if _is_near_wing(w, e, DragonPart.LEFT_WING, other) or _is_near_wing(w, e, DragonPart.RIGHT_WING, other):
            push = _PUSH / max(dx * dx + dz * dz, 1.0)
            other.vx = clamp_abs(other.vx + push * dx, MAX_AXIS_SPEED)
            other.vy = min(other.vy + _LIFT, MAX_AXIS_SPEED)
            other.vz = clamp_abs(other.vz + push * dz, MAX_AXIS_SPEED)


@rule
def touch_bodies(w: World, e: Entity) -> None:
    """Let a dragon's head and wings act on the bodies near them, unless it was hurt in the last 10 ticks."""
    for index in range(w.state.entity_end if e.hurt_timer < INVULNERABLE_ABOVE else 0):
        other = w.entities[index]
        if max(abs(other.x - e.x), abs(other.y - e.y), abs(other.z - e.z)) < PARTS_REACH + _WING_MARGIN:
            if w.content.kinds[other.kind].group >= Group.PLAYER and other.kind != e.kind and other.health > 0.0:
                _touch(w, e, other)
