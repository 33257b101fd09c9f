"""Mob behaviour: each tick a mob follows the first Goal that applies, from its kind's list in entities.toml.

A mob changes only itself here, so mobs can run in parallel. To affect anything else it sets `mind.acting`, which
mob_actions.py carries out. `mind.prey` is 1 + the index of its target, or 0.
"""

from voxelgym.content.ids import Block
from voxelgym.content.tables import Goal, Group
from voxelgym.jit import floor, rule
from voxelgym.sim.ai.anger import choose_dimensional_target
from voxelgym.sim.ai.firing import can_fire, steer_dimensional_mob
from voxelgym.sim.ai.navigation import approach, forget_path
from voxelgym.sim.ai.sensing import Footing, footing_ahead, has_line_of_sight, is_sensing_tick
from voxelgym.sim.ai.steering import choose_jump, look_at, turn_head, turn_towards
from voxelgym.sim.ai.target_selection import choose_target
from voxelgym.sim.ai.wandering import flee, wander
from voxelgym.sim.angles import direction, yaw_towards
from voxelgym.sim.entities.pool import distance_between
from voxelgym.sim.physics.raycast import RayFilter
from voxelgym.sim.rng import RngStream, randint, rng_tick
from voxelgym.sim.world.blocks import get_block
from voxelgym.sim.world.dimensions import has_dimensions
from voxelgym.state.entity import Entity, MobState
from voxelgym.state.world import World

STRIKE_RANGE = 2.0  # of a melee attack
SHOOTING_RANGE = 15.0
_TOO_CLOSE = 6.0  # an archer backs away to this distance
_FUSE_STARTS, _FUSE_STOPS = 3.0, 7.0  # a creeper's fuse starts within the first distance, and stops beyond the second
_NEAREST_LEAP, _FARTHEST_LEAP = 2.0, 6.0
_LEAP_ODDS, _GRAZING_ODDS = 10, 1000  # one tick in this many
_LEAP_SPEED = 0.4
_EGG_TICKS = 6000  # between a chicken's eggs: from this to twice this


@rule
def _one_in(w: World, e: Entity, odds: int) -> bool:
    """Return True with a probability of 1 / `odds`. All of a mob's calls in one tick share one draw."""
    return randint(rng_tick(w, RngStream.MOB_ACTIONS, e.serial, 0), 1, odds) == 1


@rule
def _applies_to_target(w: World, e: Entity, goal: int, target: Entity) -> bool:
    """Return whether a goal that needs a target (chase, strike, shoot and so on) can be followed now."""
    mind, distance = e.mind, distance_between(e, target)
    if goal == Goal.CHASE:
        return True
    if goal >= Goal.VOLLEY:
        return has_dimensions(w) and can_fire(w, e, goal, target)
    if goal == Goal.LEAP:
        can_leap = e.on_ground and mind.path_steps == 0 and not (mind.lost or mind.balked)
        return can_leap and _NEAREST_LEAP < distance < _FARTHEST_LEAP and _one_in(w, e, _LEAP_ODDS)
    if goal == Goal.SHOOT:
        if not is_sensing_tick(e):
            return mind.goal == Goal.SHOOT
        max_distance = SHOOTING_RANGE
    elif goal == Goal.SWELL:
        max_distance = _FUSE_STOPS if mind.goal == Goal.SWELL else _FUSE_STARTS
    else:
        max_distance = STRIKE_RANGE if mind.strike_timer == 0 else -1.0
    return distance <= max_distance and has_line_of_sight(w, e, target, RayFilter.SOLIDS)


@rule
def _applies(w: World, e: Entity, goal: int) -> bool:
    """Return whether a mob can follow a goal in this tick."""
    mind = e.mind
    if goal >= Goal.CHASE:
        return mind.prey != 0 and _applies_to_target(w, e, goal, w.entities[mind.prey - 1])
    if goal == Goal.CARRY:
        return e.rider != 0
    if goal == Goal.FLEE:
        return mind.panic_timer > 0
    if goal == Goal.LAY:
        return mind.egg_timer <= 1
    if goal == Goal.GRAZE:
        hungry = e.stack.count == 0 and _one_in(w, e, _GRAZING_ODDS)
        return hungry and get_block(w, floor(e.x), floor(e.y - 0.5), floor(e.z)) == Block.GRASS
    return True


