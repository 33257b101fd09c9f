"""Converts item stacks and inventory slots to and from NBT tags."""

from collections.abc import Iterable

import numpy as np

from voxelgym.jit import Array
from voxelgym.saves.corruption import CorruptionLog
from voxelgym.saves.nbt import Compound
from voxelgym.saves.substitutes import Substitutes
from voxelgym.saves.tags import clamped, short, tag
from voxelgym.state.entity import Stack


def stack_tags(stack: Stack) -> Compound:
    """Return the compound that saves a stack. Minecraft calls wear Damage."""
    return {"id": short(stack.item), "Count": np.int8(stack.count), "Damage": short(stack.wear)}


def slot_tags(slots: Array[Stack], numbers: Iterable[int]) -> list[Compound]:
    """Return a compound for each slot that is not empty. `numbers` has Minecraft's number for each of our slots."""
    stacks = {number: slots[index] for index, number in enumerate(numbers)}
    return [stack_tags(stack) | {"Slot": np.int8(number)} for number, stack in stacks.items() if stack.count]


def read_stack(tags: Compound, substitutes: Substitutes) -> Stack:
    """Return a stack with its count and wear clamped to the item's limits. It is empty if the item is left out."""
    count, damage = clamped(tags, "Count", 0, 255, 1), clamped(tags, "Damage", 0, 2**15)
    item = substitutes.item(tag(tags, "id", int), damage) if count else 0
    if not item:
        return Stack()
    item_def = substitutes.content.tables.items[item]
    if count > item_def.stack:
        substitutes.note("stacks cut to the largest size")
    return Stack(item, min(count, item_def.stack), min(damage, max(item_def.durability - 1, 0)))


def read_slots(
    listed: list[Compound],
    slots: Array[Stack],
    numbers: Iterable[int],
    substitutes: Substitutes,
    corruption: CorruptionLog,
) -> None:
    """Fill `slots` from a list of compounds. `numbers` has Minecraft's number for each of our slots.

    A stack whose slot is unknown or already full is left out.
    """
    indices = {number: index for index, number in enumerate(numbers)}

    def read_slot(tags: Compound) -> None:
        index, stack = indices.get(tag(tags, "Slot", int)), read_stack(tags, substitutes)
        if stack.count and (index is None or slots[index].count):
            substitutes.note("stacks with no slot left out")
        elif stack.count and index is not None:
            slots[index] = stack

    for tags in listed:
        corruption.attempt(f"the item stack in slot {tags.get('Slot', '?')!s:.8}", read_slot, tags)
