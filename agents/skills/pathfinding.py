"""Routes that may go through rock: level tunnels and staircases, which keep clear of fluids, caves and loose roofs."""

import heapq
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from voxelgym import Block, WorldView

from .aiming import PASSABLE
from .geometry import Cell
from .survey import LAVA, WATER

TOP = 127
LOOSE = frozenset({Block.SAND, Block.GRAVEL})
_TREE = frozenset({Block.LOG, Block.LEAVES})
_SEA_BED = 50  # open space under this height is taken for a cave, even if its roof is out of the box
_MARGIN = 9
_BARRED = 10_000
_WALK, _JUMP, _CORNER, _SWIM, _CAVE, _BRINK = 5, 8, 10, 20, 25, 15  # in ticks
_MOST_FALL = 3
_GREED = 1.6  # the weight of the estimate: slightly longer routes, for a far shorter search


def among(blocks: np.ndarray, kinds: Iterable[int]) -> np.ndarray:
    table = np.zeros(256, bool)
    table[list(kinds)] = True
    return table[blocks]


def beside(mask: np.ndarray) -> np.ndarray:
    """The cells that have one of the mask on any of their four sides."""
    found = np.zeros_like(mask)
    found[1:] |= mask[:-1]
    found[:-1] |= mask[1:]
    found[:, :, 1:] |= mask[:, :, :-1]
    found[:, :, :-1] |= mask[:, :, 1:]
    return found


def under(mask: np.ndarray, depth: int = 1) -> np.ndarray:
    """The cells that lie `depth` under one of the mask, or over one if it is negative."""
    return np.roll(mask, -depth, axis=1)


def around(mask: np.ndarray) -> np.ndarray:
    return mask | beside(mask) | under(mask) | under(mask, -1)


class Ground:
    """A box of blocks, and masks of what matters to a digger."""

    def __init__(self, world: WorldView, lo: Cell, hi: Cell) -> None:
        self.corner = lo[0], max(lo[1], 0), lo[2]
        self.blocks = world.get_blocks(self.corner, (hi[0], min(hi[1], TOP), hi[2]))
        self.water, self.lava = among(self.blocks, WATER), among(self.blocks, LAVA)
        self.open = among(self.blocks, PASSABLE)
        self.solid = ~self.open & ~self.lava
        self.leaky = beside(self.water) | under(self.water) | around(self.lava)
        self.overhung = under(among(self.blocks, LOOSE))
        earth = self.solid & ~among(self.blocks, _TREE)
        self.roofed = np.cumsum(earth[:, ::-1], axis=1, dtype=np.uint8)[:, ::-1] > 0
        self.roofed[:, : max(_SEA_BED - self.corner[1], 0)] = True

    def cells(self, mask: np.ndarray) -> np.ndarray:
        return np.argwhere(mask) + self.corner

    def mask(self, cells: Collection[Cell]) -> np.ndarray:
        found, places = np.zeros_like(self.open), np.array(list(cells), int).reshape(-1, 3) - self.corner
        found[tuple(places[((places >= 0) & (places < found.shape)).all(axis=1)].T)] = True
        return found

    def outdoors(self) -> np.ndarray:
        """Under the sky, or one block away from it."""
        return around(self.open & ~self.roofed)


def ground_between(world: WorldView, cells: Collection[Cell], margin: int = _MARGIN) -> Ground:
    places = np.array(list(cells))
    lo, hi = (places.min(axis=0) - margin).tolist(), (places.max(axis=0) + margin).tolist()
    return Ground(world, tuple(lo), tuple(hi))


