"""The sections of a task file that change the game's rules: [start], [rules], [recipes] and [food]."""

import functools
import math
from typing import Any

from voxelgym.content.content_set import ContentSet
from voxelgym.content.ids import Kind, lookup
from voxelgym.content.packing import mark_reversible
from voxelgym.content.tables import Content, Ingredient, ItemDef, Recipe
from voxelgym.errors import check_bool, check_float, check_int, check_range, check_sequence, choice_error
from voxelgym.state.entity import MAX_FOOD
from voxelgym.state.scenario import Range
from voxelgym.state.task import ARMOUR_SLOTS, INVENTORY_SLOTS, RuleParam, Start, StartingItem, Task
from voxelgym.state.world import MINUTE
from voxelgym.tasks.files.arrays import joined
from voxelgym.tasks.files.checks import INT32_MAX, fill, lookup_ids, read_int_range
from voxelgym.tasks.files.scenario import PLACE_KEYS, read_place
from voxelgym.toml_files import Table, check_list, check_table, error_context

START_KEYS = ["time", "inventory", "wear", "health", "food", "yaw", "pitch", *PLACE_KEYS]
_RULE_PARAMS = {  # (default, least, most)
    "hunger_drain": (0, 0, MINUTE),
    "growth": (1, 0, 10_000),
    "regrowth": (0, 0, 60),
    "damage": (1, 0, 100),
    "gravity": (1, 0.1, 4),
}
_FLAGS = ("time_frozen", "instant_smelting", "species")
_MOB_CAPS = {"monster_cap": 8, "animal_cap": 4}  # the defaults, for each player
RULE_KEYS = ["break_speed", *_RULE_PARAMS, *_FLAGS, *_MOB_CAPS, "digging", "pitch_limit"]
_MAX_MOB_CAP = 256
_MAX_INGREDIENTS = Recipe.layout["ingredients"].length


def _starting_items(content: ContentSet, start: Table) -> list[StartingItem]:
    """Return the starting inventory and worn armour."""
    items = content.tables.items
    with error_context("inventory"):
        counts = check_table(start.get("inventory", {}))
        carried = [
            StartingItem(lookup(content.Item, name), False, read_int_range(counts, name, 1, 0, INT32_MAX))
            for name in counts
        ]
        slots = sum(max(math.ceil(supply.count.most / items[supply.item].stack), 1) for supply in carried)
        if slots > INVENTORY_SLOTS:
            raise ValueError(f"It needs {slots:,} slots, and a player has {INVENTORY_SLOTS}.")
    if "wear" not in start:
        return carried
    with error_context("wear"):
        worn = [lookup(content.Item, name) for name in check_list(start["wear"], ARMOUR_SLOTS)]
        for piece in (piece for piece in worn if not items[piece].worn):
            armour = (name for item, name in content.item_names.items() if items[item].worn)
            raise choice_error("armour", piece.name.lower(), armour)
        if len({items[piece].worn for piece in worn}) < len(worn):
            raise ValueError("Two pieces are for the same part of the body.")
    return carried + [StartingItem(piece, True, Range(1, 1)) for piece in worn]


def read_start(content: ContentSet, value: Any, start: Start, pitch_limit: float) -> bytes:
    """Check the [start] section, write it into `start`, and return its `kit`. `pitch_limit` is in degrees."""
    row = check_table(value, START_KEYS)
    start.place, start.is_placed, start.is_turned = read_place(row), bool(row.keys() & PLACE_KEYS), "yaw" in row
    start.yaw, start.pitch = (
        read_int_range(row, "yaw", 0, -360, 360),
        read_int_range(row, "pitch", 0, -int(pitch_limit), int(pitch_limit)),
    )
    max_health = int(content.tables.kinds[Kind.PLAYER].health)
    start.health, start.food = (
        read_int_range(row, "health", max_health, 1, max_health),
        read_int_range(row, "food", MAX_FOOD, 0, MAX_FOOD),
    )
    return joined(_starting_items(content, row))


@functools.cache
def _default_rules() -> Task:
    task = Task(pitch_limit=90, **_MOB_CAPS)
    for name, (default, _, _) in _RULE_PARAMS.items():
        task.dials[RuleParam[name.upper()]] = Range(default, default)
    return task


def read_rules(value: Any) -> Task:
    """Check the [rules] section, and return a new `Task` that has them, with defaults for the keys left out."""
    row, task = check_table(value, RULE_KEYS), Task.from_buffer_copy(_default_rules())
    for name, given in row.items():
        if name in _RULE_PARAMS:
            task.dials[RuleParam[name.upper()]] = Range(*check_range(name, given, *_RULE_PARAMS[name][1:]))
        elif name in _FLAGS:
            setattr(task, name, check_bool(name, given))
        elif name in _MOB_CAPS:
            setattr(task, name, check_int(name, given, 0, _MAX_MOB_CAP))
        elif name == "digging":
            task.no_digging = not check_bool(name, given)
        elif name == "pitch_limit":
            task.pitch_limit = check_float(name, given, 0, 90)
    return task


def _recipe(content: ContentSet, value: Any, item: ItemDef) -> Recipe:
    """Read one row of [recipes]. `false` gives an empty recipe, so that the item cannot be crafted."""
    if value is False:
        return Recipe()
    row = check_table(value, ["ingredients", "count", "table"], required=["ingredients"])
    with error_context("ingredients"):
        needs = check_table(row["ingredients"])
        if not 1 <= len(needs) <= _MAX_INGREDIENTS or len({lookup(content.Item, name) for name in needs}) < len(needs):
            raise ValueError(f"A recipe has 1 to {_MAX_INGREDIENTS} different ingredients.")
        ids = [
            (lookup_ids(content, content.Item, name), check_int(name, count, 1, 64)) for name, count in needs.items()
        ]
    recipe = Recipe(
        check_int("count", row.get("count", 1), 1, item.stack), check_bool("table", row.get("table", False))
    )
    fill(recipe.ingredients, (Ingredient(group[0], group[-1], count) for group, count in ids))
    return recipe


def read_content(content: ContentSet, file: Table) -> Content:
    """Return the game's content tables with the file's [recipes] and [food] applied.

    If it has neither section, these are the shared tables and not a copy.
    """
    if "recipes" not in file and "food" not in file:
        return content.tables
    tables = Content.from_buffer_copy(content.tables)
    with error_context("[recipes]"):
        for name, value in check_table(file.get("recipes", {})).items():
            with error_context(name):
                item = tables.items[lookup(content.Item, name)]
                item.recipe = _recipe(content, value, item)
    mark_reversible(tables)
    with error_context("[food]"):
        for name, value in check_table(file.get("food", {})).items():
            item, (points, saturation) = (
                tables.items[lookup(content.Item, name)],
                check_sequence(name, value, "food", "saturation"),
            )
            item.hunger = check_int(f"The food of {name}", points, 0, MAX_FOOD)
            item.saturation = check_float(f"The saturation of {name}", saturation, 0, MAX_FOOD)
    return tables
