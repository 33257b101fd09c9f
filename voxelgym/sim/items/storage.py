"""The store and take verbs: moving items between the inventory and the chest or furnace under the crosshair."""

from voxelgym.content.tables import Behaviour
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.blocks.containers import NO_CONTAINER, find_container, open_container
from voxelgym.sim.body.experience import award_whole_xp
from voxelgym.sim.events import record_event
from voxelgym.sim.items.aiming import Aim, is_on_block
from voxelgym.sim.items.inventory import count_of, give, has_room, remove_recoverable
from voxelgym.sim.items.stacks import shrink, space_in, top_up
from voxelgym.sim.world.blocks import block_def_at
from voxelgym.state.container import CHEST_SLOTS, FUEL, INPUT, OUTPUT, Container
from voxelgym.state.entity import Player, Stack
from voxelgym.state.events import Event
from voxelgym.state.task import INVENTORY_SLOTS
from voxelgym.state.world import World


@rule
def _aimed_container(w: World, aim: Aim) -> int:
    """Return the Behaviour of the aimed block if it is CHEST or FURNACE, or else NONE."""
    behaviour = block_def_at(w, aim[2], aim[3], aim[4]).behaviour if is_on_block(aim) else 0
    return behaviour if behaviour == Behaviour.CHEST or behaviour == Behaviour.FURNACE else Behaviour.NONE


@rule
def slot_accepts(w: World, behaviour: int, slot: int, item: int) -> bool:
    """Return whether a slot of a chest or a furnace accepts an item."""
    item_def = w.content.items[item]
    return (
        behaviour == Behaviour.CHEST
        or (slot == INPUT and item_def.smelts_to != 0)
        or (slot == FUEL and item_def.burn_ticks > 0)
    )


@rule
def can_store(w: World, player: Player, item: int, aim: Aim) -> bool:
    """Return whether a player has an item, and the aimed container has room for it."""
    behaviour = _aimed_container(w, aim)
    if behaviour == Behaviour.NONE or count_of(player, item) == 0:
        return False
    index = find_container(w, aim[2], aim[3], aim[4])
    for slot in range(CHEST_SLOTS):
        if slot_accepts(w, behaviour, slot, item):
            if index == NO_CONTAINER or space_in(w, w.containers[index].slots[slot], item) > 0:
                return True
    return False


@rare_rule
def load_slot(w: World, player: Player, target: Stack, item: int, most: int) -> int:
    """Move up to `most` of an item from the inventory to one slot, and return how many moved."""
    left = most
    for slot in range(INVENTORY_SLOTS):
        stack = player.slots[slot]
        if stack.item == item:
            moved = top_up(w, target, item, min(left, stack.count), stack.wear)
            remove_recoverable(player, stack, moved)
            left -= moved
    return most - left


@rare_rule
def store(w: World, player: Player, item: int, most: int, aim: Aim) -> None:
    """Move up to `most` of an item to the aimed container, matching stacks first. Check `can_store` first."""
    behaviour = _aimed_container(w, aim)
    index = open_container(w, aim[2], aim[3], aim[4], behaviour)
    for wanted in (item, 0):
        for slot in range(0 if index == NO_CONTAINER else CHEST_SLOTS):
            target = w.containers[index].slots[slot]
            if most > 0 and target.item == wanted and slot_accepts(w, behaviour, slot, item):
                most -= load_slot(w, player, target, item, most)


@rule
def can_take(w: World, player: Player, item: int, aim: Aim) -> bool:
    """Return whether the aimed container holds an item, and the player has room for it."""
    index = NO_CONTAINER if _aimed_container(w, aim) == Behaviour.NONE else find_container(w, aim[2], aim[3], aim[4])
    for slot in range(0 if index == NO_CONTAINER else CHEST_SLOTS):
        if w.containers[index].slots[slot].item == item:
            return has_room(w, player, item)
    return False


@rule
def record_taken(w: World, player: Player, container: Container, slot: int, item: int, count: int) -> None:
    """Pay a furnace's XP and record SMELTED, if the items that a player took were its output."""
    if count > 0 and slot == OUTPUT and container.behaviour == Behaviour.FURNACE:
        container.xp = award_whole_xp(player, container.xp)
        record_event(w, player, Event.SMELTED, item, count)


@rare_rule
def unload_slot(w: World, player: Player, container: Container, slot: int, most: int) -> int:
    """Move up to `most` items from a container's slot to the inventory, and return how many moved."""
    stack = container.slots[slot]
    moved = give(w, player, stack.item, min(most, stack.count), stack.wear)
    record_taken(w, player, container, slot, stack.item, moved)
    shrink(stack, moved)
    return moved


@rule
def take(w: World, player: Player, item: int, most: int, aim: Aim) -> None:
    """Move up to `most` of an item from the aimed container to the inventory. Check `can_take` first."""
    container = w.containers[find_container(w, aim[2], aim[3], aim[4])]
    for slot in range(CHEST_SLOTS - 1, -1, -1):  # a furnace's output comes before its fuel
        if container.slots[slot].item == item:
            most -= unload_slot(w, player, container, slot, most)
