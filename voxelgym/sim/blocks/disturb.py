"""The kernel that wakes the blocks in and round a box that the host has filled."""

from voxelgym.content.tables import Behaviour
from voxelgym.jit import Ref, Struct, flag, i64, rule, struct
from voxelgym.sim.blocks.waking import LEAF_REACH, signal, wake, wake_leaf
from voxelgym.state.room import is_short_of_room
from voxelgym.state.world import World


@struct
class Disturbance(Struct):
    world: Ref[World]
    x: i64
    y: i64
    z: i64
    size_x: i64
    size_y: i64
    size_z: i64
    felled: flag  # a log is gone
    unwired: flag  # a redstone part is gone
    next_cell: i64  # where to go on from; -1 once it is done


@rule
def _outside(place: int, size: int) -> int:
    return max(-place, place - size + 1, 0)


@rule
def disturb_box(box: Disturbance) -> None:
    """Stops early when the world's pools have to grow. What is in the box needs no support until it is disturbed."""
    w, margin = box.world, LEAF_REACH if box.felled else 1
    width, length, effort = box.size_x + 2 * margin, box.size_z + 2 * margin, box.world.state.effort
    first, box.next_cell = box.next_cell, -1
    for cell in range(first, width * length * (box.size_y + 2 * margin)):
        dx, dy, dz = cell % width - margin, cell // (width * length) - margin, cell // width % length - margin
        steps = _outside(dx, box.size_x) + _outside(dy, box.size_y) + _outside(dz, box.size_z)
        if steps <= 1 and wake(w, box.x + dx, box.y + dy, box.z + dz, steps == 1) >= Behaviour.WIRE:
            signal(w, box.x + dx, box.y + dy, box.z + dz, True)
        elif box.unwired and steps == 0:
            signal(w, box.x + dx, box.y + dy, box.z + dz, True)
        if box.felled and 0 < steps <= LEAF_REACH:
            wake_leaf(w, box.x + dx, box.y + dy, box.z + dz)
        if is_short_of_room(w):
            box.next_cell = cell + 1
            break
    w.state.effort = effort
