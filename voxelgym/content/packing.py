"""Checks the content files and packs them into the tables."""

import functools
import random
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from voxelgym.content.names import BLOCKS, ITEMS, KINDS, TIERS, Block, Item, Rows, lookup, read
from voxelgym.content.shapes import SHAPES
from voxelgym.content.tables import (
    DATA_VALUES,
    OPAQUE,
    VEIN_VARIANTS,
    Box,
    Content,
    Drop,
    Face,
    Fluid,
    Form,
    Group,
    Part,
    Tool,
)
from voxelgym.errors import choice, unknown
from voxelgym.jit import Array

Row = dict[str, Any]

_BLOCK_KEYS = "id aliases item form solid fluid opacity emits hardness tool tier drops look".split()
_TOOL_FIGURES = "level damage wear_per_block wear_per_hit durability speed".split()
_KIND_KEYS = "id group size eye health speed damage burns_by_day drops".split()


def face_textures(name: str, row: Row) -> list[str]:
    """The names of a block's textures, by Face."""
    look = row.get("look", name)
    look = {"side": look} if isinstance(look, str) else look
    top = look.get("top", look["side"])
    special = {Face.TOP: top, Face.BOTTOM: look.get("bottom", top), Face.NORTH: look.get("front", look["side"])}
    return [special.get(face, look["side"]) for face in Face]


@functools.cache
def texture_names() -> list[str]:
    """Every texture in use, in the order of the atlas."""
    faces = [texture for name, row in BLOCKS.items() if name != "air" for texture in face_textures(name, row)]
    return list(dict.fromkeys(faces + [name for name in ITEMS if name not in BLOCKS]))


@functools.cache
def recipes() -> dict[str, tuple[list[list[str | None]], int]]:
    """For each item that can be crafted, its grid of ingredients and how many it makes."""
    file = read("recipes")

    def grid(shape: str, **more: str) -> list[list[str | None]]:
        symbols = file["symbols"] | {".": None} | more
        return [[symbols[choice("recipe symbol", cell, symbols)] for cell in row] for row in shape.split("/")]

    found = {name: (grid(row["shape"]), row.get("count", 1)) for name, row in file["recipes"].items()}
    for tool, shape in file["tools"].items():
        found |= {f"{tier}_{tool}": (grid(shape, M=row["material"]), 1) for tier, row in TIERS.items()}
    return found


@functools.cache
def model(kind: str) -> Rows:
    """The parts of a kind's model; none for a kind that is drawn another way."""
    own = dict(read("models").get(kind, {}))
    base = model(own.pop("like")) if "like" in own else {}
    return {name: base.get(name, {}) | own.get(name, {}) for name in base | own}


@functools.cache
def content() -> Content:
    tables = Content()
    _pack_rows(tables, "block", BLOCKS, _BLOCK_KEYS, _pack_block)
    _pack_rows(tables, "item", ITEMS, [*_BLOCK_KEYS, *_TOOL_FIGURES, "stack"], _pack_item)
    _pack_rows(tables, "entity", KINDS, _KIND_KEYS, _pack_kind)
    _pack_shapes(tables)
    _pack_recipes(tables)
    _pack_ores(tables)
    return tables


def _pack_rows(
    tables: Content, what: str, rows: Rows, keys: Iterable[str], pack: Callable[[Content, str, Row], None]
) -> None:
    for name, row in rows.items():
        try:
            for key in row.keys() - set(keys):
                raise unknown("key", key, keys)
            pack(tables, name, row)
        except (KeyError, ValueError, IndexError) as error:
            raise ValueError(f"The {what} {name} is wrongly declared: {error}") from error


def _pack_drops(table: Array[Drop], drops: list[Row]) -> None:
    for index, drop in enumerate(drops):
        least, most = drop.get("count", (1, 1))
        table[index] = Drop(lookup(Item, drop["item"]), least, most, drop.get("chance", 1.0))


