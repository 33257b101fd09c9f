"""2D drawing on an RGB frame, in place: sprites, rectangles and text, for the HUD, overlays and menus.

Lengths are in UI units. A unit is a whole number of pixels, chosen so that a frame is about 240 units high.
"""

import functools
import math

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from voxelgym.content.art.hud import WHITE, Colour
from voxelgym.jit import Pool, Struct, i64, native, rule, struct, u8
from voxelgym.sensors.camera.hud_layout import ui_unit

_TEXT_SIZE = 9


@functools.lru_cache(maxsize=64)
def _wrap(text: str, pixels: int, unit: int) -> tuple[str, ...]:
    font, lines = ImageFont.load_default(_TEXT_SIZE * unit + 1), list[str]()
    for word in text.split():
        if lines and font.getlength(longer := f"{lines[-1]} {word}") <= pixels:
            lines[-1] = longer
        else:
            lines.append(word)
    return tuple(lines)


@functools.lru_cache(maxsize=512)
def _render_text(text: str, colour: Colour, unit: int) -> np.ndarray:
    """Return text with a dark outline as an RGBA image, at `unit` pixels to a UI unit."""
    font, outline = ImageFont.load_default(_TEXT_SIZE * unit + 1), max(unit // 2, 1)
    picture = Image.new("RGBA", (math.ceil(font.getlength(text)) + 2 * outline, (_TEXT_SIZE + 4) * unit))
    ImageDraw.Draw(picture).text((outline, 0), text, colour, font, stroke_width=outline, stroke_fill=(0, 0, 0, 200))
    return np.asarray(picture)


@struct
class BlitJob(Struct):
    """The argument of `blit`: an image, and where and how large to draw it on a frame."""

    frame: Pool[u8]  # RGB
    picture: Pool[u8]  # RGBA
    width: i64  # of the frame
    columns: i64  # of the picture
    left: i64  # in pixels of the frame, as is `top`
    top: i64
    scale_x: i64  # pixels of the frame for each pixel of the picture
    scale_y: i64


@rule
def blit(job: BlitJob) -> None:
    """Kernel (CPU only): alpha-blend a scaled RGBA image over an RGB frame, clipped to the frame's edges."""
    height, rows = len(job.frame) // (3 * job.width), len(job.picture) // (4 * job.columns)
    for y in range(max(job.top, 0), min(job.top + rows * job.scale_y, height)):
        row = (y - job.top) // job.scale_y * job.columns
        for x in range(max(job.left, 0), min(job.left + job.columns * job.scale_x, job.width)):
            source, target = 4 * (row + (x - job.left) // job.scale_x), 3 * (y * job.width + x)
            alpha = job.picture[source + 3]
            for channel in range(3 if alpha else 0):
                mixed = job.picture[source + channel] * alpha + job.frame[target + channel] * (255 - alpha)
                job.frame[target + channel] = (mixed + 127) // 255


class Draw2D:
    """Draws on one frame, in UI units from its top left corner.

    Attributes:
        frame: The frame, which is changed in place: contiguous uint8 of shape (height, width, 3).
        unit: The pixels in a UI unit.
        height, width: The frame's size in UI units.
    """

    def __init__(self, frame: np.ndarray) -> None:
        self.frame, self._job = frame, BlitJob()
        self._job.frame.address, self._job.frame.length, self._job.width = frame.ctypes.data, frame.size, frame.shape[1]
        self.unit = ui_unit(*frame.shape[:2])
        self.height, self.width = frame.shape[0] // self.unit, frame.shape[1] // self.unit

    def _blit(self, picture: np.ndarray, left: int, top: int, scale_x: int = 1, scale_y: int = 1) -> None:
        """Draw an RGBA image at a position in pixels, enlarged by whole factors."""
        job, picture = self._job, np.ascontiguousarray(picture, np.uint8)
        job.picture.address, job.picture.length = picture.ctypes.data, picture.size
        job.columns, job.left, job.top, job.scale_x, job.scale_y = picture.shape[1], left, top, scale_x, scale_y
        native.load(blit)(job)

    def sprite(self, picture: np.ndarray, x: int, y: int) -> None:
        """Draw an RGBA image with its top left corner at (x, y), and one UI unit for each of its pixels."""
        self._blit(picture, x * self.unit, y * self.unit, self.unit, self.unit)

    def box(self, x: int, y: int, width: int, height: int, colour: Colour) -> None:
        """Fill a rectangle with an RGBA colour."""
        self._blit(np.array([[colour]], np.uint8), *(self.unit * length for length in (x, y, width, height)))

    def wrap(self, text: str, width: int) -> tuple[str, ...]:
        """Break text at spaces into lines that are at most `width` long."""
        return _wrap(text, width * self.unit, self.unit)

    def text(self, text: str, x: float, y: int, align: float = 0.0, colour: Colour = WHITE) -> None:
        """Draw a line of text. `align` is 0 for text that starts at x, 0.5 to centre it, and 1 to end it there."""
        if text:
            picture = _render_text(text, colour, self.unit)
            self._blit(picture, round(x * self.unit - align * picture.shape[1]), y * self.unit)
