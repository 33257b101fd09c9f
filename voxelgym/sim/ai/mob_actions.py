"""What a mob's goal does to the rest of the world. Mobs take turns at this, after all have moved."""

import math

from voxelgym.content.ids import Item, Kind
from voxelgym.content.tables import Goal
from voxelgym.jit import clear, floor, rare_rule, rule
from voxelgym.sim.ai.goals import SHOOTING_RANGE
from voxelgym.sim.ai.paths import ask_for_path
from voxelgym.sim.ai.sensing import gauge_light
from voxelgym.sim.entities.damage import strike
from voxelgym.sim.entities.drops import drop_item
from voxelgym.sim.entities.pool import NO_SLOT, distance_between, eye_y
from voxelgym.sim.entities.projectiles import launch
from voxelgym.state.capacity import has_work_budget
from voxelgym.state.entity import Entity
from voxelgym.state.world import World

_STRIKE_INTERVAL = 20
_QUICKEST_SHOT, _SLOWEST_SHOT = 20, 60  # ticks between arrows, point blank and at full range
_ARROW_SPEED, _ARROW_SPREAD = 1.6, 6.0
_ARC = 0.2  # an archer aims this much higher for each block


@rule
def _shoot(w: World, e: Entity, prey: Entity) -> None:
    dx, dz = prey.x - e.x, prey.z - e.z
    dy = prey.y + 0.7 - eye_y(w, e) + _ARC * math.sqrt(dx * dx + dz * dz)
    index = launch(w, e, Kind.ARROW, (dx, dy, dz), _ARROW_SPEED, _ARROW_SPREAD)
    if index != NO_SLOT:
        clear(w.entities[index].stack)  # it cannot be picked up
    wait = (_SLOWEST_SHOT - _QUICKEST_SHOT) * min(distance_between(e, prey) / SHOOTING_RANGE, 1.0)
    e.mind.strike_timer = _QUICKEST_SHOT + floor(wait)


@rare_rule
def _act(w: World, e: Entity) -> None:
    mind = e.mind
    if mind.goal == Goal.STRIKE:
        prey, mind.strike_timer = w.entities[mind.prey - 1], _STRIKE_INTERVAL
        strike(w, prey, w.content.kinds[e.kind].damage, e.serial, prey.x - e.x, prey.z - e.z)
    elif not has_work_budget(w):
        mind.egg_timer = int(mind.goal == Goal.LAY)  # it tries again
    elif mind.goal == Goal.SHOOT:
        _shoot(w, e, w.entities[mind.prey - 1])
    else:
        drop_item(w, Item.EGG, 1, 0, e.x, e.y, e.z)


@rule
def apply_mob_actions(w: World, index: int) -> None:
    e = w.entities[index]
    if e.mind.acting:
        e.mind.acting = False
        _act(w, e)
    if e.mind.lost:
        ask_for_path(w, index)
    if w.content.kinds[e.kind].night_hunter:
        gauge_light(w, e)
