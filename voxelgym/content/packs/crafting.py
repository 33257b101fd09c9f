"""Adds a pack's recipes, smelting results and fuels to the definitions."""

from collections.abc import Iterable
from typing import Any

from voxelgym.content.definitions import Definitions
from voxelgym.content.ids import lookup, read
from voxelgym.content.packs.reading import Pack
from voxelgym.content.recipes import GridRecipe
from voxelgym.content.tables import MAX_PACK_FUELS, Recipe
from voxelgym.errors import check_int, choice_error
from voxelgym.toml_files import Table, error_context

_MAX_INGREDIENTS = Recipe.layout["ingredients"].length


def _grid_recipe(known: Definitions, built_in: Table, symbols: dict[str, str], row: Table) -> GridRecipe:
    """Return a row's recipe. `built_in` is recipes.toml, and `symbols` are the pack's own."""
    symbols = built_in["symbols"] | symbols | row["symbols"]

    def accepted(name: str) -> tuple[int, int]:
        first, last = built_in["ranges"].get(name, (name, name))
        return int(lookup(known.Item, first)), int(lookup(known.Item, last))

    def cell(symbol: str) -> tuple[int, int]:
        if symbol != "." and symbol not in symbols:
            raise ValueError(f"{choice_error('symbol', symbol, ['.', *sorted(symbols)])} Add yours to [symbols].")
        return (0, 0) if symbol == "." else accepted(symbols[symbol])

    if "ingredients" in row:
        cells = tuple(accepted(name) for name, count in row["ingredients"].items() for _ in range(count))
        return GridRecipe((cells,), True, row.get("count", 1), row.get("table"))
    if "shapeless" in row:
        if len(row["shapeless"]) > 9 or "." in row["shapeless"]:
            raise ValueError(f"shapeless is up to 9 symbols with no empty cell, not {row['shapeless']!r:.80}.")
        return GridRecipe((tuple(map(cell, row["shapeless"])),), True, row.get("count", 1), row.get("table"))
    lines = row["shape"].split("/")
    if len(lines) > 3 or {len(line) for line in lines} not in ({1}, {2}, {3}) or set(row["shape"]) <= set("./"):
        raise ValueError(f'shape is up to 3 equal rows of up to 3 symbols, as in "RR/.S", not {row["shape"]!r:.80}.')
    ys, xs = zip(
        *((y, x) for y, line in enumerate(lines) for x, symbol in enumerate(line) if symbol != "."), strict=True
    )
    trimmed = tuple(tuple(map(cell, line[min(xs) : max(xs) + 1])) for line in lines[min(ys) : max(ys) + 1])
    return GridRecipe(trimmed, False, row.get("count", 1), row.get("table"))


def _unused_item(known: Definitions, name: str, taken: Any, fault: str) -> str:
    """Return an item's own name, given that or an alias. Raises ValueError if `taken` has the item already."""
    item = lookup(known.Item, name)
    if any(lookup(known.Item, other) == item for other in taken):
        raise ValueError(f"{item.name.lower()} {fault} already, and a pack can only add rows.")
    return str(item.name.lower())


def _check_case(symbols: Iterable[str], rows: Iterable[Table]) -> None:
    """Raise ValueError for a symbol that recipes have only in the other letter case, where it means another item."""
    used = {symbol for row in rows for symbol in row.get("shape", "") + row.get("shapeless", "")}
    for symbol in symbols:
        if symbol not in used and symbol.swapcase() in used:
            raise ValueError(f"The symbol {symbol!r} is not used, and {symbol.swapcase()!r} is. Letter case matters.")


def add_crafting(known: Definitions, pack: Pack) -> None:
    """Check a pack's recipes, smelting results and fuels, and add them to `known`."""
    built_in, symbols = read("recipes"), pack.tables["symbols"]
    for symbol, name in symbols.items():
        with error_context(pack.where("symbols", symbol)):
            lookup(known.Item, name)
            _check_case([symbol] * (symbol.swapcase() not in symbols), pack.tables["recipes"].values())
    for name, row in pack.tables["recipes"].items():
        with error_context(pack.where("recipes", name)):
            _check_case(row["symbols"], [row])
            item = known.items[_unused_item(known, name, known.recipes, "has a recipe")]
            recipe = known.recipes[item["id"]] = _grid_recipe(known, built_in, symbols, row)
            check_int("count", recipe.count, 1, item.get("stack", 64))
            if len(recipe.ingredients) > _MAX_INGREDIENTS:
                raise ValueError(f"A recipe has up to {_MAX_INGREDIENTS} different ingredients.")
            if any(first <= item["id"] <= last for first, last in recipe.ingredients):
                raise ValueError("An item cannot be an ingredient of itself.")
    for name, (result, xp) in pack.tables["smelting"].items():
        with error_context(pack.where("smelting", name)):
            known.smelting[_unused_item(known, name, known.smelting, "can be smelted")] = lookup(known.Item, result), xp
    for section, fuels in (("fuels", known.fuels), ("spare_fuels", known.spare_fuels)):
        for name, ticks in pack.tables[section].items():
            with error_context(pack.where(section, name)):
                fuels[_unused_item(known, name, known.fuels | known.spare_fuels, "is a fuel")] = ticks
                if len(known.fuels) > len(built_in["fuels"]) + MAX_PACK_FUELS:
                    raise ValueError(f"The packs of an env may add {MAX_PACK_FUELS} fuels, and this is one too many.")
