"""An explorer's controls: smooth turns of the camera, walking that avoids hazards, and the hotbar."""

import math

from voxelgym.explorer.memory import Memory
from voxelgym.explorer.surveying import free_run, is_solid
from voxelgym.jit import floor, rare_rule, rule
from voxelgym.sim.angles import direction, pitch_towards, wrap_degrees, yaw_towards
from voxelgym.sim.clamp import clamp_abs
from voxelgym.sim.entities.pool import eye_y
from voxelgym.state.entity import Entity
from voxelgym.state.keyboard import MAX_TURN, Key
from voxelgym.state.world import World

TOP_TURN = 10.0  # degrees a tick, about each axis
TURN_ACCELERATION = 2.0  # degrees a tick, in each tick
_GAIN = 0.25  # the share of the remaining angle that a tick turns
_LEAST_TURN = 0.05  # degrees: anything less is no turn


@rule
def _next_speed(speed: float, error: float, ticks: int) -> float:
    """Return a step's turn towards an angle that is `error` away, within the limits of speed and acceleration."""
    wanted = clamp_abs(error * min(_GAIN * ticks, 1.0), min(TOP_TURN * ticks, float(MAX_TURN)))
    return speed + clamp_abs((wanted if abs(wanted) > _LEAST_TURN else 0.0) - speed, TURN_ACCELERATION * ticks * ticks)


@rule
def turn(w: World, memory: Memory) -> None:
    """Set this step's turn, towards the aim."""
    body, ticks = w.entities[memory.index], w.task.ticks_per_step
    pitch_error = clamp_abs(memory.aim_pitch, w.task.pitch_limit) - body.pitch
    memory.yaw_speed = _next_speed(memory.yaw_speed, wrap_degrees(memory.aim_yaw - body.yaw), ticks)
    memory.pitch_speed = _next_speed(memory.pitch_speed, pitch_error, ticks)


@rare_rule
def aim_at(w: World, memory: Memory, x: float, y: float, z: float) -> float:
    """Aim at a point, and return the larger of the two angles by which the view still misses it."""
    body = w.entities[memory.index]
    memory.aim_yaw = yaw_towards(x - body.x, z - body.z)
    memory.aim_pitch = pitch_towards(x - body.x, y - eye_y(w, body), z - body.z)
    return max(abs(wrap_degrees(memory.aim_yaw - body.yaw)), abs(memory.aim_pitch - body.pitch))


@rule
def ground_distance(body: Entity, x: float, z: float) -> float:
    """Return the horizontal distance from a body to a point."""
    return math.sqrt((x - body.x) * (x - body.x) + (z - body.z) * (z - body.z))


@rule
def _stopping_distance(w: World, body: Entity) -> float:
    """Return how far ahead the way must be safe for a body to walk on."""
    glide = 0.0 if body.on_ground else 5.0 * math.sqrt(body.vx * body.vx + body.vz * body.vz)
    return 0.75 + 0.25 * w.task.ticks_per_step + glide


@rare_rule
def step_aside(w: World, memory: Memory, key: int) -> bool:
    """Press LEFT, RIGHT or BACK, if the way is safe. Return whether it is."""
    body = w.entities[memory.index]
    yaw = body.yaw + (180.0 if key == Key.BACK else 90.0 if key == Key.RIGHT else -90.0)
    margin = 0.5 + _stopping_distance(w, body)
    memory.keys[key] = int(free_run(w, memory, yaw, margin) == margin)
    return memory.keys[key] == 1


@rare_rule
def walk_on(w: World, memory: Memory) -> bool:
    """Walk forward and jump up steps, if the view is near its aim and the way is safe. Return whether it walks."""
    body = w.entities[memory.index]
    margin = _stopping_distance(w, body)
    if abs(wrap_degrees(memory.aim_yaw - body.yaw)) > 70.0 or free_run(w, memory, body.yaw, margin) < margin:
        return False
    dx, _, dz = direction(body.yaw, 0.0)
    meets_step = is_solid(w, floor(body.x + 0.9 * dx), memory.ground, floor(body.z + 0.9 * dz))
    memory.keys[Key.FORWARD] = 1
    memory.keys[Key.JUMP] = int(meets_step or (body.blocked and memory.still_ticks > 1))
    return True


@rule
def hold(w: World, memory: Memory, slot: int) -> bool:
    """Select a hotbar slot. Return whether it was selected already."""
    is_held = w.players[memory.index].selected == slot
    memory.keys[Key.HOTBAR + slot] = int(not is_held)
    return is_held
