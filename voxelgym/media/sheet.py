"""Draws sprites, boxes and text on a frame, in place. Lengths are in units, of which a frame is about 240 high."""

import functools
import math

import numpy as np
from PIL import Image, ImageDraw, ImageFont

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


class Sheet:
    def __init__(self, frame: np.ndarray) -> None:
        self.frame = frame
        self.unit = max(min(round(frame.shape[0] / _USUAL_HEIGHT), frame.shape[1] // _LEAST_WIDTH), 1)
        self.height, self.width = frame.shape[0] // self.unit, frame.shape[1] // self.unit

    def _lay(self, picture: np.ndarray, left: int, top: int) -> None:
        """An RGBA picture, at a place in pixels. What falls outside the frame is cut off."""
        picture, left, top = picture[max(-top, 0) :, max(-left, 0) :], max(left, 0), max(top, 0)
        under = self.frame[top : top + picture.shape[0], left : left + picture.shape[1]]
        if under.size:
            over = Image.fromarray(np.ascontiguousarray(picture[: under.shape[0], : under.shape[1]]))
            joined = Image.fromarray(under)
            joined.paste(over, mask=over)
            under[...] = joined

    def sprite(self, picture: np.ndarray, x: int, y: int, scale: int = 1) -> None:
        side = scale * self.unit
        self._lay(picture.repeat(side, 0).repeat(side, 1), x * self.unit, y * self.unit)

    def box(self, x: int, y: int, width: int, height: int, colour: Colour) -> None:
        self.sprite(np.full((max(height, 0), max(width, 0), 4), colour, np.uint8), x, y)

    def text(self, text: str, x: float, y: int, align: float = 0.0, colour: Colour = WHITE) -> None:
        """`align` is 0 for text that starts at x, and 1 for text that ends there."""
        if text:
            picture = _lettering(text, colour, self.unit)
            self._lay(picture, round(x * self.unit - align * picture.shape[1]), y * self.unit)
