"""The sections that change the game: start, rules, recipes and food."""

import math
from typing import Any

from voxelgym.content.ids import Item, Kind, lookup
from voxelgym.content.packing import content, mark_reversible
from voxelgym.content.tables import Content, Ingredient, ItemDef, Recipe
from voxelgym.errors import check_bool, check_float, check_int, check_range, check_sequence, choice_error
from voxelgym.state.entity import MAX_FOOD
from voxelgym.state.scenario import Range
from voxelgym.state.task import ARMOUR_SLOTS, INVENTORY_SLOTS, RuleParam, Start, Supply, Task
from voxelgym.state.world import MINUTE
from voxelgym.tasks.files.checks import MOST, Table, fill, group_of, keyed, listed, reading, whole_span
from voxelgym.tasks.files.scenario import PLACE_KEYS, read_place

START_KEYS = ["time", "inventory", "wear", "health", "food", "yaw", "pitch", *PLACE_KEYS]
_DIALS = {  # each with its default and its ends
    "hunger_drain": (0, 0, MINUTE),
    "growth": (1, 0, 10_000),
    "regrowth": (0, 0, 60),
    "damage": (1, 0, 100),
    "gravity": (1, 0.1, 4),
}
_FLAGS = ("time_frozen", "instant_smelting")
_CAPS = {"monster_cap": 8, "animal_cap": 4}
RULE_KEYS = ["break_speed", *_DIALS, *_FLAGS, *_CAPS, "pitch_limit"]
_MOST_CAP = 256
_MOST_INGREDIENTS = Recipe.layout["ingredients"].length


def _kit(start: Table) -> list[Supply]:
    items = content().items
    with reading("inventory"):
        counts = keyed(start.get("inventory", {}))
        kit = [Supply(lookup(Item, name), False, whole_span(counts, name, 1, 0, MOST)) for name in counts]
        slots = sum(max(math.ceil(supply.count.most / items[supply.item].stack), 1) for supply in kit)
        if slots > INVENTORY_SLOTS:
            raise ValueError(f"It needs {slots:,} slots, and a player has {INVENTORY_SLOTS}.")
    with reading("wear"):
        worn = [lookup(Item, name) for name in listed(start.get("wear", []), ARMOUR_SLOTS)]
        for piece in (piece for piece in worn if not items[piece].worn):
            raise choice_error("armour", piece.name.lower(), (item.name.lower() for item in Item if items[item].worn))
        if len({items[piece].worn for piece in worn}) < len(worn):
            raise ValueError("Two pieces are for the same part of the body.")
    return kit + [Supply(piece, True, Range(1, 1)) for piece in worn]


def read_start(value: Any, start: Start, pitch_limit: float) -> None:
    row = keyed(value, START_KEYS)
    start.place, start.is_placed, start.is_turned = read_place(row), bool(row.keys() & PLACE_KEYS), "yaw" in row
    start.yaw, start.pitch = (
        whole_span(row, "yaw", 0, -360, 360),
        whole_span(row, "pitch", 0, -int(pitch_limit), int(pitch_limit)),
    )
    most = int(content().kinds[Kind.PLAYER].health)
    start.health, start.food = whole_span(row, "health", most, 1, most), whole_span(row, "food", MAX_FOOD, 0, MAX_FOOD)
    fill(start.kit, _kit(row))


def read_rules(value: Any, task: Task) -> None:
    row = keyed(value, RULE_KEYS)
    for name, (default, low, high) in _DIALS.items():
        task.dials[RuleParam[name.upper()]] = Range(*check_range(name, row.get(name, default), low, high))
    for name in _FLAGS:
        setattr(task, name, check_bool(name, row.get(name, False)))
    for name, default in _CAPS.items():
        setattr(task, name, check_int(name, row.get(name, default), 0, _MOST_CAP))
    task.pitch_limit = check_float("pitch_limit", row.get("pitch_limit", 90), 0, 90)


def _recipe(value: Any, item: ItemDef) -> Recipe:
    if value is False:
        return Recipe()
    row = keyed(value, ["ingredients", "count", "table"], required=["ingredients"])
    with reading("ingredients"):
        needs = keyed(row["ingredients"])
        if not 1 <= len(needs) <= _MOST_INGREDIENTS or len({lookup(Item, name) for name in needs}) < len(needs):
            raise ValueError(f"A recipe has 1 to {_MOST_INGREDIENTS} different ingredients.")
        ids = [(group_of(Item, name), check_int(name, count, 1, 64)) for name, count in needs.items()]
    recipe = Recipe(
        check_int("count", row.get("count", 1), 1, item.stack), check_bool("table", row.get("table", False))
    )
    fill(recipe.ingredients, (Ingredient(group[0], group[-1], count) for group, count in ids))
    return recipe


def read_content(file: Table) -> Content:
    """The game's tables, with this task's recipes and foods."""
    if "recipes" not in file and "food" not in file:
        return content()
    tables = Content.from_buffer_copy(content())
    with reading("[recipes]"):
        for name, value in keyed(file.get("recipes", {})).items():
            with reading(name):
                item = tables.items[lookup(Item, name)]
                item.recipe = _recipe(value, item)
    mark_reversible(tables)
    with reading("[food]"):
        for name, value in keyed(file.get("food", {})).items():
            item, (points, saturation) = (
                tables.items[lookup(Item, name)],
                check_sequence(name, value, "food", "saturation"),
            )
            item.hunger = check_int(f"The food of {name}", points, 0, MAX_FOOD)
            item.saturation = check_float(f"The saturation of {name}", saturation, 0, MAX_FOOD)
    return tables
