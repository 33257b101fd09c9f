"""The kernel that wakes the blocks in and round a box that the host has filled."""

from voxelgym.content.tables import Behaviour
from voxelgym.jit import Struct, flag, i64, rule, struct
from voxelgym.sim.blocks.neighbour_updates import LEAF_REACH, signal, wake, wake_leaf
from voxelgym.sim.world.read_region import Region
from voxelgym.state.capacity import is_short_of_room


@struct
class Disturbance(Struct):
    box: Region
    felled: flag  # a log is gone
    unwired: flag  # a redstone part is gone
    next_cell: i64  # where to go on from; -1 once it is done


@rule
def _outside(place: int, size: int) -> int:
    return max(-place, place - size + 1, 0)


@rule
def disturb_box(change: Disturbance) -> None:
    """Stops early when the world's pools have to grow. What is in the box needs no support until it is disturbed."""
    box = change.box
    w, margin = box.world, LEAF_REACH if change.felled else 1
    width, length, effort = box.size_x + 2 * margin, box.size_z + 2 * margin, box.world.state.effort
    first, change.next_cell = change.next_cell, -1
    for cell in range(first, width * length * (box.size_y + 2 * margin)):
        dx, dy, dz = cell % width - margin, cell // (width * length) - margin, cell // width % length - margin
        steps = _outside(dx, box.size_x) + _outside(dy, box.size_y) + _outside(dz, box.size_z)
        if steps <= 1 and wake(w, box.x + dx, box.y + dy, box.z + dz, steps == 1) >= Behaviour.WIRE:
            signal(w, box.x + dx, box.y + dy, box.z + dz, True)
        elif change.unwired and steps == 0:
            signal(w, box.x + dx, box.y + dy, box.z + dz, True)
        if change.felled and 0 < steps <= LEAF_REACH:
            wake_leaf(w, box.x + dx, box.y + dy, box.z + dz)
        if is_short_of_room(w):
            change.next_cell = cell + 1
            break
    w.state.effort = effort
