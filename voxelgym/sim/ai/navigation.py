"""Moving a mob towards its target: straight while that works, and otherwise along a path from pathfinding.py.

`mind.lost` means that the mob is waiting for a path, and `mind.balked` that the way ahead was blocked or dangerous.
"""

from voxelgym.jit import floor, rule
from voxelgym.sim.ai.pathfinding import footprint_size
from voxelgym.sim.ai.sensing import Footing, footing_ahead
from voxelgym.sim.ai.steering import turn_towards
from voxelgym.sim.entities.damage import HURT_TICKS
from voxelgym.sim.world.blocks import side_neighbour
from voxelgym.state.entity import Entity, MobState
from voxelgym.state.world import World

_WALL_TIMEOUT, _STUCK_TIMEOUT = 4, 20  # ticks blocked before a path is requested: by a wall, and by anything else
_WAYPOINT_TIMEOUT = 60  # ticks allowed for reaching a waypoint
_WAYPOINT_RADIUS = 0.2
_STALE_PATH = 3  # blocks that the target may move before the path to it is dropped


@rule
def _go_straight(w: World, e: Entity, target: Entity) -> None:
    """Walk straight at the target. Request a path if stuck, facing danger, or right above or below the target."""
    mind, near = e.mind, w.content.kinds[e.kind].half_width + 0.7
    dx, dz = target.x - e.x, target.z - e.z
    facing = turn_towards(e, dx, dz)
    mind.stuck_ticks = min(mind.stuck_ticks + 1, _STUCK_TIMEOUT) if e.blocked else 0
    if dx * dx + dz * dz <= near * near:
        mind.lost |= abs(target.y - e.y) > 1.5 and mind.search_timer == 0
    elif facing and not mind.lost:
        ahead = footing_ahead(w, e, 1.0)
        mind.balked = ahead >= Footing.WALL and (e.on_ground or ahead == Footing.DANGER)
        stuck = mind.stuck_ticks >= (_WALL_TIMEOUT if mind.balked else _STUCK_TIMEOUT)
        mind.lost = (stuck or ahead == Footing.DANGER) and mind.search_timer == 0
        e.forward = 0.0 if ahead == Footing.DANGER else 1.0


@rule
def _follow_path(w: World, e: Entity) -> None:
    """Walk towards the current waypoint, and take the next one from `mind.path` on reaching it."""
    mind, middle = e.mind, 0.5 * footprint_size(w, e)
    if max(abs(mind.way_x + middle - e.x), abs(mind.way_z + middle - e.z)) < _WAYPOINT_RADIUS:
        mind.way_x, mind.way_z = side_neighbour(mind.way_x, mind.way_z, mind.path & 3)
        mind.path, mind.path_steps, mind.stuck_ticks = mind.path >> 2, mind.path_steps - 1, 0
    mind.stuck_ticks, mind.balked = mind.stuck_ticks + 1, False
    if mind.path_steps > 0 and turn_towards(e, mind.way_x + middle - e.x, mind.way_z + middle - e.z):
        e.forward = 1.0


@rule
def forget_path(mind: MobState) -> None:
    """Drop a mob's path, and any request for one."""
    mind.path_steps, mind.lost, mind.stuck_ticks = 0, False, 0


@rule
def approach(w: World, e: Entity, target: Entity) -> None:
    """Steer a mob towards its target for one tick. Its path is dropped if stale, or if it is stuck or just hurt."""
    mind = e.mind
    if mind.path_steps > 0:
        moved = max(abs(floor(target.x) - mind.end_x), abs(floor(target.z) - mind.end_z))
        if moved > _STALE_PATH or mind.stuck_ticks > _WAYPOINT_TIMEOUT or e.hurt_timer >= HURT_TICKS - 1:
            forget_path(mind)
    if mind.path_steps > 0:
        _follow_path(w, e)
    else:
        _go_straight(w, e, target)
