"""Portals: building a Nether portal in solid rock, lighting it, going through either way, and stepping clear."""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from voxelgym import Block

from .actions import Script, SkillFailed
from .block_types import FALLING
from .geometry import Cell, centre_of
from .obsidian import ObsidianMiner
from .pathfinding import BlockMap
from .supplies import Supplies
from .upkeep import Upkeep
from .walking import Walker

# A frame's cells, as (along x, up) from its first inner one, in the order in which to set them. The last is under that.
_INSIDE = (0, 2), (1, 1), (1, 0), (1, 2)
_FRAME = (-1, 0), (-1, 1), (-1, 2), (0, 3), (1, 3), (2, 2), (2, 1), (2, 0), (1, -1), (0, -1)
_MOULD, _IN_MOULD = (6, 7, 3), (2, 2, 1)  # the size of the rock round a frame, and its first inner cell
_SITE_RADIUS, _MOST_FAILURES = 14, 5
_WAIT_TICKS, _COOLDOWN_TICKS = 90, 12  # in a portal, and out of one
_ALONG_Z = 2  # the data value of a portal block
_GATE_TICKS = 24_000


class Portal(NamedTuple):
    """One of the lowest cells of a portal, and the level cells in front of it and behind."""

    cell: Cell
    fronts: tuple[Cell, Cell]

    @classmethod
    def at(cls, cell: Cell, along_z: bool = False) -> "Portal":
        """Return the portal that has a cell, and runs along x or z."""
        (x, y, z), (dx, dz) = cell, (1, 0) if along_z else (0, 1)
        return cls(cell, ((x + dx, y, z + dz), (x - dx, y, z - dz)))


