"""A scripted sharer of the commons. It takes only what it can eat, from where the crops stand thickest."""

import math

from voxelgym import Block, WorldView

from ..skills.body import feet_of
from ..skills.crosshair import look
from ..skills.footwork import walk_to
from ..skills.geometry import Cell, centre_of
from ..skills.survey import Survey
from .base import Script, Scripted

_SURVEYED = 16
_HUNGRY = 18  # at this much food, a meal is not wasted
_SEEDING_REACH = 2
_LEFT_STANDING = 0.45  # of the field: it regrows fastest at about half
_STARVING = 6
_FIELD_CELLS = 81
_PICKUP_STEPS, _MEAL_STEPS, _REST_STEPS = 12, 32, 20


def _thickest(crops: list[Cell], feet: Cell) -> Cell:
    def worth(crop: Cell) -> float:
        near = sum(max(abs(x - crop[0]), abs(z - crop[2])) <= _SEEDING_REACH for x, _, z in crops)
        return near - 2 * math.dist(crop, feet)

    return max(crops, key=worth)


class Forager(Scripted):
    def play(self, world: WorldView) -> Script:
        player = world.players[0]
        while True:
            if player.count("wheat") and player.food <= _HUNGRY:
                yield from ["equip_wheat", *["use"] * _MEAL_STEPS]
                continue
            crops = [] if player.count("wheat") else Survey(world, feet_of(player), _SURVEYED).find(Block.WHEAT_CROP)
            if len(crops) <= (0 if player.food <= _STARVING else _LEFT_STANDING * _FIELD_CELLS):
                yield from ["noop"] * _REST_STEPS
                continue
            crop = _thickest(crops, feet_of(player))
            yield from walk_to(world, centre_of(crop), 0.35)
            yield from look(player, (player.yaw, 90))
            if world.get_block(*feet_of(player)) == Block.WHEAT_CROP:
                yield "attack"
            yield from ["noop"] * _PICKUP_STEPS
