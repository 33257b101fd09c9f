"""The sprites of the heads-up display (HUD): the hotbar, meters and digits. Each is uint8 RGBA, and read-only."""

import functools

import numpy as np

from voxelgym.content.art.brush import SIZE, rgba
from voxelgym.content.art.hud_icons import hud_colour, hud_icon

Colour = tuple[int, int, int, int]
WHITE: Colour = (255, 255, 255, 255)
BLACK, GREEN, SHADOW = (0, 0, 0, 255), (128, 240, 64, 255), (16, 16, 20, 150)
DRAGON_BAR_COLOURS = (72, 48, 84, 230), (240, 64, 224, 255)  # empty and full
ICON_SIDE = SIZE
_FRAME, _OUTLINE, _EMPTY, _YELLOW = (110, 110, 116, 210), (0, 0, 0, 200), (52, 48, 52, 255), (255, 214, 80, 255)
_DARK, _SELECTED = (16, 16, 20, 205), (72, 72, 84, 230)  # behind the small icons of a compact hotbar
_DIGITS = np.array(
    [
        [[mark == "#" for mark in digit] for digit in row.split()]
        for row in (
            "### .#. ### ### #.# ### ### ### ### ###",
            "#.# ##. ..# ..# #.# #.. #.. ..# #.# #.#",
            "#.# .#. ### .## ### ### ### ..# ### ###",
            "#.# .#. #.. ..# ..# ..# #.# .#. #.# ..#",
            "### ### ### ### ..# ### ### .#. ### ###",
        )
    ]
).swapaxes(0, 1)


def box(width: int, height: int, colour: Colour) -> np.ndarray:
    """Return a rectangle of one colour."""
    return np.full((height, width, 4), colour, np.uint8)


@functools.lru_cache(64)
def hotbar(slots: int, selected: int, slot: int, height: int, border: int) -> np.ndarray:
    """Return the empty hotbar, with one slot highlighted. `slot` is the distance from one slot to the next."""
    bar = box(slots * slot + border, height, _FRAME)
    lit = height if height == slot + border else slot - 1  # in a taller bar it ends above the digits, which are white
    bar[:lit, selected * slot : (selected + 1) * slot + border] = WHITE
    for index in range(slots):
        bar[border:-border, index * slot + border : (index + 1) * slot] = (
            SHADOW if border > 1 else _SELECTED if index == selected else _DARK
        )
    return bar


@functools.lru_cache(256)
def icon_meter(name: str, halves: int, small: bool) -> np.ndarray:
    """Return a row of ten icons, which share their outlines, with `halves` of its 20 half icons filled."""
    icons = [hud_icon(name, min(max(halves - 2 * index, 0), 2), small)[:, :-1] for index in range(10)]
    return np.hstack([*icons, hud_icon(name, 0, small)[:, -1:]])


def bar_meter(name: str, halves: int, room: int) -> np.ndarray:
    """Return a meter that is at most `room` wide, as a bar in two shades with one icon before it, if that fits.

    The bar has one or two pixels for each of its 20 half icons, or what room there is.
    """
    icon = hud_icon(name, 2, small=True)[1:-1, 1:-1] if room >= 26 else box(0, 2, BLACK)
    length = 40 if room >= 51 else min(room, 20)
    columns, meter = np.arange(length), np.zeros((len(icon), icon.shape[1] + bool(icon.size) + length, 4), np.uint8)
    shades = np.where(columns * 10 // length % 2, 0.8, 1.0)[:, None] ** [1, 1, 1, 0]
    meter[:, : icon.shape[1]] = icon
    bar = np.where((columns * 20 < halves * length)[:, None], rgba(hud_colour(name)) * shades, _EMPTY)
    meter[len(icon) // 4 :, -length:] = bar
    return meter


def number(value: int, colour: Colour, outlined: bool, spaced: bool) -> np.ndarray:
    """Return a number in digits of 3 x 5 pixels. Digits that are not `spaced` touch, so the tens are then yellow."""
    digits, pitch = str(value), 3 + spaced
    picture = np.zeros((5, pitch * len(digits) - spaced, 4), np.uint8)
    for place, digit in enumerate(digits):
        ink = colour if spaced or place == len(digits) - 1 else _YELLOW
        picture[:, pitch * place : pitch * place + 3][_DIGITS[int(digit)]] = ink
    if not outlined:
        return picture
    result = box(picture.shape[1] + 2, 7, _OUTLINE)
    result[1:-1, 1:-1] = np.where(picture[..., 3:], picture, _OUTLINE)
    result[::6, :: result.shape[1] - 1] = 0
    return result


def shrunk(icons: np.ndarray, side: int) -> np.ndarray:
    """Return icons of shape (count, 16, 16, 4) at `side` pixels a side. Thin shapes get bolder, to stay visible."""
    if side == ICON_SIDE:
        return icons
    overlaps = np.eye(ICON_SIDE).repeat(side, 0).reshape(side, ICON_SIDE, ICON_SIDE).sum(1)  # as [pixel, texel]
    planes = icons.transpose(0, 3, 1, 2).astype(float)  # of whole numbers, so that every sum is exact
    planes[:, :3] *= planes[:, 3:]
    sums = overlaps @ planes @ overlaps.T
    colours, alpha = sums[:, :3] // np.maximum(sums[:, 3:], 1), np.minimum(2 * sums[:, 3:] // ICON_SIDE**2, 255)
    return np.concatenate([colours, alpha], 1).transpose(0, 2, 3, 1).astype(np.uint8)
