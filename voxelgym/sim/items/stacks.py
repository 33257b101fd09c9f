"""Moving items between stacks."""

from voxelgym.jit import clear, rule
from voxelgym.state.entity import Stack
from voxelgym.state.world import World


@rule
def space_in(w: World, stack: Stack, item: int) -> int:
    return w.content.items[item].stack - stack.count if stack.item == item or stack.item == 0 else 0


@rule
def shrink(stack: Stack, count: int) -> None:
    stack.count -= count
    if stack.count == 0:
        clear(stack)


@rule
def top_up(w: World, stack: Stack, item: int, count: int, wear: int) -> int:
    """Adds what fits, and returns how many that was."""
    count = min(count, space_in(w, stack, item))
    if count > 0:
        stack.item, stack.count, stack.wear = item, stack.count + count, wear
    return count


@rule
def swap(first: Stack, second: Stack) -> None:
    first.item, second.item = second.item, first.item
    first.count, second.count = second.count, first.count
    first.wear, second.wear = second.wear, first.wear


@rule
def wear_down(w: World, stack: Stack, amount: int) -> None:
    """A tool or a piece of armour breaks when its wear reaches its durability."""
    stack.wear += amount
    if amount > 0 and stack.wear >= w.content.items[stack.item].durability:
        clear(stack)
