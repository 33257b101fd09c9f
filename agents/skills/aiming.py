"""Which cell a line of sight meets, and which of a player's 15° aims meet a cell."""

import math
from collections.abc import Container, Iterator
from functools import cache

from voxelgym import Block, WorldView

from .body import REACH, TURN
from .geometry import Aim, Cell, Point, bearing, cell_of, centre_of, direction, wrapped
from .survey import OPEN

PASSABLE = OPEN | {Block.SNOW_LAYER, Block.BROWN_MUSHROOM, Block.RED_MUSHROOM, Block.WHEAT_CROP, Block.RAIL}
_WOBBLES = (0.03, 0.02, 0.01), (-0.03, -0.02, -0.01)  # a line that only grazes a cell does not count


def _cells_along(eye: Point, aim: Aim, reach: float) -> Iterator[Cell]:
    cell, heading = list(cell_of(eye)), direction(*aim)
    spans = [1 / abs(part) if abs(part) > 1e-9 else 1e9 for part in heading]
    exits = [spans[i] * (cell[i] + 1 - eye[i] if heading[i] > 0 else eye[i] - cell[i] + 1e-6) for i in range(3)]
    while (distance := min(exits)) < reach:
        axis = exits.index(distance)
        cell[axis] += 1 if heading[axis] > 0 else -1
        exits[axis] += spans[axis]
        yield cell[0], cell[1], cell[2]


class Sightlines:
    """The view from one place at one moment."""

    def __init__(self, world: WorldView, eye: Point, facing: Aim, pitch_limit: int) -> None:
        self._eye, self._facing, self._pitch_limit = eye, facing, pitch_limit
        self._block = cache(lambda cell: world.get_block(*cell))

    def aims(self, towards: Cell | None = None) -> list[Aim]:
        """All of them, or those roughly towards a cell, with the fewest turns first."""
        yaw, pitch = self._facing
        rights, downs = range(-11, 13), range(-12, 13)
        if towards is not None:
            to_yaw, to_pitch = bearing(self._eye, centre_of(towards))
            down = round((to_pitch - pitch) / TURN)
            downs = range(down - 3, down + 4)
            if abs(to_pitch) < 65:
                right = round(wrapped(to_yaw - yaw) / TURN)
                rights = range(right - 3, right + 4)
        turns = [(r, d) for d in downs if abs(pitch + TURN * d) <= self._pitch_limit for r in rights]
        turns.sort(key=lambda turn: 2.5 * abs(turn[0]) + abs(turn[1]))
        return [(yaw + TURN * right, pitch + TURN * down) for right, down in turns]

    def hit(self, aim: Aim, target: Cell | None = None, clear: Container[int] = PASSABLE) -> tuple[Cell, Cell] | None:
        """The first cell that is the target or is not clear, and the cell before it."""
        x, y, z = self._eye
        first, second = (self._trace((x + dx, y + dy, z + dz), aim, target, clear) for dx, dy, dz in _WOBBLES)
        return first if first == second else None

    def _trace(self, eye: Point, aim: Aim, target: Cell | None, clear: Container[int]) -> tuple[Cell, Cell] | None:
        before = cell_of(eye)
        for cell in _cells_along(eye, aim, REACH - 0.1):
            if cell == target or self._block(cell) not in clear:
                return cell, before
            before = cell
        return None

    def aim_at(self, cell: Cell) -> Aim | None:
        """Leaves may be in the way of a log, since they soon give."""
        clear = PASSABLE | {Block.LEAVES} if self._block(cell) == Block.LOG else PASSABLE
        return next((aim for aim in self.aims(cell) if (hit := self.hit(aim, cell, clear)) and hit[0] == cell), None)

    def sees(self, point: Point) -> bool:
        cells = _cells_along(self._eye, bearing(self._eye, point), math.dist(self._eye, point))
        return all(self._block(cell) in PASSABLE for cell in cells)
