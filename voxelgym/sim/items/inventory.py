"""A player's inventory: counting, finding, adding and removing items, equipping them, and wearing armour.

`player.slots` holds the hotbar, then the rest of the inventory, then the armour. Counts and searches skip the armour.
"""

from voxelgym.jit import rare_rule, rule
from voxelgym.sim.events import record_collected
from voxelgym.sim.items.stacks import shrink, space_in, swap, top_up
from voxelgym.state.entity import HOTBAR_SLOTS, Player, Stack
from voxelgym.state.task import INVENTORY_SLOTS
from voxelgym.state.world import World

NOT_HELD = -1  # in place of a slot: the item is not in the inventory


@rule
def held_stack(player: Player) -> Stack:
    """Return the stack in a player's hand."""
    return player.slots[player.selected]


@rare_rule
def count_between(player: Player, first: int, last: int) -> int:
    """Return how many items a player has with ids from `first` to `last`, both included."""
    total = 0
    for slot in range(INVENTORY_SLOTS):
        if first <= player.slots[slot].item <= last:
            total += player.slots[slot].count
    return total


@rule
def count_of(player: Player, item: int) -> int:
    """Return how many of an item a player has."""
    return count_between(player, item, item)


@rare_rule
def find_slot(player: Player, item: int) -> int:
    """Return a slot that holds the item, the hand if possible, or NOT_HELD."""
    if held_stack(player).item == item:
        return player.selected
    for slot in range(INVENTORY_SLOTS):
        if player.slots[slot].item == item:
            return slot
    return NOT_HELD


@rare_rule
def has_room(w: World, player: Player, item: int) -> bool:
    """Return whether at least one more of an item fits in the inventory."""
    for slot in range(INVENTORY_SLOTS):
        if space_in(w, player.slots[slot], item) > 0:
            return True
    return False


@rare_rule
def give(w: World, player: Player, item: int, count: int, wear: int) -> int:
    """Add items to matching stacks, then to empty slots. Return how many fitted, and record them as collected."""
    left = count
    for wanted in (item, 0):
        for slot in range(INVENTORY_SLOTS):
            if left > 0 and player.slots[slot].item == wanted:
                left -= top_up(w, player.slots[slot], item, left, wear)
    record_collected(w, player, item, count - left)
    return count - left


@rule
def remove_recoverable(player: Player, stack: Stack, count: int) -> None:
    """Remove items that the player could get back, and note them in `owed`, so that getting them back earns nothing."""
    player.owed[stack.item] += count
    shrink(stack, count)


@rare_rule
def consume(player: Player, first: int, last: int, count: int, recoverable: bool) -> None:
    """Remove `count` items with ids from `first` to `last`. If `recoverable`, getting them back earns nothing."""
    for slot in range(INVENTORY_SLOTS):
        stack = player.slots[slot]
        if first <= stack.item <= last:
            taken = min(count, stack.count)
            player.owed[stack.item] += taken if recoverable else 0
            shrink(stack, taken)
            count -= taken


@rule
def can_equip(player: Player, item: int) -> bool:
    """Return whether an item is in the inventory, and not already in the hand."""
    return held_stack(player).item != item and find_slot(player, item) != NOT_HELD


@rule
def equip(player: Player, item: int) -> None:
    """Select the item's hotbar slot, or swap the item into the selected one."""
    slot = find_slot(player, item)
    if slot >= HOTBAR_SLOTS:
        swap(player.slots[slot], held_stack(player))
    elif slot != NOT_HELD:
        player.selected = slot


@rule
def worn_slot(w: World, player: Player, item: int) -> Stack:
    """Return the slot in which a piece of armour is worn."""
    return player.slots[INVENTORY_SLOTS + w.content.items[item].worn - 1]


@rule
def can_wear(w: World, player: Player, item: int) -> bool:
    """Return whether an item is armour that the player has, and differs in type or wear from the piece that is on."""
    worn, slot = w.content.items[item].worn, find_slot(player, item)
    if worn == 0 or slot == NOT_HELD:
        return False
    on = worn_slot(w, player, item)
    return on.item != item or on.wear != player.slots[slot].wear


@rule
def wear_armour(w: World, player: Player, item: int) -> None:
    """Swap a piece of armour from the inventory with the one that is on. Check `can_wear` first."""
    swap(player.slots[find_slot(player, item)], worn_slot(w, player, item))
