"""The skins of the kinds of the Nether and the End, painted one face at a time. Some faces have holes."""

from collections.abc import Callable

import numpy as np

from voxelgym.content.art.brush import Picture, draw, grainy, noise, rgba
from voxelgym.content.definitions import model
from voxelgym.content.tables import SKIN_HEIGHT, SKIN_WIDTH

_SIDES = ("right", "front", "left", "back")
_INKS = {"k": 0x1C1820, "w": 0xF8F4EC, "e": 0xFF2818, "y": 0xFFE040, "o": 0xFF8418, "m": 0xF070FF, "g": 0x9CA0AC}
_INKS |= {"b": 0x6C4424, "r": 0xA84850, "v": 0xA878E0}
_SCALES = 0x16121C


def _patches(seed: object, face: Picture, side: int) -> np.ndarray:
    return noise(seed, face.shape[0], face.shape[1], (side, side))


class _Skin:
    """The skin of one kind, whose boxes are painted by the names of its parts."""

    def __init__(self, kind: str) -> None:
        self._kind, self.picture = kind, np.zeros((SKIN_HEIGHT, SKIN_WIDTH, 4))

    def face(self, part: str, name: str) -> Picture:
        """Return a writable view of one face of a part: "top", "bottom" or one of _SIDES."""
        (left, top), (width, height, depth) = (model(self._kind)[part][key] for key in ("skin", "size"))
        if name not in _SIDES:
            return self.picture[top : top + depth, left + depth + width * (name == "bottom") :][:, :width]
        spans, place = (depth, width, depth, width), _SIDES.index(name)
        return self.picture[top + depth : top + depth + height, left + sum(spans[:place]) :][:, : spans[place]]

    def faces(self, part: str) -> list[Picture]:
        """Return views of all six faces of a part."""
        return [self.face(part, name) for name in (*_SIDES, "top", "bottom")]

    def fill(self, parts: str, colour: int, blotches: tuple[int, int, float] | None = None) -> None:
        """Paint whole parts. `blotches` are the colour of patches on them, their side, and the share they cover."""
        for part in parts.split():
            for number, face in enumerate(self.faces(part)):
                face[:] = grainy(colour, 0.05, size=face.shape[:2])
                if blotches:
                    ink, side, share = blotches
                    face[_patches((self._kind, part, number), face, side) < 2 * share - 1] = rgba(ink)

    def band(self, part: str, first: int, end: int, colour: int) -> None:
        """Paint some rows of the four sides of a part."""
        for side in self.faces(part)[:4]:
            side[first:end] = grainy(colour, 0.05, size=(end - first, side.shape[1]))

    def draw(self, part: str, names: str, rows: str, top: int = 0) -> None:
        """Draw a pattern, as `brush.draw` takes it, on some faces of a part."""
        for name in names.split():
            self.face(part, name)[:] = draw(self.face(part, name), rows, top, 0, 1, **_INKS)


def _pigman(skin: _Skin) -> None:
    skin.fill("head body left_arm left_leg", 0xF4A8A4, (0x6CA850, 2, 0.2))
    skin.fill("snout left_ear", 0xE48088)
    skin.fill("blade", 0xFFDC38)
    skin.fill("guard", 0xB88820)
    skin.band("body", 9, 10, 0xF0C030)
    skin.band("body", 10, 12, 0x6C4424)
    skin.band("left_leg", 0, 4, 0x6C4424)
    skin.band("left_leg", 10, 12, 0x3C2C28)
    skin.draw("head", "front", ".....www .....www wkk..kkw .......w ........ w......w w......w", 1)
    skin.draw("snout", "front", "k..k", 1)
    skin.draw("body", "front", "www..... rrr..... www..... rrr..... ww......", 2)
    skin.draw("angry_eyes", "front", "eee..eee")


def _ghast(skin: _Skin) -> None:
    skin.fill("body first_tentacle", 0xF4F4F8, (0xD4D4E0, 2, 0.14))
    eyes = "..KKKK....KKKK.. ...g.g....g.g... ...g........g... ...g........g..."
    skin.draw("body", "front", eyes, 5)
    skin.draw("body", "front", "......KKKK......", 11)
    skin.draw("left_eye", "front", "kkkk keek keek")
    skin.draw("mouth", "front", ".kkkk. keeeek keooek keooek .kkkk.")


