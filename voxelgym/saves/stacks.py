"""Stacks of items as tags."""

from collections.abc import Iterable

import numpy as np

from voxelgym.content.packing import content
from voxelgym.jit import Array
from voxelgym.saves.damage import Damage
from voxelgym.saves.nbt import Compound
from voxelgym.saves.substitutes import Substitutes
from voxelgym.saves.tags import clamped, short, tag
from voxelgym.state.entity import Stack


def stack_tags(stack: Stack) -> Compound:
    return {"id": short(stack.item), "Count": np.int8(stack.count), "Damage": short(stack.wear)}


def slot_tags(slots: Array[Stack], numbers: Iterable[int]) -> list[Compound]:
    """`numbers` has Minecraft's number for each of our slots."""
    stacks = {number: slots[place] for place, number in enumerate(numbers)}
    return [stack_tags(stack) | {"Slot": np.int8(number)} for number, stack in stacks.items() if stack.count]


def read_stack(tags: Compound, substitutes: Substitutes) -> Stack:
    count, damage = clamped(tags, "Count", 0, 255, 1), clamped(tags, "Damage", 0, 2**15)
    item = substitutes.item(tag(tags, "id", int), damage) if count else 0
    if not item:
        return Stack()
    row = content().items[item]
    if count > row.stack:
        substitutes.note("stacks cut to the largest size")
    return Stack(item, min(count, row.stack), min(damage, max(row.durability - 1, 0)))


def read_slots(
    listed: list[Compound], slots: Array[Stack], numbers: Iterable[int], substitutes: Substitutes, damage: Damage
) -> None:
    places = {number: place for place, number in enumerate(numbers)}

    def read_slot(tags: Compound) -> None:
        place, stack = places.get(tag(tags, "Slot", int)), read_stack(tags, substitutes)
        if stack.count and (place is None or slots[place].count):
            substitutes.note("stacks with no slot left out")
        elif stack.count and place is not None:
            slots[place] = stack

    for tags in listed:
        damage.attempt(f"the item stack in slot {tags.get('Slot', '?')!s:.8}", read_slot, tags)
