"""Boat physics: buoyancy, steering by the rider's view and movement input, and crashes."""

import math

from voxelgym.content.ids import Item
from voxelgym.content.tables import Behaviour
from voxelgym.jit import floor, rare_rule, rule
from voxelgym.sim.angles import wrap_degrees, yaw_towards
from voxelgym.sim.clamp import clamp_abs
from voxelgym.sim.entities.drops import drop_item
from voxelgym.sim.physics.motion import move, propel
from voxelgym.sim.world.blocks import block_def_at
from voxelgym.state.entity import Entity
from voxelgym.state.world import World

_SLICES = 5  # of the box, to find how much is under water
_BUOYANCY, _RISE = 0.04, 0.007  # vertical acceleration when partly, and when wholly, under water
_THRUST = 0.05
_LEAST_THROTTLE, _TOP_SPEED = 0.07, 0.35
_RAMP_TICKS = 35.0  # the throttle's time constant
_CRASH_SPEED = 0.2975  # blocks a tick; a boat that hits a block any faster breaks
_TURN_RATE = 20.0  # degrees a tick


@rule
def _submerged_fraction(w: World, e: Entity) -> float:
    """Return the fraction of a boat that is under water, sampled an eighth of a block low to keep its floor dry."""
    height, wet = w.content.kinds[e.kind].height, 0
    for piece in range(_SLICES):
        y = floor(e.y - 0.125 + height * (piece + 0.5) / _SLICES)
        wet += block_def_at(w, floor(e.x), y, floor(e.z)).behaviour == Behaviour.WATER
    return wet / _SLICES


@rule
def _apply_thrust(w: World, e: Entity) -> float:
    """Apply the rider's input, and return the speed. The throttle rises while the boat gains speed, and else falls."""
    before = math.sqrt(e.vx * e.vx + e.vz * e.vz)
    if e.rider != 0:
        rider = w.entities[e.rider - 1]
        propel(e, rider.yaw, rider.forward, rider.leftward, _THRUST * (_LEAST_THROTTLE + e.throttle))
    speed = math.sqrt(e.vx * e.vx + e.vz * e.vz)
    e.throttle += ((_TOP_SPEED - _LEAST_THROTTLE if speed > before else 0.0) - e.throttle) / _RAMP_TICKS
    if speed > _TOP_SPEED:
        e.vx, e.vz = e.vx * _TOP_SPEED / speed, e.vz * _TOP_SPEED / speed
    return min(speed, _TOP_SPEED)


@rare_rule
def move_boat(w: World, e: Entity) -> None:
    """Run one tick of a boat's movement. Sets `e.crashed` if it hits a block too fast."""
    submerged = _submerged_fraction(w, e)
    e.vy = e.vy + _BUOYANCY * (2.0 * submerged - 1.0) if submerged < 1.0 else max(e.vy, e.vy / 2.0) + _RISE
    speed = _apply_thrust(w, e)
    if e.on_ground:
        e.vx, e.vy, e.vz, speed = e.vx * 0.5, e.vy * 0.5, e.vz * 0.5, speed * 0.5
    move(w, e, 0.0)
    e.crashed |= e.blocked and speed > _CRASH_SPEED and not e.invulnerable
    e.vx, e.vy, e.vz = e.vx * 0.99, e.vy * 0.95, e.vz * 0.99
    if speed > 0.03:
        e.yaw = wrap_degrees(e.yaw + clamp_abs(wrap_degrees(yaw_towards(e.vx, e.vz) - e.yaw), _TURN_RATE))


@rule
def break_boat(w: World, e: Entity) -> None:
    """Remove a boat that has crashed, and drop its planks and sticks."""
    drop_item(w, Item.PLANKS, 3, 0, e.x, e.y + 0.3, e.z)
    drop_item(w, Item.STICK, 2, 0, e.x, e.y + 0.3, e.z)
    e.removed = True
