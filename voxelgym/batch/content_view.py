"""ContentView: a read-only view of a task's blocks, items, recipes and smelting, and of the time to break a block."""

import functools
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

from voxelgym.batch.drawn_recipes import episode_tables, hidden_items
from voxelgym.content import tables
from voxelgym.content.content_set import ContentSet, content_with
from voxelgym.content.ids import lookup
from voxelgym.content.packs.reading import read_packs
from voxelgym.content.packs.records import PackRecord
from voxelgym.tasks.env_config import EnvConfig


@dataclass(frozen=True)
class Drop:
    """One thing that a broken block may leave. A block leaves at most one of its drops.

    Attributes:
        item: The item's name.
        min_count: The fewest that fall.
        max_count: The most that fall.
        chance: The probability of this drop, from 0 to 1.
    """

    item: str
    min_count: int
    max_count: int
    chance: float


@dataclass(frozen=True)
class BlockInfo:
    """The properties of one block.

    Attributes:
        id: Its `Block`, which is an int.
        name: Its name, such as "iron_ore".
        solid: Whether bodies collide with it.
        hardness: What its break time is proportional to, or None if it cannot be broken.
        tool: The kind of tool that breaks it faster, such as "pickaxe", or None.
        tier: The lowest tier of pickaxe that gets its drops, or None if a bare hand does.
        drops: What it may leave when broken. Wheat crops have none here, since theirs depend on their age.
        counts_as: The name of the block that it is a species of, such as "log" for birch_log, or else its own.
    """

    id: int
    name: str
    solid: bool
    hardness: float | None
    tool: str | None
    tier: int | None
    drops: tuple[Drop, ...]
    counts_as: str


@dataclass(frozen=True)
class ItemInfo:
    """The properties of one item.

    Attributes:
        id: Its `Item`, which is an int.
        name: Its name, such as "stone_pickaxe".
        stack_size: How many fit in one slot.
        durability: The wear at which it breaks, or None if it does not wear.
        tool: "pickaxe", "axe", "shovel", "hoe" or "sword", or None.
        tier: A tool's tier: 0 wooden and golden, 1 stone, 2 iron, 3 diamond. None if it is no tool.
        food: The food points that eating it restores, of a bar of 20.
        armour: The armour points that wearing it gives.
        burn_ticks: How long it burns in a furnace; 0 if it is no fuel.
        places: The name of the block that placing it makes, or None.
    """

    id: int
    name: str
    stack_size: int
    durability: int | None
    tool: str | None
    tier: int | None
    food: int
    armour: int
    burn_ticks: int
    places: str | None


@dataclass(frozen=True)
class KindInfo:
    """The properties of one kind of entity.

    Attributes:
        id: Its `Kind`, which is an int.
        name: Its name, such as "zombie".
        group: "monster", "animal", "player", "vehicle", "fixture", "projectile" or "object".
        height: The height of its body, in blocks.
        drops: What it leaves when it dies: all of them, and not just one.
    """

    id: int
    name: str
    group: str
    height: float
    drops: tuple[Drop, ...]


@dataclass(frozen=True)
class Ingredient:
    """One ingredient of a recipe.

    Attributes:
        items: The names of the items that will do, in any mix: usually one, but every colour for wool.
        count: How many are used up.
    """

    items: tuple[str, ...]
    count: int


@dataclass(frozen=True)
class Recipe:
    """How to craft one item.

    Attributes:
        item: The name of what it makes.
        count: How many it makes.
        ingredients: What it uses up.
        needs_table: Whether a crafting table must be within reach.
    """

    item: str
    count: int
    ingredients: tuple[Ingredient, ...]
    needs_table: bool


