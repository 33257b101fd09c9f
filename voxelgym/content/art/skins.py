"""Entity skins: the textures of the box models in models.toml.

Each box is unfolded into its top and bottom, above a band of its right side, front, left side and back.
"""

import numpy as np

from voxelgym.content.art import dimension_skins
from voxelgym.content.art.brush import Picture, draw, grainy, noise, rgba
from voxelgym.content.definitions import model
from voxelgym.content.tables import SKIN_HEIGHT, SKIN_WIDTH

# For each part, by the last word of its name: colour bands as (first row of the sides, colour), the first of which also
# covers the top, and a pattern for the front.
_PartStyle = tuple[list[tuple[int, int]], str]
_TAN, _HAIR, _ROT, _PINK = 0xD2A07A, 0x4A3018, 0x5C8F4A, 0xF0A4A6
_BONE, _LIME, _CHITIN, _HIDE, _WOOL, _DOWN = 0xD8D6C8, 0x7CD23C, 0x342C38, 0x5A3A22, 0xF2F2F2, 0xF6F2E6
_INKS = {"w": 0xF4F4F4, "k": 0x1C1C20, "b": 0x2E6AB0, "r": 0x9A3A34, "g": 0x35562C}
_INKS |= {"e": 0xFF3020, "y": 0xFFD838, "p": 0xE8A0A0, "s": 0x8CC0F0, "t": 0x4E9A3C, "h": 0x7A5228}
_LANDSCAPE = (
    "hhhhhhhhhhhhhhhh hssssssssssssssh hsssssssssyyyssh hswwwsssssyyyssh hwwwwwssssyyyssh hssssssssssssssh "
    "hsssssWssssssssh hssssWWWsssssssh hsssWWwWWsssgssh hssWWWWWWWsgggsh hsWWWWWWWWWgggsh httttttttttthtth "
    "htttbbbbtttthtth httbbbbbbbttttth httttbbbbbbbttth hhhhhhhhhhhhhhhh"
)
# Blotches over a part's colour bands: their colour, their side in texels, and the share that they cover.
_BLOTCHES = {
    "creeper": dict.fromkeys(("head", "body", "leg"), (0x2C7A2A, 2, 0.35)),
    "spider": {"abdomen": (0xA0281E, 2, 0.16)},
    "cow": {"body": (0xEEEAE0, 4, 0.35)},
    "fireball": {"ball": (0xD8380C, 2, 0.5)},
    "xp_orb": {"ball": (0xF8F850, 1, 0.4)},
}
_SKINS: dict[str, dict[str, _PartStyle]] = {
    "player": {
        "head": ([(0, _HAIR), (2, _TAN)], "........ ........ ........ .wb..bw. ........ ........ ...rr..."),
        "body": ([(0, _WOOL), (10, 0x3C4048)], ""),
        "arm": ([(0, _WOOL), (5, _TAN)], ""),
        "leg": ([(0, 0x3C4048), (10, _HAIR)], ""),
    },
    "zombie": {
        "head": ([(0, 0x3E6634), (2, _ROT)], "........ ........ ........ .kk..kk. .gr..rg. ........ ..kwkk.. ...g...."),
        "body": ([(0, 0x35708A), (10, 0x463A66)], "..gggg.. ...gg... ........ ........ ........ ......g. .....gg."),
        "arm": ([(0, 0x35708A), (3, _ROT)], ""),
        "leg": ([(0, 0x463A66), (10, 0x3A3A3C)], ""),
    },
    "skeleton": {
        "head": ([(0, _BONE)], "........ ........ .kk..kk. .kk..kk. ...WW... ........ .kwkwkw. ........"),
        "body": (
            [(0, _BONE)],
            "........ .kk..kk. ........ .kk..kk. ........ .kk..kk. ........ kkk..kkk kkk..kkk kkk..kkk",
        ),
        "arm": ([(0, _BONE)], ""),
        "leg": ([(0, _BONE)], ""),
        "bow": ([(0, 0x7A5228)], ""),
    },
    "creeper": {
        "head": ([(0, _LIME)], "........ kk....kk kyk..kyk .kk..kk. ........ k.k..k.k .k.kk.k. ........"),
        "fuse": ([(0, 0xFFB020), (1, 0x2A2420)], ""),
        "body": ([(0, _LIME)], ""),
        "leg": ([(0, _LIME), (4, 0x24401E)], ""),
    },
    "spider": {
        "head": ([(0, _CHITIN)], "e......e .ee..ee. .ee..ee. ........ ..w..w.. ..w..w.."),
        "thorax": ([(0, _CHITIN)], ""),
        "abdomen": ([(0, _CHITIN)], ""),
        "leg": ([(0, 0x463A44)], ""),
    },
    "pig": {
        "head": ([(0, _PINK)], "........ ........ .kw..wk."),
        "snout": ([(0, 0xE08288)], ".... r..r"),
        "body": ([(0, _PINK)], ""),
        "leg": ([(0, _PINK), (5, 0x6A4A44)], ""),
        "saddle": ([(0, 0x6A3A1A)], ""),
    },
    "cow": {
        "head": ([(0, _HIDE)], "...ww... ...ww... wk.ww.kw ...ww... ..wwww.. .pppppp. .pkppkp. .pppppp."),
        "horn": ([(0, _BONE)], ""),
        "body": ([(0, _HIDE)], ""),
        "udder": ([(0, _PINK)], ""),
        "leg": ([(0, _HIDE), (5, 0xEEEAE0), (8, 0x2A2420)], ""),
    },
    "sheep": {
        "head": ([(0, 0x4A423E)], "...... ...... wk..kw ...... ..pp.. ..kk.."),
        "body": ([(0, _WOOL)], ""),
        "fleece": ([(0, _WOOL)], ""),
        "leg": ([(0, 0x4A423E), (9, 0x1C1C20)], ""),
    },
    "chicken": {
        "head": ([(0, _DOWN)], ".... k..k .... .... .ee. .ee."),
        "beak": ([(0, 0xF0A828)], ""),
        "comb": ([(0, 0xE02820)], ""),
        "body": ([(0, _DOWN)], ""),
        "tail": ([(0, 0xD8CCB0)], ""),
        "wing": ([(0, 0xD8CCB0)], ""),
        "leg": ([(0, 0xF0A828)], ""),
    },
    "xp_orb": {"ball": ([(0, 0x78F040)], "")},
    "painting": {"canvas": ([(0, 0x7A5228)], _LANDSCAPE)},
    "arrow": {"shaft": ([(0, 0x8A6438)], ""), "vane": ([(0, 0xF0F0F0)], "")},
    "fireball": {"ball": ([(0, 0xFFC030)], "")},
    "boat": {
        "floor": ([(0, 0x8A6436)], ""),
        "side": ([(0, 0xB08848), (3, 0x8A6436), (4, 0xB08848), (7, 0x8A6436)], ""),
    },
    "minecart": {"floor": ([(0, 0x44464C)], ""), "side": ([(0, 0xB4B8C0), (2, 0x787C86), (7, 0x44464C)], "")},
}


