"""The video writer: saves frames to an mp4 or GIF file, one at a time, and keeps them after an error or a signal."""

import os
from contextlib import ExitStack, suppress
from fractions import Fraction
from pathlib import Path
from typing import Self

import numpy as np

from voxelgym.errors import check_float
from voxelgym.files import append_bytes, atomic_write, errors_named, temporary_path
from voxelgym.render.gif_encoder import FASTEST_GIF, GIF_TRAILER, GifEncoder
from voxelgym.render.mp4_encoder import Mp4Encoder, defragment, require_encoder
from voxelgym.signals import before_fatal_signal, defer_termination


class VideoWriter:
    """Writes RGB frames to an mp4 or a GIF, chosen by the file's suffix. Use it as a context manager, or call `close`.

    Frames go to a temporary file, which is renamed to `path` on closing: also after an error, a full disk or a signal
    that ends the process. If no frame was written, no file appears, and an existing one is left as it was.

    Args:
        path: The file to write, ending in .mp4 or .gif.
        fps: Frames a second. None is 60, or 20 for a GIF.

    Attributes:
        frames: How many frames it has been given.
        saved: Whether the finished video is at `path`.

    Raises:
        ValueError: For a bad suffix or frame rate.
        ImportError: For an mp4, without the [video] extra.
        OSError: If the file cannot be made.
    """

    def __init__(self, path: str | os.PathLike[str], fps: float | None = None) -> None:
        self.path, self.frames, self.saved = Path(path), 0, False
        if self.path.suffix.lower() not in (".mp4", ".gif") or self.path.is_dir():
            raise ValueError(f"Cannot write {self.path}: give the name of a file that ends in .mp4 or .gif.")
        self.is_gif = self.path.suffix.lower() == ".gif"
        if not self.is_gif:
            require_encoder()
        default_fps, max_fps = (20, FASTEST_GIF) if self.is_gif else (60, 1000)
        self.fps = Fraction(check_float("fps", default_fps if fps is None else fps, 0.01, max_fps)).limit_denominator(
            1001
        )
        self._shape: tuple[int, ...] = ()
        self._encoder: GifEncoder | Mp4Encoder | None = None
        self._frames_on_disk, self._failed, self._closed = 0, False, False
        try:
            with ExitStack() as guard, ExitStack() as files:
                guard.enter_context(before_fatal_signal(self.close))
                self._temporary = files.enter_context(atomic_write(self.path.absolute()))
                self._temporary.touch()
                self._guard, self._files = guard.pop_all(), files.pop_all()
        except OSError as error:
            raise type(error)(f"Cannot write {self.path}: {error.strerror}.") from error

    def write(self, frame: np.ndarray) -> None:
        """Add a frame: uint8 of shape (height, width, 3), the same for every frame.

        Raises:
            ValueError: For a frame of another shape or dtype, or after `close`.
            OSError: If the write fails, as on a full disk. The video is then closed, with the frames so far.
        """
        if self._closed:
            raise ValueError(f"{self.path} has been closed.")
        if frame.dtype != np.uint8 or frame.ndim != 3 or frame.shape[2] != 3 or not frame.size:
            raise ValueError(f"A frame is uint8 of shape (height, width, 3), not {frame.dtype} of shape {frame.shape}.")
        if self._shape not in ((), frame.shape):
            raise ValueError(f"The frames of this video have shape {self._shape}, not {frame.shape}.")
        self._shape = frame.shape
        with defer_termination():
            self._encoder = self._encoder or (GifEncoder(float(self.fps)) if self.is_gif else Mp4Encoder(self.fps))
            error = self._store(self._encoder.encode(frame))
            self.frames += 1
        if error:
            self._close(error)

    def _store(self, frames: list[bytes]) -> OSError | None:
        """Append encoded frames to the temporary file, up to the first that fails. Return that one's error."""
        try:
            for data in () if self._failed else frames:
                append_bytes(self._temporary, data)
                self._frames_on_disk += 1
        except OSError as error:
            self._failed = True
            return error
        return None

    def _finish_file(self) -> None:
        """Give the temporary file its final form. If there is no room for that, it plays as it is."""
        if self.is_gif:
            with suppress(OSError):
                append_bytes(self._temporary, GIF_TRAILER)
            return
        ordinary = temporary_path(self._temporary.with_name(self.path.name))
        try:
            if defragment(self._temporary, ordinary):
                ordinary.replace(self._temporary)
        finally:
            ordinary.unlink(missing_ok=True)

    def _close(self, error: OSError | None) -> None:
        """Flush the encoder, and move the file into place if it has any frames. Then raise any error of writing."""
        if self._closed:
            return
        # `atomic_write` discards its file on an exception, so EOFError is raised to discard a video with no frames.
        with self._guard, defer_termination(), errors_named(self.path), suppress(EOFError), self._files:
            self._closed = True
            error = self._store(self._encoder.encode(None) if self._encoder else []) or error
            if not self._frames_on_disk:
                raise error or EOFError
            self._finish_file()
            self._files.close()
            self.saved = True
        if error:
            kept = f"{self.path} has the first {self._frames_on_disk:,} frames."
            raise OSError(error.errno, f"{error.strerror}. {kept}")

    def close(self) -> None:
        """Finish the video and move it to `path`. Later calls do nothing."""
        self._close(None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
