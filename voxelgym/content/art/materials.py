"""Sorts the texels of textures and skins into materials, which `textures="random"` gives new colours and patterns.

A material is one colour of the painted art, in all its shades. Textures share it: the stone round an ore is that of
stone, and the fringe on the side of grass is that of its top. Materials are found from the pictures alone, so new
blocks and those of packs need no declaration. sensors/camera/random_textures.py reads the tables that are made here.

A *material texel* is 32 bits. From the lowest: the number of its material (9 bits), that of a second one (9 bits), the
second's weight out of 64 (6 bits), which is 0 except in a mipmap, and its shade (8 bits), where 128 is the usual one.
"""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from voxelgym.content.art import dimension_blocks, dimension_skins, items
from voxelgym.content.definitions import Definitions
from voxelgym.content.ids import KINDS
from voxelgym.content.tables import TEXTURE_SIZE

MATERIALS = 512
# Numbers come in groups of 16, in 4 rows of 4. In each episode the columns get hues that are far apart, and the rows of
# a column get different lumas. The first group is the materials of these textures, so laid out that common neighbours
# are in different columns, and the second is wool. Later groups leave out the first row, so that no other block, mob or
# item has the colour of the ground.
_FIRST_GROUP = (
    *("grass_top", "stone", "dirt", "sand"),
    *("gravel", "leaves", "water", "bark"),
    *("snow", "planks", "coal_ore", "iron_ore"),
    *("gold_ore", "lava", "diamond_ore", "redstone_ore"),
)
GROUND_MATERIALS, MUTED_MATERIALS, FIXED_MATERIALS = 4, _FIRST_GROUP.index("coal_ore"), 32
_BLOCK_GROUPS, _MOB_GROUPS, _DETAIL_GROUPS, _ICON_GROUPS = range(2, 18), range(18, 22), range(22, 27), range(27, 32)

_LUMINANCE = np.array([0.299, 0.587, 0.114])
_MAX_COLOURS = 3  # in one picture
_SAME_COLOUR = 0.05  # the greatest distance between the `_features` of its shades
_INK = 50  # a texel that is darker than this, such as an eye, stays a dark shade of its picture's main material
# The art of the Nether and the End is numbered last, after that of packs, so that no other colour depends on it.
_LAST_KINDS = frozenset(KINDS[name]["id"] for name in dimension_skins.PAINTERS)


def _features(colours: np.ndarray) -> np.ndarray:
    """Return coordinates in which the shades of one colour lie close together: its chromaticity, and some lightness."""
    total = colours.sum(-1, keepdims=True) + 3
    return np.concatenate([(colours + 1) / total, 0.06 * np.log(total)], axis=-1)


def _colours_of(texels: np.ndarray) -> np.ndarray:
    return np.stack([texels >> shift & 255 for shift in (16, 8, 0)], axis=-1).astype(float)


def _cluster(colours: np.ndarray, keep_ink: bool) -> np.ndarray:
    """Return a label from 0 up for each colour of a picture. The commonest colour, with its shades, has label 0."""
    distinct, places, counts = np.unique(colours, axis=0, return_inverse=True, return_counts=True)
    features, ink = _features(distinct), (distinct @ _LUMINANCE < _INK) & keep_ink
    distances = np.linalg.norm(features[:, None] - features, axis=-1)
    near, centres = distances < _SAME_COLOUR, list[int]()
    while counts.any() and len(centres) < _MAX_COLOURS:
        centres.append(int(np.argmax((near @ counts) * (counts > 0))))
        counts = counts * ~near[centres[-1]] * ~ink
    return np.where(ink, 0, distances[:, centres].argmin(1))[places.ravel()]


def _numbers_in(groups: range) -> Iterator[int]:
    """Yield the material numbers of some later groups, and start again when they run out."""
    return itertools.cycle([16 * group + place for group in groups for place in range(GROUND_MATERIALS, 16)])