class Router:
    """A* over a box. `dig_ticks` has each block that may be dug, and `known` the cells that the player dug itself."""

    def __init__(
        self, ground: Ground, dig_ticks: Mapping[int, int], known: Collection[Cell], barred: np.ndarray
    ) -> None:
        table = np.full(256, _BARRED, np.int16)
        table[list(dig_ticks)] = list(dig_ticks.values())
        digging = np.where(ground.open, 0, table[ground.blocks])
        digging[(ground.solid & ground.leaky) | around(ground.lava) | barred] = _BARRED
        for axis in range(3):
            np.moveaxis(digging, axis, 0)[[0, -1]] = _BARRED
        np.moveaxis(digging, 1, 0)[-2] = _BARRED
        air = ground.open & ~ground.water
        cave = around(air & ground.roofed & ~ground.mask(known))
        brink = beside(air & under(air, -1) & under(air, -2) & under(air, -3) & under(air, -4))
        risks = _CAVE * cave + _SWIM * ground.water + _BRINK * brink
        topmost = np.where(ground.water | (ground.solid & ground.overhung), _BARRED, digging)
        self._dig, self._dig_top, self._risk, self._solid, self._water = map(
            self._flat, (digging, topmost, risks, ground.solid, ground.water)
        )
        self._corner, self._rock = ground.corner, dig_ticks[Block.STONE]
        self._up, self._east = ground.blocks.shape[2], ground.blocks[0].size

    @staticmethod
    def _flat(values: np.ndarray) -> Any:
        return values.astype(np.int16).ravel().data

    def _index(self, cell: Cell) -> int:
        x, y, z = self._corner
        return (cell[0] - x) * self._east + (cell[1] - y) * self._up + cell[2] - z

    def _cell(self, index: int) -> Cell:
        x, rest = divmod(index, self._east)
        y, z = divmod(rest, self._up)
        return x + self._corner[0], y + self._corner[1], z + self._corner[2]

    def _moves(self, here: int, side: int) -> Iterator[tuple[int, int]]:
        """Where a step to one side can end, each with the ticks of digging."""
        dig, top, solid, water, up = self._dig, self._dig_top, self._solid, self._water, self._up
        there = here + side
        if solid[there]:
            yield there + up, top[here + 2 * up] + top[there + 2 * up] + dig[there + up]
        ticks = top[there + up]
        for fall in range(_MOST_FALL + 1):
            ticks += dig[there]
            if ticks >= _BARRED or (fall > 1 and solid[there]):
                return
            if solid[there - up] or water[there]:
                yield there, ticks
            if water[there]:
                return
            there -= up

    def route(self, start: Cell, goals: Collection[Cell], through_rock: bool, patience: int) -> list[Cell] | None:
        """Tries up to `patience` cells. `through_rock` makes the search greedy, as if all the way had to be dug."""
        first, ends = self._index(start), {self._index(goal) for goal in goals}
        to_x, to_y, to_z = (round(part) for part in np.mean(list(goals), axis=0))
        rock = self._rock * through_rock
        level, stair = _GREED * (_WALK + 2 * rock), _GREED * (_WALK + _JUMP + 3 * rock)
        queue, costs, previous = [(0.0, 0, first, 0)], {first: 0}, {first: first}
        while queue and (patience := patience - 1):
            _, cost, here, heading = heapq.heappop(queue)
            if here in ends:
                path = [here]
                while path[-1] != first:
                    path.append(previous[path[-1]])
                return [self._cell(index) for index in reversed(path)]
            for side in (1, -1, self._east, -self._east) if cost == costs[here] else ():
                for there, ticks in self._moves(here, side) if side != -heading else ():
                    if ticks >= _BARRED or (ticks and self._water[here]):
                        continue
                    total = cost + ticks + _WALK + self._risk[there] + _CORNER * (side != heading)
                    total += _JUMP * (there != here + side)
                    if total < costs.get(there, total + 1):
                        costs[there], previous[there] = total, here
                        x, y, z = self._cell(there)
                        rise, run = abs(y - to_y), abs(x - to_x) + abs(z - to_z)
                        heapq.heappush(queue, (total + stair * rise + level * max(run - rise, 0), total, there, side))
        return None
