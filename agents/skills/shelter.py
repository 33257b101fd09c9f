"""A sealed hole for the night, and a bed in it."""

import numpy as np

from voxelgym import Block

from ..experts.base import Script
from .aiming import Sightlines
from .body import EYE_HEIGHT
from .controller import Setback
from .crafting import Workshop
from .geometry import SIDES, Cell, Point
from .pathfinding import LOOSE, TOP, Ground, among, beside, under

_DEPTH, _SEARCH_RADIUS, _MOST_SITES = 3, 14, 80
_PLUGS = "dirt", "cobblestone", "planks", "log"
_DEEP = 12  # blocks of cover that are as good as a lid


def _eye_at(cell: Cell) -> Point:
    return cell[0] + 0.5, cell[1] + EYE_HEIGHT, cell[2] + 0.5


class Burrow:
    def __init__(self, shop: Workshop) -> None:
        self._shop, self._limbs, self._trekker = shop, shop.limbs, shop.trekker
        self._world, self._player = shop.limbs.world, shop.limbs.player

    def is_sealed(self) -> bool:
        x, y, z = self._limbs.feet
        walls = [(x + dx, y + dy, z + dz) for dx, dz in SIDES for dy in (0, 1)]
        return not any(map(self._limbs.is_clear, [(x, y + 2, z), *walls]))

    def is_deep(self) -> bool:
        x, y, z = self._limbs.feet
        return Ground(self._world, (x, y, z), (x, TOP, z)).solid.sum() >= _DEEP

    def _site(self) -> Cell | None:
        """The nearest place to stand with solid ground round the shaft, and out of sight of archers if it can be."""
        (x, y, z), r = self._limbs.feet, _SEARCH_RADIUS
        ground = Ground(self._world, (x - r, y - 10, z - r), (x + r, y + 8, z + r))
        firm = ground.solid & ~among(ground.blocks, (Block.LEAVES, Block.BEDROCK))
        walled = firm & ~beside(~firm) & ~ground.leaky
        fit = ground.open & ~ground.water & under(ground.open) & ~self._trekker.barred(ground)
        for depth in range(1, _DEPTH + 1):
            fit &= under(walled, -depth)
        fit &= under(firm & ~among(ground.blocks, LOOSE), -_DEPTH - 1)
        fit[[0, -1]] = fit[:, :5] = fit[:, -1] = fit[:, :, [0, -1]] = False
        cells = ground.cells(fit)
        nearest = cells[(np.abs(cells - (x, y, z)) @ (1, 3, 1)).argsort(kind="stable")[:_MOST_SITES]].tolist()
        sites: list[Cell] = [tuple(cell) for cell in nearest]
        archers = [entity.pos for entity in self._world.entities() if entity.kind == "skeleton"]
        views = [Sightlines(self._world, (x, y + EYE_HEIGHT, z), (0, 0), 90) for x, y, z in archers]
        hidden = (site for site in sites if not any(view.sees(_eye_at(site)) for view in views))
        return next(hidden, sites[0] if sites else None)

    def dig_in(self) -> Script:
        if not (site := self._site()):
            yield from self._shop.gatherer.explore() if self._limbs.swimming else self._trekker.burrow_away()
            raise Setback
        x, y, z = site
        try:
            yield from self._trekker.travel([site])
            for depth in range(1, _DEPTH + 1):
                if self._limbs.is_clear((x, y - depth - 1, z)):
                    raise Setback
                yield from self._limbs.dig((x, y - depth, z))
                yield from self._limbs.wait(8)
            if not (plug := next((item for item in _PLUGS if self._player.count(item)), None)):
                raise Setback
            yield from self._limbs.place(plug, lambda _, cell: cell == (x, y - 1, z))
        except Setback:
            self._trekker.shun(site)
            raise

    def sleep(self) -> Script:
        """Lays the bed in a short tunnel, and takes it along in the morning."""
        limbs = self._limbs
        yield from self._shop.pack_up()
        foot, _, _ = yield from self._trekker.clear_alley(3)
        yield from limbs.place("bed", lambda aimed, cell: cell == foot and aimed[1] < foot[1])
        yield from limbs.face(self._player.yaw, 45)
        yield "use"
        slept = self._player.asleep
        while self._player.asleep:
            yield "noop"
        yield "attack"
        for drop in self._shop.gatherer.drops("bed"):
            yield from self._shop.gatherer.fetch(drop)
        if not slept:
            raise Setback
