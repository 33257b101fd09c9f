"""What mobs do to the rest of the world: melee attacks, shooting, laying eggs and teleporting.

Mobs run this one at a time, after all have moved.
"""

import math

from voxelgym.content.ids import Item, Kind
from voxelgym.content.tables import Goal
from voxelgym.jit import clear, floor, rare_rule, rule
from voxelgym.sim.ai.firing import shoot_fireball
from voxelgym.sim.ai.goals import SHOOTING_RANGE
from voxelgym.sim.ai.pathfinding import request_path
from voxelgym.sim.ai.sensing import update_in_dark
from voxelgym.sim.ai.teleporting import update_teleports
from voxelgym.sim.entities.damage import damage_with_knockback
from voxelgym.sim.entities.drops import drop_item
from voxelgym.sim.entities.pool import NO_SLOT, distance_between, eye_y
from voxelgym.sim.entities.projectiles import launch_projectile
from voxelgym.sim.world.dimensions import has_dimensions
from voxelgym.state.capacity import has_work_budget
from voxelgym.state.entity import Entity
from voxelgym.state.world import World

_STRIKE_INTERVAL = 20  # ticks between melee attacks
_QUICKEST_SHOT, _SLOWEST_SHOT = 20, 60  # ticks between arrows, point blank and at full range
_ARROW_SPEED, _ARROW_SPREAD = 1.6, 6.0
_ARC = 0.2  # an archer aims this much higher for each block of distance


@rule
def _shoot(w: World, e: Entity, target: Entity) -> None:
    """Shoot an arrow at the target, and start a cooldown that is longer at longer range."""
    dx, dz = target.x - e.x, target.z - e.z
    dy = target.y + 0.7 - eye_y(w, e) + _ARC * math.sqrt(dx * dx + dz * dz)
    index = launch_projectile(w, e, Kind.ARROW, (dx, dy, dz), _ARROW_SPEED, _ARROW_SPREAD)
    if index != NO_SLOT:
        clear(w.entities[index].stack)  # it cannot be picked up
    wait = (_SLOWEST_SHOT - _QUICKEST_SHOT) * min(distance_between(e, target) / SHOOTING_RANGE, 1.0)
    e.mind.strike_timer = _QUICKEST_SHOT + floor(wait)


@rare_rule
def _act(w: World, e: Entity) -> None:
    """Carry out the mob's goal. While the work budget is spent, an arrow or an egg waits, and a fireball is lost."""
    mind = e.mind
    if mind.goal == Goal.STRIKE:
        target, mind.strike_timer = w.entities[mind.prey - 1], _STRIKE_INTERVAL
        damage_with_knockback(w, target, w.content.kinds[e.kind].damage, e.serial, target.x - e.x, target.z - e.z)
    elif not has_work_budget(w):
        mind.egg_timer = int(mind.goal == Goal.LAY)  # it tries again
    elif mind.goal == Goal.SHOOT:
        _shoot(w, e, w.entities[mind.prey - 1])
    elif has_dimensions(w) and mind.goal >= Goal.VOLLEY:
        shoot_fireball(w, e, w.entities[mind.prey - 1])
    else:
        drop_item(w, Item.EGG, 1, 0, e.x, e.y, e.z)


@rule
def apply_mob_actions(w: World, index: int) -> None:
    """Do the part of mob `index`'s AI that cannot run in parallel: act, request a path, and measure the light."""
    e = w.entities[index]
    if has_dimensions(w) and w.content.kinds[e.kind].teleports:
        update_teleports(w, e)
    if e.mind.acting:
        e.mind.acting = False
        _act(w, e)
    if e.mind.lost:
        request_path(w, index)
    if w.content.kinds[e.kind].night_hunter:
        update_in_dark(w, e)
