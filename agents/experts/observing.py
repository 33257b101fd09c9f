"""The base of the experts that play from observations alone, and the odometry by which they know where they are."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from voxelgym import WorldView
from voxelgym.sensors.registry import FIELDS

from ..skills.actions import Script
from ..skills.geometry import wrapped
from .base import ScriptedExpert

OBSERVED = ("voxels", "aim", "goal")  # the sensors that they read, which are all in the default observation
Place = tuple[int, int]  # a block's (right, ahead), in the frame of the voxels at the start of the episode
_YAW, _RIGHT, _AHEAD = map(list(FIELDS["aim"]).index, ("yaw", "right", "forward"))
_BLOCK = list(FIELDS["goal"]).index("block")
_STRAIGHT, _WHILE_WALKING = 8, 40  # the largest errors of heading, in degrees, for no turn and for one on the move
_LONGEST_STEP = 2  # ticks, in which a player walks less than half a block


def _turned(right: Any, ahead: Any, quarters: int) -> tuple[Any, Any]:
    """Convert a vector from a frame that is turned right by some quarters to the frame that is not."""
    for _ in range(quarters % 4):
        right, ahead = ahead, -right
    return right, ahead


class Odometer:
    """Integrates the `aim` sensor, which has the position within a block and the yaw within a quarter turn.

    It needs the reading of every step, and moves of under half a block.

    Attributes:
        place: The block that the feet are in.
        position: The (right, ahead) from the middle of the first block.
        heading: The degrees to the right of `ahead`.
        quarters: The quarter turns to the right by which the voxels are rotated.
    """

    def __init__(self, aim: np.ndarray) -> None:
        self.heading, self.position = 45.0 * float(aim[_YAW]), (float(aim[_RIGHT]) / 2, float(aim[_AHEAD]) / 2)
        self.update(aim)

    def update(self, aim: np.ndarray) -> None:
        """Take the next step's reading."""
        values = aim.tolist()
        self.quarters = round((self.heading - 45.0 * values[_YAW]) / 90)
        self.heading = 90 * self.quarters + 45.0 * values[_YAW]
        right, ahead = _turned(values[_RIGHT] / 2, values[_AHEAD] / 2, self.quarters)
        self.place: Place = round(self.position[0] - right), round(self.position[1] - ahead)
        self.position = self.place[0] + right, self.place[1] + ahead

    def places(self, mask: np.ndarray) -> list[Place]:
        """Return the place of each marked cell of a layer of the voxels."""
        ahead, right = np.nonzero(mask)
        right, ahead = _turned(right - mask.shape[1] // 2, ahead - mask.shape[0] // 2, self.quarters)
        return list(zip((right + self.place[0]).tolist(), (ahead + self.place[1]).tolist(), strict=True))

    def steer(self, point: tuple[float, float]) -> str:
        """Return the action that heads for a point."""
        bearing = math.degrees(math.atan2(point[0] - self.position[0], point[1] - self.position[1]))
        error = wrapped(bearing - self.heading)
        if abs(error) <= _STRAIGHT:
            return "forward"
        return ("forward_" if abs(error) <= _WHILE_WALKING else "turn_") + ("right" if error > 0 else "left")


class ObservingExpert(ScriptedExpert):
    """An expert that reads nothing but the sensors in OBSERVED, which its caller puts in `seen` before each `act`.

    Raises:
        ValueError: If the env's steps are too long for its odometry.
    """

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        if self.actions.ticks_per_step > _LONGEST_STEP:
            raise ValueError(f"{type(self).__name__} needs a ticks_per_step of at most {_LONGEST_STEP}.")
        self.seen: Mapping[str, np.ndarray] = {}

    @property
    def wanted(self) -> int:
        """The id of the block that the goal names, or 0."""
        return int(self.seen["goal"][0, _BLOCK])

    def navigate(self, odometer: Odometer) -> Script:
        """Return the script of one episode. `odometer` is up to date whenever it is resumed."""
        raise NotImplementedError

    def play(self, world: WorldView) -> Script:
        """Run `navigate`, which is not given the world."""
        odometer = Odometer(self.seen["aim"])
        for action in self.navigate(odometer):
            yield action
            odometer.update(self.seen["aim"])