class _Materials:
    """The materials that have been found so far in some pictures."""

    def __init__(self) -> None:
        self._by_texel: dict[int, tuple[int, float]] = {}  # its material's number and usual luminance

    def _find(self, texels: list[int]) -> tuple[int, float] | None:
        """Return the material, if there is one, in which most of these very texels have been seen."""
        material, count = Counter(map(self._by_texel.get, texels)).most_common(1)[0]
        return material if 2 * count > len(texels) else None

    def sort(
        self, texels: np.ndarray, numbers: Sequence[Iterator[int]], keep_ink: bool = True
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the material and the shade of each 0xAARRGGBB texel of one picture.

        A new material takes the next number from `numbers[0]` if it is the picture's main one, or else from the last.
        """
        materials, shades, shown = np.zeros(len(texels), np.int64), np.ones(len(texels)), np.flatnonzero(texels >> 24)
        labels = _cluster(_colours_of(texels[shown]), keep_ink) if len(shown) else shown
        for label in np.unique(labels):
            places = shown[labels == label]
            own, luminances = texels[places].tolist(), _colours_of(texels[places]) @ _LUMINANCE + 8
            number, usual = found = self._find(own) or (next(numbers[-1 if label else 0]), np.median(luminances))
            materials[places], shades[places] = number, luminances / usual
            self._by_texel = dict.fromkeys(own, found) | self._by_texel
        return materials, shades


def _with_larger_lumps(materials: np.ndarray) -> np.ndarray:
    """Return an ore's materials with its lumps grown right and down, so that they stand out from a stone's pattern."""
    square, stone = materials.reshape(TEXTURE_SIZE, TEXTURE_SIZE), np.bincount(materials).argmax()
    for axis in (0, 1):
        square = np.where(square == stone, np.roll(square, 1, axis), square)
    return square.ravel()


def _packed(first: np.ndarray, second: np.ndarray, weight: np.ndarray | float, shade: np.ndarray) -> np.ndarray:
    weights, shades = np.round(64 * weight).astype(np.int64), np.round(128 * shade).clip(0, 255).astype(np.int64)
    return shades << 24 | weights << 18 | second << 9 | first


def _with_mipmaps(materials: np.ndarray, shades: np.ndarray, alphas: np.ndarray) -> np.ndarray:
    """Return a texture's material texels, and then its mipmaps', each of which blends its two commonest materials."""
    numbers, levels = np.unique(materials), []
    cover = (materials[:, None] == numbers) * (alphas[:, None] + 1e-6)
    for side in (16, 8, 4, 2, 1):
        shape = side, TEXTURE_SIZE // side, side, TEXTURE_SIZE // side, -1
        areas, light = (
            part.reshape(shape).sum((1, 3)).reshape(side * side, -1) for part in (cover, cover * shades[:, None])
        )
        order = np.argsort(-areas, axis=1, kind="stable")[:, :2]
        largest = np.take_along_axis(areas, order, 1)
        weight = 1 - largest[:, 0] / largest.sum(1)
        levels.append(_packed(numbers[order[:, 0]], numbers[order[:, -1]], weight, light.sum(1) / areas.sum(1)))
    return np.concatenate(levels)


def texture_materials(known: Definitions, textures: np.ndarray) -> np.ndarray:
    """Return the material texels of an array of `Texture`, in the same layout."""
    table, places, found = np.zeros_like(textures), known.texture_numbers, _Materials()
    blocks, icons = _numbers_in(_BLOCK_GROUPS), _numbers_in(_ICON_GROUPS)
    wools = [name for name in places if name.endswith("_wool") and "/" not in name]
    fixed = {name: number for number, name in enumerate([*_FIRST_GROUP, *wools][:FIXED_MATERIALS])}
    last = {*dimension_blocks.paint(), *(f"item/{name}" for name in items.DIMENSION_ICONS)}
    for name in [*fixed, *sorted((name for name in places if name not in fixed), key=last.__contains__)]:
        texels = textures["texels"][places[name], : TEXTURE_SIZE**2]
        numbers = itertools.chain([fixed[name]] if name in fixed else [], icons if name.startswith("item/") else blocks)
        is_ore = name.endswith("_ore") and "/" not in name
        materials, shades = found.sort(texels, [numbers], keep_ink=not is_ore)
        if is_ore:
            materials = _with_larger_lumps(materials)
        table["texels"][places[name]] = _with_mipmaps(materials, shades, texels >> 24)
    return table


def skin_materials(skins: np.ndarray) -> np.ndarray:
    """Return the material texels of an array of `Skin`, in the same layout. No two kinds share a material."""
    table, numbers = np.zeros_like(skins), [_numbers_in(_MOB_GROUPS), _numbers_in(_DETAIL_GROUPS)]
    for kind in sorted(range(len(skins)), key=_LAST_KINDS.__contains__):
        materials, shades = _Materials().sort(skins["texels"][kind], numbers)
        table["texels"][kind] = _packed(materials, materials, 0.0, shades)
    return table
