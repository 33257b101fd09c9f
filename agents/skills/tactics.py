"""Fighting on level ground with a sword and a bow, a tick at a time, in Combat's named actions.

A sword outreaches every monster's blow, so whatever comes near is held at its tip. A skeleton's arrow can be dodged
only from afar, so skeletons are answered with the bow. The fighter tries each step in its head, and takes the safest.
"""

import cmath
import math
from collections.abc import Mapping, Sequence

from voxelgym import PlayerView

from .body import EYE_HEIGHT
from .crosshair import COARSE, FINE, best_turn
from .enemy_tracking import Enemy, Foe, Lookout, on_floor
from .positioning import Course, Ring, arrow_danger, danger

Steps = Mapping[str, complex]  # each action's velocity, as a share of a walk: 1 is forward and 1j is to the right
_WALKS: Steps = {"noop": 0, "forward": 1, "back": -1, "left": -1j, "right": 1j}
_SWINGS: Steps = {"attack": 0, "attack_back": -1, "attack_left": -1j, "attack_right": 1j}
_FENCING: Steps = {**_SWINGS, "sprint": 1.3}
_DRAWS: Steps = {"use": 0, "use_back": -1, "use_left": -1j, "use_right": 1j}
_SPINS = {"spin": 45}
_TURNS = {**_SPINS, **FINE}
# A turn comes before the arrow that it lets go, so it can put the aim right.
_RELEASES = {"noop": 0} | {f"{n}_{way}": s * d for n, d in _TURNS.items() for way, s in (("left", -1), ("right", 1))}
_SWORD, _BOW = "iron_sword", "bow"
_SETTLED_DRAW, _LINING_UP, _FULL_DRAW, _LONGEST_DRAW, _GUARD_TICKS = 3, 16, 20, 35, 10  # ticks
_SHOT_SPEED, _SHOT_SLACK = 3.0, 0.45  # blocks a tick, and blocks to the side
_REACH, _BOW_FROM, _ENGAGED, _BOW_WHEN_CLEAR = 3.0, 3.0, 4.2, 6.0  # blocks
_POST = 5.5  # blocks from the middle, along each axis: far from new enemies, with room to dodge
_LOYALTY = 0.5  # blocks by which a new target must be nearer
_SWORD_PITCH, _STOOPING_PITCH, _UNDERFOOT = 15, 30, 1.6
_WORTH_DODGING = 5.0  # of danger


def _box(foe: Foe) -> tuple[float, float]:
    """The half width and the height within which a blow lands."""
    return (0.8, 1.0) if foe.kind == "spider" else (0.4, 1.9)


def _degrees(offset: complex) -> float:
    return math.degrees(cmath.phase(offset))


