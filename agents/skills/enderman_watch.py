"""EndermanWatch: keeping the crosshair off calm endermen, and fighting an angry one."""

import math

from voxelgym import EntityView

from .controller import Controller
from .geometry import Point, bearing, direction

_MIDDLE, _KNEES = 1.45, 0.4  # heights. One that is looked at from close by teleports, so blows go to its knees
_GAZE, _NEAR_GAZE = 0.035, 0.5  # by how much a distance may exceed its part along the view: see `_is_looking_at`
_STEEPEST_GAZE = 30  # degrees of pitch
_SCAN_TICKS = 16
_ALARM_RANGE, _STRIKING_RANGE = 14.0, 3.3  # blocks


def _point_of(enderman: EntityView, height: float) -> Point:
    x, y, z = enderman.pos
    return x, y + height, z


def _is_looking_at(eye: Point, look: Point, point: Point, tolerance: float) -> bool:
    along = look[0] * (point[0] - eye[0]) + look[1] * (point[1] - eye[1]) + look[2] * (point[2] - eye[2])
    return along > math.dist(eye, point) - tolerance


class EndermanWatch:
    """Keeps track of the endermen of a player's dimension."""

    def __init__(self, controller: Controller) -> None:
        self._controller, self._world, self._player = controller, controller.world, controller.player
        self._calm: list[tuple[EntityView, Point]] = []  # each with where its middle was at the last scan
        self._angry: list[EntityView] = []
        self._next_scan = 0  # a tick

    def _scan(self) -> None:
        if (tick := self._world.tick) >= self._next_scan:
            endermen = [e for e in self._world.entities(dimension=self._player.dimension) if e.kind == "enderman"]
            self._next_scan, self._angry = tick + _SCAN_TICKS, [e for e in endermen if e.angry]
            self._calm = [(e, _point_of(e, _MIDDLE)) for e in endermen if e not in self._angry]

    def is_staring(self) -> bool:
        """Return whether a calm enderman is at the crosshair. Five ticks of that anger it."""
        if abs(pitch := self._player.pitch) > _STEEPEST_GAZE:
            return False
        self._scan()
        eye, look = self._controller.eye, direction(self._player.yaw, pitch)
        near = (e for e, middle in self._calm if _is_looking_at(eye, look, middle, _NEAR_GAZE) and e.exists)
        return any(_is_looking_at(eye, look, _point_of(e, _MIDDLE), _GAZE) for e in near)

    def attacker(self) -> EntityView | None:
        """Return the nearest angry enderman, if it is close."""
        self._scan()
        angry = [(math.dist(self._player.pos, e.pos), e) for e in self._angry if e.health > 0]
        distance, enderman = min(angry, key=lambda pair: pair[0], default=(math.inf, None))
        return enderman if distance < _ALARM_RANGE else None

    def move_against(self, enderman: EntityView) -> str:
        """Return the next action of a fight: a turn towards an enderman's knees, a blow, or nothing."""
        eye, knees = self._controller.eye, _point_of(enderman, _KNEES)
        (yaw, pitch), distance = bearing(eye, knees), math.dist(eye, knees)
        slack = math.degrees(math.atan2(0.35, distance))
        turn = self._controller.turn(yaw, slack=slack) or self._controller.turn(self._player.yaw, max(pitch, 22), 10)
        return turn or ("attack" if distance < _STRIKING_RANGE else "noop")
