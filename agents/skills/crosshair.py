"""Putting the crosshair on a block, with turns of fixed sizes."""

import itertools
import math
from collections.abc import Callable, Mapping

from voxelgym import PlayerView

from ..experts.base import Script
from .body import REACH, TURN, eye_of
from .geometry import Aim, Cell, Point, bearing, cell_of, centre_of, direction, wrapped
from .survey import OPEN, Survey

Turns = Mapping[str, int]  # the degrees of the actions <name>_left, <name>_right, <name>_up and <name>_down
COARSE: Turns = {"turn": TURN}
FINE: Turns = {"turn": TURN, "nudge": 5}
_SEARCH = 45  # degrees on each side of a cell's centre
_GRAZE = 1e-3  # a line this near an edge may meet either face


def _trace(survey: Survey, eye: Point, aim: Aim) -> tuple[Cell, Cell] | None:
    """The first block within reach on a line of sight, and the cell before it. None if it is in doubt."""
    way, cell = direction(*aim), cell_of(eye)
    while True:
        (distance, axis), (second, _), _ = sorted(
            ((cell[axis] + (speed > 0) - eye[axis]) / speed if speed else math.inf, axis)
            for axis, speed in enumerate(way)
        )
        if distance > REACH - _GRAZE or second - distance < _GRAZE:
            return None
        step = 1 if way[axis] > 0 else -1
        before, cell = cell, (cell[0] + step * (axis == 0), cell[1] + step * (axis == 1), cell[2] + step * (axis == 2))
        if survey[cell] not in OPEN:
            return cell, before


def _search(player: PlayerView, cell: Cell, turns: Turns, suits: Callable[[Point, Aim], bool]) -> Aim | None:
    eye, unit, yaw, pitch = eye_of(player), min(turns.values()), player.yaw, player.pitch
    to_yaw, to_pitch = bearing(eye, centre_of(cell))
    yaw, pitch = yaw + unit * round(wrapped(to_yaw - yaw) / unit), pitch + unit * round((to_pitch - pitch) / unit)
    offsets = sorted(itertools.product(range(-_SEARCH, _SEARCH + 1, unit), repeat=2), key=lambda o: math.hypot(*o))
    aims = ((yaw + right, pitch + down) for right, down in offsets if abs(pitch + down) <= 90)
    return next((aim for aim in aims if suits(eye, aim)), None)


def aim_to_dig(survey: Survey, player: PlayerView, cell: Cell, turns: Turns) -> Aim | None:
    return _search(player, cell, turns, lambda eye, aim: (_trace(survey, eye, aim) or (None, None))[0] == cell)


def aim_to_place(survey: Survey, player: PlayerView, cell: Cell, turns: Turns) -> Aim | None:
    return _search(player, cell, turns, lambda eye, aim: (_trace(survey, eye, aim) or (None, None))[1] == cell)


def best_turn(error: float, turns: Turns, ways: tuple[str, str] = ("left", "right")) -> str | None:
    """The turn that leaves the least error. None if no turn lessens it."""
    name = min(turns, key=lambda name: abs(abs(error) - turns[name]))
    return f"{name}_{ways[error > 0]}" if abs(error) > turns[name] / 2 + _GRAZE else None


def look(player: PlayerView, aim: Aim, turns: Turns = COARSE) -> Script:
    while turn := best_turn(wrapped(aim[0] - player.yaw), turns):
        yield turn
    while turn := best_turn(aim[1] - player.pitch, turns, ("up", "down")):
        yield turn
