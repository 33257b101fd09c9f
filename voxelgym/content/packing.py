"""Check the content files, and pack them into the `Content` tables that rules read."""

import functools
import itertools
import random
from collections.abc import Callable, Iterable
from typing import Any

from voxelgym.content.biomes import pack_biomes, tree_number
from voxelgym.content.definitions import Definitions, built_in_definitions, face_textures, model, vein_chance
from voxelgym.content.ids import TIERS, Rows, lookup, read
from voxelgym.content.recipes import GridRecipe, second_recipes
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
    Habitat,
    Ingredient,
    Needs,
    Offset,
    Part,
    Recipe,
    Role,
    Shape,
    SpawnEntry,
    SpawnTable,
    Tint,
    Tool,
    WeightedTable,
)
from voxelgym.errors import check_choice, choice_error
from voxelgym.jit import Array

Row = dict[str, Any]

# The keys that a TOML entry may have. Those in *_FIELDS and *_FLAGS are copied to the struct field of the same name.
_BLOCK_FIELDS = "emits fragile yields hurts slippery melts".split()
_BLOCK_KEYS = "id aliases item form solid opacity hardness blast tool tier drops xp burns behaviour needs look".split()
_BLOCK_KEYS += "counts_as tint tree regional dimensional".split()
_ITEM_FIELDS = "level damage wear_per_block wear_per_hit durability speed worn protection always_edible".split()
_ITEM_KEYS = "stack places spawns food leaves".split()
_KIND_FIELDS = "speed damage blast fuse seat gravity drag water_drag lifetime".split()
_KIND_FIELDS += "armour rally radius sight step thrust".split()
_KIND_FLAGS = "burns_by_day night_hunter flutters glows".split()
_KIND_FLAGS += "dimensional fireproof flies neutral teleports hurt_by_water persistent".split()
_KIND_KEYS = "id aliases group size eye health goals spawns carries drops xp model scale habitats angry_speed".split()
_PART_FIELDS = "tilt swing seated splay sway roll flap looks worn dyed spin beat".split()


@functools.cache
def content() -> Content:
    """Return the built-in content tables. They are cached and shared, so copy them before making changes."""
    return pack_tables(built_in_definitions())


def pack_tables(known: Definitions) -> Content:
    """Return new tables that hold these definitions."""
    tables, block_keys = Content(), _BLOCK_KEYS + _BLOCK_FIELDS
    _pack_rows("block", known.blocks, block_keys, functools.partial(_pack_block, tables, known))
    _pack_shapes(tables, known)
    _pack_rows(
        "item", known.items, block_keys + _ITEM_KEYS + _ITEM_FIELDS, functools.partial(_pack_item, tables, known)
    )
    _pack_rows(
        "entity", known.kinds, _KIND_KEYS + _KIND_FIELDS + _KIND_FLAGS, functools.partial(_pack_kind, tables, known)
    )
    _pack_spawns(tables, known)
    _pack_recipes(tables, known)
    _pack_ores(tables, known)
    pack_biomes(tables, known)
    nearest_first = sorted(itertools.product(range(-4, 5), repeat=3), key=lambda offset: sum(map(abs, offset)))
    for index in range(len(tables.nearby)):
        tables.nearby[index] = Offset(*nearest_first[index])
    return tables


def _pack_rows(what: str, rows: Rows, keys: Iterable[str], pack: Callable[[str, Row], None]) -> None:
    """Pack each entry with `pack`. Raises ValueError, naming the entry, for an unknown key or a bad value."""
    for name, row in rows.items():
        try:
            for key in row.keys() - set(keys):
                raise choice_error("key", key, keys)
            pack(name, row)
        except (KeyError, ValueError, IndexError) as error:
            raise ValueError(f"The {what} {name} is wrongly declared: {error}") from error


def _pack_drops(table: Array[Drop], known: Definitions, drops: list[Row]) -> None:
    for index, drop in enumerate(drops):
        least, most = drop.get("count", (1, 1))
        table[index] = Drop(
            lookup(known.Item, drop["item"]), least, most, drop.get("by_player", False), drop.get("chance", 1.0)
        )