def paint(kind: str) -> Picture:
    """Return the 64 x 32 skin of the entity kind with this name. It is transparent if the kind has no model."""
    if kind in dimension_skins.PAINTERS:
        return dimension_skins.paint(kind)
    skin = np.zeros((SKIN_HEIGHT, SKIN_WIDTH, 4))
    for name, part in model(kind).items():
        word = name.split("_")[-1]
        bands, front = _SKINS[kind][word]
        (left, top), (width, height, depth) = part["skin"], part["size"]
        caps = skin[top : top + depth, left + depth : left + depth + 2 * width]
        caps[:, :width] = grainy(bands[0][1], 0.05, size=(depth, width))
        caps[:, width:] = grainy(bands[-1][1], 0.05, size=(depth, width))
        for row, colour in bands:
            band = skin[top + depth + row : top + depth + height, left : left + 2 * (width + depth)]
            band[:] = grainy(colour, 0.05, size=band.shape[:2])
        if blotch := _BLOTCHES.get(kind, {}).get(word):
            colour, side, share = blotch
            for patch in (caps, skin[top + depth : top + depth + height, left : left + 2 * (width + depth)]):
                patch[noise((kind, word), patch.shape[0], patch.shape[1], (side, side)) < 2 * share - 1] = rgba(colour)
        skin = draw(skin, front, top + depth, left + depth, 1, **_INKS)
    return skin
