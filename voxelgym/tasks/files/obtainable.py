"""Which items a task's tech tree leads to, by mining, smelting and crafting. It ignores amounts and the terrain."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from voxelgym.content.content_set import ContentSet
from voxelgym.content.ids import Block
from voxelgym.content.tables import Content, Tool

Way = list[Collection[int]]  # to get an item: one item out of each of these collections is needed


class TechTree:
    """The ways to get items other than by crafting.

    Args:
        content: The ids of the blocks and items.
        tables: The task's content tables.
        kit: The items that every player starts with.
        built: The blocks of the task's structures.
    """

    def __init__(self, content: ContentSet, tables: Content, kit: Collection[int], built: Collection[int]) -> None:
        self._ways = defaultdict[int, list[Way]](list)
        for item, way in _mining_ways(content, tables, built):
            self._ways[item].append(way)
        for raw in (raw for raw in content.Item if tables.items[raw].smelts_to):
            self._ways[tables.items[raw].smelts_to].append([[raw], [Block.FURNACE]])
        others = (item for item in content.Item if item not in self._ways and not tables.items[item].recipe.count)
        # The others come from such things as mobs and crops. A station in a structure can be used where it stands.
        self._given = {*kit, *others, *{Block.CRAFTING_TABLE, Block.FURNACE}.intersection(built)}

    def obtainable(self, recipes: Mapping[int, Way]) -> set[int]:
        """Return every item that can be had, if these are the recipes."""
        had = set(self._given)
        ways = [*recipes.items(), *((item, way) for item, own in self._ways.items() for way in own)]
        while new := {item for item, way in ways if item not in had and not any(map(had.isdisjoint, way))}:
            had |= new
        return had


def _mining_ways(content: ContentSet, tables: Content, built: Collection[int]) -> Iterator[tuple[int, Way]]:
    """Yield each drop of the blocks that need no crafting or are in a structure, with the pickaxes that get it."""
    levels = {item: tables.items[item].level for item in content.Item if tables.items[item].tool == Tool.PICKAXE}
    for block in content.Block:
        row, as_item = tables.blocks[block], tables.items[block]
        if row.hardness >= 0 and (block in built or (as_item.stack and not as_item.recipe.count)):
            way: Way = [[item for item, level in levels.items() if level >= row.tier]] * (row.tier >= 0)
            yield from ((row.drops[index].item, way) for index in range(len(row.drops)) if row.drops[index].item)
