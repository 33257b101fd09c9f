"""`Definitions`: the rows of the content files in one object, with the enums of their names.

The built-in rows make one. `packs/merging.py` makes another that has the rows of content packs as well.
"""

import functools
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from voxelgym.content import ids
from voxelgym.content.ids import Rows, read
from voxelgym.content.recipes import GridRecipe, recipes


def face_textures(name: str, row: dict[str, Any]) -> dict[str, list[str]]:
    """Return a block's texture names for its side, top, bottom and front, each as a list of variants."""
    look = row.get("look", name)
    look = dict(look) if isinstance(look, dict) else {"side": look}
    for part, fallback in (("top", "side"), ("bottom", "top"), ("front", "side")):
        look.setdefault(part, look[fallback])
    return {part: [value] if isinstance(value, str) else value for part, value in look.items()}


@functools.cache
def model(kind: str) -> Rows:
    """Return the parts of an entity kind's box model, by name, with `like` resolved. Empty if the kind has no model."""
    own = dict(read("models").get(kind, {}))
    base = model(own.pop("like")) if "like" in own else {}
    return {name: base.get(name, {}) | own.get(name, {}) for name in base | own}


def vein_chance(ore: dict[str, Any]) -> int:
    """Return the chance, out of 65,536, that a 4 x 4 x 4 cell below an ore's height has a vein of it."""
    cells_in_chunk = 4 * 4 * ore["below"] // 4
    return int(65536 * ore["veins"] // cells_in_chunk)


@dataclass(frozen=True, eq=False)
class Definitions:
    """Rows by name, with the keys that the TOML files explain, and the enums of their names and ids."""

    Block: Any
    Item: Any
    Kind: Any
    blocks: Rows
    plain_items: Rows  # the items that are not blocks
    kinds: Rows
    ores: Rows
    recipes: dict[int, GridRecipe]  # by the id of the item that each makes
    smelting: dict[str, Any]
    fuels: dict[str, int]
    spare_fuels: dict[str, int]
    textures: dict[str, np.ndarray] = field(default_factory=dict)  # the pictures that packs add, by texture name
    skins: dict[str, np.ndarray] = field(default_factory=dict)  # the same, by the name of the kind

    @property
    def items(self) -> Rows:
        """Every item: the blocks that can be carried, and the rest."""
        return {name: row for name, row in self.blocks.items() if row.get("item", True)} | self.plain_items

    @functools.cached_property
    def regional(self) -> frozenset[int]:
        """The ids of the items that only the biomes give, or only a world with dimensions."""
        return frozenset(row["id"] for row in self.items.values() if row.get("regional")) | self.dimensional

    @functools.cached_property
    def dimensional(self) -> frozenset[int]:
        """The ids of the items that only a world with dimensions gives."""
        return frozenset(row["id"] for row in self.items.values() if row.get("dimensional"))

    @functools.cached_property
    def texture_numbers(self) -> dict[str, int]:
        """The index in the texture atlas of every texture in use, by name. An item's icon is "item/<name>"."""
        faces = (face_textures(name, row) for name, row in self.blocks.items() if name != "air")
        names = [name for face in faces for variants in face.values() for name in variants]
        names += [f"item/{name}" for name in self.plain_items]
        return {name: number for number, name in enumerate(dict.fromkeys(names))}


@functools.cache
def built_in_definitions() -> Definitions:
    """Return the definitions of the game without packs."""
    file = read("recipes")
    enums, rows = (ids.Block, ids.Item, ids.Kind), (ids.BLOCKS, ids.PLAIN_ITEMS, ids.KINDS, read("ores"))
    return Definitions(*enums, *rows, recipes(), file["smelting"], file["fuels"], file["spare_fuels"])
