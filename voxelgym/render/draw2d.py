"""Draws sprites, boxes and text on a frame, in place. Lengths are in units, of which a frame is about 240 high."""

import functools
import math

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from voxelgym.jit import Pool, Struct, i64, native, rule, struct, u8

Colour = tuple[int, int, int, int]
WHITE: Colour = (255, 255, 255, 255)
_USUAL_HEIGHT, _LEAST_WIDTH = 240, 200
_TEXT_SIZE = 9


@functools.lru_cache(maxsize=512)
def _lettering(text: str, colour: Colour, unit: int) -> np.ndarray:
    font, edge = ImageFont.load_default(_TEXT_SIZE * unit + 1), max(unit // 2, 1)
    picture = Image.new("RGBA", (math.ceil(font.getlength(text)) + 2 * edge, (_TEXT_SIZE + 4) * unit))
    ImageDraw.Draw(picture).text((edge, 0), text, colour, font, stroke_width=edge, stroke_fill=(0, 0, 0, 200))
    return np.asarray(picture)


@struct
class Laying(Struct):
    frame: Pool[u8]
    picture: Pool[u8]
    width: i64  # of the frame
    columns: i64  # of the picture
    left: i64
    top: i64
    wide: i64
    high: i64


@rule
def lay_picture(job: Laying) -> None:
    """What falls outside the frame is cut off."""
    height, rows = len(job.frame) // (3 * job.width), len(job.picture) // (4 * job.columns)
    for y in range(max(job.top, 0), min(job.top + rows * job.high, height)):
        row = (y - job.top) // job.high * job.columns
        for x in range(max(job.left, 0), min(job.left + job.columns * job.wide, job.width)):
            over, under = 4 * (row + (x - job.left) // job.wide), 3 * (y * job.width + x)
            alpha = job.picture[over + 3]
            for part in range(3 if alpha else 0):
                mixed = job.picture[over + part] * alpha + job.frame[under + part] * (255 - alpha)
                job.frame[under + part] = (mixed + 127) // 255


class Draw2D:
    def __init__(self, frame: np.ndarray) -> None:
        """`frame` is RGB and contiguous."""
        self.frame, self._job = frame, Laying()
        self._job.frame.address, self._job.frame.length, self._job.width = frame.ctypes.data, frame.size, frame.shape[1]
        self.unit = max(min(round(frame.shape[0] / _USUAL_HEIGHT), frame.shape[1] // _LEAST_WIDTH), 1)
        self.height, self.width = frame.shape[0] // self.unit, frame.shape[1] // self.unit

    def _lay(self, picture: np.ndarray, left: int, top: int, wide: int = 1, high: int = 1) -> None:
        """An RGBA picture at a place in pixels, with each of its own that wide and high."""
        job, picture = self._job, np.ascontiguousarray(picture, np.uint8)
        job.picture.address, job.picture.length = picture.ctypes.data, picture.size
        job.columns, job.left, job.top, job.wide, job.high = picture.shape[1], left, top, wide, high
        native.load(lay_picture)(job)

    def sprite(self, picture: np.ndarray, x: int, y: int) -> None:
        self._lay(picture, x * self.unit, y * self.unit, self.unit, self.unit)

    def box(self, x: int, y: int, width: int, height: int, colour: Colour) -> None:
        self._lay(np.array([[colour]], np.uint8), *(self.unit * length for length in (x, y, width, height)))

    def text(self, text: str, x: float, y: int, align: float = 0.0, colour: Colour = WHITE) -> None:
        """`align` is 0 for text that starts at x, and 1 for text that ends there."""
        if text:
            picture = _lettering(text, colour, self.unit)
            self._lay(picture, round(x * self.unit - align * picture.shape[1]), y * self.unit)
