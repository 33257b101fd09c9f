"""H.264 video, encoded a frame at a time."""

import os
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path
from typing import Any, Self

import numpy as np

from voxelgym.errors import number, require
from voxelgym.files import replacing

_CODEC = "libx264"
_BT601 = 6  # FFmpeg's number for the matrix that it converts RGB with; untagged, players guess from the size


def require_encoder() -> Any:
    """The av module, or an error that says what to install."""
    av: Any = require("av", "Video", "video")
    if _CODEC not in av.codecs_available:
        raise ImportError(f"This build of av has no {_CODEC}: install av's wheel from PyPI, as the [video] extra does.")
    return av


class VideoWriter:
    """Writes RGB frames to an mp4. An odd width or height is padded by one pixel, as yuv420p needs.

    The file appears at `path` on closing, whole, also when an error ended the `with` block. Without a frame, it does
    not appear, and a file that was there stays.
    """

    def __init__(self, path: str | os.PathLike[str], fps: float) -> None:
        self._av, self.path, self.frames = require_encoder(), Path(path), 0
        self.fps = Fraction(number("fps", fps, 0.01, 1000)).limit_denominator(1001)
        if self.path.suffix.lower() != ".mp4" or self.path.is_dir():
            raise ValueError(f"Cannot write {self.path}: give the name of a file that ends in .mp4.")
        self._shape: tuple[int, ...] = ()
        self._stream: Any = None
        self._container: Any = None
        self._closed = False
        try:
            with ExitStack() as files:
                # Absolute, since FFmpeg reads what comes before a colon as a protocol.
                self._scratch = files.enter_context(replacing(self.path.absolute()))
                self._scratch.touch()
                self._files = files.pop_all()
        except OSError as error:
            raise type(error)(f"Cannot write {self.path}: {error.strerror}.") from error

    def _start(self, height: int, width: int) -> None:
        self._container = self._av.open(str(self._scratch), "w", format="mp4", options={"movflags": "+faststart"})
        stream = self._container.add_stream(_CODEC, rate=self.fps, options={"crf": "20", "preset": "veryfast"})
        stream.height, stream.width, stream.pix_fmt = height, width, "yuv420p"
        stream.codec_context.colorspace = _BT601
        self._stream = stream

    def write(self, frame: np.ndarray) -> None:
        if self._closed:
            raise ValueError(f"{self.path} has been closed.")
        if frame.dtype != np.uint8 or frame.ndim != 3 or frame.shape[2] != 3 or not frame.size:
            raise ValueError(f"A frame is uint8 of shape (height, width, 3), not {frame.dtype} of shape {frame.shape}.")
        if self._shape not in ((), frame.shape):
            raise ValueError(f"The frames of this video have shape {self._shape}, not {frame.shape}.")
        self._shape = height, width, _ = frame.shape
        even = np.ascontiguousarray(np.pad(frame, ((0, height % 2), (0, width % 2), (0, 0)), mode="edge"))
        if self._stream is None:
            self._start(*even.shape[:2])
        self._container.mux(self._stream.encode(self._av.VideoFrame.from_ndarray(even, format="rgb24")))
        self.frames += 1

    def close(self) -> None:
        if self._closed:
            return
        self._closed = True
        if not self.frames:
            reason = EOFError("no frames")  # `replacing` discards its file when it is left with an error
            self._files.__exit__(EOFError, reason, None)
            return
        with self._files, self._container:
            self._container.mux(self._stream.encode(None))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
