"""Gatherer: finding blocks, breaking them and picking up what they drop."""

import math
from collections.abc import Iterator

import numpy as np

from voxelgym import Block, EntityView

from .actions import Script, SkillFailed
from .block_types import PLAIN
from .geometry import GOLDEN_ANGLE, SIDES, Cell, cell_of
from .pathfinding import BlockMap, around, under
from .walking import Walker

_ON_THE_SURFACE = frozenset({Block.LOG, Block.LEAVES, Block.SAND, Block.DIRT, Block.GRASS})
# The highest y at which to look for each ore.
_DEEP: dict[int, int] = {Block.DIAMOND_ORE: 16, Block.REDSTONE_ORE: 16, Block.GOLD_ORE: 32, Block.IRON_ORE: 64}
_LOWEST_SURFACE, _HIGHEST_SURFACE = 60, 120
_DROP_RANGE, _PICKUP_RANGE, _PICKUP_TICKS = 7, 1.2, 12  # blocks, blocks and ticks
_CAVE_DETOUR = 12  # blocks that it would rather walk than mine beside a cave
_ROAM_DISTANCE = 40  # blocks


class Gatherer:
    """Collects items from blocks, and explores when there are none near."""

    def __init__(self, walker: Walker) -> None:
        self._walker, self._controller = walker, walker.controller
        self._world, self._player = self._controller.world, self._controller.player
        self._tried: set[EntityView] = set()  # dropped items that it has already gone after
        self._heading: float = self._player.yaw

    def gather(self, block: Block, item: str, count: int) -> Script:
        """Mine a kind of block until the player has `count` of the item. Fails without the pickaxe that it needs."""
        tier = self._controller.tier_for(block)
        while (missing := count - self._player.count(item)) > 0:
            if tier is not None and not self._controller.pickaxe(tier):
                raise SkillFailed
            drops = self.drops(item)
            if sum(drop.count for drop in drops) < missing and (cell := self._in_reach(block)):
                yield from self._dig(cell)
            elif drops:
                yield from self.fetch(drops[0])
            else:
                yield from self._approach(block)

    def _dig(self, cell: Cell) -> Script:
        try:
            yield from self._controller.dig(cell)
        except SkillFailed:
            self._walker.avoid(cell)
            raise

    def drops(self, item: str) -> list[EntityView]:
        """Return the dropped items of a name within 7 blocks that have not been tried, the nearest first."""
        pos = self._player.pos
        found = [e for e in self._world.entities() if e.kind == "item" and e.item == item and e not in self._tried]
        return sorted((e for e in found if math.dist(e.pos, pos) < _DROP_RANGE), key=lambda e: math.dist(e.pos, pos))

    def fetch(self, drop: EntityView) -> Script:
        """Go and pick up a dropped item. Each gets one try."""
        yield from self._wait_for_pickup(drop)
        if drop.exists:
            (x, _, z), (cell_x, y, cell_z) = drop.pos, cell_of(drop.pos)
            near = [(cell_x + dx, cell_z + dz) for dx in (-1, 0, 1) for dz in (-1, 0, 1)]
            near = [(i, k) for i, k in near if max(abs(i + 0.5 - x), abs(k + 0.5 - z)) < _PICKUP_RANGE]
            self._tried.add(drop)
            yield from self._walker.travel([(i, y - rise, k) for i, k in near for rise in range(3)])
            yield from self._wait_for_pickup(drop)

    def _wait_for_pickup(self, drop: EntityView) -> Script:
        start = self._world.tick
        while drop.exists and self._world.tick < start + _PICKUP_TICKS * (1 if drop.on_ground else 3):
            yield "noop"

    def _targets(self, block_map: BlockMap, block: Block) -> np.ndarray:
        """Return the cells of a block that are safe to break. A trunk is cut from below, so that its logs fall."""
        found = block_map.blocks == block
        wanted = found & ~under(found, -1) if block == Block.LOG else found
        wanted = wanted & ~block_map.leaky & ~block_map.under_falling & ~self._walker.blocked(block_map)
        wanted[[0, -1]] = wanted[:, [0, -1]] = wanted[:, :, [0, -1]] = False
        return block_map.cells(wanted)

    def _in_reach(self, block: Block) -> Cell | None:
        x, y, z = self._controller.feet
        span = 3 if block == Block.LEAVES else 2
        block_map, rays = (
            BlockMap(self._world, (x - span, y - 1, z - span), (x + span, y + 5, z + span)),
            self._controller.rays(),
        )
        cells: list[Cell] = [tuple(cell) for cell in self._targets(block_map, block).tolist()]
        cells.sort(key=lambda cell: math.dist(cell, (x, y + 0.6, z)))
        return next((cell for cell in cells[:8] if rays.aim_at(cell)), None)

    def _search_areas(self, block: Block) -> Iterator[BlockMap]:
        """Yield ever larger maps in which the block may be."""
        x, y, z = self._controller.feet
        top = _DEEP.get(block, _HIGHEST_SURFACE)
        bottom = _LOWEST_SURFACE if block in _ON_THE_SURFACE else 3
        if bottom - 6 < y < top + 6:
            yield BlockMap(self._world, (x - 12, y - 10, z - 12), (x + 12, y + 10, z + 12))
        for radius in (28, 56):
            yield BlockMap(self._world, (x - radius, bottom, z - radius), (x + radius, top, z + radius))

    def nearest(self, block: Block) -> Cell | None:
        """Return the nearest safe cell of a block, by the length of a staircase to it, or None. It avoids caves."""
        for block_map in self._search_areas(block):
            if len(cells := self._targets(block_map, block)):
                dx, dy, dz = np.abs(cells - self._controller.feet).T
                effort = 1.5 * dy + np.maximum(dx + dz - dy, 0) + 0.2 * (dx + dz)
                places = tuple((cells - block_map.corner).T)
                effort += (
                    _CAVE_DETOUR
                    * around(block_map.open & block_map.roofed & ~block_map.mask(self._controller.dug))[places]
                )
                if block == Block.LOG:  # the stump of a felled tree hangs high
                    effort += _CAVE_DETOUR * under(block_map.open, -3)[places]
                x, y, z = cells[effort.argmin()].tolist()
                return x, y, z
        return None

    def _approach(self, block: Block) -> Script:
        """Go to the nearest block of a kind and dig it, or explore if there is none."""
        if not (cell := self.nearest(block)):
            yield from self.explore()
            return
        x, y, z = cell
        rises = range(4 if block in (Block.LOG, Block.LEAVES) else 2)
        stands = [(x + dx, y - rise, z + dz) for dx, dz in SIDES for rise in rises]
        start = self._world.tick
        try:
            yield from self._walker.travel(stands, buried=block not in _ON_THE_SURFACE)
        except SkillFailed:
            if self._world.tick < start + 20:
                self._avoid_vein(cell, block)
            raise
        if PLAIN.get(found := self._world.get_block(*cell), found) == block:
            yield from self._dig(cell)

    def _avoid_vein(self, cell: Cell, block: Block) -> None:
        """Avoid a cell that has no route to it and, if it is a deep ore, the rest of its vein."""
        block_map = BlockMap.covering(self._world, [cell], margin=2)
        for x, y, z in block_map.cells(block_map.blocks == block).tolist() if block in _DEEP else [cell]:
            self._walker.avoid((x, y, z))

    def explore(self) -> Script:
        """Travel 40 blocks over the surface. It keeps one heading until that fails. Fails if it must stay indoors."""
        if self._walker.indoors:
            raise SkillFailed
        try:
            yield from self._walker.roam(self._heading, _ROAM_DISTANCE)
        except SkillFailed:
            self._heading += GOLDEN_ANGLE
            raise
