"""The blocks of the way to the End: the ring of frames that opens a portal, and the floor on which bodies arrive."""

from voxelgym.content.ids import Block
from voxelgym.content.tables import Behaviour
from voxelgym.jit import optional, rare_rule, rule
from voxelgym.sim.blocks.changes import change_block
from voxelgym.sim.blocks.schedule import SHATTER, schedule
from voxelgym.sim.world.blocks import get_block, get_data
from voxelgym.sim.world.edit_batches import add_to_batch, begin_batch, end_batch
from voxelgym.sim.worldgen.strongholds import HAS_EYE
from voxelgym.state.dimensions import END_X
from voxelgym.state.world import World

ARRIVAL_X, ARRIVAL_Y, ARRIVAL_Z = END_X + 100, 48, 0  # the stored cell in the middle of the floor
ARRIVAL_YAW = 90  # towards the island
_FRAMES = 12
_FLOOR_HALF, _HEADROOM = 2, 3


@rare_rule
def _overwrite(w: World, x: int, y: int, z: int, block: int) -> bool:
    """Put a block in a cell, and return whether that changed it.

    A container whose contents the work budget cannot spill now is left. If it is to be cleared, it breaks later.
    """
    old = get_block(w, x, y, z)
    if old == block:
        return False
    if w.content.blocks[old].behaviour >= Behaviour.CHEST and w.state.effort <= 0:
        if block == Block.AIR:
            schedule(w, x, y, z, SHATTER, 1)
        return False
    return change_block(w, x, y, z, block, 0)


@rule
def _frame_offset(number: int) -> tuple[int, int]:
    """Return the (dx, dz) of one of the twelve frames from the middle of their ring."""
    along, out = number % 3 - 1, 4 * (number // 3 & 1) - 2
    return (along, out) if number < _FRAMES // 2 else (out, along)


@rule
def _is_ring_full(w: World, x: int, y: int, z: int) -> bool:
    for number in range(_FRAMES):
        dx, dz = _frame_offset(number)
        if get_block(w, x + dx, y, z + dz) != Block.END_PORTAL_FRAME or not get_data(w, x + dx, y, z + dz) & HAS_EYE:
            return False
    return True


@rare_rule
def open_end_portal(w: World, x: int, y: int, z: int) -> bool:
    """Fill with end portal the hole of any ring of frames through a cell, if all twelve have eyes, however they face.

    Returns whether a block changed.
    """
    opened = False
    for number in range(_FRAMES):
        dx, dz = _frame_offset(number)
        for cell in range(9 if _is_ring_full(w, x - dx, y, z - dz) else 0):
            opened |= _overwrite(w, x - dx + cell % 3 - 1, y, z - dz + cell // 3 - 1, Block.END_PORTAL)
    return opened


@rare_rule
def build_arrival_floor(w: World) -> None:
    """Build the End's floor of 5 x 5 obsidian, and clear the three layers over it."""
    for y in range(ARRIVAL_Y, ARRIVAL_Y + _HEADROOM + 1):
        for z in range(ARRIVAL_Z - _FLOOR_HALF, ARRIVAL_Z + _FLOOR_HALF + 1):
            for x in range(ARRIVAL_X - _FLOOR_HALF, ARRIVAL_X + _FLOOR_HALF + 1):
                _overwrite(w, x, y, z, Block.OBSIDIAN if y == ARRIVAL_Y else Block.AIR)


@optional
@rare_rule
def build_first_arrival_floor(w: World) -> None:
    """Do what `build_arrival_floor` does, at a reset. Generated end stone needs no waking, so the edits are a batch."""
    if w.map.is_open or len(w.packs) > 0:
        build_arrival_floor(w)
        return
    batch = begin_batch(w)
    for chunk_z in range(ARRIVAL_Z - _FLOOR_HALF & ~15, ARRIVAL_Z + _FLOOR_HALF + 1, 16):  # along x it is in one chunk
        for y in range(ARRIVAL_Y, ARRIVAL_Y + _HEADROOM + 1):
            for z in range(max(chunk_z, ARRIVAL_Z - _FLOOR_HALF), min(chunk_z + 15, ARRIVAL_Z + _FLOOR_HALF) + 1):
                for x in range(ARRIVAL_X - _FLOOR_HALF, ARRIVAL_X + _FLOOR_HALF + 1):
                    batch = add_to_batch(w, batch, (x, y, z), Block.OBSIDIAN if y == ARRIVAL_Y else Block.AIR, 0)
    end_batch(w, batch)
