"""The flight of a mob that `flies`, as a ghast does: it drifts from one random waypoint to the next."""

import math

from voxelgym.content.tables import Goal
from voxelgym.jit import floor, optional, rare_rule, rule
from voxelgym.sim.ai.steering import turn_head, turn_towards
from voxelgym.sim.physics.motion import move
from voxelgym.sim.physics.raycast import NEVER, RayFilter, hit_block
from voxelgym.sim.rng import RngStream, hash32, randint, rng_tick
from voxelgym.state.entity import Entity
from voxelgym.state.world import HEIGHT, World

_WAYPOINT_RANGE = 16  # along each axis
_ARRIVED, _ASTRAY = 1.0, 60.0  # it picks anew when its waypoint is nearer than the first, or farther than the second
_SHORTEST_PAUSE, _LONGEST_PAUSE = 2, 6  # ticks between pushes
_PUSH = 0.1  # blocks a tick
_DRAG = 0.91


@rule
def _pick_waypoint(w: World, e: Entity) -> None:
    """Draw a waypoint. `mind.strolling` says whether a line to it is free of blocks and fluids."""
    mind, bits = e.mind, rng_tick(w, RngStream.WANDER_TURN, e.serial, 0)
    dx, dz = randint(bits, -_WAYPOINT_RANGE, _WAYPOINT_RANGE), randint(hash32(bits), -_WAYPOINT_RANGE, _WAYPOINT_RANGE)
    mind.way_x, mind.way_z = floor(e.x) + dx, floor(e.z) + dz
    mind.way_y = min(max(floor(e.y) + randint(hash32(bits + 1), -_WAYPOINT_RANGE, _WAYPOINT_RANGE), 0), HEIGHT)
    ray = e.x, e.y + 0.1, e.z, mind.way_x + 0.5 - e.x, mind.way_y - e.y, mind.way_z + 0.5 - e.z
    mind.strolling, mind.balked = hit_block(w, ray, 1.0, RayFilter.FLUIDS)[0] == NEVER or e.fluid != 0, False


@rule
def _push(e: Entity, dx: float, dy: float, dz: float) -> None:
    scale = _PUSH / max(math.sqrt(dx * dx + dy * dy + dz * dz), 1e-4)
    e.vx, e.vy, e.vz = e.vx + scale * dx, e.vy + scale * dy, e.vz + scale * dz


@rule
def steer_flier(w: World, e: Entity) -> None:
    """Every 2 to 6 ticks, push a flier towards the target that it chases, or else towards its waypoint.

    It picks a new waypoint on arrival, and when the way is blocked.
    """
    mind = e.mind
    if mind.goal == Goal.WANDER and (e.vx != 0.0 or e.vz != 0.0):
        turn_towards(e, e.vx, e.vz)
        turn_head(e, 0.0, 0.0)
    mind.idle_timer -= 1
    if mind.idle_timer > 0:
        return
    mind.idle_timer = randint(rng_tick(w, RngStream.WANDER_PAUSE, e.serial, 0), _SHORTEST_PAUSE, _LONGEST_PAUSE)
    if Goal.CHASE <= mind.goal <= Goal.LEAP:
        target = w.entities[mind.prey - 1]
        _push(e, target.x - e.x, target.y - e.y, target.z - e.z)
        return
    dx, dy, dz = mind.way_x + 0.5 - e.x, mind.way_y - e.y, mind.way_z + 0.5 - e.z
    if mind.balked or not mind.strolling or not _ARRIVED <= math.sqrt(dx * dx + dy * dy + dz * dz) <= _ASTRAY:
        _pick_waypoint(w, e)
    if mind.strolling:
        _push(e, mind.way_x + 0.5 - e.x, mind.way_y - e.y, mind.way_z + 0.5 - e.z)


@optional
@rare_rule
def move_flier(w: World, e: Entity) -> None:
    """Run one tick of a flier's physics: no gravity and no fall. Hitting a block sets `mind.balked`."""
    vy = e.vy
    move(w, e, 0.0)
    e.mind.balked |= e.blocked or e.vy != vy
    e.vx, e.vy, e.vz, e.fall_distance = e.vx * _DRAG, e.vy * _DRAG, e.vz * _DRAG, 0.0
