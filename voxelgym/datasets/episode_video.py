"""Encodes the frames of one episode as an mp4, for `voxelgym collect`. Its settings are chosen for speed."""

from contextlib import suppress
from fractions import Fraction
from typing import IO

import numpy as np

from voxelgym.render.mp4_encoder import require_encoder

_BT601 = 6  # FFmpeg's number for the matrix that it converts RGB with
_OPTIONS = {"preset": "ultrafast", "g": "32"}  # a key frame at that interval, for loaders that seek to clips
_QUANTISER = 18


class EpisodeVideo:
    """An H.264 video of frames of `size` (height, width), which is written to `file`.

    A lossless one is coded in RGB. Otherwise it is yuv420p or, as that needs even sides, yuv444p for an odd size.
    """

    def __init__(self, file: IO[bytes], size: tuple[int, int], fps: Fraction, lossless: bool) -> None:
        self.file, self._av, self._frames = file, require_encoder(), 0
        self._container = self._av.open(file, "w", format="mp4")
        options = _OPTIONS | {"qp": str(0 if lossless else _QUANTISER)}
        stream = self._stream = self._container.add_stream("libx264" + "rgb" * lossless, rate=fps, options=options)
        stream.height, stream.width = size
        stream.pix_fmt = "rgb24" if lossless else "yuv444p" if size[0] % 2 or size[1] % 2 else "yuv420p"
        stream.codec_context.thread_count = 1  # episodes are encoded side by side, and the bytes depend on this
        if not lossless:
            stream.codec_context.colorspace = _BT601

    def add(self, frames: np.ndarray) -> None:
        """Encode uint8 frames of shape (count, height, width, 3)."""
        wrap, encode, packets = self._av.VideoFrame.from_numpy_buffer, self._stream.encode, []
        for frame in frames:
            picture = wrap(frame, format="rgb24")
            picture.pts, self._frames = self._frames, self._frames + 1
            packets += encode(picture)
        self._container.mux(packets)

    def finish(self) -> None:
        """Complete the file, and free the encoder."""
        self._container.mux(self._stream.encode(None))
        self._container.close()
        self._stream = self._container = None

    def discard(self) -> None:
        """Free the encoder and close the file, whether or not the video is complete."""
        with suppress(OSError, self._av.FFmpegError):
            if self._container is not None:
                self._container.close()
        with suppress(OSError):
            self.file.close()