class ContentView:
    """The blocks, items and recipes of one task, with any changes that its task file makes. It is read-only.

    Get it from `env.unwrapped.content`, or from `world.content` in a batch of several tasks. The mappings are keyed by
    lower-case name, without aliases, in order of id.
    """

    __slots__ = (
        "_blocks",
        "_break_speed",
        "_has_dimensions",
        "_items",
        "_kinds",
        "_lacking",
        "_ores",
        "_recipes",
        "_second_recipes",
        "_set",
        "_shuffled",
        "_smelting",
        "_tool_speeds",
    )

    def __init__(
        self,
        content: ContentSet,
        own: tables.Content,
        break_speed: float,
        hidden: Sequence[int] = (),
        has_dimensions: bool = False,
    ) -> None:
        self._set, self._has_dimensions, names = content, has_dimensions, content.item_names
        rows = {name: own.items[item] for item, name in names.items()}
        blocks = (content.block(block) for block in content.Block)
        self._blocks = {block.name.lower(): _block_info(content, block, own.blocks[block]) for block in blocks}
        self._items = {name: _item_info(content, content.item(item), rows[name]) for item, name in names.items()}
        self._shuffled = tuple(names[item] for item in hidden)
        known = (name for name, row in rows.items() if row.recipe.count and name not in self._shuffled)
        self._recipes = {name: _recipe(names, name, rows[name].recipe) for name in known}
        twice = (name for name in self._recipes if has_dimensions and rows[name].recipe.has_second)
        self._second_recipes = {name: _recipe(names, name, rows[name].second_recipe) for name in twice}
        self._smelting = {name: names[row.smelts_to] for name, row in rows.items() if row.smelts_to}
        self._tool_speeds = {name: row.speed for name, row in rows.items() if row.tool}
        self._break_speed = break_speed
        self._kinds = {kind.name.lower(): _kind_info(names, kind, own.kinds[kind]) for kind in content.Kind if kind}
        dimensional = [names[item] for item in content.definitions.dimensional]
        dimensional += [name for name, kind in self._kinds.items() if own.kinds[kind.id].dimensional]
        self._lacking = frozenset(() if has_dimensions else dimensional)
        ores = (own.ores[index] for index in range(own.ore_count))
        self._ores = {content.block(ore.block).name.lower(): ore.below for ore in ores if ore.chance}

    @property
    def Block(self) -> Any:
        """`voxelgym.Block` or, with content packs, an `IntEnum` that has their blocks too."""
        return self._set.Block

    @property
    def Item(self) -> Any:
        """`voxelgym.Item` or, with content packs, an `IntEnum` that has their items too."""
        return self._set.Item

    @property
    def Kind(self) -> Any:
        """`voxelgym.Kind` or, with content packs, an `IntEnum` that has their mobs too."""
        return self._set.Kind

    @property
    def packs(self) -> tuple[PackRecord, ...]:
        """The `name`, `digest` and `ids` of each content pack, in order."""
        return self._set.records

    @property
    def has_dimensions(self) -> bool:
        """Whether the task's worlds have the Nether and the End."""
        return self._has_dimensions

    @property
    def lacking(self) -> frozenset[str]:
        """In a task without dimensions, the names of the items and kinds that only those give. Otherwise empty."""
        return self._lacking

    @property
    def blocks(self) -> Mapping[str, BlockInfo]:
        """Every block, by name."""
        return MappingProxyType(self._blocks)

    @property
    def items(self) -> Mapping[str, ItemInfo]:
        """Every item, by name."""
        return MappingProxyType(self._items)

    @property
    def kinds(self) -> Mapping[str, KindInfo]:
        """Every kind of entity, by name."""
        return MappingProxyType(self._kinds)

    @property
    def ores(self) -> Mapping[str, int]:
        """The height below which each ore is generated, by the name of its block."""
        return MappingProxyType(self._ores)

    @property
    def recipes(self) -> Mapping[str, Recipe]:
        """Every crafting recipe but those of `shuffled`, by the name of what it makes."""
        return MappingProxyType(self._recipes)

    @property
    def second_recipes(self) -> Mapping[str, Recipe]:
        """Another recipe for some items of `recipes`, in a world with dimensions: a gold ingot from 9 nuggets.

        The craft action uses it when the player lacks the ingredients of the first.
        """
        return MappingProxyType(self._second_recipes)

    @property
    def shuffled(self) -> tuple[str, ...]:
        """The names of the items whose recipes are drawn for each episode, and must be found by trying."""
        return self._shuffled

    @property
    def smelting(self) -> Mapping[str, str]:
        """The name of what a furnace makes, by the name of its input."""
        return MappingProxyType(self._smelting)

    def break_ticks(self, block: str | int, tool: str | int | None = None) -> int | None:
        """Return the ticks of attacking that break a block, for a player on the ground with its head out of water.

        It counts the env's `break_speed` or, if that is a range, the slowest in it.

        Args:
            block: A block's name or id.
            tool: The name or id of the item in hand, or None for a bare hand.

        Returns:
            The number of ticks, at least 1, or None if the block cannot be broken.

        Raises:
            ValueError: If there is no such block or item.
        """
        info = self._blocks[lookup(self.Block, block).name.lower()]
        held = None if tool is None else self._items[lookup(self.Item, tool).name.lower()]
        if info.hardness is None:
            return None
        speed, gets_drops = self._break_speed, info.tier is None
        if held and held.tier is not None:
            speed *= self._tool_speeds[held.name] if held.tool == info.tool else 1
            gets_drops = info.tier is None or (held.tool == "pickaxe" and held.tier >= info.tier)
        # The formula of sim/items/digging.py, with the same allowance for rounding.
        return max(math.ceil(info.hardness * (30 if gets_drops else 100) / speed * (1 - 1e-9)), 1)