def _blaze(skin: _Skin) -> None:
    skin.fill("head", 0xFFD030, (0xFFA820, 2, 0.25))
    skin.band("head", 6, 8, 0xC86810)
    skin.fill("core", 0x484040, (0xFF8418, 1, 0.15))
    skin.fill("first_upper_rod", 0xFFC828)
    skin.band("first_upper_rod", 0, 2, 0xFFF4A0)
    skin.band("first_upper_rod", 6, 8, 0xF08014)
    skin.draw("head", "front", "bbb..bbb wkk..kkw", 2)
    skin.draw("flames", " ".join(_SIDES), ".e....e. .e..e.e. eo..e.oe eoeeoeoe ooeoyooo oyoyyyyo")


def _enderman(skin: _Skin) -> None:
    skin.fill("head body left_arm", 0x16101C, (0x6C3CA8, 1, 0.06))
    skin.draw("head", "front", "mwm..mwm mmm..mmm", 3)
    skin.draw("jaw", "front", "mmmmmm mkkkkm mmmmmm")


def _crystal(skin: _Skin) -> None:
    skin.fill("outer_frame", 0xE0F0FF)
    for face in skin.faces("outer_frame"):
        face[1:-1, 1:-1] = 0
    skin.fill("core", 0xFF48C8, (0xFFC0F0, 2, 0.3))
    skin.fill("beam", 0xFFA8F0)
    for row in range(0, 16, 2):
        skin.band("beam", row, row + 1, 0xFFF0FF)


def _dragon(skin: _Skin) -> None:
    skin.fill("head snout body first_tail", _SCALES, (0x6C6084, 1, 0.1))
    skin.fill("left_horn", 0xD8D0E0)
    skin.fill("ray", 0xFFF0FF)
    skin.draw("head", "front", "mm..mm wm..mw", 1)
    skin.draw("head", "right", "....mm ....mw", 1)
    skin.draw("head", "left", "mm.... wm....", 1)
    skin.draw("snout", "front", "v..v wkkw")
    skin.draw("snout", "left right", "wkwk", 1)
    skin.draw("body", "top", "...gg... ........ " * 6)
    skin.draw("body", "bottom", "..vvvv.. ..VVVV.. " * 6)
    skin.draw("first_tail", "top", "..g.. ..... " * 3)
    wing = (  # from the root to the tip, with the leading edge at the top
        "ggggggggggg...... VVVVVVVgggggggg.. VvvvvvGvGvvGGvvgg VvvvvvGvGvvvvGvv. VvvvvGvvvGvvvvG.. VvvvvGvvvGvvvv.G. "
        "VvvvGvvvvvGvv.... VvvvGvvvvvG...... VvvGvvv....G..... Vv.Gv............ V.G.............. ................."
    )
    skin.draw("left_wing", "front", wing)
    skin.face("left_wing", "back")[:] = skin.face("left_wing", "front")[:, ::-1]
    skin.draw("left_wing", "top", "g" * 17)


def _small_fireball(skin: _Skin) -> None:
    skin.fill("ball", 0xFFF070, (0xFF9C20, 1, 0.35))


def _ghast_fireball(skin: _Skin) -> None:
    skin.fill("ball", 0xFF7814, (0xFFE050, 2, 0.3))
    for number, face in enumerate(skin.faces("ball")):
        face[_patches(("crust", number), face, 3) > 0.4] = rgba(0x4C2820)


PAINTERS: dict[str, Callable[[_Skin], None]] = {
    "zombie_pigman": _pigman,
    "ghast": _ghast,
    "blaze": _blaze,
    "enderman": _enderman,
    "end_crystal": _crystal,
    "ender_dragon": _dragon,
    "small_fireball": _small_fireball,
    "ghast_fireball": _ghast_fireball,
}


def paint(kind: str) -> Picture:
    """Return the 64 x 32 skin of one of the kinds in PAINTERS."""
    skin = _Skin(kind)
    PAINTERS[kind](skin)
    return skin.picture
