"""What the experts of Recipes know: the form of each level of the tech tree, and which draws are still possible."""

import functools
import itertools
from collections import Counter
from collections.abc import Mapping, Set
from typing import NamedTuple

Tree = Mapping[str, frozenset[str]]  # one draw of a level: the materials of each part, and the part of the pickaxe


class Level(NamedTuple):
    """One level of the tech tree, as in envs/recipes.toml. Each material is in two parts, and each part has two."""

    materials: tuple[str, ...]
    parts: tuple[str, ...]
    pickaxe: str


LEVELS = (
    Level(("log", "sand", "sponge", "red_wool"), ("planks", "stick", "bowl", "string"), "wooden_pickaxe"),
    Level(
        ("coal", "brick_block", "mossy_cobblestone", "yellow_wool"),
        ("flint", "leather", "bone", "feather"),
        "stone_pickaxe",
    ),
    Level(
        ("iron_ore", "iron_block", "green_wool", "violet_wool"),
        ("gunpowder", "redstone", "book", "gold_ingot"),
        "iron_pickaxe",
    ),
)


@functools.cache
def all_trees(level: Level) -> tuple[Tree, ...]:
    """Return the 288 draws of a level, which are equally likely."""
    rings = (map(frozenset, itertools.pairwise((*ring, ring[0]))) for ring in itertools.permutations(level.materials))
    orders = dict.fromkeys(order for ring in rings for order in itertools.permutations(ring))
    return tuple(
        dict(zip(level.parts, order, strict=True)) | {level.pickaxe: frozenset({part})}
        for order in orders
        for part in level.parts
    )


class Beliefs:
    """The draws of one level that agree with every craft that has been tried."""

    def __init__(self, level: Level) -> None:
        self.level, self.trees = level, list(all_trees(level))

    def learn(self, item: str, held: Set[str], used: Set[str]) -> None:
        """Keep the draws in which crafting an item, with these things held, uses up `used`, or fails if none."""
        self.trees = [tree for tree in self.trees if used == (tree[item] if tree[item] <= held else set())]

    def _parts(self, within: Set[str]) -> list[tuple[str, frozenset[str]]]:
        """Return the pickaxe's part and its materials, for each draw in which those are among these."""
        parts = ((part, tree[part]) for tree in self.trees for part in tree[self.level.pickaxe])
        return [(part, materials) for part, materials in parts if materials <= within]

    def worth_crafting(self, held: Set[str]) -> str | None:
        """Return the craft that is most likely to lead to the pickaxe, or None if none can with what is held."""
        if any(tree[self.level.pickaxe] <= held for tree in self.trees):
            return self.level.pickaxe
        chances = Counter(part for part, _ in self._parts(held))
        return max(chances, key=chances.__getitem__, default=None)

    def worth_fetching(self, held: Set[str], standing: Set[str]) -> Counter[str]:
        """Return, for each standing material, the number of draws in which it leads to the pickaxe."""
        return Counter(one for _, materials in self._parts(held | standing) for one in materials - held)
