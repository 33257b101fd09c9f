"""The icons of the heads-up display (HUD): hearts, food, armour and air bubbles."""

import functools

import numpy as np

from voxelgym.content.art.brush import draw

_SHAPES = {
    "heart": (".kk...kk. kfhk.kffk khffkfffk kfffffffk .kfffffk. ..kfffk.. ...kfk... ....k....", 0xE02828),
    "food": ("...kkk... ..khffk.. .khffffk. .kfffffk. ..kfffFk. .kwkFFk.. kwwkkk... .kk......", 0xC07830),
    "armour": (".kk...kk. khfkkkffk kfffffffk .kfhfffk. .kfffffk. .kfffffk. .kFFFFFk. ..kkkkk..", 0xC4C8D0),
    "air": ("...kkk... ..kfffk.. .kfhfffk. .khffffk. .kfffffk. ..kfffk.. ...kkk... .........", 0x58A8F0),
}
_SMALL_SHAPES = {
    "heart": ".kk.kk. kffkffk kfffffk .kfffk. ..kfk.. ...k...",
    "food": "...kkk. ..khffk ..kfffk .kwFFk. kwkkk.. .k.....",
    "armour": ".kk.kk. kffkffk kfffffk .kfffk. .kFFFk. ..kkk..",
    "air": "..kkk.. .khffk. .kfffk. .kfffk. ..kkk.. .......",
}


def hud_colour(name: str) -> int:
    """Return the main colour of an icon, as 0xRRGGBB."""
    return _SHAPES[name][1]


@functools.cache
def hud_icon(name: str, halves: int, small: bool) -> np.ndarray:
    """Return the icon "heart", "food", "armour" or "air" as uint8 RGBA, of shape (8, 9, 4), or (6, 7, 4) if `small`.

    `halves` is 0 for empty, 1 for half full and 2 for full.
    """
    rows, (height, width) = (_SMALL_SHAPES[name], (6, 7)) if small else (_SHAPES[name][0], (8, 9))
    full = draw(np.zeros((height, width, 4)), rows, k=0x181418, f=hud_colour(name), h=0xFFF0F0, w=0xF0E8D8)
    empty = draw(np.zeros((height, width, 4)), rows, k=0x181418, f=0x484448, h=0x484448, w=0x484448)
    return np.where((np.arange(width) < width * halves / 2)[:, None], full, empty).astype(np.uint8)
