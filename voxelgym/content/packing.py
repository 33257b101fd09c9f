"""Check the content files, and pack them into the `Content` tables that rules read."""

import functools
import itertools
import random
from collections.abc import Callable, Iterable
from typing import Any

from voxelgym.content.ids import BLOCKS, ITEMS, KINDS, PLAIN_ITEMS, TIERS, Block, Item, Kind, Rows, lookup, read
from voxelgym.content.recipes import recipes
from voxelgym.content.shapes import SHAPES, BlockGeometry, placed_data
from voxelgym.content.tables import (
    DATA_VALUES,
    NO_FACE,
    OPAQUE,
    VEIN_VARIANTS,
    Behaviour,
    Box,
    Content,
    Drop,
    Face,
    Form,
    Goal,
    Group,
    Ingredient,
    Needs,
    Offset,
    Part,
    Shape,
    Tool,
    WeightedTable,
)
from voxelgym.errors import check_choice, choice_error
from voxelgym.jit import Array

Row = dict[str, Any]

# The keys that a TOML entry may have. Those in *_FIELDS and *_FLAGS are copied to the struct field of the same name.
_BLOCK_FIELDS = "emits fragile yields".split()
_BLOCK_KEYS = "id aliases item form solid opacity hardness blast tool tier drops xp burns behaviour needs look".split()
_ITEM_FIELDS = "level damage wear_per_block wear_per_hit durability speed worn protection always_edible".split()
_ITEM_KEYS = "stack places spawns food leaves".split()
_KIND_FIELDS = "speed damage blast fuse seat gravity drag water_drag lifetime".split()
_KIND_FLAGS = "burns_by_day night_hunter flutters glows".split()
_KIND_KEYS = "id aliases group size eye health goals spawns carries drops xp".split()
_PART_FIELDS = "tilt swing seated splay sway roll flap looks worn dyed".split()


def _face_textures(name: str, row: Row) -> dict[str, list[str]]:
    """Return a block's texture names for its side, top, bottom and front, each as a list of variants."""
    look = row.get("look", name)
    look = dict(look) if isinstance(look, dict) else {"side": look}
    for part, fallback in (("top", "side"), ("bottom", "top"), ("front", "side")):
        look.setdefault(part, look[fallback])
    return {part: [value] if isinstance(value, str) else value for part, value in look.items()}


@functools.cache
def texture_numbers() -> dict[str, int]:
    """Return the index in the texture atlas of every texture in use, by name. An item's icon is "item/<name>"."""
    textures = [
        variants for name, row in BLOCKS.items() if name != "air" for variants in _face_textures(name, row).values()
    ]
    names = [name for variants in textures for name in variants] + [f"item/{name}" for name in PLAIN_ITEMS]
    return {name: number for number, name in enumerate(dict.fromkeys(names))}


@functools.cache
def model(kind: str) -> Rows:
    """Return the parts of an entity kind's box model, by name, with `like` resolved. Empty if the kind has no model."""
    own = dict(read("models").get(kind, {}))
    base = model(own.pop("like")) if "like" in own else {}
    return {name: base.get(name, {}) | own.get(name, {}) for name in base | own}


@functools.cache
def content() -> Content:
    """Return the default content tables. They are cached and shared, so copy them before making changes."""
    tables = Content()
    _pack_rows(tables, "block", BLOCKS, _BLOCK_KEYS + _BLOCK_FIELDS, _pack_block)
    _pack_shapes(tables)
    _pack_rows(tables, "item", ITEMS, _BLOCK_KEYS + _BLOCK_FIELDS + _ITEM_KEYS + _ITEM_FIELDS, _pack_item)
    _pack_rows(tables, "entity", KINDS, _KIND_KEYS + _KIND_FIELDS + _KIND_FLAGS, _pack_kind)
    _pack_spawns(tables)
    _pack_recipes(tables)
    _pack_ores(tables)
    nearest_first = sorted(itertools.product(range(-4, 5), repeat=3), key=lambda offset: sum(map(abs, offset)))
    for index in range(len(tables.nearby)):
        tables.nearby[index] = Offset(*nearest_first[index])
    return tables


