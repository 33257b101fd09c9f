"""Navigator: travel through a world that is only partly known, with a new plan whenever the old one proves wrong.

A search takes what has not been seen for stone. So that it does not tunnel towards every goal that is out of sight, a
route may end early at a frontier: a place to stand that is next to the unknown, and from which there is more to see.
"""

import math
from collections import deque
from collections.abc import Callable, Collection, Generator
from functools import cached_property, partial

import numpy as np

from voxelgym import UNKNOWN_BLOCK, Block

from ..skills.actions import Script, SkillFailed
from ..skills.block_types import FALLING, LAVA, PASSABLE, WATER
from ..skills.geometry import SIDES, Cell, centre_of
from ..skills.pathfinding import TOP, BlockMap, Pathfinder, around, beside, swept, under
from ..skills.walking import Walker
from .controls import Hands
from .step_guard import PLAN_WORK

_SPAN, _GAIN = 28, 14  # blocks: the furthest goal of one search, and the approach to a further one that ends a leg
_MARGINS, _HEADROOM = (9, 36), 9  # blocks round a search's ends; the second is for when the first finds no route
_ON_FOOT, _SWIMMING = 8, 40  # ticks that a search expects each block to take
_NODES = 1500  # the limit of one search
_SEGMENT = 12  # moves that are walked before the route is checked again
_MOST_FAILURES, _TRAIL = 6, 4
_PLUGS = "dirt", "cobblestone"
_FALL_TICKS = 14  # for sand or gravel to come down
_LEAST_LOOKING = 100  # ticks
_FLUIDS = WATER | LAVA


def _gap(start: Cell, end: Cell, stair: float) -> float:
    """Return a measure in blocks of the way between two cells, on which a step up or down counts as `stair`."""
    rise, run = abs(start[1] - end[1]) * (stair > 0), abs(start[0] - end[0]) + abs(start[2] - end[2])
    return stair * rise + 0.9 * max(run - rise, 0) + 0.1 * run


class _SeenMap(BlockMap):
    """A map of what has been seen.

    Attributes:
        unseen: The mask of the cells that read as stone only because they have not been seen.
    """

    def __init__(self, hands: Hands, lo: Cell, hi: Cell) -> None:
        super().__init__(hands.world, lo, hi)
        self._remembered = hands.seen.memory.read(self.corner, (hi[0], min(hi[1], TOP), hi[2]))
        self.unseen = self._remembered == UNKNOWN_BLOCK

    def remembered(self, cell: Cell) -> int:
        """Return what was known of a cell of the box when the map was made."""
        return self._remembered.item(*(part - low for part, low in zip(cell, self.corner, strict=True)))

    def holding(self, blocks: list[int]) -> np.ndarray:
        """Return the mask of the cells that have been seen to hold exactly one of some blocks."""
        return np.isin(self._remembered, blocks)

    @cached_property
    def roofed(self) -> np.ndarray:
        """The cells that have been seen to have ground above them."""
        earth = self.solid & ~self.unseen & ~self.any_of((Block.LOG, Block.LEAVES))
        return np.logical_or.accumulate(earth[:, ::-1], axis=1)[:, ::-1]

    @cached_property
    def frontier(self) -> np.ndarray:
        """The open cells whose floor, or what is beside them at the height of the feet or head, has not been seen."""
        return self.open & ((near := beside(self.unseen)) | under(near) | under(self.unseen, -1))


Plan = tuple[list[Cell], _SeenMap]  # a route, and the map that it was found on


class _Ends:
    """The flat indices at which a search may end."""

    def __init__(self, mask: np.ndarray, also: Callable[[int], bool]) -> None:
        self._mask, self._also = mask.tobytes(), also

    def __contains__(self, index: object) -> bool:
        return isinstance(index, int) and (self._mask[index] != 0 or self._also(index))


class _Search(Pathfinder):
    def towards(
        self, start: Cell, ends: np.ndarray, left: Callable[[Cell], float], enough: float, weight: float, nodes: int
    ) -> list[Cell] | None:
        """Return a route to a cell of a mask, or to one with under `enough` blocks `left`, at `weight` ticks each."""
        accepted = _Ends(ends, lambda index: enough > 0 and left(self._cell(index)) < enough)
        return self._search(start, accepted, lambda cost, index: cost + weight * left(self._cell(index)), nodes)


