"""Tactics: fighting on level ground with a sword and a bow, a tick at a time, in the named actions of Combat.

A sword outreaches every monster's blow, so whatever comes near is kept at sword's length. A skeleton's arrow can be
dodged only from afar, so skeletons are shot with the bow. The fighter simulates each move, and takes the safest.
"""

import cmath
import math
from collections.abc import Mapping, Sequence

from voxelgym import PlayerView

from .actions import TURN, Turns
from .aiming import best_turn
from .body import EYE_HEIGHT
from .enemy_tracking import Enemy, EnemyTracker, EnemyView, on_floor
from .positioning import Bounds, Trajectory, arrow_danger, danger

Steps = Mapping[str, complex]  # each action's velocity, as a share of a walk: 1 is forward and 1j is to the right
_WALKS: Steps = {"noop": 0, "forward": 1, "back": -1, "left": -1j, "right": 1j}
_SWINGS: Steps = {"attack": 0, "attack_back": -1, "attack_left": -1j, "attack_right": 1j}
_MELEE_MOVES: Steps = {**_SWINGS, "sprint": 1.3}
_DRAWS: Steps = {"use": 0, "use_back": -1, "use_left": -1j, "use_right": 1j}
_SPINS: Turns = {"spin_{}": 45}
_TILTS: Turns = {"turn_{}": TURN}
_TURNS: Turns = {**_SPINS, **_TILTS, "nudge_{}": 5}
# The actions that release the bow, with their degrees. The turn is applied before the shot, so it corrects the aim.
_RELEASES = {"noop": 0} | {n.format(way): s * d for n, d in _TURNS.items() for way, s in (("left", -1), ("right", 1))}
_SWORD, _BOW = "iron_sword", "bow"
# Ticks of drawing the bow: it no longer lets go for a small turn; it sidesteps into line; full power; it shoots anyway.
_SETTLED_DRAW, _LINING_UP, _FULL_DRAW, _LONGEST_DRAW = 3, 16, 20, 35
_IMMUNE_TICKS = 10  # after a hit, in which another does no harm
_SHOT_SPEED, _SHOT_SLACK = 3.0, 0.45  # blocks a tick, and blocks to the side
# In blocks: the sword's reach; the least range of the bow; melee range; and how far others must be for it to shoot.
_REACH, _BOW_FROM, _ENGAGED, _BOW_WHEN_CLEAR = 3.0, 3.0, 4.2, 6.0
_CORNER = 5.5  # blocks from the middle, along each axis: far from new enemies, with room to dodge
_SWITCH_MARGIN = 0.5  # blocks by which a new target must be nearer
_SWORD_PITCH, _SPIDER_PITCH, _UNDERFOOT = 15, 30, 1.6  # it looks further down at a spider within these blocks
_WORTH_DODGING = 5.0  # the least fall in `arrow_danger` for which it dodges


def _box(enemy: Enemy) -> tuple[float, float]:
    """Return the half width and the height of an enemy's hit box."""
    return (0.8, 1.0) if enemy.kind == "spider" else (0.4, 1.9)


def _degrees(offset: complex) -> float:
    return math.degrees(cmath.phase(offset))


