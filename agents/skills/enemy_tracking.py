"""Tracking enemies in an arena: their velocities, and when a skeleton will shoot or a creeper explode.

A place on the floor is the complex number z - ix, so that its phase is a yaw, and times 1j is to the right.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from .geometry import Point

MONSTERS = frozenset({"zombie", "skeleton", "creeper", "spider"})
ARROW_SPEED = 1.6  # a skeleton's, in blocks a tick
SHOOTING_RANGE = 15.0  # blocks
FUSE_STARTS, FUSE_STOPS = 3.0, 7.0  # blocks from a creeper
_QUICKEST_SHOT, _SLOWEST_SHOT = 20, 60  # ticks between a skeleton's shots, point-blank and at full range
_TRACE_SLACK = 0.4  # blocks of error allowed in tracing an arrow back to an archer


class EnemyView(Protocol):
    """A view of a monster, a player or an arrow in flight. It must compare equal from one tick to the next."""

    @property
    def kind(self) -> str:
        """Its kind, such as "zombie"."""

    @property
    def pos(self) -> Point:
        """The position of its feet."""


def on_floor(point: Point) -> complex:
    """Return a point or a velocity as a place on the floor."""
    return complex(point[2], -point[0])


@dataclass(eq=False)
class Enemy:
    """What is known of one monster, player or arrow."""

    kind: str
    place: complex
    rise: float = 0.0  # of its feet over the fighter's
    motion: complex = 0j  # in the last tick
    shot_in: int = 0  # ticks until a skeleton may shoot
    fuse_lit: bool = False  # of a creeper
    immune_ticks: int = 0  # ticks until a blow can hurt it again


class EnemyTracker:
    """Keeps an `Enemy` for each view from tick to tick."""

    def __init__(self) -> None:
        self._known: dict[EnemyView, Enemy] = {}

    def update(self, pos: Point, views: Sequence[EnemyView]) -> list[Enemy]:
        """Read the enemies, for a fighter whose feet are at `pos`, and return them. Call it once a tick."""
        here, known, new_arrows = on_floor(pos), {}, []
        for view in views:
            at = view.pos
            place = on_floor(at)
            enemy = known[view] = self._known.get(view) or Enemy(view.kind, place)
            if enemy.kind == "arrow" and view not in self._known:
                new_arrows.append(enemy)
            enemy.motion, enemy.place, enemy.rise = place - enemy.place, place, at[1] - pos[1]
            enemy.shot_in, enemy.immune_ticks = max(enemy.shot_in - 1, 0), max(enemy.immune_ticks - 1, 0)
            fuse_range = FUSE_STOPS if enemy.fuse_lit else FUSE_STARTS
            enemy.fuse_lit = enemy.kind == "creeper" and math.dist(at, pos) <= fuse_range
        self._known = known
        for arrow in new_arrows:
            self._trace_back(arrow, here)
        return list(known.values())

    def _trace_back(self, arrow: Enemy, here: complex) -> None:
        """Find the skeleton that shot a new arrow, and set the arrow's velocity and the time of the next shot."""
        for archer in self._known.values():
            flown = arrow.place - archer.place
            if archer.kind == "skeleton" and archer.shot_in <= 2 and abs(flown) < ARROW_SPEED + _TRACE_SLACK:
                aim = flown if abs(flown) > _TRACE_SLACK else here - archer.place
                share = min(abs(here - archer.place) / SHOOTING_RANGE, 1.0)
                arrow.motion = aim * ARROW_SPEED / max(abs(aim), _TRACE_SLACK)
                archer.shot_in = _QUICKEST_SHOT + math.floor((_SLOWEST_SHOT - _QUICKEST_SHOT) * share)
                return