class Tactics:
    """One fighter in one fight. Call `choose` once a tick."""

    def __init__(self, ring: Ring) -> None:
        self._ring, self._lookout = ring, Lookout()
        self._foes: list[Foe] = []
        self._target: Foe | None = None
        self._drawn = 0
        self._here, self._velocity, self._facing, self._pitch = 0j, 0j, 1 + 0j, 0.0

    def choose(self, player: PlayerView, enemies: Sequence[Enemy]) -> str:
        """The name of the next action. `enemies` are the living ones, and any arrows in flight."""
        pos = player.pos
        self._here, self._velocity = on_floor(pos), on_floor(player.vel)
        self._facing, self._pitch = cmath.rect(1, math.radians(player.yaw)), player.pitch
        self._foes = self._lookout.watch(pos, enemies)
        self._target = min((foe for foe in self._foes if foe.kind != "arrow"), key=self._rank, default=None)
        action = self._engage(player, self._target) if self._target else self._take_post()
        self._drawn = self._drawn + 1 if action in _DRAWS else 0
        return action

    def _offset(self, foe: Foe) -> complex:
        return (foe.place - self._here) / self._facing

    def _course(self, step: complex) -> Course:
        return Course(self._ring, self._here, self._velocity, step * self._facing)

    def _rank(self, foe: Foe) -> float:
        """The least is fought first. It is about a distance."""
        distance, angle = cmath.polar(self._offset(foe))
        rank = distance + abs(angle) / 2 - _LOYALTY * (foe is self._target)
        if foe.kind == "skeleton" and distance > _BOW_FROM:
            return _BOW_WHEN_CLEAR + rank / 10
        if foe.kind == "creeper":
            return rank + 2 if foe.swelling and distance > _REACH + _box(foe)[0] else rank - 1
        return rank

    def _take_post(self) -> str:
        """Backs towards the nearest corner."""
        out = self._here - self._ring.middle
        post = self._ring.middle + _POST * complex(math.copysign(1, out.real), math.copysign(1, out.imag))
        turn = abs(post - self._here) > 1 and best_turn(_degrees((self._here - post) / self._facing), _SPINS)
        return turn or min(_WALKS, key=lambda name: abs(self._course(_WALKS[name]).at(3) - post))

    def _engage(self, player: PlayerView, target: Foe) -> str:
        far = target.kind == "skeleton" and abs(self._offset(target)) > _BOW_FROM
        weapon, held = _BOW if far and player.count("arrow") and player.count(_BOW) else _SWORD, player.held
        if (held is None or held[0] != weapon) and player.count(weapon):
            return self._unless_shot_at(f"equip_{weapon}", _WALKS)
        return self._shoot(target) if weapon == _BOW else self._fence(target)

    def _unless_shot_at(self, action: str, dodges: Steps) -> str:
        """An action that leaves the feet still is put off while there is an arrow to dodge."""
        if (standing := arrow_danger(self._course(0), self._foes)) < _WORTH_DODGING:
            return action
        risk, dodge = min((arrow_danger(self._course(step), self._foes), name) for name, step in dodges.items())
        return dodge if standing - risk > _WORTH_DODGING else action

    def _safest(self, steps: Steps, quarry: Foe | None) -> str:
        return min(steps, key=lambda name: danger(self._course(steps[name]), self._foes, quarry))

    def _tilt(self, pitch: float) -> str | None:
        return best_turn(pitch - self._pitch, COARSE, ("up", "down"))

    def _is_under_sword(self, foe: Foe) -> bool:
        (half, height), to, pitch = _box(foe), foe.place - self._here, math.radians(self._pitch)
        if foe.kind == "arrow" or abs(to) > _REACH + 2 * half:
            return False
        near, far, way = 0.0, _REACH, self._facing * math.cos(pitch)
        for speed, low, high in (
            (way.real, to.real - half, to.real + half),
            (way.imag, to.imag - half, to.imag + half),
            (-math.sin(pitch), foe.rise - EYE_HEIGHT, foe.rise + height - EYE_HEIGHT),
        ):
            enter, leave = sorted((low / (speed or 1e-9), high / (speed or 1e-9)))
            near, far = max(near, enter), min(far, leave)
        return near < far

    def _fence(self, target: Foe) -> str:
        struck = min(filter(self._is_under_sword, self._foes), key=lambda foe: abs(self._offset(foe)), default=None)
        if struck and not struck.guarded:  # a charge throws it well back, where only an archer is dangerous
            struck.guarded = _GUARD_TICKS
            return self._safest(_SWINGS, target) if struck.kind == "skeleton" else "charge"
        offset = self._offset(target) + target.motion / self._facing
        error, engaged = _degrees(offset), abs(offset) < _ENGAGED
        aimed = offset.real > 0 and (abs(offset.imag) < 0.85 * _box(target)[0] or (not engaged and abs(error) < 15))
        underfoot = target.kind == "spider" and abs(offset) < _UNDERFOOT and target.rise < 0.3
        tilt = self._tilt(_STOOPING_PITCH if underfoot else _SWORD_PITCH)
        if turn := (not aimed and best_turn(error, _TURNS)) or tilt:
            return turn if engaged else self._unless_shot_at(turn, _WALKS)
        under_fire = target.kind != "skeleton" and any(foe.kind == "skeleton" for foe in self._foes)
        return self._safest(_FENCING, target if engaged or not under_fire else None)

    def _shoot(self, target: Foe) -> str:
        offset = self._offset(target)
        distance = abs(offset)
        error = _degrees(offset + target.motion / self._facing * distance / _SHOT_SPEED)
        turn = best_turn(error, _TURNS) if abs(error) > min(_TURNS.values()) else None
        if self._drawn >= _FULL_DRAW:
            release = min(_RELEASES, key=lambda name: abs(error - _RELEASES[name]))
            if math.radians(abs(error - _RELEASES[release])) * distance < _SHOT_SLACK or self._drawn > _LONGEST_DRAW:
                return self._unless_shot_at(release, _DRAWS)
        elif (self._drawn < _SETTLED_DRAW or abs(error) > 60) and (turn := turn or self._tilt(0)):
            return self._unless_shot_at(turn, _WALKS)

        def cost(name: str) -> float:
            course = self._course(_DRAWS[name])
            aside = abs(((target.place - course.at(2)) / self._facing).imag)
            return danger(course, self._foes, None) + aside * (self._drawn >= _LINING_UP)

        return min(_DRAWS, key=cost)
