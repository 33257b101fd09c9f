"""Block textures for wool, furniture and TNT."""

import numpy as np

from voxelgym.content.art.brush import SIZE, Picture, draw, framed, grainy, shaded

_Y, _X = np.mgrid[:SIZE, :SIZE]
_BRASS, _BLANKET, _LINEN = 0xF0CC58, 0xB4222C, 0xF2F0EA
_WOOLS = {
    "red": 0xD82C2C,
    "orange": 0xEC8424,
    "yellow": 0xECE034,
    "chartreuse": 0x98E02C,
    "green": 0x24B830,
    "spring_green": 0x38E494,
    "cyan": 0x28D4DC,
    "capri": 0x48A4F0,
    "ultramarine": 0x3434D0,
    "violet": 0x8858EC,
    "purple": 0x8424A8,
    "magenta": 0xE438DC,
    "rose": 0xF0508C,
    "dark_grey": 0x444446,
    "light_grey": 0xB8B6B0,
    "white": 0xFAF5EA,
}


def _wool(colour: int) -> Picture:
    return shaded(grainy(colour, 0.025), np.where((_X + 2 * (_Y // 2)) % 4 == _Y % 2, 0.9, 1.0))


def _tnt_side() -> Picture:
    sticks = shaded(grainy(0xE03C1C, 0.03), np.array([1.1, 1.0, 0.92, 0.66])[_X % 4])
    label = np.where((abs(_Y - 7.5) < 3)[..., None], grainy(0xF0E8D8, 0.02), sticks)
    return draw(label, "kkk.k..k.kkk .k..kk.k..k. .k..k.kk..k. .k..k..k..k.", 6, 2, k=0x1C1C20)


def _tnt_top() -> Picture:
    ends = np.tile(draw(grainy(0xE03C1C, 0.03)[:4, :4], "R..R .pp. .pP. R..R", r=0xC03018, p=0xE8B898), (4, 4, 1))
    return draw(ends, "..kk.. .kkkk. kkffkk kkfFkk .kkkk. ..kk..", 5, 5, k=0x242426, f=0xE8E0C8)


def _bookshelf(planks: Picture) -> Picture:
    inks = {"r": 0xC83030, "b": 0x3460C8, "g": 0x389C48, "y": 0xE4C444, "w": 0xE8E0D0, "k": 0x281C10}
    upper = "rRkkkgGkkbBkkk rRbBkgGykbBrRk wWbBwyYykwWrRg rRwWwgGykbByYg rRbBwgGykbBrRg rRbBwgGykbBrRg"
    lower = "kkkyYkkkrRkkbB gGkyYbBkrRkwbB gGrrRbBkyYgwyY wWryYwWkrRgwbB gGryYbBkrRgwbB gGryYbBkrRgwbB"
    return draw(draw(planks, upper, 1, 1, **inks), lower, 9, 1, **inks)


def _sign(planks: Picture) -> Picture:
    board = framed(grainy(0xD4B274, 0.03, (1, 5), (8, SIZE)), 0.8, 0.65)
    written = draw(board, "kkk.kk.kkk.k .k...k.k.... ............ kk.kkkk.kk..", 2, 2, k=0x38260F)
    return np.concatenate([written, planks[8:]])


def _door() -> dict[str, Picture]:
    """Paint both halves of a door as one picture, two blocks tall, so that they meet without a seam."""
    door = framed(grainy(0x9C6C34, 0.06, (6, 1), (2 * SIZE, SIZE)), 0.62, 0.55)
    for left in (3, 9):
        door = draw(door, "PPPP " + "Pppp " * 9, 19, left, p=0x7C5226)
        door[3:7, left : left + 4] = door[8:12, left : left + 4] = 0
    for top in (4, 26):
        door = draw(door, "i i I", top, 0, i=_BRASS)
    door = draw(door, "ii ii iI II", 14, 13, i=_BRASS)
    return {"door_upper": door[:SIZE], "door_lower": door[SIZE:]}


def _bed(planks: Picture) -> dict[str, Picture]:
    blanket, sheet = _wool(_BLANKET), grainy(_LINEN, 0.015)
    top = shaded(blanket, np.where(_X % 15 == 0, 0.8, 1.0))
    pillow = (abs(_X - 7.5) < 6) & (_Y < 6)
    head = np.where((_Y < 8)[..., None], shaded(sheet, np.where(pillow, 1.0, 0.78)), top)
    frame = shaded(planks, np.where((_Y > 13) & (abs(_X - 7.5) < 5), 0.25, 0.9))  # shadow between the legs
    side = np.where((_Y < 11)[..., None], blanket, np.where((_Y == 11)[..., None], sheet, frame))
    return {"bed_side": side, "bed_foot": top, "bed_head": shaded(head, np.where(abs(_Y - 8.5) < 1, 1.25, 1.0))}


def paint(planks: Picture) -> dict[str, Picture]:
    """Return this module's block textures, by name. Some are drawn over the `planks` texture."""
    wools = {f"{name}_wool": _wool(colour) for name, colour in _WOOLS.items()}
    others = {
        "tnt_side": _tnt_side(),
        "tnt_top": _tnt_top(),
        "bookshelf": _bookshelf(planks),
        "sign_front": _sign(planks),
    }
    return wools | _door() | _bed(planks) | others
