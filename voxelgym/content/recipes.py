"""Crafting recipes: read them from recipes.toml, and match them to the items in a crafting grid."""

import functools
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from voxelgym.content.ids import BLOCKS, ITEM_FILE, TIERS, Item, lookup, read
from voxelgym.content.tables import Content
from voxelgym.errors import check_choice

Grid = Sequence[Sequence[int]]  # item ids by row from the top; 0 is an empty cell
_Ids = tuple[int, int]  # the first and last id that an ingredient accepts
_EMPTY = (0, 0)
_AS_LOG = {row["id"]: int(Item.LOG) for row in BLOCKS.values() if row.get("counts_as") == "log"}


@dataclass(frozen=True)
class GridRecipe:
    """A crafting recipe, as a pattern of ingredients."""

    cells: tuple[tuple[_Ids, ...], ...]  # by row from the top; a shapeless recipe has one row
    shapeless: bool  # the ingredients may be anywhere in the grid
    count: int  # of items that it makes
    table: bool | None = None  # whether it needs a crafting table; None if its size decides

    @property
    def ingredients(self) -> Counter[_Ids]:
        """How many of each ingredient it takes, by the range of ids that the ingredient accepts."""
        return Counter(cell for row in self.cells for cell in row if cell != _EMPTY)

    @property
    def needs_table(self) -> bool:
        """Whether it needs a crafting table, as one that is too large for the 2 x 2 grid does."""
        if self.table is not None:
            return self.table
        return len(self.cells[0]) > 4 if self.shapeless else max(len(self.cells), len(self.cells[0])) > 2

    def matches(self, grid: Grid) -> bool:
        """Return whether a grid, trimmed of its empty edges, holds this recipe or its mirror image."""
        if self.shapeless:
            return _row_fits(sorted(self.cells[0]), sorted(item for row in grid for item in row if item))
        if len(grid) != len(self.cells):
            return False
        return any(all(_row_fits(a, b[::way]) for a, b in zip(self.cells, grid, strict=True)) for way in (1, -1))


def _row_fits(cells: Sequence[_Ids], items: Sequence[int]) -> bool:
    return len(cells) == len(items) and all(low <= item <= high for (low, high), item in zip(cells, items, strict=True))


def _parsed(rows: Mapping[str, dict], file: dict) -> dict[int, GridRecipe]:
    """Return rows of recipes.toml, which is `file`, by the id of the item that each makes."""

    def accepted(symbol: str, row: dict[str, str]) -> _Ids:
        if symbol == ".":
            return _EMPTY
        name = row["M"] if symbol == "M" else file["symbols"][check_choice("recipe symbol", symbol, file["symbols"])]
        first, last = file["ranges"].get(name, (name, name))
        return int(lookup(Item, first)), int(lookup(Item, last))

    def parse(row: dict) -> GridRecipe:
        lines = (row.get("shape") or row["shapeless"]).split("/")
        cells = tuple(tuple(accepted(symbol, row) for symbol in line) for line in lines)
        return GridRecipe(cells, "shapeless" in row, row.get("count", 1))

    return {int(lookup(Item, name)): parse(row) for name, row in rows.items()}


@functools.cache
def recipes() -> dict[int, GridRecipe]:
    """Return the default recipes, by the id of the item that each makes."""
    file = read("recipes")
    rows = dict(file["recipes"])
    for table, materials in ((file["tools"], TIERS), (file["armour"], ITEM_FILE["armour"])):
        for piece, shape in table.items():
            made = {name: row["material"] for name, row in materials.items() if "material" in row}
            rows |= {f"{name}_{piece}": {"shape": shape, "M": material} for name, material in made.items()}
    return _parsed(rows, file)


@functools.cache
def second_recipes() -> dict[int, GridRecipe]:
    """Return the recipes of the items that can also be made in a second way, by the id of the item."""
    file = read("recipes")
    return _parsed(file["second_recipes"], file)


def recipes_in(tables: Content, defaults: Mapping[int, GridRecipe]) -> dict[int, GridRecipe]:
    """Return the recipes in a task's content tables, by item id. One that differs from `defaults` is shapeless."""
    grid_recipes = {}
    for item in range(len(tables.items)):
        if (recipe := tables.items[item].recipe).count:
            parts = [recipe.ingredients[index] for index in range(len(recipe.ingredients))]
            cells = tuple((part.item, part.last) for part in parts for _ in range(part.count))
            usual = defaults.get(item)
            same = usual is not None and usual.ingredients == Counter(cells)
            grid_recipes[item] = (
                GridRecipe(usual.cells, usual.shapeless, recipe.count)
                if usual and same
                else GridRecipe((cells,), True, recipe.count)
            )
    return grid_recipes


def match(grid: Grid, grid_recipes: Mapping[int, GridRecipe]) -> int | None:
    """Return the id of the item that a crafting grid makes, or None. Any species of log will do for a log."""
    filled = [(y, x) for y, row in enumerate(grid) for x, item in enumerate(row) if item]
    if not filled:
        return None
    ys, xs = zip(*filled, strict=True)
    trimmed = [row[min(xs) : max(xs) + 1] for row in grid[min(ys) : max(ys) + 1]]
    grids = trimmed, [[_AS_LOG.get(item, item) for item in row] for row in trimmed]
    return next((item for one in grids for item, recipe in grid_recipes.items() if recipe.matches(one)), None)
