"""Giving a player items without a pickup: what it crafts or smelts, and full or emptied buckets and bowls."""

from voxelgym.jit import rare_rule
from voxelgym.sim.entities.drops import drop_item
from voxelgym.sim.events import record_collected
from voxelgym.sim.items.inventory import give
from voxelgym.sim.items.stacks import shrink
from voxelgym.state.entity import Stack
from voxelgym.state.world import World


@rare_rule
def give_or_drop(w: World, index: int, item: int, count: int) -> None:
    """Give items to player `index`. What does not fit in the inventory is dropped at its feet."""
    body = w.entities[index]
    drop_item(w, item, count - give(w, w.players[index], item, count, 0), 0, body.x, body.y + 0.5, body.z)


@rare_rule
def exchange_item(w: World, index: int, stack: Stack, item: int, recoverable: bool) -> None:
    """Turn one item of a stack into `item`, such as a bucket into a full one, in the same slot if that is then free.

    With `item` 0 it is only used up. If `recoverable`, getting the old item back earns nothing.
    """
    player = w.players[index]
    player.owed[stack.item] += int(recoverable)
    shrink(stack, 1)
    if item != 0 and stack.count == 0:
        stack.item, stack.count = item, 1
        record_collected(w, player, item, 1)
    elif item != 0:
        give_or_drop(w, index, item, 1)
