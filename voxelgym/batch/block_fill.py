"""Sets boxes of blocks from Python, for `WorldView.fill` and `set_block`."""

import ctypes
from collections.abc import Sequence
from typing import Any

import numpy as np

from voxelgym.batch.coordinates import Cell
from voxelgym.batch.memory import WorldMemory
from voxelgym.content.ids import Block
from voxelgym.content.tables import Behaviour
from voxelgym.jit import native
from voxelgym.signals import defer_interrupts
from voxelgym.sim.blocks.containers import remove_container
from voxelgym.sim.blocks.portal_frames import may_break_portal
from voxelgym.sim.blocks.update_region import RegionUpdate, wake_region
from voxelgym.sim.world.edits import CHUNK_SHIFT, VALUE_BITS, make_edit
from voxelgym.sim.world.read_region import Region, read_base_data, read_blocks
from voxelgym.state.world import MAX_EDITS, World, WorldState


def containers_in(world: World, corner: Cell, size: Sequence[int]) -> list[int]:
    """Return the indices, in rising order, of the container records in a box."""
    records = world.containers.numpy()[: world.state.container_count]
    indices = np.flatnonzero((records["x"] - corner[0]).view(np.uint32) < size[0])
    for axis, low, length in zip("yz", corner[1:], size[1:], strict=True):
        indices = indices[(records[axis][indices] - low).view(np.uint32) < length]
    return indices.tolist()


def fill_box(
    world: World, memory: WorldMemory, index: int, corner: Cell, size: Sequence[int], block: int, data: int
) -> None:
    """Set every block of a box, and schedule the block updates that follow. Ctrl-C cannot leave it half done."""
    replaced = np.unique(read_blocks(world, corner, size)).tolist()
    native.load(wake_region)  # here Ctrl-C can still stop the compiler
    _fill_box(world, memory, index, corner, size, block, data, replaced)


@defer_interrupts
def _fill_box(
    world: World,
    memory: WorldMemory,
    index: int,
    corner: Cell,
    size: Sequence[int],
    block: int,
    data: int,
    replaced: list[int],
) -> None:
    _write_edits(world, memory, index, corner, size, block, data)
    if any(world.content.blocks[old].behaviour >= Behaviour.CHEST for old in replaced):
        for place in reversed(containers_in(world, corner, size)):
            if world.containers[place].behaviour != world.content.blocks[block].behaviour:
                remove_container(world, place)
    logs = [world.content.blocks[one].counts_as == Block.LOG for one in (block, *replaced)]
    removed_log = any(logs) and not logs[0]
    removed_redstone = any(world.content.blocks[old].behaviour >= Behaviour.WIRE for old in replaced)
    removed_portal = any(may_break_portal(old, block) for old in replaced)
    box = RegionUpdate(Region(ctypes.addressof(world), *corner, *size), removed_log, removed_redstone, removed_portal)
    while box.next_cell >= 0:
        native.load(wake_region)(box)
        memory.make_room(index)


def _write_edits(
    world: World, memory: WorldMemory, index: int, corner: Cell, size: Sequence[int], block: int, data: int
) -> None:
    """Merge a box into the world's sorted edits, leaving out the cells that would equal the unedited terrain."""
    x, y, z = np.indices(size, np.int64, sparse=True)
    places: tuple[Any, Any, Any] = x + corner[0], y + corner[1], z + corner[2]
    written: Any = make_edit(*places, block, data)
    differs = (read_blocks(world, corner, size, base=True) != block) | (read_base_data(world, corner, size) != data)
    # Only the edits from the box's first cell to its last are merged. Those after them move as one block of memory.
    keys, count = np.sort(written >> VALUE_BITS, axis=None), world.state.edit_count
    first, end = np.searchsorted(world.edits.numpy()[:count], [keys[0] << VALUE_BITS, keys[-1] + 1 << VALUE_BITS])
    old = world.edits.numpy()[first:end]
    kept = old[keys[np.searchsorted(keys, old >> VALUE_BITS)] != old >> VALUE_BITS]
    merged = np.sort(np.concatenate([kept, written[differs]]))
    if (total := count - len(old) + len(merged)) > MAX_EDITS:
        raise ValueError(f"A world holds {MAX_EDITS:,} edits, and this would make {total:,}.")
    state = WorldState.from_buffer_copy(world.state)
    state.edit_count = total
    memory.make_room(index, state)
    edits, tail = world.edits.numpy(), first + len(merged)
    if total != count:
        ctypes.memmove(edits[tail:].ctypes.data, edits[end:].ctypes.data, int(count - end) * edits.itemsize)
    edits[first:tail], world.state.edit_count = merged, total
    memory.drop_columns(index, np.unique(keys >> CHUNK_SHIFT - VALUE_BITS))
