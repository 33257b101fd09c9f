"""Getting to the prey: straight at it while that works, and along a path from paths.py when it does not."""

from voxelgym.jit import floor, rule
from voxelgym.sim.ai.paths import span_of
from voxelgym.sim.ai.sensing import Footing, footing_ahead
from voxelgym.sim.ai.steering import turn_along
from voxelgym.sim.entities.damage import HURT_TICKS
from voxelgym.sim.world.blocks import beside
from voxelgym.state.entity import Entity, MobState
from voxelgym.state.world import World

_WALL_PATIENCE, _PATIENCE = 4, 20  # ticks of being blocked, at a wall and at anything else
_WAYPOINT_PATIENCE = 60
_WAYPOINT_RADIUS = 0.2
_STALE_PATH = 3  # blocks that the prey may move before a path to it is given up


@rule
def _go_straight(w: World, e: Entity, prey: Entity) -> None:
    mind, near = e.mind, w.content.kinds[e.kind].half_width + 0.7
    dx, dz = prey.x - e.x, prey.z - e.z
    facing = turn_along(e, dx, dz)
    mind.stuck_ticks = min(mind.stuck_ticks + 1, _PATIENCE) if e.blocked else 0
    if dx * dx + dz * dz <= near * near:
        mind.lost |= abs(prey.y - e.y) > 1.5 and mind.search_timer == 0
    elif facing and not mind.lost:
        ahead = footing_ahead(w, e, 1.0)
        mind.balked = ahead >= Footing.WALL and (e.on_ground or ahead == Footing.DANGER)
        stuck = mind.stuck_ticks >= (_WALL_PATIENCE if mind.balked else _PATIENCE)
        mind.lost = (stuck or ahead == Footing.DANGER) and mind.search_timer == 0
        e.forward = 0.0 if ahead == Footing.DANGER else 1.0


@rule
def _follow_path(w: World, e: Entity) -> None:
    mind, middle = e.mind, 0.5 * span_of(w, e)
    if max(abs(mind.way_x + middle - e.x), abs(mind.way_z + middle - e.z)) < _WAYPOINT_RADIUS:
        mind.way_x, mind.way_z = beside(mind.way_x, mind.way_z, mind.path & 3)
        mind.path, mind.path_steps, mind.stuck_ticks = mind.path >> 2, mind.path_steps - 1, 0
    mind.stuck_ticks, mind.balked = mind.stuck_ticks + 1, False
    if mind.path_steps > 0 and turn_along(e, mind.way_x + middle - e.x, mind.way_z + middle - e.z):
        e.forward = 1.0


@rule
def forget_path(mind: MobState) -> None:
    mind.path_steps, mind.lost, mind.stuck_ticks = 0, False, 0


@rule
def approach(w: World, e: Entity, prey: Entity) -> None:
    mind = e.mind
    if mind.path_steps > 0:
        moved = max(abs(floor(prey.x) - mind.end_x), abs(floor(prey.z) - mind.end_z))
        if moved > _STALE_PATH or mind.stuck_ticks > _WAYPOINT_PATIENCE or e.hurt_timer >= HURT_TICKS - 1:
            forget_path(mind)
    if mind.path_steps > 0:
        _follow_path(w, e)
    else:
        _go_straight(w, e, prey)
