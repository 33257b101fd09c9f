"""The textures of the blocks of the Nether, the strongholds and the End."""

import numpy as np

from voxelgym.content.art.brush import SIZE, Picture, draw, framed, grainy, masked, noise, rgba, shaded

_Y, _X = np.mgrid[:SIZE, :SIZE]
_EYE_INKS = {"e": 0x7CF060, "k": 0x0C1C14, "w": 0xE8FFD0}


def _bricks(colour: int, mortar: int, height: int, width: int) -> Picture:
    """Paint courses of staggered bricks, each with a light top edge."""
    joints = (_Y % height == height - 1) | ((_X + _Y // height * width // 2) % width == width - 1)
    faces = shaded(grainy(colour, 0.06, (2, 4)), np.where(_Y % height == 0, 1.16, 1.0))
    return masked(joints, grainy(mortar, 0.05), faces)


def _nether() -> dict[str, Picture]:
    veins = noise("netherrack veins", cell=(1, 3)) + noise("netherrack pits", cell=(3, 1)) > 0.85
    flecks = noise("netherrack flecks", cell=(2, 2)) > 0.72
    rock = masked(flecks, grainy(0xB85C50, 0.06), grainy(0x9C4038, 0.09, (2, 2)))
    sand = grainy(0x7C6248, 0.1, (2, 1))
    for top, left in ((1, 1), (3, 9), (9, 4), (11, 11)):
        sand = draw(sand, "k..k k..k .... .kk. .kk.", top, left, k=0x3A2A20)
    glow = noise("glowstone", cell=(3, 3))[(_Y + _X // 3) % SIZE, _X]
    crystals = masked(glow > 0.25, grainy(0xFFF8C8, 0.03), grainy(0xFFD464, 0.06))
    return {
        "netherrack": shaded(rock, np.where(veins, 0.76, 1.0)),
        "soul_sand": sand,
        "glowstone": masked(glow < -0.55, grainy(0xB88434, 0.1), crystals),
        "nether_brick": _bricks(0x845870, 0x402834, 4, 8),
    }


def _portal() -> Picture:
    """Paint a purple spiral, wound from whole numbers so that every machine paints the same one."""
    across, down = 2 * _X - 15, 2 * _Y - 15
    total = abs(across) + abs(down)
    quarters = np.where(down > 0, total - across, 3 * total + across) * 8 // total  # the angle, from 0 to 32
    arm = (quarters + (2 * np.sqrt(across * across + down * down)).astype(int)) % 16 // 4
    tones = np.stack([rgba(colour) for colour in (0x6A14C8, 0x9430F0, 0xD888FF, 0xA840F8)])
    return shaded(tones[arm], 1 + 0.05 * np.round(noise("portal")))


def _end_portal() -> Picture:
    """Paint stars of three colours on a dark blue-green."""
    picture = masked(noise("nebula", cell=(3, 4)) > 0.4, grainy(0x0E3444, 0.15), grainy(0x061420, 0.2))
    for colour in (0x48E8C8, 0x6890FF, 0xF0FFF8):
        picture = masked(noise(("stars", colour)) > 0.94, rgba(colour), picture)
    return picture


def _end() -> dict[str, Picture]:
    stone = grainy(0xDCE4A8, 0.035, (2, 2))
    for top, left, crater in ((1, 2, ".CC Ccc"), (4, 10, "CCC. Cccc .cc."), (9, 4, ".CC. Cccc"), (13, 12, "CC cc")):
        stone = draw(stone, crater, top, left, c=0xC8D094)
    casing = grainy(0x2E7468, 0.08, (2, 2))
    side = masked((_Y < 7) | (_Y == 7) & (_X % 4 < 2), shaded(casing, np.where(_Y == 3, 1.25, 1.0)), stone)
    lid = masked((abs(_X - 7.5) > 5) & (abs(_Y - 7.5) > 5), stone, framed(casing, 1.25, 0.75))
    socket = ".kkkkkk. " + "kkkkkkkk " * 6 + ".kkkkkk."
    eye = ".EEEEEE. EeeeeeeE EewkkeeE EeekkeeE EeekkeeE EeekkeeE EeeeeeeE .EEEEEE."
    return {
        "end_stone": stone,
        "end_frame_side": side,
        "end_frame_top": draw(lid, socket, 4, 4, **_EYE_INKS),
        # The three rows above the frame's top show only on the eye's own box.
        "end_frame_eye_side": draw(side, "eeewkkeeee eeeekkeeee EEEEkkEEEE", 0, 3, **_EYE_INKS),
        "end_frame_eye_top": draw(lid, eye, 4, 4, **_EYE_INKS),
        "dragon_egg": masked(noise("egg", cell=(2, 2)) > 0.6, grainy(0x9838D0, 0.2), grainy(0x1C1424, 0.25, (2, 2))),
    }


def paint() -> dict[str, Picture]:
    """Return this module's block textures, by name."""
    built = {"portal": _portal(), "end_portal": _end_portal(), "stone_bricks": _bricks(0x8C9094, 0x4C4E54, 8, 16)}
    return _nether() | _end() | built
