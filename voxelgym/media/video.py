"""H.264 video, encoded a frame at a time."""

import os
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path
from typing import Any, Self

import numpy as np

from voxelgym.errors import number, require
from voxelgym.files import atomic_write
from voxelgym.media.gifs import FASTEST_GIF, GifEncoder

_CODEC = "libx264"
_BT601 = 6  # FFmpeg's number for the matrix that it converts RGB with; untagged, players guess from the size


def require_encoder() -> Any:
    """The av module, or an error that says what to install."""
    av: Any = require("av", "Video", "video")
    if _CODEC not in av.codecs_available:
        raise ImportError(f"This build of av has no {_CODEC}: install av's wheel from PyPI, as the [video] extra does.")
    return av


class _H264Encoder:
    """An odd width or height is padded by one pixel, as yuv420p needs."""

    def __init__(self, path: Path, fps: Fraction) -> None:
        self._av, self._fps = require_encoder(), fps
        self._container = self._av.open(str(path), "w", format="mp4", options={"movflags": "+faststart"})
        self._stream: Any = None

    def write(self, frame: np.ndarray) -> None:
        height, width, _ = frame.shape
        if height % 2 or width % 2:
            frame = np.pad(frame, ((0, height % 2), (0, width % 2), (0, 0)), mode="edge")
        if self._stream is None:
            self._stream = self._container.add_stream(
                _CODEC, rate=self._fps, options={"crf": "20", "preset": "veryfast"}
            )
            self._stream.height, self._stream.width, self._stream.pix_fmt = *frame.shape[:2], "yuv420p"
            self._stream.codec_context.colorspace = _BT601
        picture = self._av.VideoFrame.from_ndarray(np.ascontiguousarray(frame), format="rgb24")
        self._container.mux(self._stream.encode(picture))

    def close(self) -> None:
        with self._container:
            self._container.mux(self._stream.encode(None))


class VideoWriter:
    """Writes RGB frames to an mp4 or a GIF, by the file's name. With no `fps`, that is 60, or 20 for a GIF.

    The file appears at `path` on closing, whole, also when an error ended the `with` block. Without a frame, it does
    not appear, and a file that was there stays.
    """

    def __init__(self, path: str | os.PathLike[str], fps: float | None = None) -> None:
        self.path, self.frames = Path(path), 0
        if self.path.suffix.lower() not in (".mp4", ".gif") or self.path.is_dir():
            raise ValueError(f"Cannot write {self.path}: give the name of a file that ends in .mp4 or .gif.")
        self.is_gif = self.path.suffix.lower() == ".gif"
        if not self.is_gif:
            require_encoder()
        usual, fastest = (20, FASTEST_GIF) if self.is_gif else (60, 1000)
        self.fps = Fraction(number("fps", usual if fps is None else fps, 0.01, fastest)).limit_denominator(1001)
        self._shape: tuple[int, ...] = ()
        self._encoder: Any = None
        self._closed = False
        try:
            with ExitStack() as files:
                # Absolute, since FFmpeg reads what comes before a colon as a protocol.
                self._scratch = files.enter_context(atomic_write(self.path.absolute()))
                self._scratch.touch()
                self._files = files.pop_all()
        except OSError as error:
            raise type(error)(f"Cannot write {self.path}: {error.strerror}.") from error

    def write(self, frame: np.ndarray) -> None:
        if self._closed:
            raise ValueError(f"{self.path} has been closed.")
        if frame.dtype != np.uint8 or frame.ndim != 3 or frame.shape[2] != 3 or not frame.size:
            raise ValueError(f"A frame is uint8 of shape (height, width, 3), not {frame.dtype} of shape {frame.shape}.")
        if self._shape not in ((), frame.shape):
            raise ValueError(f"The frames of this video have shape {self._shape}, not {frame.shape}.")
        self._shape = frame.shape
        if self._encoder is None:
            self._encoder = (
                GifEncoder(self._scratch, float(self.fps)) if self.is_gif else _H264Encoder(self._scratch, self.fps)
            )
        self._encoder.write(frame)
        self.frames += 1

    def close(self) -> None:
        if self._closed:
            return
        self._closed = True
        if not self.frames:
            reason = EOFError("no frames")  # `atomic_write` discards its file when it is left with an error
            self._files.__exit__(EOFError, reason, None)
            return
        with self._files:
            self._encoder.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
