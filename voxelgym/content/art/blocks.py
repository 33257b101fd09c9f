"""Block textures: natural and crafted cubes here, with the rest from `cutouts` and `furnishings`."""

import numpy as np

from voxelgym.content.art import cutouts, furnishings
from voxelgym.content.art.brush import SIZE, Picture, draw, framed, grainy, noise, rgba, shaded

_Y, _X = np.mgrid[:SIZE, :SIZE]
_IRON = 0xC9CCD1


def _stones(colour: int, count: int, seed: str) -> Picture:
    """Paint `count` rounded stones in dark mortar, so that the texture tiles."""
    spots = (noise(seed, count, 3) + 1) / 2
    side = int(count**0.5)
    centres = (np.mgrid[:side, :side].reshape(2, -1).T + 0.8 * spots[:, :2]) * SIZE / side
    dy, dx = ((grid[..., None] - centres[:, axis] + 8) % SIZE - 8 for axis, grid in enumerate((_Y, _X)))
    distance = np.sqrt(dx * dx + dy * dy)
    nearest = np.sort(distance, axis=-1)
    light = np.where(nearest[..., 1] - nearest[..., 0] < 0.8, 0.62, 0.92 + 0.3 * spots[distance.argmin(-1), 2])
    return shaded(grainy(colour, 0.05), light)


