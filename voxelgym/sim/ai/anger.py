"""Target selection for the kinds that only a world with dimensions has: longer sight, anger, and a player's gaze.

A `neutral` mob has a target only while its `anger_timer` is above 0. A hit sets that: see entities/provoking.py.
"""

import math

from voxelgym.jit import optional, rare_rule, rule
from voxelgym.sim.ai.sensing import has_line_of_sight, is_sensing_tick
from voxelgym.sim.ai.target_selection import CHASE_RANGE, nearest_living_player
from voxelgym.sim.angles import RADIAN, direction
from voxelgym.sim.body.sleep import can_act
from voxelgym.sim.entities.pool import distance_between, eye_y
from voxelgym.sim.entities.provoking import anger, calm
from voxelgym.sim.physics.raycast import RayFilter
from voxelgym.state.entity import NOBODY, Entity
from voxelgym.state.world import World

_GAZE_TICKS = 5  # under a player's gaze, before an enderman is angry
_GAZE_TOLERANCE = 0.025  # of the cosine between the view and the way to its middle, at a distance of 1
_SINE_ERROR = 0.08  # more than that of x - x ** 3 / 6, up to a right angle


@rule
def sight_of(w: World, e: Entity) -> float:
    """Return the distance within which a mob follows its target."""
    return max(w.content.kinds[e.kind].sight, CHASE_RANGE)


@rare_rule
def is_gazed_at(w: World, e: Entity, index: int) -> bool:
    """Return whether player `index` looks at the middle of a mob, within the mob's sight and with nothing between."""
    body = w.entities[index]
    dx, dy, dz = e.x - body.x, e.y + 0.5 * w.content.kinds[e.kind].height - eye_y(w, body), e.z - body.z
    distance = math.sqrt(dx * dx + dy * dy + dz * dz)
    if distance > sight_of(w, e) or not can_act(w, index):
        return False
    pitch = body.pitch / RADIAN  # most are ruled out by their height alone, with no trigonometry
    off = abs(dy + distance * pitch * (1.0 - pitch * pitch / 6.0)) - _SINE_ERROR * distance
    if abs(body.pitch) <= 90.0 and off > 0.0 and off * off > 2.0 * _GAZE_TOLERANCE * distance:
        return False
    view_x, view_y, view_z = direction(body.yaw, body.pitch)
    is_aimed = view_x * dx + view_y * dy + view_z * dz > distance - _GAZE_TOLERANCE
    return is_aimed and has_line_of_sight(w, body, e, RayFilter.SOLIDS)


@rule
def _count_gaze(w: World, e: Entity) -> None:
    """Count the ticks for which a calm mob has been looked at without a break, and anger it at _GAZE_TICKS."""
    for index in range(len(w.players)):
        if is_gazed_at(w, e, index):
            e.charge_ticks += 1
            if e.charge_ticks >= _GAZE_TICKS:
                anger(w, e, index)
            return
    e.charge_ticks = 0


@rule
def _notice(w: World, e: Entity) -> None:
    """Take the nearest living player in view as the target: within 16, or for a flier within its sight.

    The ray starts at the player, round whom the terrain is cached.
    """
    index = nearest_living_player(w, e, sight_of(w, e) if w.content.kinds[e.kind].flies else CHASE_RANGE)
    if index != NOBODY and has_line_of_sight(w, w.entities[index], e, RayFilter.OPAQUE):
        e.mind.prey = index + 1


@optional
@rare_rule
def choose_dimensional_target(w: World, e: Entity) -> None:
    """Update the target and the anger of a monster of a `dimensional` kind.

    Anger runs out with its timer. That of a kind that `teleports` lasts until it flees or loses its target.
    """
    mind, kind = e.mind, w.content.kinds[e.kind]
    if kind.teleports and e.anger_timer == 0:
        _count_gaze(w, e)
    elif not kind.teleports:
        e.anger_timer = max(e.anger_timer - 1, 0)
    if kind.neutral and e.anger_timer == 0:
        mind.prey = 0
    elif e.attacked_timer > 0 and not kind.neutral:
        mind.prey = e.attacker + 1
    elif mind.prey == 0 and is_sensing_tick(e):
        _notice(w, e)
    if mind.prey != 0:
        target = w.entities[mind.prey - 1]
        if target.health <= 0.0 or distance_between(e, target) > sight_of(w, e):
            mind.prey = 0
    if kind.teleports and e.anger_timer > 0 and mind.prey == 0:
        calm(e)
