"""One-step crafting and instant smelting, straight from the inventory."""

from voxelgym.content.names import Block
from voxelgym.content.tables import Recipe
from voxelgym.jit import rule
from voxelgym.sim.entities.drops import spill
from voxelgym.sim.entities.pool import eye_y
from voxelgym.sim.items.aiming import BLOCK_REACH
from voxelgym.sim.items.inventory import consume, count_of, give
from voxelgym.sim.world.blocks import block_within
from voxelgym.state.entity import Player
from voxelgym.state.world import World

COOK_TICKS = 200


@rule
def _in_reach(w: World, index: int, block: int) -> bool:
    body = w.entities[index]
    return block_within(w, block, body.x, eye_y(w, body), body.z, BLOCK_REACH)


@rule
def _hand_over(w: World, index: int, item: int, count: int) -> None:
    """What does not fit in the inventory falls at the player's feet."""
    body = w.entities[index]
    spill(w, item, count - give(w, w.players[index], item, count, 0), 0, body.x, body.y + 0.5, body.z)


@rule
def _affordable(player: Player, recipe: Recipe, most: int) -> int:
    for index in range(len(recipe.ingredients)):
        ingredient = recipe.ingredients[index]
        if ingredient.item != 0:
            most = min(most, count_of(player, ingredient.item) // ingredient.count)
    return most


@rule
def craft(w: World, index: int, item: int, whole_stack: bool) -> None:
    player, row = w.players[index], w.content.items[item]
    recipe = row.recipe
    if recipe.count == 0:
        return
    times = _affordable(player, recipe, max(row.stack // recipe.count, 1) if whole_stack else 1)
    if times == 0 or (recipe.needs_table and not _in_reach(w, index, Block.CRAFTING_TABLE)):
        return
    for place in range(len(recipe.ingredients)):
        consume(player, recipe.ingredients[place].item, times * recipe.ingredients[place].count)
    _hand_over(w, index, item, times * recipe.count)


@rule
def _stoke(w: World, player: Player, raw: int) -> bool:
    """Burns fuel until there is enough for one item. What is left over is kept for the next."""
    for place in range(len(w.content.fuels)):
        fuel = w.content.fuels[place]
        while fuel != 0 and player.burn_ticks < COOK_TICKS and count_of(player, fuel) > int(fuel == raw):
            consume(player, fuel, 1)
            player.burn_ticks += w.content.items[fuel].burn_ticks
    return player.burn_ticks >= COOK_TICKS


@rule
def smelt_instantly(w: World, index: int, raw: int, whole_stack: bool) -> None:
    player, result = w.players[index], w.content.items[raw].smelts_to
    if result == 0 or count_of(player, raw) == 0 or not _in_reach(w, index, Block.FURNACE):
        return
    made, most = 0, w.content.items[result].stack if whole_stack else 1
    while made < most and count_of(player, raw) > 0 and _stoke(w, player, raw):
        consume(player, raw, 1)
        player.burn_ticks -= COOK_TICKS
        made += 1
    _hand_over(w, index, result, made)
