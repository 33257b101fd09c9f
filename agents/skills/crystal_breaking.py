"""Destroying end crystals: with arrows from the ground or, with no bow, by hand from inside their pillars."""

import math
from collections import Counter

import numpy as np

from voxelgym import EntityView

from .actions import Script, SkillFailed
from .body import EYE_HEIGHT
from .controller import Controller
from .end_travel import INLAND, EndTravel
from .geometry import Aim, Point, bearing, cell_of, direction, level_distance

_DRAW_TICKS, _FLIGHT_TICKS = 20, 40
_SPEED, _DRAG, _GRAVITY = 3.0, 0.99, 0.05  # of an arrow
_BLAST_RANGE = 13.0
_MOST_ERROR = 1.0  # blocks above or below the middle of a crystal, whose box an arrow hits within 1.3
_MOST_SHOTS = 6  # at one crystal, before climbing to it
_STANDS = [(x + 0.5, z + 0.5) for x in range(-40, 41, 8) for z in range(-40, 41, 8) if math.hypot(x, z) < INLAND]
_PEEKING_PITCH = -73  # from against the shaft's wall, past the bedrock's edge to the underside of the crystal
_PEEKING_TICKS = 120


def _flight(pitch: float) -> tuple[np.ndarray, np.ndarray]:
    """Return how far out and how far over the eyes a fully drawn arrow is at each tick."""
    kept, (_, up, out) = _DRAG ** np.arange(_FLIGHT_TICKS), direction(0, pitch)
    rises = _SPEED * up * kept - _GRAVITY * (1 - kept) / (1 - _DRAG)
    return np.cumsum([0, *(_SPEED * out * kept)]), np.cumsum([-0.1, *rises])


class CrystalBreaker:
    """Destroys the crystals of the End, one for each call of `break_one`."""

    def __init__(self, controller: Controller, travel: EndTravel) -> None:
        self._controller, self._travel, self._player = controller, travel, controller.player
        self._shots: Counter[EntityView] = Counter()
        self._flights = {pitch: _flight(pitch) for pitch in range(-70, 10)}

    def break_one(self, crystals: list[EntityView]) -> Script:
        """Take one shot at a crystal, or climb to one and strike it."""
        crystals = sorted(crystals, key=lambda crystal: level_distance(self._player.pos, crystal.pos))
        if self._player.count("bow") and self._player.count("arrow"):
            if targets := [crystal for crystal in crystals if self._shots[crystal] < _MOST_SHOTS]:
                return self._shoot_one(targets)
        return self._climb_to(crystals[0])

    def _aim(self, feet: Point, crystal: Point) -> Aim | None:
        """Return the aim, in whole degrees, at which an arrow clears the pillars and hits a crystal, or None."""
        (yaw, straight), distance = bearing(feet, crystal), level_distance(feet, crystal)
        if math.dist(feet, crystal) < _BLAST_RANGE:
            return None
        eye, (dx, _, dz), outs = feet[1] + EYE_HEIGHT, direction(yaw), np.arange(1.0, distance - 1.0, 0.5)
        errors = {
            pitch: eye + np.interp(distance, *flight, right=-math.inf) - crystal[1] - 1.2
            for pitch, flight in self._flights.items()
            if straight - 22 < pitch < straight + 6
        }
        for pitch in sorted(errors, key=lambda pitch: abs(errors[pitch]))[:2]:
            if abs(errors[pitch]) < _MOST_ERROR:
                heights = eye + np.interp(outs, *self._flights[pitch]) - 0.4
                ground = (self._travel.surface_at(feet[0] + dx * out, feet[2] + dz * out) for out in outs.tolist())
                if all(height > level for height, level in zip(heights.tolist(), ground, strict=True)):
                    return yaw, pitch
        return None

    def _stand_for(self, crystal: EntityView) -> Point | None:
        """Return the nearest place on the ground from which a crystal can be shot, other than the player's own."""
        pos, target = self._player.pos, crystal.pos
        for x, z in sorted(_STANDS, key=lambda stand: math.dist(stand, pos[::2])):
            stand = x, float(self._travel.surface_at(x, z)), z
            if level_distance(stand, pos) > 3 and all(math.dist((x, z), cap[::2]) > 7 for cap in self._travel.pillars):
                if self._aim(stand, target):
                    return stand
        return None

    def _shoot_one(self, crystals: list[EntityView]) -> Script:
        controller = self._controller
        yield from self._travel.go_to((0, 0, 0), INLAND)
        yield from self._travel.land()
        yield from controller.wait(4)  # to stop sliding
        for crystal in crystals:
            if crystal.exists and (aim := self._aim(self._player.pos, crystal.pos)):
                yield from controller.equip("bow")
                yield from controller.face(*aim)
                yield from ["use"] * _DRAW_TICKS
                self._shots[crystal] += 1
                for _ in range(_FLIGHT_TICKS):
                    if crystal.exists:
                        yield "noop"
                return
        if crystals[0].exists:
            stand = self._stand_for(crystals[0])
            self._shots[crystals[0]] += 1 if stand else _MOST_SHOTS
            yield from self._travel.go_to(stand, 1.0) if stand else ()

    def _climb_to(self, crystal: EntityView) -> Script:
        """Strike a crystal from under its bedrock, which stops all of the blast."""
        x, y, z = cell_of(crystal.pos)
        yield from self._travel.enter_pillar((x, y - 1, z))
        yield from ["forward"] * 4
        yield from self._controller.face(self._player.yaw, _PEEKING_PITCH)
        for _ in range(_PEEKING_TICKS):
            if not crystal.exists:
                return
            if self._controller.feet != (x, y - 4, z):
                break
            yield "attack"
        raise SkillFailed