@rule
def _choose_goal(w: World, e: Entity) -> int:
    """Return the first goal of the mob's kind that applies, or WANDER."""
    goals = w.content.kinds[e.kind].goals
    for index in range(len(goals)):
        if _applies(w, e, goals[index]):
            return goals[index]
    return Goal.WANDER


@rule
def _keep_distance(w: World, e: Entity, target: Entity) -> None:
    """Run an archer: face the target, back away if it is too close, and shoot once the cooldown is over."""
    facing = turn_towards(e, target.x - e.x, target.z - e.z)
    if facing and distance_between(e, target) < _TOO_CLOSE and footing_ahead(w, e, -1.0) == Footing.GROUND:
        e.forward, e.mind.balked = -1.0, False
    e.mind.acting = facing and e.mind.strike_timer == 0


@rule
def _pursue(w: World, e: Entity, goal: int, target: Entity) -> None:
    """Follow a goal that has a target. SWELL is a creeper standing still while its fuse burns."""
    if goal == Goal.SHOOT:
        _keep_distance(w, e, target)
    elif goal == Goal.SWELL:
        turn_towards(e, target.x - e.x, target.z - e.z)
    else:
        approach(w, e, target)
    if goal == Goal.STRIKE:
        e.mind.acting = True
    elif goal == Goal.LEAP:
        dx, _, dz = direction(yaw_towards(target.x - e.x, target.z - e.z), 0.0)
        e.vx, e.vy, e.vz = 0.2 * e.vx + _LEAP_SPEED * dx, _LEAP_SPEED, 0.2 * e.vz + _LEAP_SPEED * dz
    look_at(w, e, target)


@rule
def _follow_goal(w: World, e: Entity, goal: int) -> None:
    """Set a mob's movement input, view and `mind.acting` for one tick of a goal."""
    mind = e.mind
    if goal == Goal.WANDER:
        wander(w, e)
    elif goal >= Goal.CHASE:
        _pursue(w, e, goal, w.entities[mind.prey - 1])
    elif goal == Goal.FLEE:
        flee(w, e)
    elif goal == Goal.CARRY:
        rider = w.entities[e.rider - 1]
        e.yaw, e.forward, mind.balked = rider.yaw, rider.forward, False
        turn_head(e, 0.0, 0.0)
    elif goal == Goal.LAY:
        mind.acting = mind.egg_timer == 1  # a new chicken's timer has not been set
        mind.egg_timer = randint(rng_tick(w, RngStream.MOB_ACTIONS, e.serial, 0), _EGG_TICKS, 2 * _EGG_TICKS - 1) + 1
    else:
        e.stack.count = 1  # GRAZE: a sheep's wool grows back


@rule
def _tick_timers(mind: MobState) -> None:
    """Count a mob's timers down. The egg timer stops at 1, since 0 means that it has not been set."""
    mind.strike_timer, mind.search_timer = max(mind.strike_timer - 1, 0), max(mind.search_timer - 1, 0)
    mind.panic_timer, mind.egg_timer = max(mind.panic_timer - 1, 0), max(mind.egg_timer - 1, min(mind.egg_timer, 1))


@rule
def update_mob(w: World, e: Entity) -> None:
    """Run one tick of a mob's AI: choose a target, choose a goal, and set the controls that follow it."""
    mind, is_dimensional = e.mind, has_dimensions(w) and w.content.kinds[e.kind].dimensional
    _tick_timers(mind)
    if w.content.kinds[e.kind].group == Group.MONSTER and is_dimensional:
        choose_dimensional_target(w, e)
    elif w.content.kinds[e.kind].group == Group.MONSTER:
        choose_target(w, e)
    goal = _choose_goal(w, e)
    if goal != mind.goal and not Goal.CHASE <= goal <= Goal.LEAP:
        forget_path(mind)
        mind.idle_timer = 0 if goal == Goal.FLEE else mind.idle_timer
    mind.goal, e.forward, e.sprinting = goal, 0.0, goal == Goal.FLEE
    e.fuse_ticks = (
        min(e.fuse_ticks + 1, w.content.kinds[e.kind].fuse) if goal == Goal.SWELL else max(e.fuse_ticks - 1, 0)
    )
    if not (is_dimensional and (goal >= Goal.VOLLEY or (goal == Goal.WANDER and w.content.kinds[e.kind].flies))):
        _follow_goal(w, e, goal)
    if is_dimensional:
        steer_dimensional_mob(w, e)
    choose_jump(w, e)
