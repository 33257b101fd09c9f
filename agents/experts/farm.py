"""A scripted farmer. It works each plot from on top of it, so that the harvest falls at its feet."""

import math

from voxelgym import Block, WorldView

from ..skills.body import feet_of
from ..skills.crosshair import look
from ..skills.footwork import walk_to
from ..skills.geometry import Cell, centre_of
from ..skills.survey import Survey
from .base import Script, Scripted

_SURVEYED = 12
_WATERED_WITHIN = 4
_RIPE = 7
_WHEAT_FOR_BREAD = 3
_GLANCE_STEPS = 10
_PICKUP_STEPS = 12
_NEAR_TABLE = 3.0


def _plots(survey: Survey, feet: Cell) -> list[Cell]:
    """The cells over watered grass, nearest first."""
    pond = survey.find(Block.WATER)
    plots = [
        (x, y + 1, z)
        for x, y, z in survey.find(Block.GRASS)
        if any(max(abs(x - wet_x), abs(z - wet_z)) <= _WATERED_WITHIN for wet_x, _, wet_z in pond)
        and survey[x, y + 1, z] == Block.AIR
    ]
    return sorted(plots, key=lambda plot: math.dist(plot, feet))


def _stand_over(world: WorldView, plot: Cell) -> Script:
    player = world.players[0]
    yield from walk_to(world, centre_of(plot), 0.35)
    yield from look(player, (player.yaw, 90))


def _gather(world: WorldView) -> Script:
    for drop in world.entities():
        if drop.exists and drop.item == "wheat":
            yield from walk_to(world, drop.pos, 0.6)
            yield from ["noop"] * _PICKUP_STEPS


class Farmer(Scripted):
    def play(self, world: WorldView) -> Script:
        player = world.players[0]
        survey = Survey(world, feet_of(player), _SURVEYED)
        plots = _plots(survey, feet_of(player))[: player.count("seeds")]
        yield "equip_wooden_hoe"
        for plot in plots:
            yield from _stand_over(world, plot)
            yield from ("use", "place_seeds")
        while player.count("wheat") < _WHEAT_FOR_BREAD:
            if ripe := next((plot for plot in plots if world.get_data(*plot) == _RIPE), None):
                yield from _stand_over(world, ripe)
                yield "attack"
            yield from ["noop"] * _GLANCE_STEPS
            yield from _gather(world)
        for table in survey.find(Block.CRAFTING_TABLE):
            yield from look(player, (player.yaw, 15))
            yield from walk_to(world, centre_of(table), _NEAR_TABLE)
            yield "craft_bread"
