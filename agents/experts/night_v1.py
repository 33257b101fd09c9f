"""A scripted player of Night-v1: it fetches the wheat, digs in, and eats whenever it is hungry."""

import math

from voxelgym import Block, WorldView

from ..skills.body import feet_of
from ..skills.crosshair import look
from ..skills.footwork import WalkingSurvey, follow, walk_to
from ..skills.geometry import Cell, cell_of, centre_of
from ..skills.survey import Survey
from .base import Script, Scripted
from .navigate import approach
from .night import dig_in

_ENOUGH = 5  # wheat, of the plot's 9
_SOIL_DEPTH = 2  # the goal is the bottom of the plot
_STRAIGHT = 1.5  # blocks, within which it needs no route
_NEAR, _SURVEYED, _BUDGET = 10, 16, 150
_HUNGRY = 17  # at this much food, a meal is not wasted
_MEAL_STEPS = 32


def _go_to(world: WorldView, cell: Cell, shunned: set[Cell]) -> Script:
    feet = feet_of(world.players[0])
    if feet[1] != cell[1] or math.dist(feet, cell) > _STRAIGHT:
        route = WalkingSurvey(world, feet, _SURVEYED).route(feet, cell.__eq__, shunned, _BUDGET)
        if route and (missed := (yield from follow(world, route))):
            shunned.add(missed)
    yield from walk_to(world, centre_of(cell), 0.4)


def _harvest(world: WorldView, middle: Cell) -> Script:
    """Cuts each crop from on top of it, so that the wheat falls at its feet."""
    player = world.players[0]
    shunned: set[Cell] = set()
    while player.count("wheat") < _ENOUGH:
        crops = Survey(world, middle, 1).find(Block.WHEAT_CROP)
        if not (left := crops or [cell_of(entity.pos) for entity in world.entities() if entity.item == "wheat"]):
            return
        yield from _go_to(world, min(left, key=lambda cell: math.dist(cell, feet_of(player))), shunned)
        yield from look(player, (player.yaw, 90))
        yield "attack" if world.get_block(*feet_of(player)) == Block.WHEAT_CROP else "noop"


class Harvester(Scripted):
    def play(self, world: WorldView) -> Script:
        player = world.players[0]
        if goal := world.goal:
            middle = goal[0], goal[1] + _SOIL_DEPTH, goal[2]
            yield from approach(world, middle, _NEAR)
            yield from _harvest(world, cell_of(middle))
        yield from dig_in(world)
        while player.count("wheat"):
            yield from ["equip_wheat", *["use"] * _MEAL_STEPS] if player.food <= _HUNGRY else ["noop"]