def content_view(config: EnvConfig) -> ContentView:
    """Return the view of a task's content. Tasks with the same tables and break speed share one."""
    hidden, options = hidden_items(config.file.arrays.shuffle), config.options
    return _cached_view(config.content, bytes(config.file.content), options.break_speed[0], hidden, options.dimensions)


def episode_recipes(config: EnvConfig, seed: int) -> dict[str, Recipe]:
    """Return the shuffled recipes of the episode of a seed, by the name of what each makes."""
    own, names = tables.Content.from_buffer_copy(episode_tables(config.file, seed)), config.content.item_names
    hidden = hidden_items(config.file.arrays.shuffle)
    return {names[item]: _recipe(names, names[item], own.items[item].recipe) for item in hidden}


def load_packs(packs: Sequence[str | os.PathLike[str]] | str | os.PathLike[str]) -> ContentView:
    """Read and check content packs, and return the game's content with them, without making an env.

    Args:
        packs: Their folders, as for the option `packs`. An env with the same list has the same ids.

    Returns:
        A view whose `Block`, `Item` and `Kind` have the packs' names, as in `content.Block.RUBY_ORE`.

    Raises:
        ValueError: If a pack cannot be read or has a fault. The message names the file and the row.
    """
    content = content_with(read_packs("packs", packs))
    return _cached_view(content, content.table_bytes, 1.0)


@functools.lru_cache(maxsize=32)
def _cached_view(
    content: ContentSet, own: bytes, break_speed: float, hidden: tuple[int, ...] = (), has_dimensions: bool = False
) -> ContentView:
    return ContentView(content, tables.Content.from_buffer_copy(own), break_speed, hidden, has_dimensions)


def _tool_name(tool: int) -> str | None:
    return tables.Tool(tool).name.lower() if tool else None


def _drops(names: Mapping[int, str], row: tables.BlockDef | tables.KindDef) -> tuple[Drop, ...]:
    drops = (row.drops[index] for index in range(len(row.drops)))
    return tuple(Drop(names[drop.item], drop.least, drop.most, drop.chance) for drop in drops if drop.item)


def _kind_info(names: Mapping[int, str], kind: Any, row: tables.KindDef) -> KindInfo:
    return KindInfo(kind, kind.name.lower(), tables.Group(row.group).name.lower(), row.height, _drops(names, row))


def _block_info(content: ContentSet, block: Any, row: tables.BlockDef) -> BlockInfo:
    return BlockInfo(
        id=block,
        name=block.name.lower(),
        solid=bool(row.solid),
        hardness=row.hardness if row.hardness >= 0 else None,
        tool=_tool_name(row.tool),
        tier=row.tier if row.tier >= 0 else None,
        drops=_drops(content.item_names, row),
        counts_as=content.block(row.counts_as).name.lower(),
    )


def _item_info(content: ContentSet, item: Any, row: tables.ItemDef) -> ItemInfo:
    return ItemInfo(
        id=item,
        name=item.name.lower(),
        stack_size=row.stack,
        durability=row.durability or None,
        tool=_tool_name(row.tool),
        tier=row.level if row.tool else None,
        food=row.hunger,
        armour=row.protection,
        burn_ticks=row.burn_ticks,
        places=content.block(row.block).name.lower() if row.block else None,
    )


def _recipe(names: Mapping[int, str], name: str, row: tables.Recipe) -> Recipe:
    parts = (row.ingredients[index] for index in range(len(row.ingredients)))
    ingredients = tuple(
        Ingredient(tuple(names[item] for item in range(part.item, part.last + 1)), part.count)
        for part in parts
        if part.item
    )
    return Recipe(name, row.count, ingredients, bool(row.needs_table))