class Navigator(Walker):
    """A walker for a `SeenWorld`.

    Attributes:
        cells_walked: The moves that it has made along routes.
        shunned: The ids of the blocks that routes must not touch.
        spared: The cells that routes must not dig.
    """

    def __init__(self, hands: Hands) -> None:
        super().__init__(hands)
        self._hands, self._seen = hands, hands.seen
        self._visited: set[Cell] = set()  # frontiers that have been stood on
        self._trail = deque[Cell](maxlen=_TRAIL)
        self._pursuit = (0, 0, 0), math.inf, 0  # the goal of the last plan, the least gap to it so far, and its tick
        self.cells_walked, self.shunned, self.spared = 0, list[int](), list[Cell]()

    def blocked(self, block_map: BlockMap) -> np.ndarray:
        """Return the mask of the cells that are being avoided, and of the last floors, which are the way back."""
        floors = block_map.mask([*(self._above(cell, -1) for cell in self._trail), *self.spared])
        blocked = super().blocked(block_map) | (floors & block_map.solid)
        if self.shunned and isinstance(block_map, _SeenMap):
            blocked |= around(block_map.holding(self.shunned))
        return blocked

    def is_avoided(self, cell: Cell) -> bool:
        """Return whether a cell could not be reached of late."""
        return self._avoided.get(cell, 0) > self._seen.tick

    def is_roofed(self, cell: Cell) -> bool:
        """Return whether a cell has been seen to have something over it that is no part of a tree."""
        names = self._hands.block_names
        above = set(self._seen.column_over(self._above(cell))) - PASSABLE - {UNKNOWN_BLOCK}
        return any(not names[block].endswith(("log", "leaves")) for block in above)

    def can_tunnel_to(self, cell: Cell) -> bool:
        """Return whether a cell is underground, and the player has a pickaxe to dig there with."""
        return self.is_roofed(cell) and self._hands.pickaxe() is not None

    def can_stand(self, cell: Cell) -> bool:
        """Return whether a cell has a floor or is water, as far as is known."""
        return self._holds_up(cell) and self._seen.get_block(*self._above(cell, -1)) not in LAVA

    def touches_fluid(self, cell: Cell, fluids: Collection[int] = _FLUIDS) -> bool:
        """Return whether a fluid has been seen beside or over a cell, or lava under it."""
        (x, y, z), memory = cell, self._seen.memory
        near = [(x, y + 1, z), *((x + dx, y, z + dz) for dx, dz in SIDES)]
        return any(memory[other] in fluids for other in near) or memory[x, y - 1, z] in LAVA

    def travel(
        self, goals: Collection[Cell], buried: bool = False, max_cells: int | None = None, any_height: bool = False
    ) -> Script:
        """Go to any one of some cells that lie together. Fails if there seems to be no way.

        Args:
            goals: The cells for the feet.
            buried: Whether to dig towards them, rather than look for a way on foot.
            max_cells: Stop after about this many moves.
            any_height: Whether only their x and z matter.
        """
        failures, last = 0, None if max_cells is None else self.cells_walked + max_cells
        columns = {(x, z) for x, _, z in goals}
        while last is None or self.cells_walked < last:
            yield from self.land()
            start, walked = self._footing(), self.cells_walked
            if start in goals or (any_height and start[::2] in columns):
                yield from self._centre(start)
                return
            self._visited.add(start)
            route, block_map = self._choose(start, goals, buried, any_height)
            try:
                yield from self._follow_while_safe(route[: None if last is None else last - walked + 1], block_map)
            except SkillFailed:
                failures += 1
            else:
                failures = failures + 1 if self.cells_walked == walked else max(failures - 1, 0)
            if failures > _MOST_FAILURES:
                raise SkillFailed

    def _should_dig(self, start: Cell, goal: Cell) -> bool:
        """Return whether the time spent on foot without getting nearer to a goal would have dug half of the way."""
        (last_goal, least, since), gap, tick = self._pursuit, _gap(start, goal, 1.5), self._seen.tick
        if math.dist(goal, last_goal) > 4 or gap < least - 0.5:
            least, since = gap, tick
        self._pursuit = goal, least, since
        return tick - since > max(least * self._hands.dig_ticks()[Block.STONE], _LEAST_LOOKING)

    def _choose(self, start: Cell, goals: Collection[Cell], buried: bool, any_height: bool) -> Plan:
        """Return a plan that digs, if that is asked for or walking has not helped, and otherwise one on foot."""
        if buried:
            return self._plan(start, goals, True, any_height)
        if not any_height and self._should_dig(start, min(goals)):
            try:
                plan = self._plan(start, goals, True, any_height)
                self._pursuit = self._pursuit[0], 0.0, self._pursuit[2]  # so that it digs on, though it gets nearer
                return plan
            except SkillFailed:
                self.forget_goal()
        return self._plan(start, goals, False, any_height)

    def forget_goal(self) -> None:
        """Start afresh in counting the time spent on a goal."""
        self._pursuit = self._pursuit[0], math.inf, 0

    def _plan(self, start: Cell, goals: Collection[Cell], buried: bool, any_height: bool) -> Plan:
        """Return a route to the goals, to a frontier or some way towards them, and its map. Fails if there is none."""
        self._seen.guard.count(PLAN_WORK)
        middle = np.mean(list(goals), axis=0).round()
        offset = (middle - start) * (1, not any_height, 1)
        span, target = max(int(np.abs(offset).max()), 1), tuple(middle.astype(int).tolist())
        corners = np.array([start, start + (offset * min(_SPAN / span, 1)).round().astype(int)])
        left = partial(_gap, end=target, stair=0 if any_height else 2.2 if buried else 1.5)
        enough = left(start) - _GAIN if span > _SPAN else 0
        costs = self._hands.dig_ticks()
        in_rock = 1.6 * (5 + 2 * costs[Block.STONE])
        for margin in _MARGINS:
            reach = margin, _HEADROOM, margin
            block_map = _SeenMap(self._hands, (corners.min(0) - reach).tolist(), (corners.max(0) + reach).tolist())
            ends = block_map.mask(goals)
            if any_height:
                ends = block_map.open & block_map.mask([(x, start[1], z) for x, _, z in goals]).any(1, keepdims=True)
            if not buried:
                ends = ends | (block_map.frontier & ~block_map.mask(self._visited))
            search = _Search(block_map, costs, self._hands.dug, self.blocked(block_map))
            tries = (
                [(_ON_FOOT, _NODES // 10)] * (span <= _SPAN) if buried else [(_ON_FOOT, _NODES), (_SWIMMING, _NODES)]
            )
            for weight, nodes in (*tries, (in_rock, _NODES)):
                route = search.towards(start, ends, left, enough, weight, nodes)
                if route:
                    return route, block_map
            if buried:
                break
        raise SkillFailed

    def _follow_while_safe(self, route: list[Cell], block_map: _SeenMap) -> Script:
        """Follow a route for as long as what comes into sight agrees with its map."""
        at = 0
        while at < len(route) - 1:
            if not self._is_as_planned(route[at], route[at + 1], block_map):
                if at == 0:
                    self.avoid(route[1])
                return
            end = at + 1
            while end < min(at + _SEGMENT, len(route) - 1) and self._is_known(route[end], route[end + 1]):
                if not self._is_as_planned(route[end], route[end + 1], block_map):
                    break
                end += 1
            tick = self._seen.tick
            yield from self.follow(route[at : end + 1])
            if self._seen.tick == tick:  # a swimmer counts as being in a cell while it is still at its edge
                yield self.step_towards(centre_of(route[end]), jump=self.controller.swimming)
            self.cells_walked += end - at
            self._trail.extend(route[at:end])
            at = end

    def _is_known(self, here: Cell, ahead: Cell) -> bool:
        return all(self._seen.memory[cell] != UNKNOWN_BLOCK for cell in (*swept(here, ahead), self._above(ahead, -1)))

    def _is_as_planned(self, here: Cell, ahead: Cell, block_map: _SeenMap) -> bool:
        """Return whether a move is safe, and nothing has been seen in its way that calls for a new plan."""
        for cell in swept(here, ahead):
            before, now = block_map.remembered(cell), self._seen.memory[cell]
            if self.touches_fluid(cell, LAVA if now in PASSABLE else _FLUIDS):
                return False
            if now != before and cell not in self._hands.dug:
                is_rock = now not in PASSABLE | LAVA and self.controller.content.blocks[self._name(now)].hardness
                if not (before == UNKNOWN_BLOCK and is_rock):
                    return False
        return self.can_stand(ahead)

    def _name(self, block: int) -> str:
        return self._hands.block_names[block]

    def plug(self, cell: Cell) -> Script:
        """Fill a cell that a fluid is about to come through, if there is something to fill it with."""
        hands = self._hands
        item = next((item for item in _PLUGS if item in hands.items and hands.player.count(item)), None)
        if item and (aim := hands.rays().aim_to_fill(cell)):
            yield from hands.face(*aim)
            yield f"place_{item}"

    def _dig_way(self, here: Cell, ahead: Cell) -> Generator[str, None, None]:
        """Clear one move, and let any sand or gravel come down. Fails on laying a fluid bare."""
        for _ in range(16):
            if not (obstacles := self._obstacles(here, ahead)):
                return
            if self.touches_fluid(cell := obstacles[0]):
                raise SkillFailed
            was_hidden = self._seen.memory[over := self._above(cell)] == UNKNOWN_BLOCK
            yield from self.controller.dig(cell)
            if self.touches_fluid(cell):
                yield from self.plug(cell)
                raise SkillFailed
            if self._seen.memory[over] in FALLING or (was_hidden and self.controller.is_clear(over)):
                yield from self.controller.wait(_FALL_TICKS)
        raise SkillFailed