def _pack_rows(
    tables: Content, what: str, rows: Rows, keys: Iterable[str], pack: Callable[[Content, str, Row], None]
) -> None:
    """Pack each entry with `pack`. Raises ValueError, naming the entry, for an unknown key or a bad value."""
    for name, row in rows.items():
        try:
            for key in row.keys() - set(keys):
                raise choice_error("key", key, keys)
            pack(tables, name, row)
        except (KeyError, ValueError, IndexError) as error:
            raise ValueError(f"The {what} {name} is wrongly declared: {error}") from error


def _pack_drops(table: Array[Drop], drops: list[Row]) -> None:
    for index, drop in enumerate(drops):
        least, most = drop.get("count", (1, 1))
        table[index] = Drop(lookup(Item, drop["item"]), least, most, drop.get("chance", 1.0))


def _pack_block(tables: Content, name: str, row: Row) -> None:
    block = tables.blocks[row["id"]]
    block.form = SHAPES[check_choice("form", row.get("form", "cube"), SHAPES)][0]
    block.solid = row.get("solid", block.form == Form.CUBE)
    block.opacity = row.get("opacity", OPAQUE if block.form == Form.CUBE else 0)
    for field in _BLOCK_FIELDS:
        setattr(block, field, row.get(field, 0))
    block.behaviour = Behaviour[row.get("behaviour", "none").upper()]
    block.needs = Needs[row.get("needs", "nothing").upper()]
    block.catches, block.burns = row.get("burns", (0, 0))
    block.least_xp, block.most_xp = row.get("xp", (0, 0))
    for face in Face:
        for quarter in range(4):
            block.placed[4 * face + quarter] = placed_data(row.get("form", "cube"), face, quarter)
    block.hardness = row.get("hardness", -1.0)
    block.blast = row["blast"] if "blast" in row else max(block.hardness, 0.0)
    block.tool = Tool[row.get("tool", "none").upper()]
    block.tier = TIERS[row["tier"]]["level"] if "tier" in row else -1
    _pack_drops(block.drops, row.get("drops", [{"item": name}] if row.get("item", True) else []))


def _pack_item(tables: Content, name: str, row: Row) -> None:
    item = tables.items[row["id"]]
    item.stack, item.damage = row.get("stack", 64), 1
    if name not in PLAIN_ITEMS:
        item.block, item.texture = row["id"], tables.shapes[tables.blocks[row["id"]].shape].textures[Face.SOUTH]
        return
    item.texture = texture_numbers()[f"item/{name}"]
    item.tool = Tool[row.get("tool", "none").upper()]
    item.block = lookup(Block, row.get("places", "air"))
    item.spawns = lookup(Kind, row["spawns"]) if "spawns" in row else 0
    item.leaves = lookup(Item, row["leaves"]) if "leaves" in row else 0
    item.hunger, item.saturation = row.get("food", (0, 0))
    for field in row.keys() & _ITEM_FIELDS:
        setattr(item, field, row[field])


def _pack_weights(weighted: WeightedTable, enum: Any, weights: dict[str, int]) -> None:
    for name, weight in weights.items():
        for _ in range(weight):
            weighted.tickets[weighted.count] = lookup(enum, name)
            weighted.count += 1


def _pack_kind(tables: Content, name: str, row: Row) -> None:
    kind = tables.kinds[row["id"]]
    kind.group = Group[row["group"].upper()]
    kind.half_width, kind.height = row["size"][0] / 2, row["size"][1]
    kind.eye, kind.health = row.get("eye", kind.height / 2), row.get("health", 1)
    kind.indestructible = "health" not in row
    for field in _KIND_FIELDS + _KIND_FLAGS:
        setattr(kind, field, row.get(field, 0))
    for index, goal in enumerate(row.get("goals", ())):
        kind.goals[index] = Goal[goal.upper()]
    kind.least_xp, kind.most_xp = row.get("xp", (0, 0))
    carries = row.get("carries", {})
    _pack_weights(kind.carries, Item, {carries: 1} if isinstance(carries, str) else carries)
    _pack_drops(kind.drops, row.get("drops", []))
    kind.part_count = len(model(name))
    for index, part in enumerate(model(name).values()):
        _pack_part(kind.parts[index], part)


def _pack_part(part: Part, row: Row) -> None:
    part.box = Box(*row["corner"], *(low + size for low, size in zip(row["corner"], row["size"], strict=True)))
    part.pivot_x, part.pivot_y, part.pivot_z = row["pivot"]
    part.skin_u, part.skin_v = row["skin"]
    for field in row.keys() - {"corner", "size", "pivot", "skin"}:
        setattr(part, check_choice("key", field, _PART_FIELDS), row[field])