class Tactics:
    """One fighter in one fight. Call `choose` once a tick."""

    def __init__(self, bounds: Bounds) -> None:
        self._bounds, self._tracker = bounds, EnemyTracker()
        self._enemies: list[Enemy] = []
        self._target: Enemy | None = None
        self._drawn = 0  # ticks for which the bow has been drawn
        self._here, self._velocity, self._facing, self._pitch = 0j, 0j, 1 + 0j, 0.0

    def choose(self, player: PlayerView, enemies: Sequence[EnemyView]) -> str:
        """Return the name of the next action. `enemies` are the living ones, and any arrows in flight."""
        pos = player.pos
        self._here, self._velocity = on_floor(pos), on_floor(player.vel)
        self._facing, self._pitch = cmath.rect(1, math.radians(player.yaw)), player.pitch
        self._enemies = self._tracker.update(pos, enemies)
        self._target = min((enemy for enemy in self._enemies if enemy.kind != "arrow"), key=self._rank, default=None)
        action = self._engage(player, self._target) if self._target else self._go_to_corner()
        self._drawn = self._drawn + 1 if action in _DRAWS else 0
        return action

    def _offset(self, enemy: Enemy) -> complex:
        """Return an enemy's place in the fighter's frame: 1 is a block ahead, and 1j a block to the right."""
        return (enemy.place - self._here) / self._facing

    def _trajectory(self, step: complex) -> Trajectory:
        return Trajectory(self._bounds, self._here, self._velocity, step * self._facing)

    def _rank(self, enemy: Enemy) -> float:
        """Return an enemy's priority, roughly as a distance in blocks. The lowest is fought first."""
        distance, angle = cmath.polar(self._offset(enemy))
        rank = distance + abs(angle) / 2 - _SWITCH_MARGIN * (enemy is self._target)
        if enemy.kind == "skeleton" and distance > _BOW_FROM:
            return _BOW_WHEN_CLEAR + rank / 10
        if enemy.kind == "creeper":
            return rank + 2 if enemy.fuse_lit and distance > _REACH + _box(enemy)[0] else rank - 1
        return rank

    def _go_to_corner(self) -> str:
        """Return the next action that backs towards the nearest corner."""
        out = self._here - self._bounds.middle
        corner = self._bounds.middle + _CORNER * complex(math.copysign(1, out.real), math.copysign(1, out.imag))
        turn = abs(corner - self._here) > 1 and best_turn(_degrees((self._here - corner) / self._facing), _SPINS)
        return turn or min(_WALKS, key=lambda name: abs(self._trajectory(_WALKS[name]).at(3) - corner))

    def _engage(self, player: PlayerView, target: Enemy) -> str:
        far = target.kind == "skeleton" and abs(self._offset(target)) > _BOW_FROM
        weapon, held = _BOW if far and player.count("arrow") and player.count(_BOW) else _SWORD, player.held
        if (held is None or held[0] != weapon) and player.count(weapon):
            return self._unless_shot_at(f"equip_{weapon}", _WALKS)
        return self._shoot(target) if weapon == _BOW else self._melee(target)

    def _unless_shot_at(self, action: str, dodges: Steps) -> str:
        """Return an action that leaves the feet still or, if an arrow is worth dodging, the best of `dodges`."""
        if (standing := arrow_danger(self._trajectory(0), self._enemies)) < _WORTH_DODGING:
            return action
        risk, dodge = min((arrow_danger(self._trajectory(step), self._enemies), name) for name, step in dodges.items())
        return dodge if standing - risk > _WORTH_DODGING else action

    def _safest(self, steps: Steps, target: Enemy | None) -> str:
        return min(steps, key=lambda name: danger(self._trajectory(steps[name]), self._enemies, target))

    def _tilt(self, pitch: float) -> str | None:
        return best_turn(pitch - self._pitch, _TILTS, ("up", "down"))

    def _would_hit(self, enemy: Enemy) -> bool:
        """Return whether a swing of the sword would hit an enemy now."""
        (half, height), to, pitch = _box(enemy), enemy.place - self._here, math.radians(self._pitch)
        if enemy.kind == "arrow" or abs(to) > _REACH + 2 * half:
            return False
        near, far, way = 0.0, _REACH, self._facing * math.cos(pitch)
        for speed, low, high in (
            (way.real, to.real - half, to.real + half),
            (way.imag, to.imag - half, to.imag + half),
            (-math.sin(pitch), enemy.rise - EYE_HEIGHT, enemy.rise + height - EYE_HEIGHT),
        ):
            enter, leave = sorted((low / (speed or 1e-9), high / (speed or 1e-9)))
            near, far = max(near, enter), min(far, leave)
        return near < far

    def _melee(self, target: Enemy) -> str:
        """Return the next action with the sword: swing, turn, or keep the distance."""
        struck = min(filter(self._would_hit, self._enemies), key=lambda enemy: abs(self._offset(enemy)), default=None)
        if struck and not struck.immune_ticks:  # a charge knocks it far back, where only a skeleton is dangerous
            struck.immune_ticks = _IMMUNE_TICKS
            return self._safest(_SWINGS, target) if struck.kind == "skeleton" else "charge"
        offset = self._offset(target) + target.motion / self._facing
        error, engaged = _degrees(offset), abs(offset) < _ENGAGED
        aimed = offset.real > 0 and (abs(offset.imag) < 0.85 * _box(target)[0] or (not engaged and abs(error) < 15))
        underfoot = target.kind == "spider" and abs(offset) < _UNDERFOOT and target.rise < 0.3
        tilt = self._tilt(_SPIDER_PITCH if underfoot else _SWORD_PITCH)
        if turn := (not aimed and best_turn(error, _TURNS)) or tilt:
            return turn if engaged else self._unless_shot_at(turn, _WALKS)
        under_fire = target.kind != "skeleton" and any(enemy.kind == "skeleton" for enemy in self._enemies)
        return self._safest(_MELEE_MOVES, target if engaged or not under_fire else None)

    def _shoot(self, target: Enemy) -> str:
        """Return the next action with the bow: turn, draw while moving, or release."""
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
            trajectory = self._trajectory(_DRAWS[name])
            aside = abs(((target.place - trajectory.at(2)) / self._facing).imag)
            return danger(trajectory, self._enemies, None) + aside * (self._drawn >= _LINING_UP)

        return min(_DRAWS, key=cost)
