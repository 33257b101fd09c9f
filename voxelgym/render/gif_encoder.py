"""The GIF encoder of video_writer.py. Each frame has a palette of its own."""

import numpy as np
from PIL import GifImagePlugin, Image

FASTEST_GIF = 50  # frames a second: viewers slow down one that is faster
GIF_TRAILER = b";"


class GifEncoder:
    """Turns frames into the bytes of a looping GIF. The caller appends GIF_TRAILER."""

    def __init__(self, fps: float) -> None:
        self._fps, self._frames = fps, 0

    def encode(self, frame: np.ndarray | None) -> list[bytes]:
        """Return an RGB frame's bytes, as a list of one. The first has the header too. None ends the video."""
        if frame is None:
            return []
        picture = Image.fromarray(frame).quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1, dither=Image.Dither.NONE)
        header = [] if self._frames else GifImagePlugin.getheader(picture.copy(), info={"loop": 0})[0]
        start, end = (10 * round(100 * frames / self._fps) for frames in (self._frames, self._frames + 1))
        self._frames += 1
        return [b"".join([*header, *GifImagePlugin.getdata(picture, duration=end - start, include_color_table=True)])]
