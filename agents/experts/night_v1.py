"""The scripted expert of Night-v1: it fetches the wheat, digs in, and eats whenever it is hungry."""

import math

from voxelgym import Block, WorldView

from ..skills.actions import Script
from ..skills.controller import Controller
from ..skills.geometry import Cell, Point, cell_of, centre_of
from ..skills.pathfinding import BlockMap
from ..skills.self_defence import Defender
from ..skills.walking import Walker
from .base import ScriptedExpert
from .navigate import approach
from .night import take_shelter

_ENOUGH = 5  # wheat, of the plot's 9
_SOIL_DEPTH = 2  # blocks from the goal, which is the bottom of the plot, up to the crops
_STRAIGHT = 1.5  # blocks, within which it needs no route
_NEAR = 10  # blocks from the plot, at which it starts to plan for single crops


def _go_to(walker: Walker, cell: Cell) -> Script:
    feet = walker.controller.feet
    if feet[1] != cell[1] or math.dist(feet, cell) > _STRAIGHT:
        yield from walker.travel([cell])
    yield from walker.walk_to(centre_of(cell), 0.4)


def _fetch_wheat(walker: Walker, plot: Point) -> Script:
    """Go to the plot, and cut each crop from on top of it, so that the wheat falls at the player's feet."""
    controller = walker.controller
    world, player = controller.world, controller.player
    yield from approach(walker, plot, _NEAR)
    while player.count("wheat") < _ENOUGH:
        crops = BlockMap.centred(world, cell_of(plot), 1).find(Block.WHEAT_CROP)
        if not (left := crops or [cell_of(entity.pos) for entity in world.entities() if entity.item == "wheat"]):
            return
        yield from _go_to(walker, min(left, key=lambda cell: math.dist(cell, controller.feet)))
        yield from controller.face(player.yaw, 90)
        yield "attack" if world.get_block(*controller.feet) == Block.WHEAT_CROP else "noop"


class NightV1Expert(ScriptedExpert):
    """Plays Night-v1."""

    def play(self, world: WorldView) -> Script:
        """Fetch the wheat, dig in, and eat it."""
        controller = Controller(world, self.actions)
        walker, defender = Walker(controller, cut_corners=True), Defender(controller)
        if goal := world.goal:
            plot = goal[0], goal[1] + _SOIL_DEPTH, goal[2]
            while not (yield from defender.protect(_fetch_wheat(walker, plot))):
                yield "noop"
        yield from take_shelter(controller, defender)
        while controller.player.count("wheat"):
            yield from controller.eat("wheat") if controller.has_appetite_for("wheat") else controller.wait(20)
