"""Entity skins. A box unfolds into its top and bottom, over a band of right side, front, left side and back."""

import numpy as np

from voxelgym.content.art.brush import Picture, draw, grainy
from voxelgym.content.packing import model
from voxelgym.content.tables import SKIN_HEIGHT, SKIN_WIDTH

# For each part, by the last word of its name: colour bands as (first row of the sides, colour), the first of which also
# covers the top, and a pattern for the front.
_Coat = tuple[list[tuple[int, int]], str]
_TAN, _HAIR, _ROT, _PINK = 0xD2A07A, 0x4A3018, 0x5C8F4A, 0xF0A4A6
_INKS = {"w": 0xF4F4F4, "k": 0x1C1C20, "b": 0x2E6AB0, "r": 0x9A3A34, "g": 0x35562C}
_SKINS: dict[str, dict[str, _Coat]] = {
    "player": {
        "head": ([(0, _HAIR), (2, _TAN)], "........ ........ ........ .wb..bw. ........ ........ ...rr..."),
        "body": ([(0, 0xD8642A), (10, 0x3C4048)], ""),
        "arm": ([(0, 0xD8642A), (5, _TAN)], ""),
        "leg": ([(0, 0x3C4048), (10, _HAIR)], ""),
    },
    "zombie": {
        "head": ([(0, 0x3E6634), (2, _ROT)], "........ ........ ........ .kk..kk. .gr..rg. ........ ..kwkk.. ...g...."),
        "body": ([(0, 0x35708A), (10, 0x463A66)], "..gggg.. ...gg... ........ ........ ........ ......g. .....gg."),
        "arm": ([(0, 0x35708A), (3, _ROT)], ""),
        "leg": ([(0, 0x463A66), (10, 0x3A3A3C)], ""),
    },
    "pig": {
        "head": ([(0, _PINK)], "........ ........ .kw..wk."),
        "snout": ([(0, 0xE08288)], ".... r..r"),
        "body": ([(0, _PINK)], ""),
        "leg": ([(0, _PINK), (5, 0x6A4A44)], ""),
    },
}


def paint(kind: str) -> Picture:
    skin = np.zeros((SKIN_HEIGHT, SKIN_WIDTH, 4))
    for name, part in model(kind).items():
        bands, front = _SKINS[kind][name.split("_")[-1]]
        (left, top), (width, height, depth) = part["skin"], part["size"]
        caps = skin[top : top + depth, left + depth : left + depth + 2 * width]
        caps[:, :width] = grainy(bands[0][1], 0.05, size=(depth, width))
        caps[:, width:] = grainy(bands[-1][1], 0.05, size=(depth, width))
        for row, colour in bands:
            band = skin[top + depth + row : top + depth + height, left : left + 2 * (width + depth)]
            band[:] = grainy(colour, 0.05, size=band.shape[:2])
        skin = draw(skin, front, top + depth, left + depth, 1, **_INKS)
    return skin
