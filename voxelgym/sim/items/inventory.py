"""A player's slots."""

from voxelgym.jit import rare_rule, rule
from voxelgym.sim.events import gain
from voxelgym.sim.items.stacks import shrink, space_in, swap, top_up
from voxelgym.state.entity import HOTBAR_SLOTS, Player, Stack
from voxelgym.state.task import INVENTORY_SLOTS
from voxelgym.state.world import World

NOT_HELD = -1


@rule
def held(player: Player) -> Stack:
    return player.slots[player.selected]


@rare_rule
def count_between(player: Player, first: int, last: int) -> int:
    """How many the player has of the items with ids from `first` to `last`."""
    total = 0
    for slot in range(INVENTORY_SLOTS):
        if first <= player.slots[slot].item <= last:
            total += player.slots[slot].count
    return total


@rule
def count_of(player: Player, item: int) -> int:
    return count_between(player, item, item)


@rare_rule
def find_slot(player: Player, item: int) -> int:
    """A slot that holds the item, the hand if possible, or NOT_HELD."""
    if held(player).item == item:
        return player.selected
    for slot in range(INVENTORY_SLOTS):
        if player.slots[slot].item == item:
            return slot
    return NOT_HELD


@rare_rule
def has_room(w: World, player: Player, item: int) -> bool:
    for slot in range(INVENTORY_SLOTS):
        if space_in(w, player.slots[slot], item) > 0:
            return True
    return False


@rare_rule
def give(w: World, player: Player, item: int, count: int, wear: int) -> int:
    """Tops up stacks of the item, then fills empty slots. Returns how many fitted, which count as gained."""
    left = count
    for wanted in (item, 0):
        for slot in range(INVENTORY_SLOTS):
            if left > 0 and player.slots[slot].item == wanted:
                left -= top_up(w, player.slots[slot], item, left, wear)
    gain(w, player, item, count - left)
    return count - left


@rule
def part_with(player: Player, stack: Stack, count: int) -> None:
    """Takes out items that could be got back, so that getting them back is no gain."""
    player.owed[stack.item] += count
    shrink(stack, count)


@rare_rule
def consume(player: Player, first: int, last: int, count: int, recoverable: bool) -> None:
    """Takes `count` of the items with ids from `first` to `last`."""
    for slot in range(INVENTORY_SLOTS):
        stack = player.slots[slot]
        if first <= stack.item <= last:
            taken = min(count, stack.count)
            player.owed[stack.item] += taken if recoverable else 0
            shrink(stack, taken)
            count -= taken


@rule
def can_equip(player: Player, item: int) -> bool:
    return held(player).item != item and find_slot(player, item) != NOT_HELD


@rule
def equip(player: Player, item: int) -> None:
    """Selects the item's hotbar slot, or swaps the item into the selected one."""
    slot = find_slot(player, item)
    if slot >= HOTBAR_SLOTS:
        swap(player.slots[slot], held(player))
    elif slot != NOT_HELD:
        player.selected = slot


@rule
def worn_slot(w: World, player: Player, item: int) -> Stack:
    """Where a piece of armour goes."""
    return player.slots[INVENTORY_SLOTS + w.content.items[item].worn - 1]


@rule
def can_wear(w: World, player: Player, item: int) -> bool:
    """A piece that is already on is swapped only for one in another state of wear."""
    worn, slot = w.content.items[item].worn, find_slot(player, item)
    if worn == 0 or slot == NOT_HELD:
        return False
    on = worn_slot(w, player, item)
    return on.item != item or on.wear != player.slots[slot].wear


@rule
def wear(w: World, player: Player, item: int) -> None:
    swap(player.slots[find_slot(player, item)], worn_slot(w, player, item))
