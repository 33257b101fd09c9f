"""The records of blocks that hold more than a data value. A block gets its record when it first needs one."""

from voxelgym.jit import clear, copy, rare_rule, rule
from voxelgym.sim.entities.drops import spill
from voxelgym.state.room import CONTAINER_EFFORT
from voxelgym.state.world import Overflow, World

NO_CONTAINER = -1


@rule
def find_container(w: World, x: int, y: int, z: int) -> int:
    for index in range(w.state.container_count):
        container = w.containers[index]
        if container.x == x and container.y == y and container.z == z:
            return index
    return NO_CONTAINER


@rare_rule
def open_container(w: World, x: int, y: int, z: int, behaviour: int) -> int:
    """The index of the block's record, which is made if need be; NO_CONTAINER if there is no room."""
    index = find_container(w, x, y, z)
    if index != NO_CONTAINER:
        return index
    if w.state.container_count == len(w.containers):
        w.state.overflow = Overflow.CONTAINERS
        return NO_CONTAINER
    container = w.containers[w.state.container_count]
    clear(container)
    container.x, container.y, container.z, container.behaviour = x, y, z, behaviour
    w.state.container_count += 1
    w.state.effort -= CONTAINER_EFFORT
    return w.state.container_count - 1


@rule
def forget_container(w: World, index: int) -> None:
    w.state.container_count -= 1
    copy(w.containers[index], w.containers[w.state.container_count])


@rare_rule
def spill_container(w: World, x: int, y: int, z: int) -> None:
    index = find_container(w, x, y, z)
    if index != NO_CONTAINER:
        slots = w.containers[index].slots
        for slot in range(len(slots)):
            spill(w, slots[slot].item, slots[slot].count, slots[slot].wear, x + 0.5, y + 0.25, z + 0.5)
        forget_container(w, index)
