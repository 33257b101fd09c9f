"""Reading and writing boxes of blocks from the host."""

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
from voxelgym.sim.world.probe import Probe, Region, read_box
from voxelgym.state.world import MAX_EDITS, World, WorldState


def read_blocks(world: World, corner: Cell, size: Sequence[int], base: bool = False) -> np.ndarray:
    """Ids, indexed [x, y, z]; with `base`, as they were before any edit."""
    blocks = np.empty(size, np.uint8)
    probe = Probe(Region(ctypes.addressof(world), *corner, *size), base)
    probe.blocks.address, probe.blocks.length = blocks.ctypes.data, blocks.size
    native.load(read_box)(probe)
    return blocks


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


def _write_edits(
    world: World, memory: WorldMemory, index: int, corner: Cell, size: Sequence[int], block: int, data: int
) -> None:
    x, y, z = np.indices(size, np.int64, sparse=True)
    places: tuple[Any, Any, Any] = x + corner[0], y + corner[1], z + corner[2]
    written: Any = make_edit(*places, block, data)
    old = world.edits.numpy()[: world.state.edit_count]
    kept = old[~np.isin(old >> VALUE_BITS, written >> VALUE_BITS)]
    differs = (read_blocks(world, corner, size, base=True) != block) | (data != 0)
    edits = np.sort(np.concatenate([kept, written[differs]]))
    if len(edits) > MAX_EDITS:
        raise ValueError(f"A world holds {MAX_EDITS:,} edits, and this would make {len(edits):,}.")
    state = WorldState.from_buffer_copy(world.state)
    state.edit_count = len(edits)
    memory.make_room(index, state)
    world.edits.numpy()[: len(edits)], world.state.edit_count = edits, len(edits)
    memory.drop_columns(index, np.unique(written >> CHUNK_SHIFT))
