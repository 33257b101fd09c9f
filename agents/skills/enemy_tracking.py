"""What a fighter can work out about its enemies by watching them.

A place on the floor is the complex number z - ix, so that its phase is a yaw, and times 1j is to the right.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from .geometry import Point

MONSTERS = frozenset({"zombie", "skeleton", "creeper", "spider"})
ARROW_SPEED = 1.6  # a skeleton's, in blocks a tick
SHOOTING_RANGE = 15.0
FUSE_STARTS, FUSE_STOPS = 3.0, 7.0
_QUICKEST_SHOT, _SLOWEST_SHOT = 20, 60
_MUZZLE = 0.4  # the error allowed in tracing an arrow back to an archer


class Enemy(Protocol):
    """A view of a monster, a player or an arrow in flight. It must compare equal from one tick to the next."""

    @property
    def kind(self) -> str: ...

    @property
    def pos(self) -> Point: ...


def on_floor(point: Point) -> complex:
    return complex(point[2], -point[0])


@dataclass(eq=False)
class Foe:
    kind: str
    place: complex
    rise: float = 0.0  # of its feet over the fighter's
    motion: complex = 0j  # in the last tick
    shot_in: int = 0  # ticks until a skeleton may shoot
    swelling: bool = False
    guarded: int = 0  # ticks until a blow can hurt it again


class Lookout:
    """Call `watch` once a tick."""

    def __init__(self) -> None:
        self._known: dict[Enemy, Foe] = {}

    def watch(self, pos: Point, enemies: Sequence[Enemy]) -> list[Foe]:
        here, known, loosed = on_floor(pos), {}, []
        for enemy in enemies:
            at = enemy.pos
            place = on_floor(at)
            foe = known[enemy] = self._known.get(enemy) or Foe(enemy.kind, place)
            if foe.kind == "arrow" and enemy not in self._known:
                loosed.append(foe)
            foe.motion, foe.place, foe.rise = place - foe.place, place, at[1] - pos[1]
            foe.shot_in, foe.guarded = max(foe.shot_in - 1, 0), max(foe.guarded - 1, 0)
            foe.swelling = foe.kind == "creeper" and math.dist(at, pos) <= (FUSE_STOPS if foe.swelling else FUSE_STARTS)
        self._known = known
        for arrow in loosed:
            self._trace_back(arrow, here)
        return list(known.values())

    def _trace_back(self, arrow: Foe, here: complex) -> None:
        """A new arrow shows who shot it, and so when that skeleton will shoot next."""
        for archer in self._known.values():
            flown = arrow.place - archer.place
            if archer.kind == "skeleton" and archer.shot_in <= 2 and abs(flown) < ARROW_SPEED + _MUZZLE:
                aim = flown if abs(flown) > _MUZZLE else here - archer.place
                share = min(abs(here - archer.place) / SHOOTING_RANGE, 1.0)
                arrow.motion = aim * ARROW_SPEED / max(abs(aim), _MUZZLE)
                archer.shot_in = _QUICKEST_SHOT + math.floor((_SLOWEST_SHOT - _QUICKEST_SHOT) * share)
                return
