"""Lays out the heads-up display (HUD) for a size of image, and packs its sprites for the kernel in hud.py.

An image with room for it gets the HUD of videos, which take their places from here too. A smaller one gets a compact
HUD, drawn pixel by pixel for that size, since shrinking the large one would blur its digits and meters.
"""

import functools
from typing import NamedTuple

import numpy as np

from voxelgym.content.art import hud as art
from voxelgym.content.content_set import ContentSet
from voxelgym.jit.structs import dtype_of
from voxelgym.state.entity import HOTBAR_SLOTS
from voxelgym.state.hud import MAX_COUNT, MAX_LEVEL, METER_VALUES, HudLayout, Sprite

SLOT = 20  # the side of a slot at full size, in UI units
MIN_HUD_SIDE = 32  # of an image, in pixels
METERS = ("heart", "food", "armour", "air")  # the first two are in the lower row, and every second is on the right
_NOMINAL_HEIGHT, _MIN_WIDTH = 240, 200  # of a frame, in UI units
# The least side of a compact slot that has digits, that has room for them over its icon, and that has meters of icons.
_SLOT_FOR_DIGITS, _SLOT_FOR_OVERLAP, _SLOT_FOR_ICONS = 7, 11, 14
_HAND_TANGENT = 0.7002  # of half of 70 degrees: the hand is drawn with that field of view, whatever the camera has

Placed = tuple[np.ndarray, int, int]  # an RGBA sprite, and its left and top in UI units


