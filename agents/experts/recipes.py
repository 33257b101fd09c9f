"""The two scripted experts of Recipes: one remembers what its crafts showed, and one forgets it after each trial.

They read only what the default sensors show: their own pose and inventory, the blocks within the voxels, dropped items
and the trial's number. They know the task's file, and never the episode's draw.
"""

import math
from typing import Any

import numpy as np

from voxelgym import Block, WorldView

from ..skills.actions import Script
from ..skills.geometry import Cell, Point, bearing, cell_of, centre_of, direction, level_distance, wrapped
from .base import ScriptedExpert
from .recipes_beliefs import LEVELS, Beliefs

_SIGHT = 4  # blocks: the reach of the default voxels
_CROSSHAIR = 1.08, 2.8  # the level distances between which the starting pitch looks at the layer of the feet
_STAND_BACK = 1.8  # blocks from the middle of what is to be mined
_PICKUP_REACH = 1.0
_BLOCKED = 0.04  # blocks: a step that is shorter has met something


def _entry_distance(origin: Point, yaw: float, cell: Cell) -> float:
    """Return the level distance at which the crosshair meets a block on the ground, or infinity if it does not."""
    (near, far), heading = _CROSSHAIR, direction(yaw)
    for axis in (0, 2):
        ends = [(cell[axis] + side - origin[axis]) / (heading[axis] or 1e-12) for side in (0, 1)]
        near, far = max(near, min(ends)), min(far, max(ends))
    return near if near < far else math.inf


class _Fetcher:
    """Mines the blocks that stand round the player at the start of a trial.

    Attributes:
        cells: Where each is, by the item that it drops.
    """

    def __init__(self, world: WorldView) -> None:
        self._world, self._player = world, world.players[0]
        self._stepped_from: Point | None = None
        x, y, z = self._middle = cell_of(self._player.pos)
        layer = world.get_blocks((x - _SIGHT, y, z - _SIGHT), (x + _SIGHT, y, z + _SIGHT))[:, 0]
        drops = {block.id: block.drops[0].item for block in world.content.blocks.values() if block.drops}
        self.cells: dict[str, Cell] = {
            drops[layer[dx, dz]]: (x + dx - _SIGHT, y, z + dz - _SIGHT)
            for dx, dz in np.argwhere(layer).tolist()
            if layer[dx, dz] in drops
        }

    def distance_to(self, item: str) -> float:
        """Return how far an item's block is."""
        return level_distance(self._player.pos, centre_of(self.cells[item]))

    def fetch(self, item: str) -> Script:
        """Walk up to an item's block from inside the square, mine it, and pick up its drop."""
        cell, player = self.cells[item], self._player
        x, y, z = middle = centre_of(cell)
        side_x, side_z = (int((cell[axis] - self._middle[axis]) / _SIGHT) for axis in (0, 2))
        spot = x - _STAND_BACK * side_x, y, z - _STAND_BACK * side_z
        while not self._is_aimed_at(cell) and level_distance(player.pos, spot) > 0.4:
            yield self._move_towards(spot)
        while self._world.get_block(*cell) != Block.AIR:
            yield "attack" if self._is_aimed_at(cell) else self._move_towards(middle)
        del self.cells[item]
        for drop in [entity for entity in self._world.entities() if entity.item == item]:
            while drop.exists:
                if level_distance(player.pos, drop.pos) > _PICKUP_REACH:
                    yield self._move_towards(drop.pos)
                else:  # wait for it, after stepping off any block
                    yield "forward" if player.pos[1] > cell[1] else "noop"

    def _is_aimed_at(self, cell: Cell) -> bool:
        origin, yaw = self._player.pos, self._player.yaw
        distance = _entry_distance(origin, yaw, cell) if origin[1] == cell[1] else math.inf
        return distance < math.inf and all(_entry_distance(origin, yaw, one) >= distance for one in self.cells.values())

    def _move_towards(self, point: Point) -> str:
        """Return a turn, a step or, if the last step was blocked, a jump."""
        here, before, self._stepped_from = self._player.pos, self._stepped_from, None
        error = wrapped(bearing(here, point)[0] - self._player.yaw)
        if abs(error) >= 9:
            return f"turn_{'right' if error > 0 else 'left'}{'_45' * (abs(error) > 30)}"
        self._stepped_from = here
        return "jump" if before and level_distance(before, here) < _BLOCKED else "forward"


class RecipesExpert(ScriptedExpert):
    """Tries the crafts that are most likely to lead to each pickaxe, and keeps what they show for the later trials."""

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self._beliefs: list[Beliefs] = []
        self._episode = -1  # the seed of the episode that they are about

    def beliefs_at_start(self, world: WorldView) -> list[Beliefs]:
        """Return what is known of each level as a trial begins."""
        if world.trial == 0 or world.seed != self._episode:
            self._beliefs, self._episode = [Beliefs(level) for level in LEVELS], world.seed
        return self._beliefs

    def play(self, world: WorldView) -> Script:
        """Play one trial: make each pickaxe and then mine the diamond, or stop where the materials run out."""
        fetcher, player = _Fetcher(world), world.players[0]
        for beliefs in self.beliefs_at_start(world):
            yield from self._make_pickaxe(world, fetcher, beliefs)
            if not player.count(beliefs.level.pickaxe):
                return
            yield f"equip_{beliefs.level.pickaxe}"
        if "diamond" in fetcher.cells:
            yield from fetcher.fetch("diamond")

    @staticmethod
    def _make_pickaxe(world: WorldView, fetcher: _Fetcher, beliefs: Beliefs) -> Script:
        player, level = world.players[0], beliefs.level
        while not player.count(level.pickaxe):
            held = set(filter(player.count, level.materials + level.parts))
            if item := beliefs.worth_crafting(held):
                yield f"craft_{item}"
                beliefs.learn(item, held, {one for one in held if not player.count(one)})
            elif chances := beliefs.worth_fetching(held, fetcher.cells.keys()):
                yield from fetcher.fetch(
                    min((-count, fetcher.distance_to(one), one) for one, count in chances.items())[2]
                )
            else:
                return


class ForgetfulRecipesExpert(RecipesExpert):
    """The same script, with no memory from one trial to the next."""

    def beliefs_at_start(self, world: WorldView) -> list[Beliefs]:
        """Return beliefs that rule nothing out."""
        return [Beliefs(level) for level in LEVELS]
