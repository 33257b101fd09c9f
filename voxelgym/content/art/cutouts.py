"""Block textures that are mostly transparent: plants, fire, rails, torches, wire and the like."""

import numpy as np

from voxelgym.content.art.brush import SIZE, Picture, blank, draw, grainy, noise, rgba, shaded

_Y, _X = np.mgrid[:SIZE, :SIZE]
_STEM, _WOOD = 0x3F8A2E, 0x7A5A30
_WHEAT = (0x2C8C28, 0x38A02C, 0x4CAC30, 0x68B432, 0x88B834, 0xA4B636, 0xBCB038, 0xF0C444)  # by age
_WIRES = {"off": 0x4A0C0C, "weak": 0xA81410, "strong": 0xFF3420}


def _layers(*layers: tuple[np.ndarray, Picture]) -> Picture:
    """Composite (mask, picture) pairs: each picture shows where its mask is true, with later ones on top."""
    result = blank()
    for mask, picture in layers:
        result = np.where(mask[..., None], picture, result)
    return result


def _flower(petal: int, heart: int) -> Picture:
    rows = "..ppp.. .ppppp. .pphpP. .pppPP. ..PPP.. ...s... ...s.ss ss.sss. .sss... ...s... ...S..."
    return draw(blank(), rows, 5, 4, p=petal, h=heart, s=_STEM)


def _wheat(age: int) -> Picture:
    """Paint four stalks of wheat. Only ripe ones have full ears, so that ripeness also shows in the outline."""
    depth = _Y - (13 - 12 * age // 7 + np.array([0, 1, -1, 1])[_X // 4])  # rows below the stalk's tip
    column, colour = _X % 4, grainy(_WHEAT[age], 0.08)
    stalks = (depth >= 0) & (column == 1)
    leaves = (depth >= 1) & ((column == 2) & (depth % 4 != 0) | (column == 0) & (depth % 4 == 3) & (age < 7))
    ears = (depth >= 1) & (depth <= 6) & (column < 3) & (age == 7)
    grains = shaded(colour, np.where((_X + _Y) % 2, 1.08, 0.9))
    return _layers((leaves, shaded(colour, 0.78)), (stalks, colour), (ears, grains))


def _fire() -> Picture:
    depth = _Y - np.array([8, 5, 2, 4, 7, 6, 3, 0, 1, 4, 8, 6, 3, 2, 5, 9]) + noise("fire")
    bands = ((0, 0xE03C0C), (2.5, 0xFF8418), (6, 0xFFC830), (10, 0xFFF4A0))
    return _layers(*((depth >= start, rgba(colour)) for start, colour in bands))


def _cage() -> Picture:
    across, down = _Y % 5 == 0, _X % 5 == 0
    ember = abs(_X - 7.5) + abs(_Y - 7.5) < 4.5
    return _layers(
        (ember, grainy(0xE8641C, 0.2)), (across | down, grainy(0x22303E, 0.2)), (across & down, rgba(0x5C7890))
    )


def _wire(colour: int) -> Picture:
    near, far = np.sort([abs(_X - 7.5), abs(_Y - 7.5)], axis=0)
    return _layers(((near < 2) | (far < 3), shaded(grainy(colour, 0.08), np.where(near < 1, 1.0, 0.8))))


def _ladder() -> Picture:
    posts, rungs = np.isin(_X, (2, 3, 12, 13)), np.isin(_Y % 4, (1, 2)) & (_X % 15 != 0)
    lit_from_above = shaded(grainy(0xC09650, 0.05), np.where(_Y % 4 == 1, 1.0, 0.75))
    return _layers((posts, grainy(_WOOD, 0.08)), (rungs, lit_from_above))


def _track(across: np.ndarray, along: np.ndarray) -> Picture:
    """Paint rails on sleepers, given how far each texel lies across the track and along it, from 0 to 16."""
    offset = abs(across - 8)
    sleepers, rails = (offset < 7) & (abs(along % 4 - 2) < 1), abs(offset - 5) < 1
    steel = shaded(grainy(0xD0D4DA, 0.03), np.where(offset < 5, 1.0, 0.7))
    return _layers((sleepers, grainy(0x6A4A26, 0.08)), (rails, steel))


def _torch(rim: int, core: int) -> Picture:
    return draw(blank(), ".ff. fyyf fyyf .wW. .wW. .wW. .wW. .wW. .wW. .wW. .wW.", 5, 6, f=rim, y=core, w=_WOOD)


def _lever(knob: int) -> Picture:
    rows = "kk...... kk...... wW...... .wW..... .wW..... ..wW.... ..wW.... .cccccc. cCccCccC CcCCcCcC"
    return draw(blank(), rows, 6, 4, k=knob, w=0xB48E56, c=0x8A8A8C)


def _plants() -> dict[str, Picture]:
    sapling = "...ll... .llLll.. lLllLll. .llwlLl. ..Lwll.. .l.w.L.. ...w.... ...W...."
    flat_cap = ".cccccc. cccccccc CCCCCCCC ...sS... ...sS... ...sS..."
    domed_cap = "..cccc.. .cwwccc. ccwwccwc cccccccc cwccwwcC CCCCCCCC ...sS... ...sS... ...sS..."
    return {f"wheat_{age}": _wheat(age) for age in range(len(_WHEAT))} | {
        "sapling": draw(blank(), sapling, scale=2, l=_STEM, w=_WOOD),
        "yellow_flower": _flower(0xF8E032, 0xE08A18),
        "red_flower": _flower(0xDE2A2A, 0x3A1414),
        "brown_mushroom": draw(blank(), flat_cap, 10, 4, c=0xB88C64, s=0xE8DCC4),
        "red_mushroom": draw(blank(), domed_cap, 7, 4, c=0xE02824, w=0xFFF4EC, s=0xE8DCC4),
    }


def paint() -> dict[str, Picture]:
    """Return this module's block textures, by name."""
    west, north = SIZE - 0.5 - _X, SIZE - 0.5 - _Y  # from the south-east corner, which the curve goes round
    wires = {f"wire_{power}": _wire(colour) for power, colour in _WIRES.items()}
    fittings = {
        "fire": _fire(),
        "mob_spawner": _cage(),
        "ladder": _ladder(),
        "rail": _track(_X + 0.5, _Y + 0.5),
        "rail_curve": _track(np.hypot(west, north), np.arctan2(north, west) / (np.pi / 2) * 12),
        "torch": _torch(0xFF9420, 0xFFF08A),
        "redstone_torch": _torch(0xFF1810, 0xFF6450),
        "redstone_torch_off": _torch(0x3C0C0C, 0x5C1412),
        "lever_off": _lever(0x4E3418),
        "lever_on": _lever(_WIRES["strong"])[:, ::-1],
    }
    return _plants() | wires | fittings
