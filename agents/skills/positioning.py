"""The cost of a fighter's next moves in an arena: arrows, blows, blasts and walls. Places are as in enemy_tracking."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from .enemy_tracking import ARROW_SPEED, FUSE_STARTS, FUSE_STOPS, SHOOTING_RANGE, Enemy

_ACCELERATION, _DRAG = 0.098, 0.546  # of walking: blocks a tick gained, and the share of speed kept, in a tick
_HALF_BODY = 0.3
_ARROW_MARGIN = 0.6  # from the middle of a body, along an axis
_CLEAR_MISS = 0.5  # blocks beyond that margin, at which an arrow is no risk
_HORIZON = 4  # ticks that it looks ahead
# The distances to keep, in blocks.
_SWORD_TIP, _CLOSE_IN, _OUT_OF_REACH, _DODGING_RANGE, _WALL_GAP, _SPARE = 3.0, 2.4, 2.7, 10.0, 2.0, 0.3
# Costs, with a block's error in the distance to the target as the unit.
_ARROW_COST, _BLOW_COST, _BLAST_COST, _ARCHER_COST, _WALL_COST = 8.0, 4.0, 2.0, 0.15, 0.5


class Bounds(NamedTuple):
    """The edges of the arena's floor."""

    min_x: float
    min_z: float
    max_x: float
    max_z: float

    @property
    def middle(self) -> complex:
        """The place in the middle of the floor."""
        return complex(self.min_z + self.max_z, -self.min_x - self.max_x) / 2

    def clamp(self, place: complex) -> complex:
        """Return the nearest place at which a body is clear of the walls."""
        x = min(max(-place.imag, self.min_x + _HALF_BODY), self.max_x - _HALF_BODY)
        return complex(min(max(place.real, self.min_z + _HALF_BODY), self.max_z - _HALF_BODY), -x)

    def clearances(self, place: complex) -> tuple[float, float]:
        """Return the distance to the nearest wall along x, and along z."""
        x, z = -place.imag, place.real
        return min(x - self.min_x, self.max_x - x), min(z - self.min_z, self.max_z - z)


class Trajectory(NamedTuple):
    """Where a fighter goes if it keeps one movement key pressed."""

    bounds: Bounds
    start: complex
    velocity: complex
    step: complex  # as a share of a walk

    def at(self, ticks: float) -> complex:
        """Return its place after some ticks."""
        coast = (1 - _DRAG**ticks) / (1 - _DRAG)
        pushed = _ACCELERATION * (ticks - _DRAG * coast) / (1 - _DRAG)
        return self.bounds.clamp(self.start + self.velocity * coast + self.step * pushed)


def _hit_risk(trajectory: Trajectory, source: complex, way: complex, delay: int) -> float:
    """Return from 0 (a miss) to 1.5 (dead centre), for an arrow shot from `source` along `way` in `delay` ticks."""
    along = ((trajectory.at(delay) - source) / way).real
    if along < -_ARROW_MARGIN:
        return 0.0
    flight = max(math.ceil((along - _ARROW_MARGIN) / ARROW_SPEED), 1)
    miss = abs(((trajectory.at(delay + flight) - source) / way).imag)
    width = _ARROW_MARGIN * (abs(way.real) + abs(way.imag))
    return min(max(1 - (miss - width) / _CLEAR_MISS, 0.0), 1.0) + 0.5 * max(1 - miss / width, 0.0)


def _arrow_risk(trajectory: Trajectory, enemy: Enemy) -> float:
    if enemy.kind == "arrow" and enemy.motion:
        return _hit_risk(trajectory, enemy.place, enemy.motion / abs(enemy.motion), 0)
    if enemy.kind == "skeleton" and enemy.shot_in <= _HORIZON:
        aim = trajectory.at(enemy.shot_in) - enemy.place
        if 0 < abs(aim) < SHOOTING_RANGE + _SPARE:
            return _hit_risk(trajectory, enemy.place, aim / abs(aim), max(enemy.shot_in - 1, 0))
    return 0.0


def arrow_danger(trajectory: Trajectory, enemies: Sequence[Enemy]) -> float:
    """Return the cost of the arrows that are in flight or about to be shot."""
    return _ARROW_COST * sum(_arrow_risk(trajectory, enemy) for enemy in enemies)


def _spacing_cost(enemy: Enemy, gap: float, is_target: bool) -> float:
    """Return the cost of being `gap` blocks from an enemy."""
    if enemy.kind == "skeleton":
        return abs(gap - _CLOSE_IN) if is_target else _ARCHER_COST * max(_DODGING_RANGE - gap, 0) ** 2
    cost = _BLOW_COST * max((FUSE_STARTS + _SPARE if enemy.kind == "creeper" else _OUT_OF_REACH) - gap, 0)
    if enemy.fuse_lit:
        return cost + _BLAST_COST * max(FUSE_STOPS + _SPARE - gap, 0)
    return cost + is_target * abs(gap - _SWORD_TIP)


def danger(trajectory: Trajectory, enemies: Sequence[Enemy], target: Enemy | None) -> float:
    """Return the whole cost of a trajectory. `target` is the enemy to keep within reach of the sword."""
    end = trajectory.at(_HORIZON)
    cost = _WALL_COST * sum(max(_WALL_GAP - room, 0) for room in trajectory.bounds.clearances(end))
    for enemy in enemies:
        if enemy.kind != "arrow":
            cost += _spacing_cost(enemy, abs(enemy.place + enemy.motion * _HORIZON - end), enemy is target)
    return cost + arrow_danger(trajectory, enemies)
