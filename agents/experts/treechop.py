"""The scripted expert of Treechop and Gather: it fells what is in reach, picks up the logs, and goes to the next tree.

Whatever it fails at, it avoids for a while, so that it never stays stuck.
"""

import contextlib
import math
from collections import Counter
from collections.abc import Iterator

from voxelgym import Block, WorldView

from ..skills.actions import Script, SkillFailed
from ..skills.block_types import PASSABLE
from ..skills.controller import Controller
from ..skills.geometry import GOLDEN_ANGLE, SIDES, Cell, cell_of
from ..skills.pathfinding import BlockMap
from ..skills.walking import Walker
from .base import ScriptedExpert

_NEAR, _FAR = 14, 32  # radii of maps, in blocks
_DROP_TICKS, _NEAR_TICKS, _FAR_TICKS = 110, 180, 2000  # the longest routes: to a dropped log, and in each map
_DROP_RANGE, _PICKUP_RANGE = 7, 0.9  # blocks
_HIGHEST_LOG = 5  # blocks over the feet
_RETRY_TICKS = 600
_MOST_APPROACHES = 3
_ROAM_DISTANCE = 20  # blocks


class TreechopExpert(ScriptedExpert):
    """Plays Treechop and Gather, in either action space."""

    accepts_multi = True

    def play(self, world: WorldView) -> Script:
        """Collect logs for ever."""
        return _Episode(Controller(world, self.actions)).run()


def _places_to_cut(log: Cell) -> Iterator[Cell]:
    """Yield where to stand to cut a log: a little way off if it is low, and under the crown if it is high."""
    x, y, z = log
    for rise in range(-1, _HIGHEST_LOG + 1):
        span = 2 if rise <= 2 else 1
        for dx in range(-span, span + 1):
            yield from ((x + dx, y - rise, z + dz) for dz in range(-span, span + 1) if dx * dx + dz * dz <= 5)


def _is_bare(block_map: BlockMap, log: Cell) -> bool:
    """Return whether a log stands free on most sides, as a trunk does under its crown."""
    x, y, z = log
    return sum(block_map[x + dx, y, z + dz] in PASSABLE for dx, dz in SIDES) >= 3


class _Episode:
    """The expert's state in one episode."""

    def __init__(self, controller: Controller) -> None:
        self._controller, self._walker = controller, Walker(controller, cut_corners=True)
        self._world, self._player = controller.world, controller.player
        self._retry_at: dict[Cell, int] = {}  # a tick, for logs that it gave up and places that it has just been to
        self._approaches: Counter[Cell] = Counter()  # by log
        self._heading: float = self._player.yaw

    def run(self) -> Script:
        """Do one job after another. A job that fails has marked what to avoid, so the next is another."""
        while True:
            tick = self._world.tick
            self._retry_at = {cell: until for cell, until in self._retry_at.items() if until > tick}
            with contextlib.suppress(SkillFailed):
                yield from self._next_job()
            if self._world.tick == tick:  # the job took no step
                yield "jump"

    def _next_job(self) -> Script:
        yield from self._walker.land()
        near = BlockMap.centred(self._world, self._controller.feet, _NEAR)
        logs = self._logs(near)
        for wanted in ([log for log in logs if _is_bare(near, log)], logs):  # crowns last: inside one, it sees nothing
            if log := self._log_in_reach(wanted):
                yield from self._cut(log)
                return
            if route := self._route_to_drop(near):
                yield from self._follow(route)
                return
            if route := self._route_to_log(near, wanted, _NEAR_TICKS):
                yield from self._follow(route)
                self._count_approach([log for log in wanted if route[-1] in _places_to_cut(log)])
                return
        far = BlockMap.centred(self._world, self._controller.feet, _FAR)
        route = self._route_to_log(far, self._logs(far), _FAR_TICKS)
        yield from self._follow(route) if route else self._explore()

    def _cut(self, log: Cell) -> Script:
        try:
            yield from self._controller.dig(log)
        except SkillFailed:
            self._count_approach([log])
            raise

    def _follow(self, route: list[Cell]) -> Script:
        yield from self._walker.follow(route)
        self._retry_at[route[-1]] = self._world.tick + _RETRY_TICKS

    def _explore(self) -> Script:
        """With no tree near, keep one heading for as long as that leads anywhere."""
        try:
            yield from self._walker.roam(self._heading, _ROAM_DISTANCE)
        except SkillFailed:
            self._heading += GOLDEN_ANGLE

    def _count_approach(self, logs: list[Cell]) -> None:
        """Give up a log after a few tries: one that cannot be hit has dozens of places to try it from."""
        self._approaches.update(logs)
        for log in logs:
            if self._approaches[log] > _MOST_APPROACHES:
                self._retry_at[log] = self._world.tick + _RETRY_TICKS * self._approaches[log]

    def _logs(self, block_map: BlockMap) -> list[Cell]:
        """Return the lowest log of each trunk: cut from below, the rest drop to the ground and not onto the leaves."""
        logs = set(block_map.find(Block.LOG)) - self._retry_at.keys()
        return sorted(log for log in logs if (log[0], log[1] - 1, log[2]) not in logs)

    def _log_in_reach(self, logs: list[Cell]) -> Cell | None:
        feet, rays = self._controller.feet, self._controller.rays()
        logs = sorted((log for log in logs if math.dist(log, feet) < 6), key=lambda log: math.dist(log, feet))
        return next((log for log in logs if feet in _places_to_cut(log) and rays.aim_at(log)), None)

    def _route(self, block_map: BlockMap, places: set[Cell], max_ticks: int) -> list[Cell] | None:
        return self._walker.route_to_nearest(block_map, block_map.mask(places - self._retry_at.keys()), max_ticks)

    def _route_to_drop(self, block_map: BlockMap) -> list[Cell] | None:
        drops = [entity.pos for entity in self._world.entities() if entity.item == "log"]
        sides = 0.5 - _PICKUP_RANGE, _PICKUP_RANGE - 0.5
        places = {
            cell_of((x + dx, y + dy, z + dz))
            for x, y, z in drops
            if math.dist((x, y, z), self._player.pos) < _DROP_RANGE
            for dx in sides
            for dz in sides
            for dy in (-1.2, -0.5, 0.5)
        }
        return self._route(block_map, places, _DROP_TICKS)

    def _route_to_log(self, block_map: BlockMap, logs: list[Cell], max_ticks: int) -> list[Cell] | None:
        return self._route(block_map, {cell for log in logs for cell in _places_to_cut(log)}, max_ticks)
