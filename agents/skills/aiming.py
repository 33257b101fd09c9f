"""Aiming: ray casts through the blocks, the search for a yaw and pitch that hit a cell, and the choice of a turn."""

import math
from collections.abc import Container, Iterator
from functools import cache

from voxelgym import Block, WorldView

from .actions import TURN, Turns
from .block_types import PASSABLE, PLAIN
from .body import REACH
from .geometry import Aim, Cell, Point, bearing, cell_of, centre_of, direction, wrapped

Hit = tuple[Cell, Cell]  # the cell that a ray stops in, and the one before it, where a placed block would go
_JITTERS = (0.03, 0.02, 0.01), (-0.03, -0.02, -0.01)  # two rays must agree, so one that only grazes a cell misses
_SEARCH = 45  # degrees on each side of a cell's centre
_STEEP = 65  # degrees of pitch, beyond which any yaw may hit a cell
_YAW_COST = 2.5  # against 1 for a change of pitch: a turn aside has to be undone before walking on


def best_turn(error: float, turns: Turns, ways: tuple[str, str] = ("left", "right")) -> str | None:
    """Return the name of the turn that leaves the least error, or None if no turn lessens it.

    `error` is in degrees, and `ways` are the words for a negative and a positive one.
    """
    name = min(turns, key=lambda name: abs(abs(error) - turns[name]))
    return name.format(ways[error > 0]) if abs(error) > turns[name] / 2 + 1e-3 else None


def _cells_along(eye: Point, aim: Aim, reach: float) -> Iterator[Cell]:
    """Yield the cells that a ray enters within `reach` blocks, in order (a DDA voxel traversal)."""
    cell, heading = list(cell_of(eye)), direction(*aim)
    spans = [1 / abs(part) if abs(part) > 1e-9 else 1e9 for part in heading]
    exits = [spans[i] * (cell[i] + 1 - eye[i] if heading[i] > 0 else eye[i] - cell[i] + 1e-6) for i in range(3)]
    while (distance := min(exits)) < reach:
        axis = exits.index(distance)
        cell[axis] += 1 if heading[axis] > 0 else -1
        exits[axis] += spans[axis]
        yield cell[0], cell[1], cell[2]


class RayCaster:
    """Casts rays from one eye position. It caches the blocks that it reads, so make a new one once they change.

    The aims that it tries are `facing` plus multiples of `unit` degrees, up to `pitch_limit` degrees up and down.
    """

    def __init__(
        self, world: WorldView, eye: Point, facing: Aim = (0, 0), pitch_limit: int = 90, unit: int = TURN
    ) -> None:
        self._eye, self._facing, self._pitch_limit, self._unit = eye, facing, pitch_limit, unit
        self._block = cache(lambda cell: PLAIN.get(block := world.get_block(*cell), block))

    def aims(self, towards: Cell | None = None) -> list[Aim]:
        """Return every aim that turns can reach, or those roughly towards a cell, with the fewest turns first."""
        (yaw, pitch), unit = self._facing, self._unit
        half_circle, span = 180 // unit, _SEARCH // unit
        rights, downs = range(1 - half_circle, half_circle + 1), range(-half_circle, half_circle + 1)
        if towards is not None:
            to_yaw, to_pitch = bearing(self._eye, centre_of(towards))
            down = round((to_pitch - pitch) / unit)
            downs = range(down - span, down + span + 1)
            if abs(to_pitch) < _STEEP:
                right = round(wrapped(to_yaw - yaw) / unit)
                rights = range(right - span, right + span + 1)
        turns = [(r, d) for d in downs if abs(pitch + unit * d) <= self._pitch_limit for r in rights]
        turns.sort(key=lambda turn: _YAW_COST * abs(turn[0]) + abs(turn[1]))
        return [(yaw + unit * right, pitch + unit * down) for right, down in turns]

    def hit(self, aim: Aim, target: Cell | None = None, clear: Container[int] = PASSABLE) -> Hit | None:
        """Return where a ray first meets `target` or a block not in `clear`; None if out of reach or on an edge."""
        x, y, z = self._eye
        first, second = (self._trace((x + dx, y + dy, z + dz), aim, target, clear) for dx, dy, dz in _JITTERS)
        return first if first == second else None

    def _trace(self, eye: Point, aim: Aim, target: Cell | None, clear: Container[int]) -> Hit | None:
        before = cell_of(eye)
        for cell in _cells_along(eye, aim, REACH - 0.1):
            if cell == target or self._block(cell) not in clear:
                return cell, before
            before = cell
        return None

    def aim_at(self, cell: Cell) -> Aim | None:
        """Return the aim with the fewest turns that hits a cell, or None. Leaves may hide a log: they break fast."""
        clear = PASSABLE | {Block.LEAVES} if self._block(cell) == Block.LOG else PASSABLE
        return next((aim for aim in self.aims(cell) if (hit := self.hit(aim, cell, clear)) and hit[0] == cell), None)

    def aim_to_fill(self, cell: Cell) -> Aim | None:
        """Return the aim with the fewest turns at which a placed block goes into a cell, or None."""
        return next((aim for aim in self.aims(cell) if (hit := self.hit(aim)) and hit[1] == cell), None)

    def sees(self, point: Point) -> bool:
        """Return whether there is a line of sight to a point, at any distance."""
        cells = _cells_along(self._eye, bearing(self._eye, point), math.dist(self._eye, point))
        return all(self._block(cell) in PASSABLE for cell in cells)
