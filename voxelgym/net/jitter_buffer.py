"""Shows frames a little late and at an even pace, so that there is always a later one to move towards."""

import math
from collections import deque

from voxelgym.batch.snapshot import WorldImage
from voxelgym.render.interpolation import blend, follows

_DELAY, _MOST_DELAY = 1.5, 8  # in frames
_SETTLING_SECONDS = 1.0  # in which the delay comes most of the way back to what it should be


class JitterBuffer:
    def __init__(self, frame_seconds: float) -> None:
        self._frame_seconds = frame_seconds
        self._images: deque[WorldImage] = deque(maxlen=_MOST_DELAY + 1)
        self._behind = 0.0  # the newest image, in frames

    def add(self, image: WorldImage, is_cut: bool) -> None:
        """Nothing is blended across a cut, or from one episode into the next."""
        if is_cut or not (self._images and follows(self._images[-1], image)):
            self._images.clear()
        self._images.append(image)
        self._behind += 1

    def advance(self, seconds: float) -> None:
        behind = self._behind - seconds / self._frame_seconds
        behind += (_DELAY - behind) * (1 - math.exp(-seconds / _SETTLING_SECONDS))
        self._behind = max(min(behind, self._behind, len(self._images) - 1), 0)

    def now(self) -> tuple[WorldImage, float]:
        """As `blend` gives it."""
        place = max(len(self._images) - 1 - self._behind, 0)
        earlier = math.floor(place)
        return blend(self._images[earlier], self._images[min(earlier + 1, len(self._images) - 1)], place - earlier)