def _pack_block(tables: Content, known: Definitions, name: str, row: Row) -> None:
    block = tables.blocks[row["id"]]
    block.form = SHAPES[check_choice("form", row.get("form", "cube"), SHAPES)][0]
    block.is_fence = row.get("form") == "fence"
    block.solid = row.get("solid", block.form == Form.CUBE)
    block.opacity = row.get("opacity", OPAQUE if block.form == Form.CUBE else 0)
    for field in _BLOCK_FIELDS:
        setattr(block, field, row.get(field, 0))
    block.behaviour = Behaviour[row.get("behaviour", "none").upper()]
    block.needs = Needs[row.get("needs", "nothing").upper()]
    block.counts_as, block.tree = lookup(known.Block, row.get("counts_as", name)), tree_number(row.get("tree", "oak"))
    block.tint = Tint[row.get("tint", "none").upper()]
    block.catches, block.burns = row.get("burns", (0, 0))
    block.least_xp, block.most_xp = row.get("xp", (0, 0))
    for face in Face:
        for quarter in range(4):
            block.placed[4 * face + quarter] = placed_data(row.get("form", "cube"), face, quarter)
    block.hardness = row.get("hardness", -1.0)
    block.blast = row["blast"] if "blast" in row else max(block.hardness, 0.0)
    block.tool = Tool[row.get("tool", "none").upper()]
    tier = row.get("tier", -1)
    block.tier = TIERS[tier]["level"] if isinstance(tier, str) else tier
    _pack_drops(block.drops, known, row.get("drops", [{"item": name}] if row.get("item", True) else []))


def _pack_item(tables: Content, known: Definitions, name: str, row: Row) -> None:
    item = tables.items[row["id"]]
    item.stack, item.damage = row.get("stack", 64), 1
    if name not in known.plain_items:
        item.block, item.texture = row["id"], tables.shapes[tables.blocks[row["id"]].shape].textures[Face.SOUTH]
        return
    item.texture = known.texture_numbers[f"item/{name}"]
    item.tool = Tool[row.get("tool", "none").upper()]
    item.block = lookup(known.Block, row.get("places", "air"))
    item.spawns = lookup(known.Kind, row["spawns"]) if "spawns" in row else 0
    item.leaves = lookup(known.Item, row["leaves"]) if "leaves" in row else 0
    item.hunger, item.saturation = row.get("food", (0, 0))
    for field in row.keys() & _ITEM_FIELDS:
        setattr(item, field, row[field])


def _pack_weights(weighted: WeightedTable | SpawnTable, enum: Any, weights: dict[str, int]) -> None:
    for name, weight in weights.items():
        for _ in range(weight):
            weighted.tickets[weighted.count] = lookup(enum, name)
            weighted.count += 1


def _pack_kind(tables: Content, known: Definitions, name: str, row: Row) -> None:
    kind = tables.kinds[row["id"]]
    kind.group = Group[row["group"].upper()]
    kind.half_width, kind.height = row["size"][0] / 2, row["size"][1]
    kind.eye, kind.health = row.get("eye", kind.height / 2), row.get("health", 1)
    kind.indestructible = "health" not in row
    for field in _KIND_FIELDS + _KIND_FLAGS:
        setattr(kind, field, row.get(field, 0))
    kind.angry_speed = row.get("angry_speed", kind.speed)
    for index, goal in enumerate(row.get("goals", ())):
        kind.goals[index] = Goal[goal.upper()]
    kind.least_xp, kind.most_xp = row.get("xp", (0, 0))
    carries = row.get("carries", {})
    _pack_weights(kind.carries, known.Item, {carries: 1} if isinstance(carries, str) else carries)
    _pack_drops(kind.drops, known, row.get("drops", []))
    parts = model(row.get("model", name)).values()
    kind.part_count, kind.scale = len(parts), row.get("scale", 1.0)
    for index, part in enumerate(parts):
        _pack_part(kind.parts[index], part)
        kind.parts[index].dyed &= name == "player" or bool(carries)  # there is no other source of a colour


def _pack_part(part: Part, row: Row) -> None:
    part.box = Box(*row["corner"], *(low + size for low, size in zip(row["corner"], row["size"], strict=True)))
    part.pivot_x, part.pivot_y, part.pivot_z = row["pivot"]
    part.skin_u, part.skin_v = row["skin"]
    for field in row.keys() - {"corner", "size", "pivot", "skin", "role"}:
        setattr(part, check_choice("key", field, _PART_FIELDS), row[field])
    part.role = Role[row.get("role", "body").upper()]
    part.worn |= part.role != Role.BODY  # which hides it in a world without dimensions


