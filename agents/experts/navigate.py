"""Scripted travellers, for tasks whose goal is a place."""

import math

from voxelgym import Block, WorldView

from ..skills.body import feet_of
from ..skills.footwork import WalkingSurvey, follow, stride
from ..skills.geometry import Cell, Point, cell_of, level_distance
from ..skills.survey import Survey
from .base import Script, Scripted

_LEG = 10  # blocks of approach in one route
_SEARCHES = (16, 30), (32, 150)  # the radius surveyed, and the dearest route in blocks walked
_ROOFS = frozenset({Block.STONE, Block.DIRT, Block.GRASS})
_HIGHEST_ROOF = 12
_PUSHING_STEPS, _JUMP_AFTER = 25, 18
_LOST_STEPS = 200  # a search that fails is slow, so the next is put off


def _goal_of(world: WorldView) -> Point:
    if (goal := world.goal) is None:
        raise ValueError(f"{world.task} has no goal to travel to.")
    return goal


def _is_outdoors(survey: Survey, cell: Cell) -> bool:
    x, y, z = cell
    return all(survey[x, y + rise, z] not in _ROOFS for rise in range(2, _HIGHEST_ROOF))


def _leg(survey: Survey, feet: Cell, goal: Cell, shunned: set[Cell], budget: float) -> list[Cell] | None:
    """It ends in the open, since a cave that leads the right way leads under the goal."""
    (x, y, z), left = goal, math.dist(feet, goal) - _LEG

    def ends_leg(cell: Cell) -> bool:
        if left > _LEG / 2:
            return math.dist(cell, goal) < left and _is_outdoors(survey, cell)
        return abs(cell[0] - x) + abs(cell[2] - z) <= 1 and -1 <= cell[1] - y <= 1

    return survey.route(feet, ends_leg, shunned, budget)


def _next_leg(world: WorldView, feet: Cell, goal: Point, shunned: set[Cell]) -> list[Cell] | None:
    routes = (
        _leg(WalkingSurvey(world, feet, radius), feet, cell_of(goal), shunned, most) for radius, most in _SEARCHES
    )
    return next(filter(None, routes), None)


def approach(world: WorldView, goal: Point, within: float) -> Script:
    """Travels until the player is nearer to the goal than `within`, along x and z."""
    player = world.players[0]
    shunned: set[Cell] = set()
    while level_distance(player.pos, goal) >= within:
        tick, route = world.tick, _next_leg(world, feet_of(player), goal, shunned)
        if route is None:
            shunned.clear()
            yield from (stride(player, goal, jump=True) for _ in range(_LOST_STEPS))
        elif missed := (yield from follow(world, route)):
            shunned.add(missed)
        if within <= level_distance(player.pos, goal) < 2 or world.tick == tick:
            for step in range(_PUSHING_STEPS):
                yield stride(player, goal, jump=step > _JUMP_AFTER or not player.on_ground)


class Navigator(Scripted):
    """Crosses natural terrain in short legs, each the quickest route that brings it nearer."""

    def play(self, world: WorldView) -> Script:
        return approach(world, _goal_of(world), 0)


class Runner(Scripted):
    """Heads straight for the goal, which is enough on classic terrain: it is level, and its crowd is no obstacle."""

    def play(self, world: WorldView) -> Script:
        player, goal = world.players[0], _goal_of(world)
        while True:
            yield stride(player, goal)
