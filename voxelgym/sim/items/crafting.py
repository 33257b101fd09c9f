"""Crafting in one step, straight from the inventory, with no crafting grid."""

from voxelgym.content.ids import BLOCK_IDS, Block
from voxelgym.content.tables import ItemDef, Recipe
from voxelgym.jit import optional, rare_rule, rule
from voxelgym.sim.events import record_event
from voxelgym.sim.items.aiming import nearest_in_reach
from voxelgym.sim.items.inventory import consume, count_between
from voxelgym.sim.items.receiving import give_or_drop
from voxelgym.sim.items.shuffling import drawn_ingredient, is_hidden, recipe_source
from voxelgym.sim.items.stacks import shrink
from voxelgym.sim.world.dimensions import has_dimensions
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
def _available(w: World, player: Player, first: int, last: int) -> int:
    """Return how many items a player has that will do for an ingredient with these ids."""
    return _count_logs(w, player) if first == Block.LOG else count_between(player, first, last)


@rule
def _affordable(w: World, player: Player, recipe: Recipe, most: int) -> int:
    """Return how many times, up to `most`, the inventory can pay for a recipe."""
    for index in range(len(recipe.ingredients)):
        ingredient = recipe.ingredients[index]
        if ingredient.item != 0 and most > 0:
            most = min(most, _available(w, player, ingredient.item, ingredient.last) // ingredient.count)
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
def has_recipe(w: World, recipe: Recipe) -> bool:
    """Return whether the craft verb has a recipe in this world."""
    return (w.task.all_recipes or not recipe.regional) and (w.task.dimensions or not recipe.dimensional)


@optional
@rare_rule
def _takes_second_recipe(w: World, player: Player, item_def: ItemDef) -> bool:
    """Return whether a player can pay for an item's second recipe, and not for its first."""
    return _affordable(w, player, item_def.recipe, 1) == 0 and _affordable(w, player, item_def.second_recipe, 1) == 1


@rule
def _recipe_for(w: World, player: Player, item_def: ItemDef) -> Recipe:
    """Return the recipe by which a player crafts an item. Only a world with dimensions has second recipes."""
    if has_dimensions(w) and item_def.recipe.has_second and _takes_second_recipe(w, player, item_def):
        return item_def.second_recipe
    return item_def.recipe


@rule
def can_craft(w: World, index: int, item: int) -> bool:
    """Return whether player `index` has the ingredients for an item, and a crafting table if it needs one.

    A shuffled recipe can always be tried, so that the action masks do not give it away.
    """
    if is_hidden(w, item):
        return w.task.dimensions or not w.content.items[item].recipe.dimensional
    recipe = _recipe_for(w, w.players[index], w.content.items[item])
    if recipe.count == 0 or _affordable(w, w.players[index], recipe, 1) == 0:
        return False
    return has_recipe(w, recipe) and (not recipe.needs_table or has_crafting_table(w, index))


@rule
def give_crafted(w: World, index: int, item: int, count: int) -> None:
    """Give a player items that it has crafted, and record CRAFTED.

    Crafting iron ingots into a block, back into ingots and into a block again records one block: see `Player.owed`.
    """
    player = w.players[index]
    again = min(player.owed[item], count) if w.content.items[item].recipe.reversible else 0
    record_event(w, player, Event.CRAFTED, item, count - again)
    give_or_drop(w, index, item, count)


@rule
def _use_up(w: World, player: Player, result: ItemDef, first: int, last: int, count: int) -> None:
    """Remove `count` of an ingredient with these ids."""
    if first == Block.LOG:
        _consume_logs(w, player, count, is_recoverable(result, first))
    else:
        consume(player, first, last, count, is_recoverable(result, first))


@rule
def _drawn_recipe(w: World, item: int) -> Recipe:
    """Return the recipe that a hidden item takes in this episode. Its ingredients are still to be drawn."""
    return w.content.items[recipe_source(w.task.shuffle[0], w.state.seed, item)].recipe


@rule
def hidden_craft_count(w: World, index: int, item: int, most: int) -> int:
    """Return how many times, up to `most`, player `index` can craft an item whose recipe is shuffled."""
    recipe = _drawn_recipe(w, item)
    for number in range(len(recipe.ingredients)):
        ingredient = recipe.ingredients[number]
        if ingredient.item != 0 and most > 0:
            first, last = drawn_ingredient(w.task.shuffle[0], w.state.seed, ingredient)
            most = min(most, _available(w, w.players[index], first, last) // ingredient.count)
    return 0 if most > 0 and recipe.needs_table and not has_crafting_table(w, index) else most


@optional
@rare_rule
def _try_hidden(w: World, index: int, item: int, most: int) -> None:
    """Craft an item by this episode's recipe, up to `most` times. If that cannot be paid for, nothing happens."""
    times, recipe, item_def = hidden_craft_count(w, index, item, most), _drawn_recipe(w, item), w.content.items[item]
    if times > 0:
        for number in range(len(recipe.ingredients)):
            first, last = drawn_ingredient(w.task.shuffle[0], w.state.seed, recipe.ingredients[number])
            _use_up(w, w.players[index], item_def, first, last, times * recipe.ingredients[number].count)
        give_crafted(w, index, item, times * item_def.recipe.count)


@rare_rule
def craft(w: World, index: int, item: int, whole_stack: bool) -> None:
    """Craft an item once or, if `whole_stack`, up to a stack of it. Check `can_craft` first."""
    player, item_def = w.players[index], w.content.items[item]
    recipe = _recipe_for(w, player, item_def)
    most = max(item_def.stack // recipe.count, 1) if whole_stack else 1
    if is_hidden(w, item):
        _try_hidden(w, index, item, most)
        return
    times = _affordable(w, player, recipe, most)
    for number in range(len(recipe.ingredients)):
        ingredient = recipe.ingredients[number]
        _use_up(w, player, item_def, ingredient.item, ingredient.last, times * ingredient.count)
    give_crafted(w, index, item, times * recipe.count)