def _pack_spawns(tables: Content, known: Definitions) -> None:
    """Pack the weights of natural and dungeon spawns, and the dungeon loot."""
    for weighted, group in ((tables.monsters, "monster"), (tables.animals, "animal")):
        weights = {name: row.get("spawns", 0) for name, row in known.kinds.items() if row["group"] == group}
        _pack_weights(weighted, known.Kind, weights)
    for row in known.kinds.values():
        for habitat, entry in row.get("habitats", {}).items():
            spawns, (least, most) = tables.habitats[Habitat[habitat.upper()]], entry.get("pack", (1, 1))
            spawns.entries[spawns.count] = SpawnEntry(row["id"], least, most, entry["weight"], entry.get("chance", 1.0))
            spawns.count, spawns.weight = spawns.count + 1, spawns.weight + entry["weight"]
    _pack_weights(tables.dungeon_mobs, known.Kind, read("dungeon")["mobs"])
    _pack_drops(tables.treasure, known, read("dungeon")["treasure"])


def _pack_shapes(tables: Content, known: Definitions) -> None:
    """Pack each block's shapes: one for each data value if they differ, and otherwise only one."""
    used = 0
    for name, row in known.blocks.items():
        states = [SHAPES[row.get("form", "cube")][1](data) for data in range(DATA_VALUES)]
        block = tables.blocks[row["id"]]
        block.shape, block.varies = used, len(set(states)) > 1
        for state in states if block.varies else states[:1]:
            _pack_shape(tables.shapes[used], state, face_textures(name, row), known.texture_numbers)
            used += 1


def _pack_shape(shape: Shape, state: BlockGeometry, textures: dict[str, list[str]], numbers: dict[str, int]) -> None:
    shape.count, shape.turns, shape.support = len(state.boxes), state.turns, state.support
    shape.partner = NO_FACE if state.partner is None else state.partner
    for index, box in enumerate(state.boxes):
        shape.boxes[index] = Box(*(side / 16 for side in box))
    for face in Face:
        variants = textures[{Face.TOP: "top", Face.BOTTOM: "bottom", state.front: "front"}.get(face, "side")]
        shape.textures[face] = numbers.get(variants[min(state.variant, len(variants) - 1)], 0)


def mark_reversible(tables: Content) -> None:
    """Set `Recipe.reversible` for each item that is an ingredient of one of its own ingredients."""

    def ingredients(item: int) -> list[int]:
        row = tables.items[item]
        ways = [row.recipe, *[row.second_recipe] * row.recipe.has_second]
        return [part.item for way in ways for i in range(len(way.ingredients)) if (part := way.ingredients[i]).item]

    for item in range(len(tables.items)):
        if (recipe := tables.items[item].recipe).count:
            recipe.reversible = any(item in ingredients(part) for part in ingredients(item))


def _pack_recipe(recipe: Recipe, grid_recipe: GridRecipe) -> None:
    recipe.count, recipe.needs_table = grid_recipe.count, grid_recipe.needs_table
    for index, ((first, last), needed) in enumerate(grid_recipe.ingredients.items()):
        recipe.ingredients[index] = Ingredient(first, last, needed)


def _pack_recipes(tables: Content, known: Definitions) -> None:
    """Pack the crafting recipes, the smelting results and the fuels."""
    for item, grid_recipe in known.recipes.items():
        recipe = tables.items[item].recipe
        _pack_recipe(recipe, grid_recipe)
        recipe.dimensional = item in known.dimensional
        recipe.regional = item in known.regional and known.regional.isdisjoint(i for i, _ in grid_recipe.ingredients)
    for item, grid_recipe in second_recipes().items():
        _pack_recipe(tables.items[item].second_recipe, grid_recipe)
        tables.items[item].recipe.has_second = True
    mark_reversible(tables)
    for name, (result, xp) in known.smelting.items():
        raw = tables.items[lookup(known.Item, name)]
        raw.smelts_to, raw.smelting_xp = lookup(known.Item, result), xp
    for name, ticks in (known.fuels | known.spare_fuels).items():
        tables.items[lookup(known.Item, name)].burn_ticks = ticks
    for index, name in enumerate(known.fuels):
        tables.fuels[index] = lookup(known.Item, name)


def _pack_ores(tables: Content, known: Definitions) -> None:
    tables.ore_count = len(known.ores)
    for index, (name, row) in enumerate(known.ores.items()):
        ore, seed = tables.ores[index], row.get("seed", index)
        ore.block, ore.below, ore.chance = lookup(known.Block, name), row["below"], vein_chance(row)
        for variant in range(VEIN_VARIANTS):
            ore.veins[variant] = _grow_vein(row["size"], random.Random(seed * VEIN_VARIANTS + variant))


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
