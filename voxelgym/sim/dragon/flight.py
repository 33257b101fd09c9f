"""The dragon's flight: it picks a player or a point, turns and climbs towards it, and passes through blocks."""

import math

from voxelgym.content.tables import Goal
from voxelgym.jit import floor, optional, rare_rule, rule
from voxelgym.sim.angles import sine_cosine, wrap_degrees, yaw_towards
from voxelgym.sim.clamp import clamp_abs
from voxelgym.sim.entities.pool import distance_to, nearest_player
from voxelgym.sim.rng import RngStream, randint, rng_tick
from voxelgym.sim.world.dimensions import clamp_to_border, dimension_at
from voxelgym.state.dimensions import END_X, Dimension
from voxelgym.state.entity import Entity
from voxelgym.state.world import World

_NEAREST_TARGET, _FURTHEST_TARGET = 10.0, 150.0  # outside these distances it picks another
_ROAMING = 60  # it picks points this far from the middle of the End, along x and z
_LOWEST_POINT, _HIGHEST_POINT = 70, 120
_THRUST = 0.06
_CLIMB, _STEEPEST = 0.1, 0.6  # vy gains the first times the slope to the target, which is limited to the second
_STRAIGHT_DRAG, _TURNING_DRAG, _VERTICAL_DRAG = 0.95, 0.8, 0.91
_WIDEST_ERROR = 50.0  # degrees off course; it turns no harder for more
_TURN_GAIN, _TURN_DRAG, _FASTEST_TURN = 0.07, 0.8, 6.0
_SLOWED = 0.8  # of its move, in blocks that it cannot erase
_DYING_RISE = 0.1

Point = tuple[float, float, float]


@rule
def drop_target(e: Entity) -> None:
    """Make the dragon pick a new target on its next tick."""
    e.mind.prey = e.mind.way_y = 0


@rule
def _can_be_followed(w: World, index: int) -> bool:
    return index < len(w.players) and w.entities[index].health > 0.0 and not w.players[index].score.out


@rule
def _target_of(w: World, e: Entity) -> Point:
    """Return the point that it flies to. For a player it is a little lower than the feet, and higher from afar."""
    if e.mind.prey == 0:
        return float(e.mind.way_x), float(e.mind.way_y), float(e.mind.way_z)
    body = w.entities[e.mind.prey - 1]
    return body.x, body.y + min(distance_to(e, body.x, e.y, body.z) / 80.0 - 0.6, 10.0), body.z


@rule
def _pick_target(w: World, e: Entity) -> None:
    """Pick a player of its dimension half the time, or else a point: over the island, or elsewhere near a player."""
    bits, dimension, choices = rng_tick(w, RngStream.DRAGON, e.serial, 0), dimension_at(floor(e.x)), 0
    drop_target(e)
    for index in range(len(w.players) if bits & 1 else 0):
        if _can_be_followed(w, index) and dimension_at(floor(w.entities[index].x)) == dimension:
            choices += 1
            if randint(rng_tick(w, RngStream.DRAGON, e.serial, 4 + index), 1, choices) == 1:
                e.mind.prey = index + 1
    if e.mind.prey == 0:
        near = w.entities[nearest_player(w, e.x, e.y, e.z)]
        x, z = (END_X, 0) if dimension == Dimension.END else (floor(near.x), floor(near.z))
        e.mind.way_x = x + randint(bits, -_ROAMING, _ROAMING)
        e.mind.way_y = randint(rng_tick(w, RngStream.DRAGON, e.serial, 1), _LOWEST_POINT, _HIGHEST_POINT)
        e.mind.way_z = z + randint(rng_tick(w, RngStream.DRAGON, e.serial, 2), -_ROAMING, _ROAMING)


@rule
def _needs_target(w: World, e: Entity) -> bool:
    has_target = e.mind.way_y != 0 if e.mind.prey == 0 else _can_be_followed(w, e.mind.prey - 1)
    if not has_target:
        return True
    x, y, z = _target_of(w, e)
    return not _NEAREST_TARGET <= distance_to(e, x, y, z) <= _FURTHEST_TARGET


@rule
def _alignment(e: Entity, dx: float, dy: float, dz: float) -> float:
    """Return the cosine of the angle between a vector and the way that the dragon points, which rises with its vy."""
    sine, cosine = sine_cosine(e.yaw)
    lengths = math.sqrt((dx * dx + dy * dy + dz * dz) * (1.0 + e.vy * e.vy))
    return (dz * cosine - dx * sine + dy * e.vy) / max(lengths, 1e-4)


@optional
@rare_rule
def steer_dragon(w: World, e: Entity) -> None:
    """Run one tick of a living dragon's choice of target, turning and thrust. It changes only itself."""
    if _needs_target(w, e):
        _pick_target(w, e)
    e.mind.goal = Goal.WANDER if e.mind.prey == 0 else Goal.CHASE
    x, y, z = _target_of(w, e)
    dx, dy, dz = x - e.x, y - e.y, z - e.z
    e.vy += _CLIMB * clamp_abs(dy / max(math.sqrt(dx * dx + dz * dz), 1e-4), _STEEPEST)
    inertia = 1.0 + math.sqrt(e.vx * e.vx + e.vz * e.vz)
    error = clamp_abs(wrap_degrees(yaw_towards(dx, dz) - e.yaw), _WIDEST_ERROR)
    e.mind.turn = clamp_abs(_TURN_DRAG * e.mind.turn + _TURN_GAIN * error / (inertia * inertia), _FASTEST_TURN)
    # It eases off while it points away from its target, and the more so the slower it is.
    easing = (1.0 - max((_alignment(e, dx, dy, dz) + 0.5) / 1.5, 0.0)) * 2.0 / (inertia + 1.0)
    e.yaw = wrap_degrees(e.yaw + e.mind.turn)
    sine, cosine = sine_cosine(e.yaw)
    e.vx, e.vz = e.vx - sine * _THRUST * (1.0 - easing), e.vz + cosine * _THRUST * (1.0 - easing)


@optional
@rare_rule
def move_dragon(e: Entity) -> None:
    """Move a dragon for one tick, and apply its drag. A dying one rises on the spot."""
    if e.health <= 0.0:
        e.vx = e.vy = e.vz = 0.0
        e.y += _DYING_RISE
        return
    share = _SLOWED if e.blocked else 1.0
    (e.x, e.z), e.y = clamp_to_border(e.x + share * e.vx, e.z + share * e.vz), e.y + share * e.vy
    e.stride += share * 0.2 / (1.0 + 10.0 * math.sqrt(e.vx * e.vx + e.vz * e.vz))
    drag = _TURNING_DRAG + (_STRAIGHT_DRAG - _TURNING_DRAG) * (_alignment(e, e.vx, e.vy, e.vz) + 1.0) / 2.0
    e.vx, e.vy, e.vz = e.vx * drag, e.vy * _VERTICAL_DRAG, e.vz * drag
