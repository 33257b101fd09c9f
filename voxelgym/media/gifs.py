"""Streams frames to a GIF, each with a palette of its own."""

from pathlib import Path

import numpy as np
from PIL import GifImagePlugin, Image

FASTEST_GIF = 50  # frames a second: viewers slow down one that is faster


class GifEncoder:
    def __init__(self, path: Path, fps: float) -> None:
        self._file, self._fps, self._frames = path.open("wb"), fps, 0

    def write(self, frame: np.ndarray) -> None:
        picture = Image.fromarray(frame).quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1, dither=Image.Dither.NONE)
        if self._frames == 0:
            self._file.writelines(GifImagePlugin.getheader(picture.copy(), info={"loop": 0})[0])
        start, end = (10 * round(100 * frames / self._fps) for frames in (self._frames, self._frames + 1))
        self._file.writelines(GifImagePlugin.getdata(picture, duration=end - start, include_color_table=True))
        self._frames += 1

    def close(self) -> None:
        with self._file:
            self._file.write(b";")