def ui_unit(height: int, width: int) -> int:
    """Return the pixels in a UI unit: a whole number, chosen so that a frame is about 240 units high."""
    return max(min(round(height / _NOMINAL_HEIGHT), width // _MIN_WIDTH), 1)


class HudPlaces(NamedTuple):
    """Where the HUD goes on a frame, in UI units. `slot` is the distance from one slot to the next."""

    slot: int
    left: int  # this and the next three are of the hotbar
    top: int
    width: int
    height: int

    @classmethod
    def full_size(cls, height: int, width: int) -> "HudPlaces":
        """Return the places of the full-size HUD, which is 182 units wide."""
        bar = HOTBAR_SLOTS * SLOT + 2
        return cls(SLOT, (width - bar) // 2, height - SLOT - 3, bar, SLOT + 2)

    @classmethod
    def fitted(cls, height: int, width: int) -> "HudPlaces":
        """Return the places of the largest HUD that fits a frame, and leaves most of it free."""
        slot = min((width - 1) // HOTBAR_SLOTS, height // 8)
        if slot >= SLOT and width >= HOTBAR_SLOTS * SLOT + 2:
            return cls.full_size(height, width)
        slot = min(slot, art.ICON_SIDE + 1)
        bar, rows = HOTBAR_SLOTS * slot + 1, slot + 1 + 4 * (_SLOT_FOR_DIGITS <= slot < _SLOT_FOR_OVERLAP)
        return cls(slot, (width - bar) // 2, height - rows, bar, rows)

    @property
    def experience_bar(self) -> tuple[int, int, int, int]:
        """The left, top, width and height of the bar of experience."""
        rows = 3 if self.slot == SLOT else 2 if self.slot >= _SLOT_FOR_ICONS else 1
        return self.left, self.top - rows - (self.slot == SLOT), self.width, rows

    @property
    def dragon_bar(self) -> tuple[int, int, int, int]:
        """The left, top, width and height of the bar of the dragon's health, at the top of the frame."""
        return (self.left, 4, self.width, 5) if self.slot == SLOT else (self.left, 0, self.width, 1 + self.slot // 7)

    def hotbar(self, selected: int) -> Placed:
        """Return the empty hotbar, with one slot highlighted."""
        border = 2 if self.slot == SLOT else 1
        return art.hotbar(HOTBAR_SLOTS, selected, self.slot, self.height, border), self.left, self.top

    def meter(self, name: str, halves: int) -> Placed:
        """Return one of METERS, with `halves` of its 20 half icons filled."""
        row, on_right = divmod(METERS.index(name), 2)
        if self.slot >= _SLOT_FOR_ICONS:
            picture = art.icon_meter(name, halves, small=self.slot < SLOT)
        else:
            picture = art.bar_meter(name, halves, (self.width - 1) // 2)
        rows = len(picture) + (self.slot == SLOT)
        left = self.left + (self.width - picture.shape[1]) * on_right
        return picture[:, ::-1] if on_right else picture, left, self.experience_bar[1] - rows * (row + 1)


def _count(places: HudPlaces, count: int) -> Placed:
    """Return the size of a stack, in the bottom right corner of the first slot. A single item has none."""
    if count < 2 or places.slot < _SLOT_FOR_DIGITS:
        return art.box(0, 0, art.WHITE), 0, 0
    outlined = places.slot >= _SLOT_FOR_OVERLAP
    picture = art.number(count, art.WHITE, outlined, spaced=places.slot > _SLOT_FOR_DIGITS)
    margin = (places.slot == SLOT) + (not outlined)
    right, bottom = places.left + places.slot + (places.slot == SLOT) - (not outlined) + 1, places.top + places.height
    return picture, right - picture.shape[1], bottom - margin - len(picture)


def _level(places: HudPlaces, level: int) -> Placed:
    """Return the level of experience, over the middle of its bar. It is raised if the meters leave no room for it."""
    if level == 0 or places.slot < _SLOT_FOR_DIGITS:
        return art.box(0, 0, art.GREEN), 0, 0
    picture, (health, _, top) = art.number(level, art.GREEN, outlined=True, spaced=True), places.meter("heart", 0)
    bottom = places.experience_bar[1] if picture.shape[1] <= places.width - 2 * health.shape[1] else top
    return picture, places.left + (places.width - picture.shape[1]) // 2, bottom - len(picture)


def _sprites(content: ContentSet, places: HudPlaces) -> list[Placed]:
    """Return every sprite, in the order of `HudSprite`."""
    (x, y, width, height), left, top = places.experience_bar, places.left, places.top
    sprites = [(art.box(width, height, colour), x, y) for colour in (art.SHADOW, art.GREEN)]
    if places.slot == SLOT:
        inset, side, wear = 3, art.ICON_SIDE, ((14, 2), (14, 1), left + 4, top + 17)
    else:
        inset, side = 1, places.slot - 1
        wear = (side, 1), (side, 1), left + 1, top + places.height - 2
    sprites += [(art.box(*size, colour), *wear[2:]) for size, colour in ((wear[0], art.BLACK), (wear[1], art.GREEN))]
    sprites += [places.hotbar(selected) for selected in range(HOTBAR_SLOTS)]
    sprites += [places.meter(name, halves) for name in METERS for halves in range(METER_VALUES)]
    sprites += [_count(places, count) for count in range(MAX_COUNT + 1)]
    sprites += [_level(places, level) for level in range(MAX_LEVEL + 1)]
    x, y, width, height = places.dragon_bar
    sprites += [(art.box(width, height, colour), x, y) for colour in art.DRAGON_BAR_COLOURS]
    return sprites + [(icon, left + inset, top + inset) for icon in art.shrunk(content.texture_pictures, side)]


def _layout(height: int, width: int, unit: int, places: HudPlaces) -> HudLayout:
    """Return the layout. In a narrow image the hand moves left to stay in view. Over a compact HUD it is smaller."""
    side, is_compact = min(height, width), places.slot != SLOT
    half = side / 2 * (0.8 if is_compact else 1.0)  # half the height of the view that the hand is posed in
    centre_x = min(width / 2, width - 0.2 * side - 1.04 * half)  # the hand's middle is that far right of the centre
    centre_y = height - half - 0.7 * places.height * is_compact
    return HudLayout(unit, places.slot, half / _HAND_TANGENT, centre_x, centre_y)


@functools.lru_cache(8)
def hud_tables(content: ContentSet, image_size: tuple[int, int]) -> dict[str, bytes]:
    """Return what the HUD's kernel reads, for images of this height and width, by the name of its field in `Shard`."""
    (height, width), unit = image_size, ui_unit(*image_size)
    places = HudPlaces.fitted(height // unit, width // unit)
    sprites = _sprites(content, places)
    starts = np.cumsum([0, *(picture[..., 0].size for picture, _, _ in sprites)])
    rows = [(start, *one[0].shape[1::-1], *one[1:]) for start, one in zip(starts, sprites, strict=False)]
    bgra = np.concatenate([picture.reshape(-1, 4) for picture, _, _ in sprites])[:, [2, 1, 0, 3]]
    return {
        "hud_layout": bytes(_layout(height, width, unit, places)),
        "hud_sprites": np.array(rows, dtype_of(Sprite)).tobytes(),
        "hud_texels": bgra.tobytes(),
    }
