"""The mp4 encoder of video_writer.py: H.264 in a fragmented mp4, which still plays if it is cut off at any frame."""

from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from voxelgym.errors import require

_CODEC = "libx264"
_BT601 = 6  # FFmpeg's number for the matrix that it converts RGB with; untagged, players guess from the size
_FRAGMENTED = {"movflags": "frag_every_frame+delay_moov+default_base_moof+skip_trailer", "flush_packets": "1"}


def require_encoder() -> Any:
    """Return the av module, or raise an error that says what to install."""
    av: Any = require("av", "Video", "video")
    if _CODEC not in av.codecs_available:
        raise ImportError(f"This build of av has no {_CODEC}: install av's wheel from PyPI, as the [video] extra does.")
    return av


class Mp4Encoder:
    """Turns frames into the bytes of an mp4. An odd width or height is padded by one pixel, as yuv420p needs."""

    def __init__(self, fps: Fraction) -> None:
        self._av, self._fps, self._output = require_encoder(), fps, bytearray()
        sink = SimpleNamespace(write=self._output.extend)
        self._container = self._av.open(sink, "w", format="mp4", options=_FRAGMENTED)
        self._stream: Any = None

    def encode(self, frame: np.ndarray | None) -> list[bytes]:
        """Take an RGB frame, and return the bytes of each frame that is ready.

        The encoder holds some frames back until None ends the video.
        """
        if frame is None:
            with self._container:
                self._container.mux(self._stream.encode(None))
            return self._take_fragments()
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
        return self._take_fragments()

    def _take_fragments(self) -> list[bytes]:
        """Split the output after each whole `mdat` box. A box starts with its size and its type, in 4 bytes each."""
        output, fragments, start = self._output, [], 0
        while start + 8 <= len(output) and (end := start + int.from_bytes(output[start : start + 4])) <= len(output):
            if output[start + 4 : start + 8] == b"mdat":
                fragments.append(bytes(output[:end]))
                del output[:end]
                end = 0
            start = end
        return fragments


def defragment(source: Path, target: Path) -> bool:
    """Copy a fragmented mp4 to an ordinary one, which more programs can seek in. Return whether that worked."""
    av = require_encoder()
    with suppress(av.FFmpegError, OSError):
        # Absolute, since FFmpeg reads what comes before a colon as a protocol.
        with (
            av.open(str(source.absolute()), format="mp4") as old,
            av.open(str(target.absolute()), "w", format="mp4", options={"movflags": "+faststart"}) as new,
        ):
            stream = new.add_stream_from_template(old.streams.video[0])
            for packet in old.demux():
                if packet.size:
                    packet.stream = stream
                    new.mux(packet)
        return True
    return False
