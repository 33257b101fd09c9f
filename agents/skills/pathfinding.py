"""Pathfinding: `BlockMap`, a copy of a box of blocks, and `Pathfinder`, an A* search over it.

A route may walk, jump, fall, swim, and dig level tunnels and staircases. It keeps away from lava, from blocks that hold
back water, from sand and gravel overhead and, where it can, from caves and cliffs. A mask is a boolean array over a
map's box, indexed [x, y, z].
"""

import heapq
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from voxelgym import Block, WorldView

from .block_types import FALLING, LAVA, PASSABLE, PLAIN, WATER
from .geometry import Cell

TOP = 127  # the highest y of a world
_TREE = frozenset({Block.LOG, Block.LEAVES})
# What a map holds for each block. A route keeps as clear of cactus, and of lily pads, which are no footing, as of lava.
_MAPPED = np.array([PLAIN.get(block, block) for block in range(256)], np.uint8)
_MAPPED[[Block.CACTUS, Block.LILY_PAD]] = Block.LAVA
_SEA_BED = 50  # open space under this height is taken for a cave, even if its roof is out of the box
_MARGIN = 9  # blocks round the ends of a route, in which it may make detours
_BLOCKED = 10_000  # the cost of a cell that must not be entered
_WALK, _JUMP, _CORNER, _SWIM, _CAVE, _CLIFF = 5, 8, 10, 20, 25, 15  # costs, in ticks
_MOST_FALL = 3  # blocks; a longer fall hurts
_HEURISTIC_WEIGHT = 1.6  # slightly longer routes, for a far shorter search


def beside(mask: np.ndarray) -> np.ndarray:
    """Return the cells that have one of the mask on any of their four sides."""
    found = np.zeros_like(mask)
    found[1:] |= mask[:-1]
    found[:-1] |= mask[1:]
    found[:, :, 1:] |= mask[:, :, :-1]
    found[:, :, :-1] |= mask[:, :, 1:]
    return found


def under(mask: np.ndarray, depth: int = 1) -> np.ndarray:
    """Return the cells that lie `depth` under one of the mask, or over one if it is negative. It wraps round in y."""
    return np.roll(mask, -depth, axis=1)


def around(mask: np.ndarray) -> np.ndarray:
    """Return the cells of the mask and their six neighbours."""
    return mask | beside(mask) | under(mask) | under(mask, -1)


def swept(start: Cell, end: Cell) -> list[Cell]:
    """Return the cells that must be open for one move of a route, in the order in which to dig them."""
    (x, y, z), (to_x, to_y, to_z) = start, end
    headroom = [(x, y + 2, z)] if to_y > y else []
    return headroom + [(to_x, level, to_z) for level in range(max(y, to_y) + 1, to_y - 1, -1)]


