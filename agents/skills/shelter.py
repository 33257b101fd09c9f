"""Shelter: digging a sealed hole for the night, and sleeping in a bed."""

import numpy as np

from voxelgym import Block

from .actions import Script, SkillFailed
from .aiming import RayCaster
from .block_types import FALLING, SOIL
from .body import EYE_HEIGHT
from .crafting import Crafter
from .geometry import SIDES, Cell, Point
from .pathfinding import TOP, BlockMap, beside, under

_DEPTH, _SEARCH_RADIUS, _MOST_SITES = 3, 14, 80  # the depth is that of a body and a roof
_ROOF_ITEMS = "dirt", "cobblestone", "planks", "log"
_DEEP = 12  # blocks of cover that are as good as a sealed hole


def _eye_at(cell: Cell) -> Point:
    return cell[0] + 0.5, cell[1] + EYE_HEIGHT, cell[2] + 0.5


class Shelter:
    """Hides the player from monsters. With `soil_only` it digs no shaft in rock, which is slow without a pickaxe."""

    def __init__(self, crafter: Crafter, soil_only: bool = False) -> None:
        self._soil_only = soil_only
        self._crafter, self._controller, self._walker = crafter, crafter.controller, crafter.walker
        self._world, self._player = crafter.controller.world, crafter.controller.player

    def is_sealed(self) -> bool:
        """Return whether the player has blocks on all four sides and overhead."""
        x, y, z = self._controller.feet
        walls = [(x + dx, y + dy, z + dz) for dx, dz in SIDES for dy in (0, 1)]
        return not any(map(self._controller.is_clear, [(x, y + 2, z), *walls]))

    def is_deep(self) -> bool:
        """Return whether the player is so far underground that it needs no shelter."""
        x, y, z = self._controller.feet
        return BlockMap(self._world, (x, y, z), (x, TOP, z)).solid.sum() >= _DEEP

    def _site(self) -> Cell | None:
        """Return the nearest place to stand with solid ground round the shaft, out of skeletons' sight if it can."""
        (x, y, z), r = self._controller.feet, _SEARCH_RADIUS
        block_map = BlockMap(self._world, (x - r, y - 10, z - r), (x + r, y + 8, z + r))
        firm = block_map.solid & ~block_map.any_of((Block.LEAVES, Block.BEDROCK))
        walled = firm & ~beside(~firm) & ~block_map.leaky
        if self._soil_only:
            walled &= block_map.any_of(SOIL)
        fit = block_map.open & ~block_map.water & under(block_map.open) & ~self._walker.blocked(block_map)
        for depth in range(1, _DEPTH + 1):
            fit &= under(walled, -depth)
        fit &= under(firm & ~block_map.any_of(FALLING), -_DEPTH - 1)
        fit[[0, -1]] = fit[:, :5] = fit[:, -1] = fit[:, :, [0, -1]] = False
        cells = block_map.cells(fit)
        nearest = cells[(np.abs(cells - (x, y, z)) @ (1, 3, 1)).argsort(kind="stable")[:_MOST_SITES]].tolist()
        sites: list[Cell] = [tuple(cell) for cell in nearest]
        archers = [entity.pos for entity in self._world.entities() if entity.kind == "skeleton"]
        casters = [RayCaster(self._world, (x, y + EYE_HEIGHT, z)) for x, y, z in archers]
        hidden = (site for site in sites if not any(rays.sees(_eye_at(site)) for rays in casters))
        return next(hidden, sites[0] if sites else None)

    def _can_place(self, item: str) -> bool:
        actions = self._controller.actions
        return self._player.count(item) > 0 and (f"place_{item}" in actions or f"equip_{item}" in actions)

    def dig_in(self) -> Script:
        """Go to a good site, dig three blocks down, and close the shaft overhead. With no site, move on and fail."""
        if not (site := self._site()):
            yield from self._crafter.gatherer.explore() if self._controller.swimming else self._walker.tunnel_away()
            raise SkillFailed
        x, y, z = site
        try:
            yield from self._walker.travel([site])
            for depth in range(1, _DEPTH + 1):
                if self._controller.is_clear((x, y - depth - 1, z)):
                    raise SkillFailed
                yield from self._controller.dig((x, y - depth, z))
                yield from self._controller.wait(8)
            if not (roof := next(filter(self._can_place, _ROOF_ITEMS), None)):
                raise SkillFailed
            yield from self._controller.place(roof, lambda _, cell: cell == (x, y - 1, z))
        except SkillFailed:
            self._walker.avoid(site)
            raise

    def sleep(self) -> Script:
        """Place the bed in a short tunnel, sleep, and pick it up in the morning. Fails if the player cannot sleep."""
        controller = self._controller
        yield from self._crafter.pick_up_table()
        foot, _, _ = yield from self._walker.clear_corridor(3)
        yield from controller.place("bed", lambda aimed, cell: cell == foot and aimed[1] < foot[1])
        yield from controller.face(self._player.yaw, 45)
        yield "use"
        slept = self._player.asleep
        while self._player.asleep:
            yield "noop"
        yield "attack"
        for drop in self._crafter.gatherer.drops("bed"):
            yield from self._crafter.gatherer.fetch(drop)
        if not slept:
            raise SkillFailed
