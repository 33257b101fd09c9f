"""Crafting in one step, straight from the inventory, with no crafting grid."""

from voxelgym.content.ids import Block
from voxelgym.content.tables import ItemDef, Recipe
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.events import record_event
from voxelgym.sim.items.aiming import nearest_in_reach
from voxelgym.sim.items.inventory import consume, count_between
from voxelgym.sim.items.receiving import give_or_drop
from voxelgym.state.entity import Player
from voxelgym.state.events import Event
from voxelgym.state.world import World


@rule
def _affordable(player: Player, recipe: Recipe, most: int) -> int:
    """Return how many times, up to `most`, the inventory can pay for a recipe."""
    for index in range(len(recipe.ingredients)):
        ingredient = recipe.ingredients[index]
        if ingredient.item != 0 and most > 0:
            most = min(most, count_between(player, ingredient.item, ingredient.last) // ingredient.count)
    return most


@rule
def is_recoverable(result: ItemDef, ingredient: int) -> bool:
    """Return whether an ingredient can be had again from the result, like the ingots of a block or a stew's bowl."""
    return result.recipe.reversible or ingredient == result.leaves


@rule
def has_crafting_table(w: World, index: int) -> bool:
    """Return whether a crafting table is within player `index`'s reach."""
    return nearest_in_reach(w, index, Block.CRAFTING_TABLE, Block.CRAFTING_TABLE)[0]


@rule
def can_craft(w: World, index: int, item: int) -> bool:
    """Return whether player `index` has the ingredients for an item, and a crafting table if it needs one."""
    recipe = w.content.items[item].recipe
    if recipe.count == 0 or _affordable(w.players[index], recipe, 1) == 0:
        return False
    return not recipe.needs_table or has_crafting_table(w, index)


@rule
def give_crafted(w: World, index: int, item: int, count: int) -> None:
    """Give a player items that it has crafted, and record CRAFTED.

    Crafting iron ingots into a block, back into ingots and into a block again records one block: see `Player.owed`.
    """
    player = w.players[index]
    again = min(player.owed[item], count) if w.content.items[item].recipe.reversible else 0
    record_event(w, player, Event.CRAFTED, item, count - again)
    give_or_drop(w, index, item, count)


@rare_rule
def craft(w: World, index: int, item: int, whole_stack: bool) -> None:
    """Craft an item once or, if `whole_stack`, up to a stack of it. Check `can_craft` first."""
    player, item_def = w.players[index], w.content.items[item]
    recipe = item_def.recipe
    times = _affordable(player, recipe, max(item_def.stack // recipe.count, 1) if whole_stack else 1)
    for number in range(len(recipe.ingredients)):
        ingredient = recipe.ingredients[number]
        recoverable = is_recoverable(item_def, ingredient.item)
        consume(player, ingredient.item, ingredient.last, times * ingredient.count, recoverable)
    give_crafted(w, index, item, times * recipe.count)
