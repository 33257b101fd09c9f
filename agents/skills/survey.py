"""The blocks round a player, and routes through them."""

import heapq
import math
from collections.abc import Callable, Container, Iterator

import numpy as np

from voxelgym import Block, PlayerView, WorldView

from .body import REACH, feet_of
from .geometry import SIDES, Cell, Point, cell_of, centre_of, direction

WATER = frozenset({Block.WATER, Block.FLOWING_WATER})
OPEN = WATER | {Block.AIR, Block.SAPLING, Block.YELLOW_FLOWER, Block.RED_FLOWER, Block.TORCH}
LAVA = frozenset({Block.LAVA, Block.FLOWING_LAVA})
LOOK_AHEAD = 5  # cells of a route
# The time to get through a block, with the time to walk one block as the unit.
_DIG_COSTS: dict[int, float] = {
    **dict.fromkeys(OPEN, 0),
    **dict.fromkeys((Block.LOG, Block.LEAVES), 6),
    **dict.fromkeys((Block.DIRT, Block.GRASS, Block.SAND, Block.GRAVEL), 8),
    **dict.fromkeys((Block.BEDROCK, *LAVA), math.inf),
}
_ROCK_COST = 40
_SWIM_COST = 3
_SAFE_FALL = 3
_HALF_HEIGHT = 12
_HALF_BODY = 0.35


def swept(start: Cell, end: Cell) -> list[Cell]:
    """The cells that must be open to move between two places for the feet, in the order in which to dig them."""
    (x, y, z), (to_x, to_y, to_z) = start, end
    headroom = [(x, y + 2, z)] if to_y > y else []
    return headroom + [(to_x, level, to_z) for level in range(max(y, to_y) + 1, to_y - 1, -1)]


def place_on(route: list[Cell], reached: int, pos: Point, slack: float, last_slack: float) -> int:
    """The furthest cell of a route that a player has come to: within `slack` of its middle, along x and z."""
    for index in range(min(reached + LOOK_AHEAD, len(route) - 1), reached, -1):
        x, _, z = centre_of(route[index])
        near = max(abs(x - pos[0]), abs(z - pos[2])) < (last_slack if index == len(route) - 1 else slack)
        if near and -0.3 < pos[1] - route[index][1] < 1.3:
            return index
    return reached


class Survey:
    """A copy of a box of blocks. What lies outside it reads as bedrock."""

    def __init__(self, world: WorldView, centre: Cell, radius: int) -> None:
        half = np.array([radius, _HALF_HEIGHT, radius])
        self._corner: list[int] = (centre - half).tolist()
        self._blocks = world.get_blocks(self._corner, (centre + half).tolist())

    def __getitem__(self, cell: Cell) -> int:
        x, y, z = cell[0] - self._corner[0], cell[1] - self._corner[1], cell[2] - self._corner[2]
        width, height, _ = self._blocks.shape
        return self._blocks.item(x, y, z) if 0 <= x < width and 0 <= y < height and 0 <= z < width else Block.BEDROCK

    def find(self, block: Block) -> list[Cell]:
        return [(x, y, z) for x, y, z in (np.argwhere(self._blocks == block) + self._corner).tolist()]

    def is_bare(self, cell: Cell) -> bool:
        """Whether a block stands free on most sides, as a trunk does under its crown."""
        x, y, z = cell
        return sum(self[x + dx, y, z + dz] in OPEN for dx, dz in SIDES) >= 3

    def can_strike(self, eye: Point, yaw: float, pitch: float, target: Cell) -> bool:
        """Whether this line of sight meets the target within reach, with at most parts of trees before it."""
        points = eye + np.outer(np.arange(0, REACH - 0.1, 0.04), direction(yaw, pitch))
        for cell in dict.fromkeys(map(tuple, np.floor(points).astype(int).tolist())):
            if cell == target:
                return True
            if self[cell] not in OPEN and self[cell] not in (Block.LEAVES, Block.LOG):
                break
        return False

    def waypoint(self, player: PlayerView, route: list[Cell], reached: int) -> Cell:
        """The furthest of a route's next cells that is a straight walk away, which cuts the grid's corners."""
        pos, feet, cells = player.pos, feet_of(player), route[reached + 1 : reached + 1 + LOOK_AHEAD]
        level = (cell for cell in reversed(cells) if cell[1] == cells[0][1] == feet[1])
        return next((cell for cell in level if self._is_plain_walk(pos, cell)), cells[0])

    def _is_plain_walk(self, start: Point, end: Cell) -> bool:
        """Whether a body can walk straight to a cell, on level ground."""
        (x, _, z), (to_x, _, to_z), y = start, centre_of(end), end[1]
        steps = math.ceil(4 * math.hypot(to_x - x, to_z - z))
        for step in range(1, steps + 1):
            at_x, at_z = x + (to_x - x) * step / steps, z + (to_z - z) * step / steps
            if not self._holds_up(cell_of((at_x, y, at_z))):
                return False
            sides = -_HALF_BODY, _HALF_BODY
            corners = (cell_of((at_x + dx, y + up, at_z + dz)) for dx in sides for dz in sides for up in (0, 1))
            if any(self[corner] not in OPEN for corner in corners):
                return False
        return True

    def _holds_up(self, cell: Cell) -> bool:
        below = self[cell[0], cell[1] - 1, cell[2]]
        return self[cell] in WATER or (below not in OPEN and below not in LAVA)

    def _moves(self, cell: Cell) -> Iterator[tuple[Cell, float]]:
        x, y, z = cell
        for to_x, to_z in ((x + dx, z + dz) for dx, dz in SIDES):
            for to_y in range(y + 1, y - _SAFE_FALL - 1, -1):
                end = to_x, to_y, to_z
                if self._holds_up(end) and self[to_x, to_y + 1, to_z] not in WATER:
                    digging = sum(_DIG_COSTS.get(self[part], _ROCK_COST) for part in swept(cell, end))
                    yield end, 1 + abs(to_y - y) / 2 + digging + _SWIM_COST * (self[end] in WATER)
                    if to_y < y:
                        break

    def route(
        self, start: Cell, is_goal: Callable[[Cell], bool], shunned: Container[Cell], budget: float
    ) -> list[Cell] | None:
        """The quickest way to any goal, digging where that pays, from `start` on. None if it costs over `budget`."""
        queue, costs = [(0.0, start)], {start: 0.0}
        previous: dict[Cell, Cell] = {}
        while queue:
            cost, cell = heapq.heappop(queue)
            if cost > costs[cell]:
                continue
            if cell != start and is_goal(cell):
                path = [cell]
                while path[-1] != start:
                    path.append(previous[path[-1]])
                return path[::-1]
            for end, extra in self._moves(cell):
                if cost + extra < costs.get(end, budget) and end not in shunned:
                    costs[end], previous[end] = cost + extra, cell
                    heapq.heappush(queue, (cost + extra, end))
        return None