def _pack_spawns(tables: Content) -> None:
    """Pack the weights of natural and dungeon spawns, and the dungeon loot."""
    for weighted, group in ((tables.monsters, "monster"), (tables.animals, "animal")):
        weights = {name: row.get("spawns", 0) for name, row in KINDS.items() if row["group"] == group}
        _pack_weights(weighted, Kind, weights)
    _pack_weights(tables.dungeon_mobs, Kind, read("dungeon")["mobs"])
    _pack_drops(tables.treasure, read("dungeon")["treasure"])


def _pack_shapes(tables: Content) -> None:
    """Pack each block's shapes: one for each data value if they differ, and otherwise only one."""
    used = 0
    for name, row in BLOCKS.items():
        states = [SHAPES[row.get("form", "cube")][1](data) for data in range(DATA_VALUES)]
        block = tables.blocks[row["id"]]
        block.shape, block.varies = used, len(set(states)) > 1
        for state in states if block.varies else states[:1]:
            _pack_shape(tables.shapes[used], state, _face_textures(name, row))
            used += 1


def _pack_shape(shape: Shape, state: BlockGeometry, textures: dict[str, list[str]]) -> None:
    shape.count, shape.turns, shape.support = len(state.boxes), state.turns, state.support
    shape.partner = NO_FACE if state.partner is None else state.partner
    for index, box in enumerate(state.boxes):
        shape.boxes[index] = Box(*(side / 16 for side in box))
    for face in Face:
        variants = textures[{Face.TOP: "top", Face.BOTTOM: "bottom", state.front: "front"}.get(face, "side")]
        shape.textures[face] = texture_numbers().get(variants[min(state.variant, len(variants) - 1)], 0)


def mark_reversible(tables: Content) -> None:
    """Set `Recipe.reversible` for each item that is an ingredient of one of its own ingredients."""

    def ingredients(item: int) -> list[int]:
        rows = tables.items[item].recipe.ingredients
        return [rows[index].item for index in range(len(rows)) if rows[index].item]

    for item in Item:
        tables.items[item].recipe.reversible = any(item in ingredients(part) for part in ingredients(item))


def _pack_recipes(tables: Content) -> None:
    """Pack the crafting recipes, the smelting results and the fuels."""
    for item, grid_recipe in recipes().items():
        recipe = tables.items[item].recipe
        recipe.count, recipe.needs_table = grid_recipe.count, grid_recipe.needs_table
        for index, ((first, last), needed) in enumerate(grid_recipe.ingredients.items()):
            recipe.ingredients[index] = Ingredient(first, last, needed)
    mark_reversible(tables)
    file = read("recipes")
    for name, (result, xp) in file["smelting"].items():
        raw = tables.items[lookup(Item, name)]
        raw.smelts_to, raw.smelting_xp = lookup(Item, result), xp
    for name, ticks in (file["fuels"] | file["spare_fuels"]).items():
        tables.items[lookup(Item, name)].burn_ticks = ticks
    for index, name in enumerate(file["fuels"]):
        tables.fuels[index] = lookup(Item, name)


def _pack_ores(tables: Content) -> None:
    for index, (name, row) in enumerate(read("ores").items()):
        ore = tables.ores[index]
        cells_in_chunk = 4 * 4 * row["below"] // 4
        ore.block, ore.below, ore.chance = lookup(Block, name), row["below"], 65536 * row["veins"] // cells_in_chunk
        for variant in range(VEIN_VARIANTS):
            ore.veins[variant] = _grow_vein(row["size"], random.Random(index * VEIN_VARIANTS + variant))


def _grow_vein(size: int, generator: random.Random) -> int:
    """Return a random connected set of `size` blocks in a 4 x 4 x 4 cell, as a 64-bit mask.

    It draws only with `random()`, whose sequence Python keeps stable between versions.
    """
    cells = [int(generator.random() * 64)]
    while len(cells) < size:
        cell, shift = cells[int(generator.random() * len(cells))], 2 * int(generator.random() * 3)
        step = 1 if generator.random() < 0.5 else -1
        if 0 <= (cell >> shift & 3) + step < 4 and cell + (step << shift) not in cells:
            cells.append(cell + (step << shift))
    return sum(1 << cell for cell in cells)
