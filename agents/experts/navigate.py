"""The scripted expert of Navigate and NavigateDense, which crosses natural terrain to the goal."""

import contextlib
import math

import numpy as np

from voxelgym import WorldView

from ..skills.actions import Script, SkillFailed
from ..skills.controller import Controller
from ..skills.geometry import Cell, Point, cell_of, level_distance
from ..skills.pathfinding import BlockMap
from ..skills.walking import Walker
from .base import ScriptedExpert

_LEG = 10  # blocks of approach in one route
_SEARCHES = (16, 250), (32, 1500)  # the radius of the map in blocks, and the longest route in ticks
_PUSHING_STEPS, _JUMP_AFTER = 25, 18  # straight at the goal, once it is near
_LOST_STEPS = 200  # straight at the goal, after a search has failed, since such a search is slow


def goal_of(world: WorldView) -> Point:
    """Return the point that the task's compass shows, or raise ValueError if it has none."""
    if (goal := world.goal) is None:
        raise ValueError(f"{world.task} has no goal to travel to.")
    return goal


def _leg_ends(block_map: BlockMap, feet: Cell, goal: Cell) -> np.ndarray:
    """Return the mask of where a leg may end: in the open, since a cave that leads the right way ends underground."""
    sizes = zip(block_map.corner, block_map.blocks.shape, goal, strict=True)
    dx, dy, dz = np.ix_(*(np.abs(np.arange(low, low + size) - to) for low, size, to in sizes))
    if (left := math.dist(feet, goal) - _LEG) > _LEG / 2:
        return (dx**2 + dy**2 + dz**2 < left**2) & ~block_map.roofed
    return (dx + dz <= 1) & (dy <= 1)


def _next_leg(walker: Walker, goal: Cell) -> list[Cell] | None:
    world, feet = walker.controller.world, walker.controller.feet
    for radius, max_ticks in _SEARCHES:
        block_map = BlockMap.centred(world, feet, radius)
        if route := walker.route_to_nearest(block_map, _leg_ends(block_map, feet, goal), max_ticks):
            return route
    return None


def approach(walker: Walker, goal: Point, within: float) -> Script:
    """Travel in short legs, each the quickest that gains ground, until nearer than `within` blocks along x and z."""
    world, player = walker.controller.world, walker.controller.player
    while level_distance(player.pos, goal) >= within:
        tick = world.tick
        yield from walker.land()
        if route := _next_leg(walker, cell_of(goal)):
            with contextlib.suppress(SkillFailed):
                yield from walker.follow(route)
        else:
            yield from (walker.step_towards(goal, jump=True) for _ in range(_LOST_STEPS))
        if within <= level_distance(player.pos, goal) < 2 or world.tick == tick:
            for step in range(_PUSHING_STEPS):
                yield walker.step_towards(goal, jump=step > _JUMP_AFTER or not player.on_ground)


class NavigateExpert(ScriptedExpert):
    """Plays Navigate and NavigateDense."""

    def play(self, world: WorldView) -> Script:
        """Travel until the goal is touched."""
        return approach(Walker(Controller(world, self.actions), cut_corners=True), goal_of(world), 0)
