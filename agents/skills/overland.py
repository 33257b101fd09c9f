"""Overland: long journeys over the overworld's surface, to a place or to the nearest of some biomes."""

import contextlib
import math
from collections.abc import Collection

from .actions import Script, SkillFailed
from .controller import Controller
from .geometry import SIDES, Cell, bearing, direction, level_distance
from .pathfinding import TOP, BlockMap
from .shafts import ascend, pillar_up
from .walking import Walker

_LEG, _CLIMB = 28, 10  # blocks along and up, in one route
_ARRIVED = 6  # blocks
_LOWEST_SURFACE, _THIN_COVER = 56, 6  # a height, and blocks overhead
_DETOURS = 0, 35, -35, 70, -70, 110, -110, 180  # degrees off course, by the legs that have failed
_TRAPPED = 3  # failed legs, after which it takes itself to be in a pit
_RING_GAP, _FURTHEST, _INSIDE = 24, 1500, 20  # blocks: between samples of the biome, in all, and past a border


class Overland:
    """Travels over the surface in short legs, swimming where it must, and turning aside after a leg that fails."""

    def __init__(self, controller: Controller) -> None:
        self._controller, self._world, self._player = controller, controller.world, controller.player
        self._hiker, self._tunneller = Walker(controller, cut_corners=True), Walker(controller)
        self._failures = 0

    def biome(self) -> str | None:
        """Return the biome that the player is in, or None on terrain that has none."""
        return self._world.biome(*self._controller.feet[::2])

    def nearest_of(self, biomes: Collection[str]) -> Cell | None:
        """Return a place well inside the nearest of some biomes, at the player's height, or None."""
        (x, y, z), biome = self._controller.feet, self._world.biome
        for radius in range(_RING_GAP, _FURTHEST if self.biome() else 0, _RING_GAP):
            samples = min(math.ceil(math.tau * radius / _RING_GAP), 48)
            for dx, _, dz in (direction(360 * sample / samples) for sample in range(samples)):
                places = [(x + round(dx * far), z + round(dz * far)) for far in (radius, radius + _INSIDE)]
                if all(biome(*place) in biomes for place in places):
                    return places[1][0], y, places[1][1]
        return None

    def is_underground(self) -> bool:
        """Return whether the player is far below the sea, or under much ground."""
        x, y, z = self._controller.feet
        column = BlockMap(self._world, (x, y, z), (x, TOP, z))
        return not self._controller.swimming and (y < _LOWEST_SURFACE or (column.roofed.sum() > _THIN_COVER))

    def climb_out(self) -> Script:
        """Dig up until the player is near the surface. May fail, and then tries another way the next time.

        It digs stairs, which can be walked down again. Where those fail, as under the sea, it pillars straight up.
        """
        while self.is_underground():
            if self._failures and self._player.count("cobblestone"):
                with contextlib.suppress(SkillFailed):
                    yield from ascend(self._controller)
                    self._failures = 0
                    return
            (x, y, z), (dx, dz) = self._controller.feet, SIDES[self._failures % len(SIDES)]
            rise = _CLIMB if self._failures < 2 * len(SIDES) or self._failures % 3 else 0  # it may be under the sea
            x, y, z = x + _CLIMB * dx, min(y + rise, TOP - 3), z + _CLIMB * dz
            goals = [(x + i, y + j, z + k) for i in range(-2, 3) for j in range(-2, 3) for k in range(-2, 3)]
            try:
                yield from self._tunneller.travel(goals, buried=True)
            except SkillFailed:
                self._failures += 1
                if y >= _LOWEST_SURFACE:  # the goals may be in the air
                    yield from self._tunneller.roam(self._failures * 137.5, _CLIMB)
                    return
                raise

    def leg(self, yaw: float, distance: float = _LEG) -> Script:
        """Go one leg along a heading or, after failures, to one side of it. May fail."""
        yield from self.climb_out()
        if self._failures >= _TRAPPED and not self._controller.swimming and self._player.count("cobblestone"):
            with contextlib.suppress(SkillFailed):
                yield from ascend(self._controller)
                yield from pillar_up(self._controller)
        walker = self._tunneller if self._failures % 2 else self._hiker
        try:
            yield from walker.roam(yaw + _DETOURS[self._failures % len(_DETOURS)], round(min(distance, _LEG)))
        except SkillFailed:
            self._failures += 1
            raise
        self._failures = 0

    def go_to(self, place: Cell) -> Script:
        """Travel to the surface within a few blocks of a place's x and z. It may fail, and can be started again."""
        while (distance := level_distance(self._player.pos, place)) > _ARRIVED:
            yield from self.leg(bearing(self._player.pos, place)[0], distance)
