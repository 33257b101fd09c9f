"""The scripted experts of Maze: one keeps a map for the whole episode, and one only until it finds a target."""

import math
import random
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from voxelgym import UNKNOWN_BLOCK, Block
from voxelgym.state.mazes import CELL_PITCH

from ..skills.actions import Script
from .observing import ObservingExpert, Odometer, Place

_SIDES = ((0, 1), (1, 0), (0, -1), (-1, 0))
_LOOKAHEAD = 1.3  # blocks along the line between two cells' middles, to the point that it steers at
_ARRIVED = 1.2  # blocks from a cell's middle
_CORNERS = ((-1, -1), (-1, 1), (1, -1), (1, 1))  # from a cell's middle, where an object may stand


def _cell_of(place: tuple[float, float]) -> Place:
    """Return the middle of the cell that holds a place. An episode starts in the middle of one."""
    return CELL_PITCH * round(place[0] / CELL_PITCH), CELL_PITCH * round(place[1] / CELL_PITCH)


class _Map:
    """What has been seen at the level of the feet."""

    def __init__(self) -> None:
        self._free: set[Place] = set()
        self._known: set[Place] = set()
        self.objects: dict[int, Place] = {}  # by block id: its cell

    def add(self, voxels: np.ndarray, odometer: Odometer) -> None:
        """Add what the voxels show."""
        layer = voxels[len(voxels) // 2]
        self._free.update(odometer.places(layer == Block.AIR))
        known = layer != UNKNOWN_BLOCK
        for place, block in zip(odometer.places(known), layer[known].tolist(), strict=True):
            self._known.add(place)
            if block and place[0] % 2 and place[1] % 2:
                self.objects[block] = _cell_of(place)

    def is_unexplored(self, cell: Place) -> bool:
        """Return whether a cell may hold an object or a way on that has not been seen."""
        offsets = (*_CORNERS, *((2 * right, 2 * ahead) for right, ahead in _SIDES))
        return any((cell[0] + right, cell[1] + ahead) not in self._known for right, ahead in offsets)

    def first_step(self, start: Place, is_end: Callable[[Place], bool], draws: random.Random) -> Place | None:
        """Return the next cell on a shortest known route to another cell that passes a test. Ties are drawn."""
        firsts, queue, sides = {start: start}, deque([start]), draws.sample(_SIDES, len(_SIDES))
        while queue:
            x, z = cell = queue.popleft()
            if cell != start and is_end(cell):
                return firsts[cell]
            for right, ahead in sides:
                beyond = x + CELL_PITCH * right, z + CELL_PITCH * ahead
                if beyond not in firsts and (x + 2 * right, z + 2 * ahead) in self._free:
                    firsts[beyond] = beyond if cell == start else firsts[cell]
                    queue.append(beyond)
        return None


def _pursued(position: tuple[float, float], start: Place, end: Place) -> tuple[float, float]:
    """Return the point to steer at on the way between two cells, which keeps the body clear of corners."""
    right, ahead = (end[0] - start[0]) / CELL_PITCH, (end[1] - start[1]) / CELL_PITCH
    along = (position[0] - start[0]) * right + (position[1] - start[1]) * ahead + _LOOKAHEAD
    return start[0] + along * right, start[1] + along * ahead


class MazeExpert(ObservingExpert):
    """Plays Maze. It takes the shortest known route to the target, or else to the nearest cell that is unexplored.

    Raises:
        ValueError: If a player may start off the middle of a cell, which is where its map begins.
    """

    keeps_map = True

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        if (env.options["num_agents"] or 1) > 1 or env.options["terrain"] != "flat":
            raise ValueError(f"{type(self).__name__} needs a single agent, and a maze that is not from a saved world.")

    def navigate(self, odometer: Odometer) -> Script:
        """Walk from cell to cell, and choose the next in each."""
        known, draws, wanted, cell, viewpoint = _Map(), random.Random(0), self.wanted, (0, 0), None
        following = cell
        while True:
            if self.wanted != wanted:
                wanted, known, viewpoint = self.wanted, known if self.keeps_map else _Map(), None
                cell = following = _cell_of(odometer.position)
            if viewpoint != odometer.place:
                viewpoint = odometer.place
                known.add(self.seen["voxels"], odometer)
            if cell == following or math.dist(odometer.position, following) < _ARRIVED:
                cell, target = following, known.objects.get(wanted)
                step = target and known.first_step(cell, target.__eq__, draws)
                following = step or known.first_step(cell, known.is_unexplored, draws) or cell
            yield odometer.steer(cell if cell == following else _pursued(odometer.position, cell, following))


class ForgetfulMazeExpert(MazeExpert):
    """The same, but it loses its map whenever a new target is named. Within one search it still forgets nothing."""

    keeps_map = False
