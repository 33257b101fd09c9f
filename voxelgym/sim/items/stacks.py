"""Item stacks: adding to, taking from, swapping and wearing down the contents of one slot."""

from voxelgym.jit import clear, rule
from voxelgym.state.entity import Stack
from voxelgym.state.world import World


@rule
def space_in(w: World, stack: Stack, item: int) -> int:
    """Return how many more of an item fit in a stack: 0 if it holds a different item."""
    return w.content.items[item].stack - stack.count if stack.item == item or stack.item == 0 else 0


@rule
def shrink(stack: Stack, count: int) -> None:
    """Remove `count` items, at most as many as it has, from a stack, and clear it if none are left."""
    stack.count -= count
    if stack.count == 0:
        clear(stack)


@rule
def top_up(w: World, stack: Stack, item: int, count: int, wear: int) -> int:
    """Add as many of `count` items as fit to a stack, and return how many that was."""
    count = min(count, space_in(w, stack, item))
    if count > 0:
        stack.item, stack.count, stack.wear = item, stack.count + count, wear
    return count


@rule
def swap(first: Stack, second: Stack) -> None:
    """Swap the contents of two stacks."""
    first.item, second.item = second.item, first.item
    first.count, second.count = second.count, first.count
    first.wear, second.wear = second.wear, first.wear


@rule
def wear_down(w: World, stack: Stack, amount: int) -> None:
    """Add wear to a tool or a piece of armour. It breaks when its wear reaches its durability, if it has any."""
    if amount > 0 and w.content.items[stack.item].durability > 0:
        stack.wear += amount
        if stack.wear >= w.content.items[stack.item].durability:
            clear(stack)
