"""A mob's low-level controls: turning its body, turning its head, and jumping."""

from voxelgym.content.tables import Behaviour
from voxelgym.jit import rule
from voxelgym.sim.angles import pitch_towards, wrap_degrees, yaw_towards
from voxelgym.sim.clamp import clamp_abs
from voxelgym.sim.entities.pool import eye_y
from voxelgym.sim.rng import RngStream, rng_tick, uniform
from voxelgym.state.entity import Entity
from voxelgym.state.world import World

_TURN_RATE = 45.0  # degrees a tick
_HEAD_TURN_RATE = 15.0  # degrees a tick
_NECK_LIMIT = 75.0  # the most degrees between the yaws of head and body
_SWIM_CHANCE = 0.8  # of swimming upwards, in each tick


@rule
def turn_towards(e: Entity, dx: float, dz: float) -> bool:
    """Turn the body one tick's worth towards (dx, dz). Return whether it now faces near enough that way to walk."""
    turn = wrap_degrees(yaw_towards(dx, dz) - e.yaw)
    e.yaw = wrap_degrees(e.yaw + clamp_abs(turn, _TURN_RATE))
    return abs(turn) < _TURN_RATE + 15.0


@rule
def turn_head(e: Entity, yaw: float, pitch: float) -> None:
    """Turn the head one tick's worth towards a pitch, and a yaw that is relative to the body."""
    e.head_yaw += clamp_abs(clamp_abs(yaw, _NECK_LIMIT) - e.head_yaw, _HEAD_TURN_RATE)
    e.pitch += clamp_abs(pitch - e.pitch, _HEAD_TURN_RATE)


@rule
def look_at(w: World, e: Entity, other: Entity) -> None:
    """Turn the head one tick's worth towards another entity's eyes."""
    dx, dz = other.x - e.x, other.z - e.z
    turn_head(e, wrap_degrees(yaw_towards(dx, dz) - e.yaw), pitch_towards(dx, eye_y(w, other) - eye_y(w, e), dz))


@rule
def choose_jump(w: World, e: Entity) -> None:
    """Set `e.jumping`: on land to get over an obstacle, and in a fluid to stay afloat."""
    if e.fluid == Behaviour.NONE:
        e.jumping = e.blocked and e.forward != 0.0 and not e.mind.balked
    else:
        e.jumping = uniform(rng_tick(w, RngStream.SWIM, e.serial, 0)) < _SWIM_CHANCE
