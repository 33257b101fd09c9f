"""Crafting in one step, straight from the inventory, with no crafting grid."""

from voxelgym.content.ids import BLOCK_IDS, Block
from voxelgym.content.tables import ItemDef, Recipe
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.events import record_event
from voxelgym.sim.items.aiming import nearest_in_reach
from voxelgym.sim.items.inventory import consume, count_between
from voxelgym.sim.items.receiving import give_or_drop
from voxelgym.sim.items.stacks import shrink
from voxelgym.state.entity import Player
from voxelgym.state.events import Event
from voxelgym.state.task import INVENTORY_SLOTS
from voxelgym.state.world import World


@rule
def _is_log(w: World, item: int) -> bool:
    return w.content.blocks[item if item < BLOCK_IDS else Block.AIR].counts_as == Block.LOG


@rare_rule
def _count_logs(w: World, player: Player) -> int:
    """Return how many logs of any species a player has."""
    total = 0
    for slot in range(INVENTORY_SLOTS):
        if player.slots[slot].item != 0 and _is_log(w, player.slots[slot].item):
            total += player.slots[slot].count
    return total


@rule
def _consume_logs(w: World, player: Player, count: int, recoverable: bool) -> None:
    """Do what `consume` does, for logs of any species."""
    for slot in range(INVENTORY_SLOTS):
        stack = player.slots[slot]
        if _is_log(w, stack.item):
            taken = min(count, stack.count)
            player.owed[stack.item] += taken if recoverable else 0
            shrink(stack, taken)
            count -= taken


@rule
def _affordable(w: World, player: Player, recipe: Recipe, most: int) -> int:
    """Return how many times, up to `most`, the inventory can pay for a recipe."""
    for index in range(len(recipe.ingredients)):
        ingredient = recipe.ingredients[index]
        if ingredient.item == Block.LOG and most > 0:
            most = min(most, _count_logs(w, player) // ingredient.count)
        elif ingredient.item != 0 and most > 0:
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
    if recipe.count == 0 or _affordable(w, w.players[index], recipe, 1) == 0:
        return False
    return (w.task.all_recipes or not recipe.regional) and (not recipe.needs_table or has_crafting_table(w, index))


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
    times = _affordable(w, player, recipe, max(item_def.stack // recipe.count, 1) if whole_stack else 1)
    for number in range(len(recipe.ingredients)):
        ingredient = recipe.ingredients[number]
        recoverable = is_recoverable(item_def, ingredient.item)
        if ingredient.item == Block.LOG:
            _consume_logs(w, player, times * ingredient.count, recoverable)
        else:
            consume(player, ingredient.item, ingredient.last, times * ingredient.count, recoverable)
    give_crafted(w, index, item, times * recipe.count)
