"""The jitter buffer: plays frames back slightly late and evenly, so there is always a later one to interpolate to."""

import math
from collections import deque

from voxelgym.batch.snapshot import WorldImage
from voxelgym.render.interpolation import interpolate, is_same_episode

_TARGET_DELAY, _MAX_DELAY = 1.5, 8  # in frames
_EASING_SECONDS = 1.0  # time constant with which the delay returns to its target


class JitterBuffer:
    """The last few world images, and a playback position among them. Frames arrive `frame_seconds` apart."""

    def __init__(self, frame_seconds: float) -> None:
        self._frame_seconds = frame_seconds
        self._images: deque[WorldImage] = deque(maxlen=_MAX_DELAY + 1)
        self._behind = 0.0  # how far playback is behind the newest image, in frames

    def add(self, image: WorldImage, is_cut: bool) -> None:
        """Append the newest image. At a camera cut or a new episode, drop the older ones so that nothing blends."""
        if is_cut or not (self._images and is_same_episode(self._images[-1], image)):
            self._images.clear()
        self._images.append(image)
        self._behind += 1

    def advance(self, seconds: float) -> None:
        """Move playback on by `seconds`, easing towards the target delay. It never runs backwards."""
        behind = self._behind - seconds / self._frame_seconds
        behind += (_TARGET_DELAY - behind) * (1 - math.exp(-seconds / _EASING_SECONDS))
        self._behind = max(min(behind, self._behind, len(self._images) - 1), 0)

    def now(self) -> tuple[WorldImage, float]:
        """Return the interpolated image at the playback position, and its time in ticks."""
        position = max(len(self._images) - 1 - self._behind, 0)
        earlier = math.floor(position)
        return interpolate(
            self._images[earlier], self._images[min(earlier + 1, len(self._images) - 1)], position - earlier
        )
