"""One-step crafting, straight from the inventory."""

from voxelgym.content.ids import Block
from voxelgym.content.tables import ItemDef, Recipe
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.events import record
from voxelgym.sim.items.aiming import nearest_in_reach
from voxelgym.sim.items.inventory import consume, count_between
from voxelgym.sim.items.receiving import hand_over
from voxelgym.state.entity import Player
from voxelgym.state.events import Event
from voxelgym.state.world import World


@rule
def _affordable(player: Player, recipe: Recipe, most: int) -> int:
    for index in range(len(recipe.ingredients)):
        ingredient = recipe.ingredients[index]
        if ingredient.item != 0 and most > 0:
            most = min(most, count_between(player, ingredient.item, ingredient.last) // ingredient.count)
    return most


@rule
def comes_back(result: ItemDef, ingredient: int) -> bool:
    """Whether an ingredient can be had again from the result, like the ingots of a block or the bowl of a stew."""
    return result.recipe.reversible or ingredient == result.leaves


@rule
def has_table(w: World, index: int) -> bool:
    return nearest_in_reach(w, index, Block.CRAFTING_TABLE, Block.CRAFTING_TABLE)[0]


@rule
def can_craft(w: World, index: int, item: int) -> bool:
    recipe = w.content.items[item].recipe
    if recipe.count == 0 or _affordable(w.players[index], recipe, 1) == 0:
        return False
    return not recipe.needs_table or has_table(w, index)


@rule
def hand_over_crafted(w: World, index: int, item: int, count: int) -> None:
    """Undoing a recipe and making it again counts once."""
    player = w.players[index]
    again = min(player.owed[item], count) if w.content.items[item].recipe.reversible else 0
    record(w, player, Event.CRAFTED, item, count - again)
    hand_over(w, index, item, count)


@rare_rule
def craft(w: World, index: int, item: int, whole_stack: bool) -> None:
    player, row = w.players[index], w.content.items[item]
    recipe = row.recipe
    times = _affordable(player, recipe, max(row.stack // recipe.count, 1) if whole_stack else 1)
    for place in range(len(recipe.ingredients)):
        ingredient = recipe.ingredients[place]
        recoverable = comes_back(row, ingredient.item)
        consume(player, ingredient.item, ingredient.last, times * ingredient.count, recoverable)
    hand_over_crafted(w, index, item, times * recipe.count)
