"""The scripted expert of Farm. It works each plot from on top of it, so that the harvest falls at its feet."""

import math

from voxelgym import Block, WorldView

from ..skills.actions import Script
from ..skills.controller import Controller
from ..skills.crafting import Crafter
from ..skills.geometry import Cell, centre_of
from ..skills.pathfinding import BlockMap
from ..skills.walking import Walker
from .base import ScriptedExpert

_MAP_RADIUS = 12  # blocks
_WATERED_WITHIN = 4  # blocks of water, along x and z
_RIPE = 7  # a crop's data value
_CHECK_TICKS, _PICKUP_TICKS = 10, 12  # between looks at the crops; and for an item to be picked up
_NEAR_TABLE = 3.0  # blocks


def _plots(block_map: BlockMap, feet: Cell) -> list[Cell]:
    """Return the cells over watered grass, the nearest first."""
    pond = block_map.find(Block.WATER)
    plots = [
        (x, y + 1, z)
        for x, y, z in block_map.find(Block.GRASS)
        if any(max(abs(x - wet_x), abs(z - wet_z)) <= _WATERED_WITHIN for wet_x, _, wet_z in pond)
        and block_map[x, y + 1, z] == Block.AIR
    ]
    return sorted(plots, key=lambda plot: math.dist(plot, feet))


def _stand_over(walker: Walker, plot: Cell) -> Script:
    yield from walker.walk_to(centre_of(plot), 0.35)
    yield from walker.controller.face(walker.controller.player.yaw, 90)


def _pick_up_wheat(walker: Walker) -> Script:
    for drop in walker.controller.world.entities():
        if drop.exists and drop.item == "wheat":
            yield from walker.walk_to(drop.pos, 0.6)
            yield from walker.controller.wait(_PICKUP_TICKS)


class FarmExpert(ScriptedExpert):
    """Plays Farm."""

    def play(self, world: WorldView) -> Script:
        """Till and sow a plot for each seed, harvest enough wheat, and craft bread at the table."""
        controller = Controller(world, self.actions)
        walker, player = Walker(controller), controller.player
        block_map = BlockMap.centred(world, controller.feet, _MAP_RADIUS)
        plots = _plots(block_map, controller.feet)[: player.count("seeds")]
        yield "equip_wooden_hoe"
        for plot in plots:
            yield from _stand_over(walker, plot)
            yield from ("use", "place_seeds")
        needed = Crafter(walker).needed_for("bread", "wheat")
        while player.count("wheat") < needed:
            if ripe := next((plot for plot in plots if world.get_data(*plot) == _RIPE), None):
                yield from _stand_over(walker, ripe)
                yield "attack"
            yield from controller.wait(_CHECK_TICKS)
            yield from _pick_up_wheat(walker)
        for table in block_map.find(Block.CRAFTING_TABLE):
            yield from controller.face(player.yaw, 15)
            yield from walker.walk_to(centre_of(table), _NEAR_TABLE)
            yield "craft_bread"