class Portals:
    """Builds and uses portals in the dimension that the walker's player is in.

    The controller must read a `WorldAround`. Each script may fail, and can be started again.

    Attributes:
        known: The portal that it last built or came out of, by dimension.
    """

    def __init__(self, walker: Walker) -> None:
        self._walker, self._controller = walker, walker.controller
        self._world, self._player = self._controller.world, self._controller.player
        self.known: dict[str, Portal] = {}
        self._site: Cell | None = None  # the first inner cell of the frame that it is building
        self._failures = 0  # at that site

    def obsidian_needed(self) -> int:
        """Return how many blocks the frame still lacks."""
        if not (site := self._site):
            return len(_FRAME)
        return sum(self._world.get_block(*cell) != Block.OBSIDIAN for cell in self._cells(site, _FRAME))

    @staticmethod
    def _cells(site: Cell, offsets: tuple[tuple[int, int], ...]) -> list[Cell]:
        return [(site[0] + along, site[1] + up, site[2]) for along, up in offsets]

    def _find_site(self) -> Cell | None:
        """Return the nearest place for a frame that has plain, dry rock all round, to set its blocks against."""
        feet = self._controller.feet
        block_map = BlockMap.centred(self._world, feet, _SITE_RADIUS)
        fits = block_map.any_of(self._controller.dig_ticks().keys() - FALLING - {Block.LEAVES})
        fits &= ~block_map.leaky & ~self._walker.blocked(block_map)
        for axis, length in enumerate(_MOULD):
            fits = np.asarray(np.lib.stride_tricks.sliding_window_view(fits, length, axis).all(axis=-1))
        if not len(cells := block_map.cells(fits) + _IN_MOULD):
            return None
        x, y, z = cells[(np.abs(cells - feet) @ (1, 2, 1)).argmin()].tolist()
        return x, y, z

    def build(self) -> Script:
        """Dig into the nearest solid rock, line the hole with 10 obsidian, and light it. It ends in the portal."""
        if not (site := self._site or self._find_site()):
            yield from self._walker.tunnel_away()
            raise SkillFailed
        self._site = site
        try:
            yield from self._set_frame(site)
            yield from self._light(site)
        except SkillFailed:
            self._failures += 1
            if self._failures >= _MOST_FAILURES or self.obsidian_needed() == len(_FRAME):
                self._walker.avoid(site)
                self._site, self._failures = None, 0
            raise
        self.known[self._player.dimension], self._site, self._failures = Portal.at(site), None, 0

    def _set_frame(self, site: Cell) -> Script:
        """Hollow out the inside, and put obsidian in place of each block round it. It ends in the second column."""
        controller, (x, y, z) = self._controller, site
        *others, underfoot = self._cells(site, _FRAME)
        yield from self._walker.travel([site], buried=True)
        for cell in self._cells(site, _INSIDE):
            if self._world.get_block(*cell) != Block.AIR:
                yield from controller.dig(cell)
        for cell in others:
            yield from self._set_obsidian(cell)
        yield from self._walker.follow([site, (x + 1, y, z)])
        yield from self._set_obsidian(underfoot)

    def _set_obsidian(self, cell: Cell) -> Script:
        if self._world.get_block(*cell) == Block.OBSIDIAN:
            return
        if not self._controller.is_clear(cell):
            yield from self._controller.dig(cell)
        yield from self._aim_to_fill(cell)
        yield "place_obsidian"
        if self._world.get_block(*cell) != Block.OBSIDIAN:
            raise SkillFailed

    def _aim_to_fill(self, cell: Cell) -> Script:
        controller = self._controller
        yield from controller.settle()
        if not (aim := controller.rays().aim_to_fill(cell) or controller.rays(5).aim_to_fill(cell)):
            raise SkillFailed
        yield from controller.face(*aim)

    def _light(self, cell: Cell) -> Script:
        """Put fire in an inner cell of a frame, from beside that cell."""
        if not self._player.count("flint_and_steel"):
            raise SkillFailed
        yield from self._controller.equip("flint_and_steel")
        yield from self._aim_to_fill(cell)
        yield "use"
        if self._world.get_block(*cell) != Block.PORTAL:
            raise SkillFailed

    def is_inside(self) -> bool:
        """Return whether the player stands in a portal."""
        return self._world.get_block(*self._controller.feet) == Block.PORTAL

    def enter(self) -> Script:
        """Go through this dimension's known portal, which must be near, relighting it if need be, and step clear."""
        dimension = self._player.dimension
        if not self.is_inside():
            if not (portal := self.known.get(dimension)):
                raise SkillFailed
            yield from self._walker.travel(portal.fronts)
            if self._world.get_block(*portal.cell) != Block.PORTAL:
                yield from self._light(portal.cell)
            yield from self._walker.walk_to(centre_of(portal.cell), 0.25)
        for _ in range(_WAIT_TICKS):
            if self._player.dimension == dimension and self.is_inside():
                yield "noop"
        yield from self.step_clear()
        if self._player.dimension == dimension:  # it was pushed out, or had not stepped out since it last came through
            raise SkillFailed

    def step_clear(self) -> Script:
        """If the player is in a portal, remember that, and stand beside it for as long as it takes to work again."""
        if self.is_inside():
            feet = self._controller.feet
            portal = self.known[self._player.dimension] = Portal.at(feet, self._world.get_data(*feet) == _ALONG_Z)
            yield from self._walker.travel(portal.fronts)
            yield from self._controller.wait(_COOLDOWN_TICKS)


def enter_nether(
    supplies: Supplies, upkeep: Upkeep, portals: Portals, ticks: int = _GATE_TICKS
) -> Generator[str, None, bool]:
    """Get obsidian, build a portal, light it and go through. Return whether the player is in the Nether.

    It needs a diamond pickaxe, a water bucket and a flint and steel, and makes those that it lacks. If `portals` knows
    a portal in the overworld, it goes back to that.
    """
    player, miner = supplies.controller.player, ObsidianMiner(supplies)

    def next_step() -> Script:
        if "overworld" in portals.known:
            return portals.enter()
        if not player.count("flint_and_steel"):
            return supplies.flint_and_steel()
        needed = portals.obsidian_needed()
        return miner.mine(needed) if player.count("obsidian") < needed else portals.build()

    has_arrived = yield from upkeep.work(next_step, lambda: player.dimension == "nether", ticks)
    yield from upkeep.work(portals.step_clear, lambda: not has_arrived or not portals.is_inside(), _WAIT_TICKS)
    return has_arrived
