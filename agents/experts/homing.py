"""The scripted experts of Return: one integrates its path, and one remembers nothing of it."""

import math
import random
from collections import deque

from ..skills.actions import Script
from .observing import ObservingExpert, Odometer

Point = tuple[float, float]
_ARRIVED = 1.0  # blocks
_STUCK_STEPS, _STUCK_DISTANCE = 16, 0.6  # it is stuck if it gets no further than this in so many steps of walking
_DETOUR, _DETOUR_STEPS = 3.0, 14  # blocks, and the steps spent on one
_BEST_GUESS = 26.0  # blocks: of the distances straight back, about the one that is most often home


class ReturnExpert(ObservingExpert):
    """Plays Return. It follows the markers, and then walks straight to where its odometer started."""

    def navigate(self, odometer: Odometer) -> Script:
        """Go out, come back, and say so."""
        self._draws, self._recent = random.Random(0), deque[Point](maxlen=_STUCK_STEPS)
        marker: Point | None = None
        while self.wanted:
            marker = next(iter(odometer.places((self.seen["voxels"] == self.wanted).any(0))), marker)
            if marker is None or math.dist(odometer.position, marker) < _ARRIVED:  # a tree hides the next
                marker = self._somewhere_near(odometer)
            yield from self._advance(odometer, marker)
        home = self._home(odometer)
        while math.dist(odometer.position, home) > 2 * _ARRIVED:
            yield from self._advance(odometer, home)
        yield "use"

    def _home(self, odometer: Odometer) -> Point:
        return 0.0, 0.0

    def _somewhere_near(self, odometer: Odometer) -> Point:
        return _beyond(odometer.position, self._draws.uniform(0, 360), _DETOUR)

    def _advance(self, odometer: Odometer, point: Point) -> Script:
        """Take a step towards a point: a jump if the last one was blocked. If jumps do not help, make a detour."""
        action, recent = odometer.steer(point), self._recent
        if not action.startswith("turn"):
            is_blocked = len(recent) > 0 and math.dist(recent[-1], odometer.position) < 0.15
            recent.append(odometer.position)
            action = "jump" if is_blocked and action == "forward" else action
        yield action
        if len(recent) == _STUCK_STEPS and math.dist(recent[0], odometer.position) < _STUCK_DISTANCE:
            recent.clear()
            aside = _beyond(odometer.position, odometer.heading + self._draws.choice((-90, 90)), 2 * _DETOUR)
            for _ in range(_DETOUR_STEPS):
                yield odometer.steer(aside)


class ForgetfulReturnExpert(ReturnExpert):
    """The same, but at the last marker it knows only which way it faces: it turns round, and walks a set distance."""

    def _home(self, odometer: Odometer) -> Point:
        return _beyond(odometer.position, odometer.heading + 180, _BEST_GUESS)


def _beyond(start: Point, heading: float, distance: float) -> Point:
    angle = math.radians(heading)
    return start[0] + distance * math.sin(angle), start[1] + distance * math.cos(angle)
