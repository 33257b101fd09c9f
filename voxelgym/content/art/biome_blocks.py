"""The textures of the blocks that only the biomes have: ice, sandstone, clay, species of tree, and wild plants."""

import numpy as np

from voxelgym.content.art.brush import SIZE, Picture, blank, draw, grainy, masked, noise, rgba, shaded

_Y, _X = np.mgrid[:SIZE, :SIZE]
_RING = np.maximum(abs(_X - 7.5), abs(_Y - 7.5)).astype(int)


def _barks() -> dict[str, Picture]:
    scars = noise("birch scars", cell=(1, 4)) + 0.3 * noise("birch flecks") > 0.8
    return {
        "birch": masked(scars, grainy(0x34322E, 0.1), grainy(0xF6F4EA, 0.04, (2, 3))),
        "spruce": shaded(grainy(0x6C4A2A, 0.16, (5, 1)), np.where((_X + _Y // 6) % 3 == 1, 0.68, 1.0)),
        "jungle": shaded(grainy(0x987A3A, 0.12, (1, 5)), np.where((_Y + _X // 6) % 4 == 1, 0.66, 1.0)),
    }


def _trees() -> dict[str, Picture]:
    """Paint the bark, log end, leaves and sapling of each species."""
    species = {  # the colours of its wood and its leaves, and its sapling
        "birch": (0xD8C48A, 0x70A044, "...ll... ..lLll.. .llllLl. .lLwlll. ..lwLl.. ...w.... ...w.... ...W...."),
        "spruce": (0x8A6438, 0x42845A, "...l.... ...lL... ..lllL.. ...wL... .lllllL. ...w.... lLlwlLl. ...W...."),
        "jungle": (0xB88458, 0x529E34, ".ll..ll. lLllllLl l..wl..l ..lwLl.. .l.w..L. ...w.... ...w.... ...W...."),
    }
    found: dict[str, Picture] = {}
    for name, bark in _barks().items():
        wood, green, sapling = species[name]
        gaps = noise(f"{name} gaps", cell=(1, 2) if name == "spruce" else (1, 1)) > 0.6
        found |= {
            f"{name}_bark": bark,
            f"{name}_log_end": masked(_RING == 7, bark, shaded(grainy(wood, 0.04), np.where(_RING % 2, 0.82, 1.0))),
            f"{name}_leaves": shaded(grainy(green, 0.16, (2, 2)), np.where(gaps, 0.6, 1.0)),
            f"{name}_sapling": draw(blank(), sapling, scale=2, l=green, w=wood),
        }
    return found


def _tall_grass() -> Picture:
    tips = np.array([12, 8, 16, 5, 9, 16, 7, 3, 10, 16, 4, 8, 16, 6, 9, 13])
    blades = shaded(grainy(0x64A63E, 0.08, (4, 1)), 1.12 - 0.02 * _Y + 0.1 * (_X % 2))
    return masked((_Y >= tips) | ((_Y > 13) & (_X % 15 > 0)), blades)


def _reeds() -> Picture:
    stems, joints = np.isin(_X, (2, 3, 7, 8, 12, 13)), (_Y + 2 * (_X // 5)) % 6 == 0
    leaves = np.isin(_X, (4, 6, 11, 14)) & ((_Y + _X) % 7 < 2)
    light = np.where(joints, 0.72, np.where(_X % 5 == 2, 1.08, 0.92))
    return masked(stems, shaded(grainy(0x9CCC60, 0.04), light), masked(leaves, rgba(0x6CA840)))


def _vine() -> Picture:
    sway = np.array([0, 0, 1, 1, 1, 0, 0, -1, -1, -1, 0, 0, 1, 1, 0, 0])
    offset = np.minimum(abs(_X - 4 - sway[_Y]), abs(_X - 11 + sway[(_Y + 5) % SIZE]))
    return masked((offset == 0) | ((offset <= 2) & (noise("vine", cell=(2, 2)) > 0.1)), grainy(0x3C8428, 0.2, (2, 2)))


def _lily_pad() -> Picture:
    across, down = _X - 7.5, _Y - 7.5
    radius, notch = np.hypot(across, down), (down > 1) & (abs(across - 1) < 0.35 * down)
    return masked((radius < 7) & ~notch, shaded(grainy(0x3C9434, 0.07, (2, 2)), np.where(radius > 5.8, 0.78, 1.0)))


def _ground() -> dict[str, Picture]:
    strata = np.array([1.04, 1.02, 1, 0.84, 0.98, 1, 0.94, 1, 0.98, 0.86, 1, 0.96, 1, 0.9, 0.96, 0.82])[_Y]
    streaks = ((_X + _Y) % 16 < 2) & (noise("ice", cell=(4, 4)) > -0.3) | ((_X + _Y) % 16 == 7) & (_X % 8 < 4)
    return {
        "ice": masked(streaks, rgba(0xCCE4FC), grainy(0x94BCF0, 0.025, (3, 3))),
        "clay": grainy(0x9CA4B4, 0.04, (2, 3)),
        "sandstone_top": grainy(0xD8C48C, 0.025, (2, 2)),
        "sandstone_side": shaded(grainy(0xD8C088, 0.04, (1, 4)), strata),
    }


def paint() -> dict[str, Picture]:
    """Return this module's block textures, by name."""
    flesh, spines = grainy(0x3C9038, 0.06, (4, 1)), (_X % 4 == 2) & ((_Y + _X // 2) % 4 == 0)
    twigs = "w.....w...w. .w...w...w.. .wW..w..wW.w ..w..wW.w.w. w..w..wwWw.. .wW.w.wW.... ...wwwW..... .....wW....."
    plants = {
        "cactus_side": masked(spines, rgba(0xE8E4B4), shaded(flesh, np.where(_X % 4 == 0, 0.66, 1.0))),
        "cactus_top": shaded(grainy(0x54A444, 0.05), np.where(_RING % 3 == 0, 0.78, 1.0)),
        "dead_bush": draw(blank(), f"{twigs} .....wW..... .....wW.....", 6, 2, w=0x8C5C28),
        "tall_grass": _tall_grass(),
        "reeds": _reeds(),
        "vine": _vine(),
        "lily_pad": _lily_pad(),
    }
    return _ground() | _trees() | plants
