"""The [shuffle] section of a task file: groups of items that trade recipes, or places in recipes, in each episode."""

import functools
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from voxelgym.content.content_set import ContentSet
from voxelgym.content.ids import Block, lookup
from voxelgym.content.tables import Content, Ingredient
from voxelgym.state.scenario import UNTOUCHED
from voxelgym.state.shuffle import MAX_GROUP_SIZE, MAX_GROUPS, NO_GROUP, Shuffle
from voxelgym.state.task import StartingItem
from voxelgym.tasks.files.arrays import rows_of
from voxelgym.tasks.files.checks import fill, read_named_rows
from voxelgym.tasks.files.obtainable import TechTree, Way
from voxelgym.toml_files import Table, check_list, check_table, error_context

_KINDS = ("products", "ingredients")


class _Group(NamedTuple):
    """One row of the section."""

    kind: str  # one of _KINDS
    items: list[int]


def _read_group(content: ContentSet, row: Table) -> _Group:
    if len(check_table(row, _KINDS)) != 1:
        raise ValueError("Give either `products`, which trade recipes, or `ingredients`, which trade places in them.")
    ((kind, names),) = row.items()
    with error_context(kind):
        items = [int(lookup(content.Item, name)) for name in check_list(names, MAX_GROUP_SIZE)]
        if len(items) < 2 or len(set(items)) < len(items):
            raise ValueError("List at least two items, and each only once.")
    return _Group(kind, items)


def _ingredients(tables: Content, item: int) -> list[Ingredient]:
    parts = tables.items[item].recipe.ingredients
    return [parts[index] for index in range(len(parts)) if parts[index].item]


def _hidden_by(content: ContentSet, tables: Content, group: _Group, craftable: Collection[int]) -> list[int]:
    """Return the items whose recipes a group shuffles, or raise ValueError if it cannot have its effect.

    A recipe that another undoes, such as that of an iron block, is left alone, or the pair could transmute items.
    """
    free = [item for item in craftable if not tables.items[item].recipe.reversible]
    if group.kind == "ingredients":
        uses = {item: {part.item for part in _ingredients(tables, item) if part.item == part.last} for item in free}
        if not (hidden := [item for item, used in uses.items() if used.intersection(group.items)]):
            raise ValueError("None of these is an ingredient of any of the task's `items`, so nothing would change.")
        return hidden
    for item in (item for item in group.items if item not in free):
        if not tables.items[item].recipe.count:
            raise ValueError(f"{content.item_names[item]} has no recipe: give it one in [recipes].")
        if item not in craftable:
            raise ValueError(f"{content.item_names[item]} is not among the task's `items`.")
        raise ValueError(
            f"The recipe of {content.item_names[item]} can be undone by another, so it cannot be shuffled."
        )
    return group.items


def _add_group(content: ContentSet, shuffle: Shuffle, number: int, group: _Group) -> None:
    """Store group `number`, which counts from 1."""
    numbers = shuffle.product_group if group.kind == "products" else shuffle.ingredient_group
    for item in group.items:
        if numbers[item] != NO_GROUP:
            raise ValueError(f"{content.item_names[item]} is in an earlier group of {group.kind}.")
        numbers[item] = number
    shuffle.groups[number - 1].count = len(group.items)
    fill(shuffle.groups[number - 1].items, group.items)


def _members(shuffle: Shuffle, number: int, item: int) -> list[int]:
    """Return the items of group `number`, or only `item` for NO_GROUP."""
    if number == NO_GROUP:
        return [item]
    return [shuffle.groups[number - 1].items[index] for index in range(shuffle.groups[number - 1].count)]


def _worst_needs(tables: Content, shuffle: Shuffle, item: int) -> Way:
    """Return all that an item's recipe needs in one draw or another."""
    needs: Way = []
    for source in _members(shuffle, shuffle.product_group[item], item):
        needs += [[Block.CRAFTING_TABLE]] * tables.items[source].recipe.needs_table
        for part in _ingredients(tables, source):
            if shuffle.is_hidden[item] and part.item == part.last:
                needs += [[one] for one in _members(shuffle, shuffle.ingredient_group[part.item], part.item)]
            else:
                needs.append(range(part.item, part.last + 1))
    return needs


def _check_solvable(
    content: ContentSet, tables: Content, shuffle: Shuffle, craftable: Collection[int], tree: TechTree
) -> None:
    """Raise ValueError unless every draw leads to all the items that the unshuffled recipes lead to."""
    needs, none = {item: _worst_needs(tables, shuffle, item) for item in craftable}, Shuffle()
    usual, sure = (
        tree.obtainable({item: _worst_needs(tables, none, item) for item in craftable}),
        tree.obtainable(needs),
    )
    locked = [item for item in craftable if shuffle.is_hidden[item] and item in usual and item not in sure]
    if locked:
        names = content.item_names
        lacking = {
            item: dict.fromkeys(names[min(need)] for need in needs[item] if sure.isdisjoint(need)) for item in locked
        }
        causes = "; ".join(f"{names[item]} may need {', '.join(lacking[item])}" for item in locked[:4])
        raise ValueError(
            f"Some episodes might have no solution, since an item could need itself or what comes after it: {causes}. "
            "Put in one group only items from one level of the tech tree."
        )


def read_shuffle(
    content: ContentSet, file: Table, tables: Content, items: Sequence[int] | None, kit: bytes, cells: bytes
) -> bytes:
    """Check the [shuffle] section, and return its `Shuffle`, or no bytes if it has no rows.

    Args:
        content: The names and ids.
        file: The task's tables.
        tables: Its content tables, with [recipes] applied.
        items: Its `items`, or None for all. Only their recipes are shuffled.
        kit: Its array of starting items.
        cells: Its array of the structures' blocks.
    """
    if not (groups := read_named_rows(file, "shuffle", MAX_GROUPS, functools.partial(_read_group, content))):
        return b""
    shuffle, craftable = Shuffle(), [int(item) for item in items or content.Item if tables.items[item].recipe.count]
    given = [supply.item for supply in rows_of(StartingItem, kit) if supply.count.least > 0]
    built = {cell & 255 for cell in np.unique(np.frombuffer(cells, np.uint16)).tolist() if cell != UNTOUCHED}
    with error_context("[shuffle]"):
        for number, (name, group) in enumerate(groups.items(), 1):
            with error_context(name):
                _add_group(content, shuffle, number, group)
                for item in _hidden_by(content, tables, group, craftable):
                    shuffle.is_hidden[item] = True
        _check_solvable(content, tables, shuffle, craftable, TechTree(content, tables, given, built))
    return bytes(shuffle)
