"""The goals VOLLEY and BOMBARD: a blaze's three small fireballs, and a ghast's large one.

`Entity.charge_ticks` counts up while a mob follows one of them, and is negative while it rests afterwards.
"""

import math

from voxelgym.content.ids import Kind
from voxelgym.content.tables import Goal, KindDef
from voxelgym.jit import optional, rare_rule, rule
from voxelgym.sim.ai.flight import steer_flier
from voxelgym.sim.ai.sensing import has_line_of_sight, is_sensing_tick
from voxelgym.sim.ai.steering import look_at, turn_towards
from voxelgym.sim.entities.pool import NO_SLOT, distance_between, eye_y
from voxelgym.sim.entities.projectiles import gaussian, launch_projectile
from voxelgym.sim.physics.raycast import RayFilter
from voxelgym.state.entity import Entity
from voxelgym.state.world import World

_VOLLEY_CHARGE, _VOLLEY_GAP, _VOLLEY_SHOTS, _VOLLEY_REST = 60, 6, 3, 100  # in ticks, but for the number of shots
_BOMBARD_CHARGE, _BOMBARD_REST = 20, 40  # ticks
_VOLLEY_ERROR = 0.5  # the standard deviation of the aim point along x and z, for each square root of the distance
_HOVER_GAP = 0.5  # a blaze rises while its target's eyes are more than this above its own
_RISE_SPEED, _RISE_RATE = 0.3, 0.3


@rule
def has_goal(kind: KindDef, goal: int) -> bool:
    """Return whether a Goal is in a kind's list."""
    found = False
    for index in range(len(kind.goals)):
        found |= kind.goals[index] == goal
    return found


@optional
@rule
def can_fire(w: World, e: Entity, goal: int, target: Entity) -> bool:
    """Return whether a mob can follow VOLLEY or BOMBARD: it had a line of sight to its target when it last checked."""
    if not is_sensing_tick(e) and e.mind.goal != Goal.STRIKE:
        return e.mind.goal == goal
    return has_line_of_sight(w, target, e, RayFilter.SOLIDS)


@rule
def _charge(e: Entity) -> None:
    """Count one tick of a charge, and set `mind.acting` if a shot is due."""
    e.charge_ticks += 1
    is_volley = e.mind.goal == Goal.VOLLEY
    since_first = e.charge_ticks - (_VOLLEY_CHARGE if is_volley else _BOMBARD_CHARGE)
    e.mind.acting = since_first >= 0 and since_first % _VOLLEY_GAP == 0
    if since_first >= ((_VOLLEY_SHOTS - 1) * _VOLLEY_GAP if is_volley else 0):
        e.charge_ticks = -(_VOLLEY_REST if is_volley else _BOMBARD_REST)


@optional
@rare_rule
def steer_dimensional_mob(w: World, e: Entity) -> None:
    """Run one tick of a mob's charge, hovering and flight. Out of its target's sight, a charge runs down again."""
    mind, kind = e.mind, w.content.kinds[e.kind]
    if mind.goal >= Goal.VOLLEY:
        target = w.entities[mind.prey - 1]
        turn_towards(e, target.x - e.x, target.z - e.z)
        look_at(w, e, target)
        _charge(e)
    elif not kind.teleports:
        e.charge_ticks += int(e.charge_ticks < 0) - int(e.charge_ticks > 0)
    if kind.flies:
        steer_flier(w, e)
    elif mind.prey != 0 and has_goal(kind, Goal.VOLLEY):
        if eye_y(w, w.entities[mind.prey - 1]) > eye_y(w, e) + _HOVER_GAP:
            e.vy += _RISE_RATE * (_RISE_SPEED - e.vy)


@optional
@rare_rule
def shoot_fireball(w: World, e: Entity, target: Entity) -> None:
    """Launch the fireball of a mob's goal at the middle of its target, with the speed of one tick from rest."""
    kind = Kind.SMALL_FIREBALL if e.mind.goal == Goal.VOLLEY else Kind.GHAST_FIREBALL
    error = _VOLLEY_ERROR * math.sqrt(distance_between(e, target)) if e.mind.goal == Goal.VOLLEY else 0.0
    dx, dz = target.x - e.x + error * gaussian(w, e, 0), target.z - e.z + error * gaussian(w, e, 2)
    dy = target.y + 0.5 * w.content.kinds[target.kind].height - eye_y(w, e)
    speed = w.content.kinds[kind].thrust * w.content.kinds[kind].drag
    index = launch_projectile(w, e, kind, (dx, dy, dz), speed, 0.0)
    if index != NO_SLOT and kind == Kind.GHAST_FIREBALL:  # it starts at the shooter's face, and still in its box
        ball, ahead = w.entities[index], 0.9 * min(w.content.kinds[e.kind].half_width, eye_y(w, e) - e.y) / speed
        ball.x, ball.y, ball.z = ball.x + ahead * ball.vx, ball.y + ahead * ball.vy, ball.z + ahead * ball.vz
