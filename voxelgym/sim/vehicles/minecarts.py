"""Minecart physics. On a rail a cart keeps to the line between the rail's two ends; off it, it is a sliding box."""

import math

from voxelgym.content.ids import Block
from voxelgym.jit import floor, rare_rule, rule
from voxelgym.sim.angles import direction, wrap_degrees, yaw_towards
from voxelgym.sim.blocks.rails import NO_RAIL, rail_ends
from voxelgym.sim.clamp import clamp_abs
from voxelgym.sim.physics.motion import move
from voxelgym.sim.rule_params import rule_param
from voxelgym.sim.world.blocks import block_def_at, get_block, get_data, side_neighbour
from voxelgym.sim.world.dimensions import clamp_to_border
from voxelgym.state.entity import Entity
from voxelgym.state.task import RuleParam
from voxelgym.state.world import World

_GRAVITY = 0.04
_SLOPE_PULL = 1.0 / 128.0
_TOP_SPEED = 0.4  # along each axis
_RIDDEN_DRAG, _EMPTY_DRAG = 0.997, 0.96
_RIDDEN_FRACTION = 0.75  # a ridden cart moves by this fraction of its velocity
_RIDER_PUSH = 0.1  # the speed that a rider who presses forward adds to a cart that is slower than this
_AT_REST = 1e-4


@rule
def _rail_under(w: World, e: Entity) -> int:
    """Return the y of the rail that a cart is on, or NO_RAIL."""
    x, y, z = floor(e.x), floor(e.y), floor(e.z)
    if get_block(w, x, y, z) == Block.RAIL:
        return y
    return y - 1 if get_block(w, x, y - 1, z) == Block.RAIL and rail_ends(get_data(w, x, y - 1, z))[2] else NO_RAIL


@rule
def _snap_to_rail(w: World, e: Entity, y: int) -> tuple[float, float]:
    """Put a cart on its rail's line, and return the unit direction from the rail's first end to its second."""
    x, z = floor(e.x), floor(e.z)
    first, second, rises = rail_ends(get_data(w, x, y, z))
    (from_x, from_z), (to_x, to_z) = side_neighbour(0, 0, first), side_neighbour(0, 0, second)
    start_x, start_z = x + 0.5 + 0.5 * from_x, z + 0.5 + 0.5 * from_z
    dx, dz = 0.5 * (to_x - from_x), 0.5 * (to_z - from_z)
    along = min(max(((e.x - start_x) * dx + (e.z - start_z) * dz) / (dx * dx + dz * dz), 1e-6), 1.0 - 1e-6)
    e.x, e.y, e.z = start_x + along * dx, y + (along if rises else 0.0), start_z + along * dz
    e.yaw, e.pitch = wrap_degrees(yaw_towards(dx, dz)), -45.0 if rises else 0.0
    length = math.sqrt(dx * dx + dz * dz)
    return dx / length, dz / length


@rule
def _speed_along(w: World, e: Entity, dx: float, dz: float) -> float:
    """Apply the rider's push, and return the cart's signed speed along (dx, dz). It loses none in a curve."""
    if e.rider != 0 and w.entities[e.rider - 1].forward > 0.0 and e.vx * e.vx + e.vz * e.vz < _RIDER_PUSH * _RIDER_PUSH:
        ahead_x, _, ahead_z = direction(w.entities[e.rider - 1].yaw, 0.0)
        e.vx, e.vz = e.vx + _RIDER_PUSH * ahead_x, e.vz + _RIDER_PUSH * ahead_z
    along, speed = e.vx * dx + e.vz * dz, math.sqrt(e.vx * e.vx + e.vz * e.vz)
    return 0.0 if abs(along) < _AT_REST else speed if along > 0.0 else -speed


@rule
def _run_on_rail(w: World, e: Entity, y: int) -> None:
    """Move a cart along the rail at height y for one tick."""
    x, z = floor(e.x), floor(e.z)
    first, second, rises = rail_ends(get_data(w, x, y, z))
    dx, dz = _snap_to_rail(w, e, y)
    speed = _speed_along(w, e, dx, dz) - (_SLOPE_PULL if rises else 0.0)
    fraction = _RIDDEN_FRACTION if e.rider != 0 else 1.0
    e.x, e.z = e.x + clamp_abs(fraction * speed * dx, _TOP_SPEED), e.z + clamp_abs(fraction * speed * dz, _TOP_SPEED)
    out_x, out_z = side_neighbour(0, 0, second if speed > 0.0 else first)
    out_y = y + int(rises and speed > 0.0)
    past_middle = (e.x - x - 0.5) * out_x + (e.z - z - 0.5) * out_z
    if past_middle > 0.0 and block_def_at(w, x + out_x, out_y, z + out_z).solid:  # the end of the line
        e.x, e.z, speed = e.x - past_middle * out_x, e.z - past_middle * out_z, 0.0
    speed *= _RIDDEN_DRAG if e.rider != 0 else _EMPTY_DRAG
    e.vx, e.vy, e.vz, e.on_ground, e.fall_distance = speed * dx, 0.0, speed * dz, True, 0.0
    if floor(e.x) != x or floor(e.z) != z:
        e.y, e.vx, e.vz = out_y, abs(speed) * out_x, abs(speed) * out_z
    y = _rail_under(w, e)
    if y != NO_RAIL:
        _snap_to_rail(w, e, y)


@rare_rule
def move_minecart(w: World, e: Entity) -> None:
    """Run one tick of a minecart's movement, on or off the rails."""
    y = _rail_under(w, e)
    if y != NO_RAIL:
        _run_on_rail(w, e, y)
        e.x, e.z = clamp_to_border(e.x, e.z)
        return
    drag = 0.5 if e.on_ground else 1.0
    e.vx, e.vz = clamp_abs(e.vx, _TOP_SPEED) * drag, clamp_abs(e.vz, _TOP_SPEED) * drag
    e.vy, e.pitch = e.vy - _GRAVITY * rule_param(w, RuleParam.GRAVITY), 0.0
    move(w, e, 0.0)
    if not e.on_ground:
        e.vx, e.vy, e.vz = e.vx * 0.95, e.vy * 0.95, e.vz * 0.95