def _pack_block(tables: Content, name: str, row: Row) -> None:
    block = tables.blocks[row["id"]]
    form = choice("form", row.get("form", "cube"), SHAPES)
    block.form = Form.__members__.get(form.upper(), Form.BOXES)
    block.shape = list(SHAPES).index(form) * DATA_VALUES
    block.solid = row.get("solid", block.form in (Form.CUBE, Form.BOXES))
    block.fluid = Fluid[row.get("fluid", "none").upper()]
    block.opacity = row.get("opacity", OPAQUE if block.form == Form.CUBE else 0)
    block.emits = row.get("emits", 0)
    block.hardness = row.get("hardness", -1.0)
    block.tool = Tool[row.get("tool", "none").upper()]
    block.tier = TIERS[row["tier"]]["level"] if "tier" in row else -1
    _pack_drops(block.drops, row.get("drops", [{"item": name}] if name in ITEMS else []))
    if block.form != Form.NONE:
        for face, texture in enumerate(face_textures(name, row)):
            block.textures[face] = texture_names().index(texture)


def _pack_item(tables: Content, name: str, row: Row) -> None:
    item = tables.items[row["id"]]
    item.stack, item.damage = row.get("stack", 64), 1
    if name in BLOCKS:
        item.block, item.texture = row["id"], tables.blocks[row["id"]].textures[Face.SOUTH]
        return
    item.texture = texture_names().index(name)
    item.tool = Tool[row.get("tool", "none").upper()]
    for figure in row.keys() & _TOOL_FIGURES:
        setattr(item, figure, row[figure])


def _pack_kind(tables: Content, name: str, row: Row) -> None:
    kind = tables.kinds[row["id"]]
    kind.group = Group[row["group"].upper()]
    kind.half_width, kind.height = row["size"][0] / 2, row["size"][1]
    for figure in ("eye", "health", "speed", "damage", "burns_by_day"):
        setattr(kind, figure, row.get(figure, 0))
    _pack_drops(kind.drops, row.get("drops", []))
    kind.part_count = len(model(name))
    for index, part in enumerate(model(name).values()):
        box = Box(*part["corner"], *(low + size for low, size in zip(part["corner"], part["size"], strict=True)))
        angles = part.get("tilt", 0), part.get("swing", 0)
        kind.parts[index] = Part(box, *part["pivot"], *angles, part.get("looks", False), *part["skin"])


def _pack_shapes(tables: Content) -> None:
    for number, boxes_for in enumerate(SHAPES.values()):
        for data in range(DATA_VALUES):
            shape = tables.shapes[number * DATA_VALUES + data]
            shape.count = len(boxes_for(data))
            for index, box in enumerate(boxes_for(data)):
                shape.boxes[index] = Box(*(side / 16 for side in box))


def _pack_recipes(tables: Content) -> None:
    for name, (grid, count) in recipes().items():
        recipe = tables.items[lookup(Item, name)].recipe
        recipe.count, recipe.needs_table = count, max(len(grid), len(grid[0])) > 2
        for index, (item, needed) in enumerate(Counter(cell for row in grid for cell in row if cell).items()):
            recipe.ingredients[index].item, recipe.ingredients[index].count = lookup(Item, item), needed
    file = read("recipes")
    for name, result in file["smelting"].items():
        tables.items[lookup(Item, name)].smelts_to = lookup(Item, result)
    for index, (name, ticks) in enumerate(file["fuels"].items()):
        tables.fuels[index] = lookup(Item, name)
        tables.items[tables.fuels[index]].burn_ticks = ticks


def _pack_ores(tables: Content) -> None:
    for index, (name, row) in enumerate(read("ores").items()):
        ore = tables.ores[index]
        cells_in_chunk = 4 * 4 * row["below"] // 4
        ore.block, ore.below, ore.chance = lookup(Block, name), row["below"], 65536 * row["veins"] // cells_in_chunk
        for variant in range(VEIN_VARIANTS):
            ore.veins[variant] = _grow_vein(row["size"], random.Random(index * VEIN_VARIANTS + variant))


def _grow_vein(size: int, generator: random.Random) -> int:
    """A connected blob in a 4 x 4 x 4 cell. It draws only with `random()`, whose stream Python keeps stable."""
    cells = [int(generator.random() * 64)]
    while len(cells) < size:
        cell, shift = cells[int(generator.random() * len(cells))], 2 * int(generator.random() * 3)
        step = 1 if generator.random() < 0.5 else -1
        if 0 <= (cell >> shift & 3) + step < 4 and cell + (step << shift) not in cells:
            cells.append(cell + (step << shift))
    return sum(1 << cell for cell in cells)
