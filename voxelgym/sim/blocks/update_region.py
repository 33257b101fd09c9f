"""Wake the blocks in and round a box that the host has filled, so that fluids flow, sand falls and redstone reacts."""

from voxelgym.content.tables import Behaviour
from voxelgym.jit import Struct, flag, i64, rule, struct
from voxelgym.sim.blocks.neighbour_updates import LEAF_REACH, wake, wake_leaf, wake_redstone
from voxelgym.sim.blocks.portal_frames import wake_portal
from voxelgym.sim.world.dimensions import has_dimensions
from voxelgym.sim.world.read_region import Region
from voxelgym.state.capacity import needs_more_capacity
from voxelgym.state.world import World


@struct
class RegionUpdate(Struct):
    """The argument of the `wake_region` kernel: a box whose blocks have been replaced."""

    box: Region
    removed_log: flag  # a log was removed, so leaves nearby may decay
    removed_redstone: flag  # a redstone component was removed
    removed_portal: flag  # obsidian or portal was removed, so a portal beside the box may go out
    next_cell: i64  # the cell to resume from; -1 once the kernel has finished


@rule
def _outside(offset: int, size: int) -> int:
    """Return how far an offset lies outside 0 to size - 1."""
    return max(-offset, offset - size + 1, 0)


@rule
def wake_near_change(w: World, x: int, y: int, z: int, steps: int, removed_log: bool, removed_redstone: bool) -> None:
    """Wake one block that is `steps` steps from the nearest that the host has replaced."""
    if steps <= 1 and wake(w, x, y, z, steps == 1) >= Behaviour.WIRE:
        wake_redstone(w, x, y, z, True)
    elif removed_redstone and steps == 0:
        wake_redstone(w, x, y, z, True)
    if removed_log and 0 < steps <= LEAF_REACH:
        wake_leaf(w, x, y, z)


@rule
def wake_region(change: RegionUpdate) -> None:
    """Kernel, for the CPU: wake the blocks in a box and next to it, at no cost to the work budget.

    It stops early if the world's pools must grow: the host then grows them and calls it again. Blocks inside the box
    are not checked for support until a later change wakes them.
    """
    box = change.box
    w, margin = box.world, LEAF_REACH if change.removed_log else 1
    width, length, effort = box.size_x + 2 * margin, box.size_z + 2 * margin, box.world.state.effort
    first, change.next_cell = change.next_cell, -1
    for cell in range(first, width * length * (box.size_y + 2 * margin)):
        dx, dy, dz = cell % width - margin, cell // (width * length) - margin, cell // width % length - margin
        steps = _outside(dx, box.size_x) + _outside(dy, box.size_y) + _outside(dz, box.size_z)
        wake_near_change(w, box.x + dx, box.y + dy, box.z + dz, steps, change.removed_log, change.removed_redstone)
        if change.removed_portal and steps == 1 and has_dimensions(w):
            wake_portal(w, box.x + dx, box.y + dy, box.z + dz)
        if needs_more_capacity(w):
            change.next_cell = cell + 1
            break
    w.state.effort = effort
