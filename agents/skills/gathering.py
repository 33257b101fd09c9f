"""Finding blocks, breaking them and picking up what they drop."""

import math
from collections.abc import Iterator

import numpy as np

from voxelgym import Block, EntityView

from ..experts.base import Script
from .controller import Setback
from .geometry import GOLDEN_ANGLE, SIDES, Cell, cell_of
from .pathfinding import Ground, around, ground_between, under
from .walking import Trekker

_ON_THE_SURFACE = frozenset({Block.LOG, Block.LEAVES, Block.SAND, Block.DIRT, Block.GRASS})
_DEEP: dict[int, int] = {Block.DIAMOND_ORE: 16, Block.REDSTONE_ORE: 16, Block.GOLD_ORE: 32, Block.IRON_ORE: 64}
_LOWEST_SURFACE, _HIGHEST_SURFACE = 60, 120
_DROP_RANGE, _PICKUP_RANGE, _PICKUP_TICKS = 7, 1.2, 12
_CAVE_DETOUR = 12  # blocks
_ROAM_DISTANCE = 40


class Gatherer:
    def __init__(self, trekker: Trekker) -> None:
        self._trekker, self._limbs = trekker, trekker.limbs
        self._world, self._player = self._limbs.world, self._limbs.player
        self._lost: set[EntityView] = set()
        self._heading: float = self._player.yaw

    def gather(self, block: Block, item: str, count: int, tier: int) -> Script:
        """Until the player has `count` of the item. The block takes a pickaxe of `tier`, unless that is 0."""
        while (missing := count - self._player.count(item)) > 0:
            if tier and not self._limbs.pickaxe(tier):
                raise Setback
            drops = self.drops(item)
            if sum(drop.count for drop in drops) < missing and (cell := self._in_reach(block)):
                yield from self._dig(cell)
            elif drops:
                yield from self.fetch(drops[0])
            else:
                yield from self._approach(block)

    def _dig(self, cell: Cell) -> Script:
        try:
            yield from self._limbs.dig(cell)
        except Setback:
            self._trekker.shun(cell)
            raise

    def drops(self, item: str) -> list[EntityView]:
        """The nearest first."""
        pos = self._player.pos
        found = [e for e in self._world.entities() if e.kind == "item" and e.item == item and e not in self._lost]
        return sorted((e for e in found if math.dist(e.pos, pos) < _DROP_RANGE), key=lambda e: math.dist(e.pos, pos))

    def fetch(self, drop: EntityView) -> Script:
        """Each drop gets one try."""
        yield from self._await(drop)
        if drop.exists:
            (x, _, z), (cell_x, y, cell_z) = drop.pos, cell_of(drop.pos)
            near = [(cell_x + dx, cell_z + dz) for dx in (-1, 0, 1) for dz in (-1, 0, 1)]
            near = [(i, k) for i, k in near if max(abs(i + 0.5 - x), abs(k + 0.5 - z)) < _PICKUP_RANGE]
            self._lost.add(drop)
            yield from self._trekker.travel([(i, y - rise, k) for i, k in near for rise in range(3)])
            yield from self._await(drop)

    def _await(self, drop: EntityView) -> Script:
        start = self._world.tick
        while drop.exists and self._world.tick < start + _PICKUP_TICKS * (1 if drop.on_ground else 3):
            yield "noop"

    def _targets(self, ground: Ground, block: Block) -> np.ndarray:
        """Those that are safe to break. A trunk is cut from below, so that its logs fall to the ground."""
        found = ground.blocks == block
        wanted = found & ~under(found, -1) if block == Block.LOG else found
        wanted = wanted & ~ground.leaky & ~ground.overhung & ~self._trekker.barred(ground)
        wanted[[0, -1]] = wanted[:, [0, -1]] = wanted[:, :, [0, -1]] = False
        return ground.cells(wanted)

    def _in_reach(self, block: Block) -> Cell | None:
        x, y, z = self._limbs.feet
        span = 3 if block == Block.LEAVES else 2
        ground, view = Ground(self._world, (x - span, y - 1, z - span), (x + span, y + 5, z + span)), self._limbs.view()
        cells: list[Cell] = [tuple(cell) for cell in self._targets(ground, block).tolist()]
        cells.sort(key=lambda cell: math.dist(cell, (x, y + 0.6, z)))
        return next((cell for cell in cells[:8] if view.aim_at(cell)), None)

    def _search_areas(self, block: Block) -> Iterator[Ground]:
        x, y, z = self._limbs.feet
        top = _DEEP.get(block, _HIGHEST_SURFACE)
        bottom = _LOWEST_SURFACE if block in _ON_THE_SURFACE else 3
        if bottom - 6 < y < top + 6:
            yield Ground(self._world, (x - 12, y - 10, z - 12), (x + 12, y + 10, z + 12))
        for radius in (28, 56):
            yield Ground(self._world, (x - radius, bottom, z - radius), (x + radius, top, z + radius))

    def nearest(self, block: Block) -> Cell | None:
        """By the length of a staircase to it, and rather not beside a cave."""
        for ground in self._search_areas(block):
            if len(cells := self._targets(ground, block)):
                dx, dy, dz = np.abs(cells - self._limbs.feet).T
                effort = 1.5 * dy + np.maximum(dx + dz - dy, 0) + 0.2 * (dx + dz)
                places = tuple((cells - ground.corner).T)
                effort += _CAVE_DETOUR * around(ground.open & ground.roofed & ~ground.mask(self._limbs.dug))[places]
                if block == Block.LOG:  # the stump of a felled tree hangs high
                    effort += _CAVE_DETOUR * under(ground.open, -3)[places]
                x, y, z = cells[effort.argmin()].tolist()
                return x, y, z
        return None

    def _approach(self, block: Block) -> Script:
        if not (cell := self.nearest(block)):
            yield from self.explore()
            return
        x, y, z = cell
        rises = range(4 if block in (Block.LOG, Block.LEAVES) else 2)
        stands = [(x + dx, y - rise, z + dz) for dx, dz in SIDES for rise in rises]
        start = self._world.tick
        try:
            yield from self._trekker.travel(stands, buried=block not in _ON_THE_SURFACE)
        except Setback:
            if self._world.tick < start + 20:
                self._shun_vein(cell, block)
            raise
        if self._world.get_block(*cell) == block:
            yield from self._dig(cell)

    def _shun_vein(self, cell: Cell, block: Block) -> None:
        ground = ground_between(self._world, [cell], margin=2)
        for x, y, z in ground.cells(ground.blocks == block).tolist() if block in _DEEP else [cell]:
            self._trekker.shun((x, y, z))

    def explore(self) -> Script:
        """Holds one heading for as long as that leads anywhere."""
        if self._trekker.indoors:
            raise Setback
        try:
            yield from self._trekker.roam(self._heading, _ROAM_DISTANCE)
        except Setback:
            self._heading += GOLDEN_ANGLE
            raise
