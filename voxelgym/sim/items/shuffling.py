"""Drawing an episode's shuffled recipes from its seed. Nothing is stored: each use draws the part that it needs."""

from voxelgym.content.tables import Ingredient
from voxelgym.jit import rule
from voxelgym.sim.rng import RngStream, rng_seed
from voxelgym.state.shuffle import NO_GROUP, Shuffle
from voxelgym.state.world import World


@rule
def is_hidden(w: World, item: int) -> bool:
    """Return whether an item's recipe is shuffled, and so must not show in anything that an agent observes."""
    return len(w.task.shuffle) > 0 and w.task.shuffle[0].is_hidden[item]


@rule
def _permuted(shuffle: Shuffle, seed: int, number: int, item: int) -> int:
    """Return the member of group `number` that this seed's permutation maps an item to.

    That is the one at the rank of the item's random key. Keys are a bijection of the item, so no two are equal.
    """
    if number == NO_GROUP:
        return item
    group, key, rank = shuffle.groups[number - 1], rng_seed(seed, RngStream.SHUFFLE, number, item, 0), 0
    for index in range(group.count):
        rank += int(rng_seed(seed, RngStream.SHUFFLE, number, group.items[index], 0) < key)
    return group.items[rank]


@rule
def recipe_source(shuffle: Shuffle, seed: int, item: int) -> int:
    """Return the item whose ingredients, and need of a table, a hidden item takes in the episode of this seed."""
    return _permuted(shuffle, seed, shuffle.product_group[item], item)


@rule
def drawn_ingredient(shuffle: Shuffle, seed: int, ingredient: Ingredient) -> tuple[int, int]:
    """Return the first and last id that an ingredient of a hidden recipe accepts. A range, as of wool, is kept."""
    if ingredient.item != ingredient.last:
        return ingredient.item, ingredient.last
    item = _permuted(shuffle, seed, shuffle.ingredient_group[ingredient.item], ingredient.item)
    return item, item
