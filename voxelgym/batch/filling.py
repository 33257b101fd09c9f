"""Writing boxes of blocks from the host."""

import ctypes
from collections.abc import Sequence
from typing import Any

import numpy as np

from voxelgym.batch.memory import WorldMemory
from voxelgym.batch.places import Cell
from voxelgym.content.names import Block
from voxelgym.content.packing import content
from voxelgym.content.tables import Behaviour
from voxelgym.jit import native
from voxelgym.sim.blocks.containers import forget_container
from voxelgym.sim.blocks.disturb import Disturbance, disturb_box
from voxelgym.sim.world.edits import CHUNK_SHIFT, VALUE_BITS, make_edit
from voxelgym.sim.world.probe import Region, read_blocks
from voxelgym.state.world import MAX_EDITS, World, WorldState


def fill_box(
    world: World, memory: WorldMemory, index: int, corner: Cell, size: Sequence[int], block: int, data: int
) -> None:
    replaced = np.unique(read_blocks(world, corner, size)).tolist()
    _write_edits(world, memory, index, corner, size, block, data)
    for place in reversed(range(world.state.container_count)):
        record = world.containers[place]
        inside = all(0 <= at - low < n for at, low, n in zip((record.x, record.y, record.z), corner, size, strict=True))
        if inside and record.behaviour != content().blocks[block].behaviour:
            forget_container(world, place)
    felled = Block.LOG in replaced and block != Block.LOG
    unwired = any(content().blocks[old].behaviour >= Behaviour.WIRE for old in replaced)
    box = Disturbance(Region(ctypes.addressof(world), *corner, *size), felled, unwired)
    while box.next_cell >= 0:
        native.load(disturb_box)(box)
        memory.make_room(index)


def _base_data(world: World, edits: np.ndarray) -> np.ndarray | int:
    if not len(world.map.marks):
        return 0
    marks = world.map.marks.numpy()
    found = marks[np.minimum(np.searchsorted(marks, edits >> VALUE_BITS << VALUE_BITS), len(marks) - 1)]
    return np.where(found >> VALUE_BITS == edits >> VALUE_BITS, found >> 8 & 15, 0)


def _write_edits(
    world: World, memory: WorldMemory, index: int, corner: Cell, size: Sequence[int], block: int, data: int
) -> None:
    x, y, z = np.indices(size, np.int64, sparse=True)
    places: tuple[Any, Any, Any] = x + corner[0], y + corner[1], z + corner[2]
    written: Any = make_edit(*places, block, data)
    old = world.edits.numpy()[: world.state.edit_count]
    kept = old[~np.isin(old >> VALUE_BITS, written >> VALUE_BITS)]
    differs = (read_blocks(world, corner, size, base=True) != block) | (_base_data(world, written) != data)
    edits = np.sort(np.concatenate([kept, written[differs]]))
    if len(edits) > MAX_EDITS:
        raise ValueError(f"A world holds {MAX_EDITS:,} edits, and this would make {len(edits):,}.")
    state = WorldState.from_buffer_copy(world.state)
    state.edit_count = len(edits)
    memory.make_room(index, state)
    world.edits.numpy()[: len(edits)], world.state.edit_count = edits, len(edits)
    memory.drop_columns(index, np.unique(written >> CHUNK_SHIFT))
