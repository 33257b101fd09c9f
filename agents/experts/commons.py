"""The scripted expert of Commons: it takes only what it can eat, from where the crops stand thickest."""

import math

from voxelgym import Block, WorldView

from ..skills.actions import Script
from ..skills.body import EATING_TICKS
from ..skills.controller import Controller
from ..skills.geometry import Cell, centre_of
from ..skills.pathfinding import BlockMap
from ..skills.walking import Walker
from .base import ScriptedExpert

_MAP_RADIUS = 16  # blocks
_SEEDING_REACH = 2  # blocks, within which a crop helps another to regrow
_LEFT_STANDING = 0.45  # of the field: it regrows fastest at about half
_STARVING = 6  # food points, at which it takes even the last crop
_FIELD_CELLS = 81
_PICKUP_TICKS, _REST_TICKS = 12, 20


def _best_crop(crops: list[Cell], feet: Cell) -> Cell:
    """Return the crop with the most neighbours, less two for each block of the way to it."""

    def worth(crop: Cell) -> float:
        near = sum(max(abs(x - crop[0]), abs(z - crop[2])) <= _SEEDING_REACH for x, _, z in crops)
        return near - 2 * math.dist(crop, feet)

    return max(crops, key=worth)


class CommonsExpert(ScriptedExpert):
    """Plays one agent of Commons."""

    def play(self, world: WorldView) -> Script:
        """Keep one wheat in hand, and eat it when none of it would be wasted."""
        controller = Controller(world, self.actions)
        walker, player = Walker(controller), controller.player
        while True:
            if player.count("wheat") and controller.has_appetite_for("wheat"):
                yield from ["equip_wheat", *["use"] * EATING_TICKS]
                continue
            feet = controller.feet
            crops = [] if player.count("wheat") else BlockMap.centred(world, feet, _MAP_RADIUS).find(Block.WHEAT_CROP)
            if len(crops) <= (0 if player.food <= _STARVING else _LEFT_STANDING * _FIELD_CELLS):
                yield from controller.wait(_REST_TICKS)
                continue
            yield from walker.walk_to(centre_of(_best_crop(crops, feet)), 0.35)
            yield from controller.face(player.yaw, 90)
            if world.get_block(*controller.feet) == Block.WHEAT_CROP:
                yield "attack"
            yield from controller.wait(_PICKUP_TICKS)
