"""The task's recipes: where an item comes from, what is missing to craft it, and how to say those in words."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from voxelgym import ContentView

from .names import CommandFailed, count_words, listed, species_of

_PAGE_WORDS = 150
TABLE = "crafting_table"


def group_name(items: Sequence[str]) -> str:
    """Return the name for the items that will do as one ingredient, such as "wool" for every colour."""
    return items[0].rpartition("_")[2] if len(items) > 1 else items[0]


def ingredients(content: ContentView, item: str) -> list[tuple[str, list[str], int]]:
    """Return the name, the items that will do and the count of each ingredient of an item."""
    parts = content.recipes[item].ingredients
    return [
        (group_name(part.items), [one for name in part.items for one in species_of(content, name)], part.count)
        for part in parts
    ]


def blocks_with(content: ContentView, items: Collection[str]) -> list[Any]:
    """Return the blocks that may drop one of some items."""
    return [block for block in content.blocks.values() if any(drop.item in items for drop in block.drops)]


def mobs_with(content: ContentView, items: Collection[str]) -> list[str]:
    """Return the animals and monsters that may drop one of some items."""
    mobs = (kind for kind in content.kinds.values() if kind.group in ("animal", "monster"))
    mobs = (kind for kind in mobs if kind.name not in content.lacking)
    found = [kind.name for kind in mobs if any(drop.item in items for drop in kind.drops)]
    return found + ["sheep"] * any(item.endswith("_wool") for item in items)


def pickaxe_of(content: ContentView, tier: int) -> str:
    """Return the name of the first pickaxe that is of at least a tier."""
    rows = [row for row in content.items.values() if row.tool == "pickaxe" and (row.tier or 0) >= tier]
    return min(rows, key=lambda row: row.tier or 0).name if rows else "pickaxe of a higher tier than any there is"


def verb_for(content: ContentView, item: str) -> str | None:
    """Return the command that gets an item from nature or from its parts, or None if there is none."""
    others = [block for block in blocks_with(content, [item]) if block.name.removeprefix("lit_") != item]
    if item in content.shuffled:
        return "craft"
    if item in content.recipes and not any(block.name in content.ores for block in others):
        return "smelt" if item in content.smelting.values() else "craft"
    if item in ("wheat", "wool") or blocks_with(content, [item]) or mobs_with(content, [item]):
        return "collect"
    return "smelt" if item in content.smelting.values() else None


def with_hints(content: ContentView, counts: Counter[str]) -> str:
    """Return "3 log (collect) and 1 iron_ingot (smelt)"."""
    hints = {item: verb_for(content, item) for item in counts}
    return listed([f"{count} {item}" + f" ({hints[item]})" * bool(hints[item]) for item, count in counts.items()])


def known_recipes(content: ContentView) -> list[str]:
    """Return the items that have a recipe, without those that need dimensions in a world that has none."""
    return [item for item in content.recipes if item not in content.lacking]


def recipe_text(content: ContentView, item: str) -> str:
    """Return "4 stick = 2 planks"."""
    recipe = content.recipes[item]
    parts = " + ".join(f"{count} {name}" for name, _, count in ingredients(content, item))
    return f"{recipe.count} {item} = {parts}" + f" at a {TABLE}" * recipe.needs_table


def sources_text(content: ContentView, item: str) -> str:
    """Return every way to get an item, in words."""
    if item in content.lacking:
        return "there is no way in this world, which has no Nether and no End"
    ways = [f"craft {recipe_text(content, item)}"] if item in content.recipes else []
    ways += ["craft it, by a recipe that you must find out by trying"] * (item in content.shuffled)
    if raws := [raw for raw, product in content.smelting.items() if product == item]:
        ways.append(f"smelt it from {listed(raws[:4], 'or')} at a furnace, with fuel")
    for block in [block for block in blocks_with(content, [item]) if block.name not in content.recipes][:3]:
        depth = content.ores.get(block.name, 128)
        tool = "" if block.tier is None else f" with {pickaxe_of(content, block.tier)} or better"
        ways.append(f"collect it from {block.name}" + f" below y {depth}" * (depth < 128) + tool)
    ways += ["collect it from a ripe wheat_crop, which grows from seeds placed on farmland"] * (item == "wheat")
    if mobs := mobs_with(content, [item]):
        ways.append(f"collect it from a {listed(mobs[:4], 'or')}")
    return "; ".join(ways) or "there is no recipe, and nothing drops it"


def page_text(content: ContentView, allowed: Collection[str], page: int) -> str:
    """Return one page of the recipes and the smelting that the task allows, counted from 1."""
    lines = [recipe_text(content, item) for item in known_recipes(content) if item in allowed]
    lines += [f"{product} = {raw} at a furnace" for raw, product in content.smelting.items() if raw in allowed]
    lines += [f"{item} = unknown, so try it" for item in content.shuffled]
    pages = [list[str]()]
    for line in lines:
        if count_words(" ".join([*pages[-1], line])) > _PAGE_WORDS:
            pages.append([])
        pages[-1].append(line)
    if page > len(pages):
        raise CommandFailed(f"the last page is {len(pages)}")
    more = f". That is page {page} of {len(pages)}" + f": recipes {page + 1} has more" * (page < len(pages))
    return ("; ".join(pages[page - 1]) or "this task has none") + more * (len(pages) > 1)


@dataclass
class Plan:
    """The crafts that lead to an item from an inventory.

    Attributes:
        stock: What would be left.
        crafts: Each item to craft, with how many times, in order.
        missing: What would have to be got first.
    """

    stock: Counter[str]
    crafts: list[tuple[str, int]] = field(default_factory=list)
    missing: Counter[str] = field(default_factory=Counter)

    def add(
        self, content: ContentView, item: str, times: int, craftable: Collection[str], making: tuple[str, ...] = ()
    ) -> None:
        """Plan to craft an item some times, and first whichever of its ingredients are lacking and `craftable`."""
        for name, items, count in ingredients(content, item):
            if short := self._take(items, count * times):
                if self._add_ingredient(content, name, short, craftable, (*making, item)):
                    self._take(items, short)
                else:
                    self.missing[name] += short
        self.crafts.append((item, times))
        self.stock[item] += times * content.recipes[item].count

    def _take(self, items: Sequence[str], count: int) -> int:
        for item in items:
            taken = min(self.stock[item], count)
            self.stock[item] -= taken
            count -= taken
        return count

    def _add_ingredient(
        self, content: ContentView, item: str, count: int, craftable: Collection[str], making: tuple[str, ...]
    ) -> bool:
        """Plan to craft an ingredient. Return False if it has no recipe, or only one that leads back to itself."""
        if item in making or item not in craftable or item not in content.recipes:
            return False
        trial = Plan(self.stock.copy())
        trial.add(content, item, math.ceil(count / content.recipes[item].count), craftable, making)
        if any(name in (*making, item) for name in trial.missing) or (
            trial.missing and verb_for(content, item) != "craft"
        ):
            return False
        self.stock, self.crafts, self.missing = trial.stock, self.crafts + trial.crafts, self.missing + trial.missing
        return True