def _boards(colour: int) -> Picture:
    seams = (_Y % 4 == 3) | (_X == np.array([11, 3, 13, 6])[_Y // 4])
    return shaded(grainy(colour, 0.06, (1, 5)), np.where(seams, 0.68, 1.0))


def _ore(stone: Picture, colour: int) -> Picture:
    for top, left, lump in ((2, 2, ".oo ooO .O."), (3, 10, "ooo OO."), (7, 6, "oo. oOO"), (11, 2, "oo OO")):
        stone = draw(stone, lump, top, left, o=colour)
    return draw(stone, ".oo. oooO .OO.", 10, 10, o=colour)


def _grass_side(dirt: Picture, grass: Picture) -> Picture:
    fringe = np.round(3.4 + 1.3 * noise("fringe", 1, SIZE))
    return np.where((_Y < fringe)[..., None], grass, shaded(dirt, np.where(_Y == fringe, 0.75, 1.0)))


def _log_end(bark: Picture) -> Picture:
    ring = np.maximum(abs(_X - 7.5), abs(_Y - 7.5)).astype(int)
    return np.where((ring == 7)[..., None], bark, shaded(grainy(0xB8945A, 0.04), np.where(ring % 2, 0.82, 1.0)))


def _glass() -> Picture:
    pane = np.where(((_X % 15 == 0) | (_Y % 15 == 0))[..., None], rgba(0xC4E4EC), 0.0)
    return draw(draw(pane, "..g .g. g..", 3, 3, g=0xF0FAFF), ".g g.", 11, 11, g=0xF0FAFF)


def _metal(colour: int) -> Picture:
    return framed(shaded(grainy(colour, 0.02, (1, 8)), np.where((_X + _Y) % 11 < 2, 1.1, 1.0)), 1.12, 0.72)


def _bricks() -> Picture:
    mortar = (_Y % 4 == 3) | ((_X + _Y // 4 * 4) % 8 == 7)
    return np.where(mortar[..., None], grainy(0xBCAC9C, 0.04), grainy(0xA44830, 0.09, (4, 4)))


def _natural() -> dict[str, Picture]:
    stone, dirt = grainy(0x828284, 0.09, (1, 3)), grainy(0x94623E, 0.14, (2, 2))
    grass, bark = grainy(0x69AB42, 0.09), shaded(grainy(0x75603C, 0.14, (6, 1)), np.where(_X % 4 == 1, 0.62, 1.0))
    ores = {"coal": 0x26262A, "iron": 0xDDA87E, "gold": 0xFBDC3C, "diamond": 0x58EEE6, "redstone": 0xE8221A}
    pores = (noise("pores", cell=(2, 2)) > 0.55) | (noise("pinholes") > 0.85)
    furrows = np.array([1.12, 1.0, 0.66, 0.84])[_Y % 4]
    return {f"{name}_ore": _ore(stone, colour) for name, colour in ores.items()} | {
        "stone": stone,
        "dirt": dirt,
        "grass_top": grass,
        "grass_side": _grass_side(dirt, grass),
        "bedrock": grainy(0x4C4C50, 0.5, (1, 2)),
        "sand": grainy(0xDCD09C, 0.05),
        "gravel": _stones(0x938884, 25, "gravel"),
        "obsidian": grainy(0x241A38, 0.35, (2, 3)),
        "water": grainy(0x2F62CE, 0.06, (1, 4)),
        "lava": np.where((noise("lava", cell=(2, 3)) > 0.35)[..., None], grainy(0xFFB82E, 0.06), grainy(0xE2540E, 0.1)),
        "bark": bark,
        "log_end": _log_end(bark),
        "leaves": shaded(grainy(0x3C8C2C, 0.17, (2, 2)), np.where(noise("gaps") > 0.6, 0.55, 1.0)),
        "snow": grainy(0xE8F4FF, 0.02, (2, 3)),
        "sponge": shaded(grainy(0xCCC04C, 0.06), np.where(pores, 0.64, 1.0)),
        "farmland_dry": shaded(grainy(0x86684A, 0.15, (2, 2)), furrows),
        "farmland_wet": shaded(grainy(0x4C2E1A, 0.17, (2, 2)), furrows),
    }


def _crafted() -> dict[str, Picture]:
    planks, casing = _boards(0xB48E56), framed(grainy(0x747476, 0.08, (2, 4)), 1.2, 0.65)
    chest = framed(_boards(0xA8742C), 0.4, 0.4)
    chest_side = shaded(chest, np.where(_Y == 5, 0.4, 1.0))
    bench = shaded(planks, np.where((_Y < 3) | (_X < 2) | (_X > 13), 0.55, 1.0))
    mouth = "..kkkkkk.. .kkkkkkkk. kkkkkkkkkk kkkkkkkkkk kkkkkkkkkk"
    furnace = draw(draw(casing, "kkkkkkkk kkkkkkkk", 3, 4, k=0x2A2A2C), mouth, 9, 3, k=0x161618)
    flames = "..r.rr.r.. .rorooror. rooyoyyoor ooyyyyyyoo oyyyyyyyyo"
    cobble, smooth = _stones(0x808082, 9, "cobble"), grainy(0xA4A4A6, 0.03)
    moss = noise("moss", cell=(3, 4)) + 0.5 * noise("tufts") > 0
    return furnishings.paint(planks) | {
        "cobblestone": cobble,
        "mossy_cobblestone": np.where(moss[..., None], _stones(0x548440, 9, "cobble"), cobble),
        "planks": planks,
        "glass": _glass(),
        "slab_top": framed(smooth, 1.12, 0.7),
        "slab_side": np.tile(framed(smooth[:8], 1.12, 0.7), (2, 1, 1)),
        "brick_block": _bricks(),
        "gold_block": _metal(0xEFCB38),
        "iron_block": _metal(0xD4D6DA),
        "diamond_block": _metal(0x5EDCD6),
        "chest_top": chest,
        "chest_side": chest_side,
        "chest_front": draw(chest_side, "ii ii iI II", 4, 7, i=_IRON),
        "table_top": framed(
            shaded(grainy(0xBC8448, 0.05), np.where((_X % 5 == 0) | (_Y % 5 == 0), 0.6, 1.0)), 0.8, 0.8
        ),
        "table_side": draw(
            bench, "iii...ww iIi...ww .w....ii .w....iI .w....ii .W....iI ......i.", 5, 4, i=_IRON, w=0x4E3418
        ),
        "furnace_side": casing,
        "furnace_front": furnace,
        "furnace_lit": draw(
            draw(furnace, "rrrrrrrr oooooooo", 3, 4, r=0xD8400C, o=0xFF8C1C),
            flames,
            9,
            3,
            r=0xD8400C,
            o=0xFF8C1C,
            y=0xFFE460,
        ),
    }


def paint() -> dict[str, Picture]:
    """Return every block texture, by the name that `look` in blocks.toml uses."""
    return _natural() | _crafted() | cutouts.paint()
