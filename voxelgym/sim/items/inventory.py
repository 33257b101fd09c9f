"""A player's slots."""

from voxelgym.jit import clear, copy, rare_rule, rule
from voxelgym.state.entity import HOTBAR_SLOTS, Player, Stack
from voxelgym.state.task import INVENTORY_SLOTS
from voxelgym.state.world import World

NOT_HELD = -1


@rule
def held(player: Player) -> Stack:
    return player.slots[player.selected]


@rule
def count_of(player: Player, item: int) -> int:
    total = 0
    for slot in range(INVENTORY_SLOTS):
        if player.slots[slot].item == item:
            total += player.slots[slot].count
    return total


@rule
def find_slot(player: Player, item: int) -> int:
    """A slot that holds the item, the hand if possible, or NOT_HELD."""
    if held(player).item == item:
        return player.selected
    for slot in range(INVENTORY_SLOTS):
        if player.slots[slot].item == item:
            return slot
    return NOT_HELD


@rare_rule
def give(w: World, player: Player, item: int, count: int, wear: int) -> int:
    """Tops up stacks of the item, then fills empty slots. Returns how many fitted, which count as gained."""
    limit, left = w.content.items[item].stack, count
    for wanted in (item, 0):
        for slot in range(INVENTORY_SLOTS):
            stack = player.slots[slot]
            if left > 0 and stack.item == wanted and stack.count < limit:
                moved = min(left, limit - stack.count)
                stack.item, stack.count, stack.wear = item, stack.count + moved, wear
                left -= moved
    player.gained[item] += count - left
    return count - left


@rule
def shrink(stack: Stack, count: int) -> None:
    stack.count -= count
    if stack.count == 0:
        clear(stack)


@rule
def part_with(player: Player, stack: Stack, count: int) -> None:
    """Takes out items that could be got back, so that getting them back is no gain."""
    player.gained[stack.item] -= count
    shrink(stack, count)


@rare_rule
def consume(player: Player, item: int, count: int) -> None:
    for slot in range(INVENTORY_SLOTS):
        stack = player.slots[slot]
        if stack.item == item:
            taken = min(count, stack.count)
            shrink(stack, taken)
            count -= taken


@rule
def equip(player: Player, item: int) -> None:
    """Selects the item's hotbar slot, or swaps the item into the selected one."""
    slot = find_slot(player, item)
    if slot >= HOTBAR_SLOTS:
        other = player.slots[slot]
        count, wear = other.count, other.wear
        copy(other, held(player))
        held(player).item, held(player).count, held(player).wear = item, count, wear
    elif slot != NOT_HELD:
        player.selected = slot


@rule
def wear_tool(w: World, stack: Stack, amount: int) -> None:
    """A tool breaks when its wear reaches its durability."""
    stack.wear += amount
    if amount > 0 and stack.wear >= w.content.items[stack.item].durability:
        clear(stack)