class BlockMap:
    """A copy of the blocks from `lo` to `hi` inclusive, cut to the world's height, and masks that are made on demand.

    Attributes:
        corner: The cell of `blocks[0, 0, 0]`.
        blocks: The block ids, indexed [x, y, z]. Every species of log is a LOG, and so on.
    """

    def __init__(self, world: WorldView, lo: Cell, hi: Cell) -> None:
        self.corner = lo[0], max(lo[1], 0), lo[2]
        self.blocks = _MAPPED.take(world.get_blocks(self.corner, (hi[0], min(hi[1], TOP), hi[2])))

    @classmethod
    def centred(cls, world: WorldView, centre: Cell, radius: int, half_height: int = 12) -> "BlockMap":
        """Return the map that reaches `radius` blocks from a cell along x and z, and `half_height` along y."""
        x, y, z = centre
        return cls(world, (x - radius, y - half_height, z - radius), (x + radius, y + half_height, z + radius))

    @classmethod
    def covering(cls, world: WorldView, cells: Collection[Cell], margin: int = _MARGIN) -> "BlockMap":
        """Return the map that holds some cells, with a margin on every side."""
        places = np.array(list(cells))
        lo, hi = (places.min(axis=0) - margin).tolist(), (places.max(axis=0) + margin).tolist()
        return cls(world, tuple(lo), tuple(hi))

    def __getitem__(self, cell: Cell) -> int:
        """Return the block id in a cell. What lies outside the box reads as bedrock."""
        x, y, z = cell[0] - self.corner[0], cell[1] - self.corner[1], cell[2] - self.corner[2]
        width, height, length = self.blocks.shape
        return self.blocks.item(x, y, z) if 0 <= x < width and 0 <= y < height and 0 <= z < length else Block.BEDROCK

    def any_of(self, blocks: Iterable[int]) -> np.ndarray:
        """Return the mask of the cells that hold one of some blocks."""
        table = np.zeros(256, bool)
        table[list(blocks)] = True
        return table[self.blocks]

    def find(self, *blocks: int) -> list[Cell]:
        """Return the cells that hold one of some blocks, sorted."""
        return [(x, y, z) for x, y, z in self.cells(self.any_of(blocks)).tolist()]

    def cells(self, mask: np.ndarray) -> np.ndarray:
        """Return the world coordinates of a mask's cells, with shape (n, 3)."""
        return np.argwhere(mask) + self.corner

    def mask(self, cells: Collection[Cell]) -> np.ndarray:
        """Return the mask of some cells. Those outside the box are left out."""
        found, places = np.zeros(self.blocks.shape, bool), np.array(list(cells), int).reshape(-1, 3) - self.corner
        found[tuple(places[((places >= 0) & (places < found.shape)).all(axis=1)].T)] = True
        return found

    @cached_property
    def water(self) -> np.ndarray:
        """The cells of water."""
        return self.any_of(WATER)

    @cached_property
    def lava(self) -> np.ndarray:
        """The cells of lava."""
        return self.any_of(LAVA)

    @cached_property
    def open(self) -> np.ndarray:
        """The cells that can be walked or swum through."""
        return self.any_of(PASSABLE)

    @cached_property
    def solid(self) -> np.ndarray:
        """The cells that are neither open nor lava."""
        return ~self.open & ~self.lava

    @cached_property
    def leaky(self) -> np.ndarray:
        """The cells that would let water in, or lay lava bare, if they were dug."""
        return beside(self.water) | under(self.water) | around(self.lava)

    @cached_property
    def under_falling(self) -> np.ndarray:
        """The cells that sand or gravel would fall into if they were dug."""
        return under(self.any_of(FALLING))

    @cached_property
    def roofed(self) -> np.ndarray:
        """The cells that are in the ground or have ground above them. Trees are no roof."""
        earth = self.solid & ~self.any_of(_TREE)
        roofed = np.cumsum(earth[:, ::-1], axis=1, dtype=np.uint8)[:, ::-1] > 0
        roofed[:, : max(_SEA_BED - self.corner[1], 0)] = True
        return roofed

    @cached_property
    def outdoors(self) -> np.ndarray:
        """The cells that are open to the sky, or next to one that is."""
        return around(self.open & ~self.roofed)


