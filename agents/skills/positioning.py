"""How bad a fighter's next steps would be. Places are as in enemy_tracking.py."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from .enemy_tracking import ARROW_SPEED, FUSE_STARTS, FUSE_STOPS, SHOOTING_RANGE, Foe

_PUSH, _DRAG = 0.098, 0.546  # of a walk
_HALF_BODY = 0.3
_ARROW_MARGIN = 0.6  # from the middle of a body, along an axis
_CLEAR_MISS = 0.5  # beyond that margin
_HORIZON = 4  # ticks
# The distances to keep, in blocks.
_SWORD_TIP, _CLOSE_IN, _OUT_OF_REACH, _DODGING_RANGE, _ELBOW_ROOM, _SPARE = 3.0, 2.4, 2.7, 10.0, 2.0, 0.3
# Costs, with a block's error in the distance to the quarry as the unit.
_ARROW_COST, _BLOW_COST, _BLAST_COST, _ARCHER_COST, _WALL_COST = 8.0, 4.0, 2.0, 0.15, 0.5


class Ring(NamedTuple):
    """The open floor."""

    least_x: float
    least_z: float
    most_x: float
    most_z: float

    @property
    def middle(self) -> complex:
        return complex(self.least_z + self.most_z, -self.least_x - self.most_x) / 2

    def clamp(self, place: complex) -> complex:
        x = min(max(-place.imag, self.least_x + _HALF_BODY), self.most_x - _HALF_BODY)
        return complex(min(max(place.real, self.least_z + _HALF_BODY), self.most_z - _HALF_BODY), -x)

    def clearances(self, place: complex) -> tuple[float, float]:
        x, z = -place.imag, place.real
        return min(x - self.least_x, self.most_x - x), min(z - self.least_z, self.most_z - z)


class Course(NamedTuple):
    """Where a fighter goes if it keeps a step pressed."""

    ring: Ring
    start: complex
    velocity: complex
    step: complex  # as a share of a walk

    def at(self, ticks: float) -> complex:
        coast = (1 - _DRAG**ticks) / (1 - _DRAG)
        pushed = _PUSH * (ticks - _DRAG * coast) / (1 - _DRAG)
        return self.ring.clamp(self.start + self.velocity * coast + self.step * pushed)


def _exposure(course: Course, source: complex, way: complex, delay: int) -> float:
    """For an arrow that leaves `source` along the unit `way`, `delay` ticks from now. Over 1 for a square hit."""
    along = ((course.at(delay) - source) / way).real
    if along < -_ARROW_MARGIN:
        return 0.0
    flight = max(math.ceil((along - _ARROW_MARGIN) / ARROW_SPEED), 1)
    miss = abs(((course.at(delay + flight) - source) / way).imag)
    width = _ARROW_MARGIN * (abs(way.real) + abs(way.imag))
    return min(max(1 - (miss - width) / _CLEAR_MISS, 0.0), 1.0) + 0.5 * max(1 - miss / width, 0.0)


def _arrow_risk(course: Course, foe: Foe) -> float:
    if foe.kind == "arrow" and foe.motion:
        return _exposure(course, foe.place, foe.motion / abs(foe.motion), 0)
    if foe.kind == "skeleton" and foe.shot_in <= _HORIZON:
        aim = course.at(foe.shot_in) - foe.place
        if 0 < abs(aim) < SHOOTING_RANGE + _SPARE:
            return _exposure(course, foe.place, aim / abs(aim), max(foe.shot_in - 1, 0))
    return 0.0


def arrow_danger(course: Course, foes: Sequence[Foe]) -> float:
    return _ARROW_COST * sum(_arrow_risk(course, foe) for foe in foes)


def _spacing_cost(foe: Foe, gap: float, is_quarry: bool) -> float:
    if foe.kind == "skeleton":
        return abs(gap - _CLOSE_IN) if is_quarry else _ARCHER_COST * max(_DODGING_RANGE - gap, 0) ** 2
    cost = _BLOW_COST * max((FUSE_STARTS + _SPARE if foe.kind == "creeper" else _OUT_OF_REACH) - gap, 0)
    if foe.swelling:
        return cost + _BLAST_COST * max(FUSE_STOPS + _SPARE - gap, 0)
    return cost + is_quarry * abs(gap - _SWORD_TIP)


def danger(course: Course, foes: Sequence[Foe], quarry: Foe | None) -> float:
    """`quarry` is the foe that the fighter wants within reach of its sword."""
    end = course.at(_HORIZON)
    cost = _WALL_COST * sum(max(_ELBOW_ROOM - room, 0) for room in course.ring.clearances(end))
    for foe in foes:
        if foe.kind != "arrow":
            cost += _spacing_cost(foe, abs(foe.place + foe.motion * _HORIZON - end), foe is quarry)
    return cost + arrow_danger(course, foes)
