"""The 31 core recipes, and instant smelting."""

from collections import Counter

import pytest
from scenes import Scene, reference

from voxelgym import Item

MATERIALS = {
    "wooden": "planks",
    "stone": "cobblestone",
    "iron": "iron_ingot",
    "diamond": "diamond",
    "golden": "gold_ingot",
}
TOOLS = {"pickaxe": (3, 2), "axe": (3, 2), "shovel": (1, 2), "hoe": (2, 2), "sword": (2, 1)}  # material, sticks
# The ingredients, the number made, and whether the shape is larger than 2 x 2.
RECIPES = {
    "planks": ({"log": 1}, 4, False),
    "stick": ({"planks": 2}, 4, False),
    "torch": ({"coal": 1, "stick": 1}, 4, False),
    "crafting_table": ({"planks": 4}, 1, False),
    "furnace": ({"cobblestone": 8}, 1, True),
    "chest": ({"planks": 8}, 1, True),
} | {
    f"{tier}_{tool}": ({material: amount, "stick": sticks}, 1, True)
    for tier, material in MATERIALS.items()
    for tool, (amount, sticks) in TOOLS.items()
}


def crafted(item, ingredients, table=(2, 64, 0), **controls):
    scene = Scene()
    if table:
        scene.world.set_block(*table, "crafting_table")
    for name, count in ingredients.items():
        scene.player.give(name, count)
    scene.step(craft=item, **controls)
    return scene


def smelted(inventory, steps=1, furnace=(2, 64, 0), **controls):
    scene = Scene("Diamond")
    scene.world.set_block(*furnace, "furnace")
    for name, count in inventory.items():
        scene.player.give(name, count)
    scene.step(steps, **{"smelt": "iron_ore"} | controls)
    return scene.carried()


def test_the_recipes_here_are_the_reference_ones():
    core = reference("recipes.json")["core"]
    assert len(core) == 31 and core.keys() == RECIPES.keys()
    for name, row in core.items():
        cells = Counter(cell for line in row["shape"] for cell in line if cell)
        large = max(len(row["shape"]), *map(len, row["shape"])) > 2
        assert RECIPES[name] == (cells, row["count"], large) and Item[name.upper()] == row["id"], name


@pytest.mark.parametrize("item", RECIPES)
def test_recipe(item):
    ingredients, count, needs_table = RECIPES[item]
    assert crafted(item, ingredients).carried() == {item: count}
    assert crafted(item, ingredients, table=None).carried() == (ingredients if needs_table else {item: count})
    for name in ingredients:
        short = Counter(ingredients) - Counter([name])
        assert crafted(item, short).carried() == short


@pytest.mark.parametrize(("z", "made"), [(4, 1), (-4, 1), (6, 0)])
def test_the_table_must_be_within_reach(z, made):
    assert crafted("chest", {"planks": 8}, table=(0, 65, z)).player.count("chest") == made


def test_crafting_a_stack():
    assert crafted("planks", {"log": 20}, amount="stack").carried() == {"log": 4, "planks": 64}
    assert crafted("planks", {"log": 3}, amount="stack").carried() == {"planks": 12}


def test_a_long_step_crafts_once():
    scene = Scene(ticks_per_step=4)
    scene.player.give("log", 4)
    scene.step(craft="planks")
    assert scene.carried() == {"log": 3, "planks": 4}


def test_a_result_that_does_not_fit_is_dropped():
    scene = crafted("planks", {"log": 2, "dirt": 35 * 64})
    assert scene.dropped() == {"planks": 4} and scene.player.count("log") == 1


def test_an_item_without_a_recipe_crafts_nothing():
    assert crafted("diamond", {"log": 1}).carried() == {"log": 1}


@pytest.mark.parametrize(
    ("fuel", "count", "ingots"), [("coal", 1, 8), ("planks", 2, 3), ("log", 2, 3), ("stick", 4, 2)]
)
def test_smelting_takes_200_ticks_of_fuel_for_each_item(fuel, count, ingots):
    assert smelted({"iron_ore": 10, fuel: count}, steps=12) == {"iron_ore": 10 - ingots, "iron_ingot": ingots}


def test_smelting_is_instant_for_one_or_a_stack():
    assert smelted({"iron_ore": 5, "coal": 1}) == {"iron_ore": 4, "iron_ingot": 1}
    assert smelted({"iron_ore": 5, "coal": 1}, amount="stack") == {"iron_ingot": 5}


def test_smelting_needs_ore_fuel_and_a_furnace_in_reach():
    assert smelted({"coal": 1}) == {"coal": 1}
    assert smelted({"iron_ore": 1}) == {"iron_ore": 1}
    assert smelted({"iron_ore": 1, "coal": 1}, furnace=(7, 64, 0)) == {"iron_ore": 1, "coal": 1}


def test_a_log_is_not_both_the_input_and_its_fuel():
    assert smelted({"log": 1}, smelt="log") == {"log": 1}
    assert smelted({"log": 2}, smelt="log") == {"coal": 1}