class Pathfinder:
    """Finds routes in a map. A route lists the cells of the player's feet from the start on, and its cost is in ticks.

    Args:
        block_map: The blocks. Routes keep off its outermost cells.
        dig_ticks: The cost of each block that may be dug.
        dug: The cells that the player dug itself, which are not caves.
        blocked: The mask of the cells that must not be entered.
    """

    def __init__(
        self, block_map: BlockMap, dig_ticks: Mapping[int, int], dug: Collection[Cell], blocked: np.ndarray
    ) -> None:
        table = np.full(256, _BLOCKED, np.int16)
        table[list(dig_ticks)] = list(dig_ticks.values())
        digging = np.where(block_map.open, 0, table[block_map.blocks])
        digging[(block_map.solid & block_map.leaky) | around(block_map.lava) | blocked] = _BLOCKED
        for axis in range(3):
            np.moveaxis(digging, axis, 0)[[0, -1]] = _BLOCKED
        np.moveaxis(digging, 1, 0)[-2] = _BLOCKED
        air = block_map.open & ~block_map.water
        cave = around(air & block_map.roofed & ~block_map.mask(dug))
        cliff = beside(air & under(air, -1) & under(air, -2) & under(air, -3) & under(air, -4))
        risks = _CAVE * cave + _SWIM * block_map.water + _CLIFF * cliff
        # The cost of a cell as the highest that a move clears: it must be dry, and hold up no sand or gravel.
        topmost = np.where(block_map.water | (block_map.solid & block_map.under_falling), _BLOCKED, digging)
        self._dig, self._dig_top, self._risk, self._solid, self._water = map(
            self._flat, (digging, topmost, risks, block_map.solid, block_map.water)
        )
        self._corner, self._rock = block_map.corner, dig_ticks[Block.STONE]
        self._up, self._east = block_map.blocks.shape[2], block_map.blocks[0].size  # strides of the flat arrays

    def route(self, start: Cell, goals: Collection[Cell], through_rock: bool, max_nodes: int) -> list[Cell] | None:
        """Return a route to any of some cells that lie together, or None if `max_nodes` expansions find none.

        `through_rock` makes the search greedy, as if all the way had to be dug.
        """
        to_x, to_y, to_z = (round(part) for part in np.mean(list(goals), axis=0))
        rock = self._rock * through_rock
        level, stair = _HEURISTIC_WEIGHT * (_WALK + 2 * rock), _HEURISTIC_WEIGHT * (_WALK + _JUMP + 3 * rock)

        def priority(cost: int, index: int) -> float:
            x, y, z = self._cell(index)
            rise, run = abs(y - to_y), abs(x - to_x) + abs(z - to_z)
            return cost + stair * rise + level * max(run - rise, 0)

        return self._search(start, {self._index(goal) for goal in goals}, priority, max_nodes=max_nodes)

    def route_to_nearest(self, start: Cell, goals: np.ndarray, max_cost: int) -> list[Cell] | None:
        """Return the cheapest route to any cell of a mask but `start`, or None if it costs `max_cost` or more."""
        ends = set(np.flatnonzero(goals).tolist()) - {self._index(start)}
        return self._search(start, ends, lambda cost, _: cost, max_cost=max_cost) if ends else None

    @staticmethod
    def _flat(values: np.ndarray) -> Any:
        """Return a flat memoryview, which Python indexes faster than an array."""
        return values.astype(np.int16).ravel().data

    def _index(self, cell: Cell) -> int:
        x, y, z = self._corner
        return (cell[0] - x) * self._east + (cell[1] - y) * self._up + cell[2] - z

    def _cell(self, index: int) -> Cell:
        x, rest = divmod(index, self._east)
        y, z = divmod(rest, self._up)
        return x + self._corner[0], y + self._corner[1], z + self._corner[2]

    def _moves(self, here: int, side: int) -> Iterator[tuple[int, int]]:
        """Yield each cell in which a move to one side can end, with the ticks of digging that it takes."""
        dig, top, solid, water, up = self._dig, self._dig_top, self._solid, self._water, self._up
        there = here + side
        if solid[there]:
            yield there + up, top[here + 2 * up] + top[there + 2 * up] + dig[there + up]
        ticks = top[there + up]
        for fall in range(_MOST_FALL + 1):
            ticks += dig[there]
            if ticks >= _BLOCKED or (fall > 1 and solid[there]):
                return
            if solid[there - up] or water[there]:
                yield there, ticks
            if water[there]:
                return
            there -= up

    def _search(
        self,
        start: Cell,
        ends: Container[int],
        priority: Callable[[int, int], float],
        max_nodes: int = 10**9,
        max_cost: int = 10**9,
    ) -> list[Cell] | None:
        """Run a best-first search. `priority` is given the cost so far and a cell's index. A swimmer does not dig."""
        first = self._index(start)
        queue, costs, previous = [(0.0, 0, first, 0)], {first: 0}, {first: first}
        while queue and (max_nodes := max_nodes - 1):
            _, cost, here, heading = heapq.heappop(queue)
            if here in ends:
                path = [here]
                while path[-1] != first:
                    path.append(previous[path[-1]])
                return [self._cell(index) for index in reversed(path)]
            for side in (1, -1, self._east, -self._east) if cost == costs[here] else ():
                for there, ticks in self._moves(here, side) if side != -heading else ():
                    if ticks >= _BLOCKED or (ticks and self._water[here]):
                        continue
                    total = cost + ticks + _WALK + self._risk[there] + _CORNER * (side != heading)
                    total += _JUMP * (there != here + side)
                    if total < costs.get(there, max_cost):
                        costs[there], previous[there] = total, here
                        heapq.heappush(queue, (priority(total, there), total, there, side))
        return None
