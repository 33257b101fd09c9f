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


@functools.cache
def hud_icon(name: str, halves: int) -> np.ndarray:
    """Return the icon "heart", "food", "armour" or "air" as uint8 RGBA, of shape (8, 9, 4).

    `halves` is 0 for empty, 1 for half full and 2 for full.
    """
    rows, colour = _SHAPES[name]
    full = draw(np.zeros((8, 9, 4)), rows, k=0x181418, f=colour, h=0xFFF0F0, w=0xF0E8D8)
    empty = draw(np.zeros((8, 9, 4)), rows, k=0x181418, f=0x484448, h=0x484448, w=0x484448)
    return np.where((np.arange(9) < 4.5 * halves)[:, None], full, empty).astype(np.uint8)
