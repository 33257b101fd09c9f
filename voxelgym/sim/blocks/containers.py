"""Containers (block entities): find, create and remove the records of chests, furnaces, signs and redstone torches.

A block gets its record when it first needs one. A dungeon's chest is filled with loot at that moment.
"""

from voxelgym.content.ids import Block
from voxelgym.jit import clear, copy, rare_rule, rule
from voxelgym.sim.entities.drops import drop_item
from voxelgym.sim.rng import RngStream, hash32, randint, rng_terrain, uniform
from voxelgym.sim.world.edits import NO_EDIT, find_edit
from voxelgym.sim.world.loans import reclaim
from voxelgym.sim.worldgen.dungeons import dungeon_block, dungeon_in_chunk
from voxelgym.state.capacity import CONTAINER_EFFORT
from voxelgym.state.container import Container
from voxelgym.state.world import Overflow, World

NO_CONTAINER = -1


@rule
def find_container(w: World, x: int, y: int, z: int) -> int:
    """Return the index in World.containers of a block's record, or NO_CONTAINER."""
    for index in range(w.state.container_count):
        container = w.containers[index]
        if container.x == x and container.y == y and container.z == z:
            return index
    return NO_CONTAINER


@rare_rule
def is_treasure_chest(w: World, x: int, y: int, z: int) -> bool:
    """Return whether a dungeon's generated chest is at this position, and has never been edited."""
    return (
        dungeon_block(dungeon_in_chunk(w, x, z), x, y, z, Block.AIR) == Block.CHEST and find_edit(w, x, y, z) == NO_EDIT
    )


@rule
def fill_dungeon_loot(w: World, chest: Container, x: int, y: int, z: int) -> None:
    """Fill a new record with dungeon loot if it belongs to a dungeon's chest. The loot depends on seed and position."""
    bits = rng_terrain(w, RngStream.TREASURE, x, y, z)
    for slot in range(len(w.content.treasure) if is_treasure_chest(w, x, y, z) else 0):
        treasure, bits = w.content.treasure[slot], hash32(bits + 1)
        if treasure.item != 0 and uniform(bits) < treasure.chance:
            stack = chest.slots[slot]
            stack.item, stack.count = treasure.item, randint(hash32(bits), treasure.least, treasure.most)


@rule
def add_container(w: World, x: int, y: int, z: int, behaviour: int) -> int:
    """Create the record of a block that has none, and return its index.

    Returns NO_CONTAINER, and sets Overflow.CONTAINERS, if the pool is full.
    """
    if w.state.container_count == len(w.containers):
        w.state.overflow = Overflow.CONTAINERS
        return NO_CONTAINER
    reclaim(w, w.containers_loan, w.state.container_count, w.state.container_count + 1)
    container = w.containers[w.state.container_count]
    clear(container)
    container.x, container.y, container.z, container.behaviour = x, y, z, behaviour
    fill_dungeon_loot(w, container, x, y, z)
    w.state.container_count += 1
    w.state.effort -= CONTAINER_EFFORT
    return w.state.container_count - 1


@rare_rule
def open_container(w: World, x: int, y: int, z: int, behaviour: int) -> int:
    """Return the index of a block's record, creating it if need be; NO_CONTAINER if the pool is full."""
    index = find_container(w, x, y, z)
    return add_container(w, x, y, z, behaviour) if index == NO_CONTAINER else index


@rule
def remove_container(w: World, index: int) -> None:
    """Remove a record without dropping its contents. The last record moves into its place."""
    w.state.container_count -= 1
    copy(w.containers[index], w.containers[w.state.container_count])


@rare_rule
def spill_container(w: World, x: int, y: int, z: int) -> None:
    """Drop the contents of a block's record, if it has one, and remove the record."""
    index = find_container(w, x, y, z)
    if index != NO_CONTAINER:
        slots = w.containers[index].slots
        for slot in range(len(slots)):
            drop_item(w, slots[slot].item, slots[slot].count, slots[slot].wear, x + 0.5, y + 0.25, z + 0.5)
        remove_container(w, index)
