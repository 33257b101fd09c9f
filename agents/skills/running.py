"""Runner: sprinting over open ground, roughly along a heading, while keeping away from monsters."""

import math
from collections.abc import Sequence

import numpy as np

from voxelgym import Block

from .block_types import LAVA, PASSABLE, WATER
from .controller import Controller
from .geometry import Point, direction, wrapped
from .pathfinding import beside

Danger = tuple[Point, float]  # where a monster is, and the blocks to keep from it
_IS_OPEN = np.isin(np.arange(256), list(PASSABLE - WATER))
_IS_WATER = np.isin(np.arange(256), list(WATER))
_IS_FLOOR = ~np.isin(np.arange(256), [*PASSABLE, *LAVA, Block.CACTUS, Block.LILY_PAD, Block.FIRE])
_RADIUS, _DEPTH = 12, 7  # of the map, in blocks: sideways, and up and down
_TURNS = np.arange(-165, 181, 15)  # the headings that are tried, in degrees from the present one
_SAMPLES = np.arange(0, 11.1, 0.5)  # blocks along each
_EDGES = np.array([-0.34, 0.34])[:, None, None]  # blocks to each side of its line, for the width of a body
_NO_FOOTING, _MOST_FALL = 999, 3
_SHORTEST_RUN = 2.0  # blocks
_INERTIA, _FEAR = 3.0, 24.0  # against 1 for a block of free run: of keeping straight on, and of touching a monster
_WATER_COST = 1.6  # the same, of a block of swimming
_PLAN_TICKS = 6
_JUMP_AHEAD = 0.7, 1.3  # blocks


class Runner:
    """Runs in straight lines, chosen anew every few ticks. It jumps and swims where it must, and digs nothing."""

    def __init__(self, controller: Controller) -> None:
        self._controller, self._world, self._player = controller, controller.world, controller.player
        self._yaw: float | None = None
        self._plan_until = 0  # a tick

    def _survey(self) -> None:
        """Find the height to stand or swim at in each column, the nearest to the player's."""
        x, y, z = self._controller.feet
        low = min(max(y - _DEPTH, 0), 127 - 2 * _DEPTH - 2)
        blocks = self._world.get_blocks(
            (x - _RADIUS, low, z - _RADIUS), (x + _RADIUS, low + 2 * _DEPTH + 2, z + _RADIUS)
        )
        is_open, levels = _IS_OPEN[blocks], np.arange(low + 1, low + 2 * _DEPTH + 1)
        stands = _IS_FLOOR[blocks[:, :-3]] & is_open[:, 1:-2] & is_open[:, 2:-1] & is_open[:, 3:]
        swims = _IS_WATER[blocks[:, 1:-2]] & is_open[:, 2:-1] & is_open[:, 3:]
        stands |= swims
        stands &= ~beside(blocks[:, 1:-2] == Block.CACTUS)
        nearest = np.where(stands, np.abs(levels - y - 0.4)[:, None], _NO_FOOTING).argmin(axis=1)
        self._heights = np.where(stands.any(axis=1), levels[nearest], _NO_FOOTING)
        self._is_wet = np.take_along_axis(swims, nearest[:, None], axis=1)[:, 0]
        self._corner = x - _RADIUS, z - _RADIUS

    def _plan(self, wish: float, pull: float, dangers: Sequence[Danger]) -> float | None:
        """Return the best heading, or None if none has room to run."""
        self._survey()
        (x, _, z), yaws = self._player.pos, self._player.yaw + _TURNS
        dx, dz = -np.sin(np.radians(yaws))[:, None], np.cos(np.radians(yaws))[:, None]
        at_x, at_z = (
            x - self._corner[0] + dx * _SAMPLES + dz * _EDGES,
            z - self._corner[1] + dz * _SAMPLES - dx * _EDGES,
        )
        columns = at_x.astype(int), at_z.astype(int)
        heights = self._heights[columns].max(axis=0)
        is_own = (columns[0] == math.floor(x) - self._corner[0]) & (columns[1] == math.floor(z) - self._corner[1])
        heights[is_own.all(axis=0)] = heights[:, 0] = self._controller.feet[1]
        rises = np.diff(heights)
        free = _SAMPLES[np.logical_and.accumulate((rises <= 1) & (rises >= -_MOST_FALL), axis=1).sum(axis=1)]
        worth = free + _INERTIA * np.cos(np.radians(_TURNS)) + pull * np.cos(np.radians(yaws - wish))
        worth -= (
            _WATER_COST * _SAMPLES[1] * (self._is_wet[columns].all(axis=0) & (_SAMPLES <= free[:, None])).sum(axis=1)
        )
        stops = np.minimum(free[:, None], (2.0, 5.0, 9.0))
        for (danger_x, _, danger_z), reach in dangers:
            gaps = np.hypot(x + dx * stops - danger_x, z + dz * stops - danger_z)
            worth -= _FEAR * (np.maximum(1 - gaps / reach, 0) ** 2).sum(axis=1)
        best = np.where(free >= _SHORTEST_RUN, worth, -np.inf).argmax()
        return float(yaws[best]) if free[best] >= _SHORTEST_RUN else None

    def step(self, wish: float, pull: float, dangers: Sequence[Danger]) -> str | None:
        """Return the next action, or None if there is no room to run.

        `wish` is the heading that is wanted, and `pull` is how many blocks of free run that is worth.
        """
        player, tick = self._player, self._world.tick
        if tick >= self._plan_until + _PLAN_TICKS or (tick >= self._plan_until and player.on_ground):
            self._yaw, self._plan_until = self._plan(wish, pull, dangers), tick + _PLAN_TICKS
        if self._yaw is None:
            return None
        if abs(wrapped(self._yaw - player.yaw)) > 7:
            return self._controller.turn(self._yaw, slack=7)
        (x, y, z), (dx, _, dz) = player.pos, direction(self._yaw)
        x, z = x - self._corner[0], z - self._corner[1]
        for ahead in _JUMP_AHEAD if player.on_ground else ():
            for side in (-0.3, 0.3):
                if (
                    self._heights[math.floor(x + ahead * dx + side * dz), math.floor(z + ahead * dz - side * dx)]
                    > y + 0.6
                ):
                    return "jump"
        return "jump" if not player.on_ground and self._is_wet[math.floor(x), math.floor(z)] else "sprint"
