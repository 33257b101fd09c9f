"""Scripted travellers, for tasks whose goal is a place."""

import math

from voxelgym import WorldView

from .footwork import feet_of, follow, level_distance, stride
from .scripts import Script, Scripted
from .steering import Point
from .survey import Cell, Survey, cell_of, centre_of

_LEG = 10  # blocks of approach in one route
_SEARCHES = (16, 30), (32, 400)  # the radius surveyed, and the dearest route in blocks walked
_PUSHING_STEPS = 25
_JUMP_AFTER = 18  # steps of pushing


def _goal_of(world: WorldView) -> Point:
    if (goal := world.goal) is None:
        raise ValueError(f"{world.task} has no goal to travel to.")
    return goal


def _next_leg(world: WorldView, feet: Cell, goal: Point, shunned: set[Cell]) -> list[Cell] | None:
    (x, y, z), left = cell_of(goal), level_distance(centre_of(feet), goal) - _LEG

    def ends_leg(cell: Cell) -> bool:
        if left > _LEG / 2:
            return math.hypot(cell[0] - x, cell[2] - z) < left
        return abs(cell[0] - x) + abs(cell[2] - z) <= 1 and -1 <= cell[1] - y <= 1

    routes = (Survey(world, feet, radius).route(feet, ends_leg, shunned, budget) for radius, budget in _SEARCHES)
    return next(filter(None, routes), None)


class Navigator(Scripted):
    """Crosses natural terrain in short legs, each the quickest route that brings it nearer."""

    def play(self, world: WorldView) -> Script:
        player, goal = world.players[0], _goal_of(world)
        shunned: set[Cell] = set()
        while True:
            tick, route = world.tick, _next_leg(world, feet_of(player), goal, shunned)
            if route is None:
                shunned.clear()
            elif missed := (yield from follow(world, route)):
                shunned.add(missed)
            if route is None or level_distance(player.pos, goal) < 2 or world.tick == tick:
                for step in range(_PUSHING_STEPS):
                    yield stride(player, goal, jump=route is None or step > _JUMP_AFTER or not player.on_ground)


class Runner(Scripted):
    """Heads straight for the goal, which is enough on classic terrain: it is level, and its crowd is no obstacle."""

    def play(self, world: WorldView) -> Script:
        player, goal = world.players[0], _goal_of(world)
        while True:
            yield stride(player, goal)
