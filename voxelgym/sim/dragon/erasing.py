"""The dragon's head and body erase the blocks that they pass through, and are slowed by those that stay.

The End generates nothing that can be erased, so there only the edits are looked through, and the island and pillars are
sampled at a few cells. That takes at most 13 block reads a tick in place of 200, most far from any cached section.
"""

from voxelgym.content.ids import Block
from voxelgym.jit import floor, rule
from voxelgym.sim.blocks.changes import change_block
from voxelgym.sim.physics.collision import Cells, cells_of
from voxelgym.sim.physics.dragon_parts import DragonPart, part_bounds
from voxelgym.sim.world.blocks import get_block
from voxelgym.sim.world.dimensions import dimension_at
from voxelgym.sim.world.edits import VALUE_BITS, cell_key, first_edit_from, key_position
from voxelgym.sim.world.saved_map import saved_chunk
from voxelgym.sim.worldgen.end import is_open_sky
from voxelgym.state.dimensions import Dimension
from voxelgym.state.entity import Entity
from voxelgym.state.map import NOT_SAVED
from voxelgym.state.world import HEIGHT, World


@rule
def _stays(w: World, block: int) -> bool:
    """Return whether the dragon cannot erase a block: end stone, and what resists blasts as well as obsidian does."""
    return block == Block.END_STONE or w.content.blocks[block].blast >= w.content.blocks[Block.OBSIDIAN].blast


@rule
def _erase(w: World, x: int, y: int, z: int) -> bool:
    """Erase a block, if the work budget allows. Return whether it is one that stays. A pillar's fire is left alone."""
    block = get_block(w, x, y, z)
    if block == Block.AIR or _stays(w, block):
        return block != Block.AIR
    if w.state.effort > 0 and not (block == Block.FIRE and get_block(w, x, y - 1, z) == Block.BEDROCK):
        change_block(w, x, y, z, Block.AIR, 0)
    return False


@rule
def _erase_all(w: World, cells: Cells) -> bool:
    """Erase every block of a box. Return whether any stays."""
    stays = False
    for y in range(cells[1], cells[4]):
        for z in range(cells[2], cells[5]):
            for x in range(cells[0], cells[3]):
                stays |= _erase(w, x, y, z)
    return stays


@rule
def _erase_edits(w: World, cells: Cells) -> bool:
    """Erase the edited blocks of a box that lies in one chunk. Return whether any stays."""
    stays, last = False, cell_key(cells[3] - 1, cells[4] - 1, cells[5] - 1)
    index = first_edit_from(w, cell_key(cells[0], cells[1], cells[2]))
    while index < w.state.edit_count and w.edits[index] >> VALUE_BITS <= last:
        key, count = w.edits[index] >> VALUE_BITS, w.state.edit_count
        x, y, z = key_position(key)
        if cells[0] <= x < cells[3] and cells[2] <= z < cells[5]:
            stays |= _erase(w, x, y, z)
        index = index + 1 if count == w.state.edit_count else first_edit_from(w, key + 1)
    return stays


@rule
def _meets_terrain(w: World, cells: Cells, samples: int) -> bool:
    """Return whether a block stays at any of `samples` x `samples` cells, spread over the bottom of a box."""
    for sample in range(samples * samples):
        x = cells[0] + (cells[3] - 1 - cells[0]) * (sample % samples) // (samples - 1)
        z = cells[2] + (cells[5] - 1 - cells[2]) * (sample // samples) // (samples - 1)
        if _stays(w, get_block(w, x, cells[1], z)):
            return True
    return False


@rule
def _erase_in_part(w: World, e: Entity, part: int) -> bool:
    """Erase the blocks in one DragonPart, a chunk at a time. Return whether any stays."""
    x0, y0, z0, x1, y1, z1 = cells_of(part_bounds(e, part))
    y0, y1, is_in_end, stays = max(y0, 0), min(y1, HEIGHT), dimension_at(floor(e.x)) == Dimension.END, False
    if y0 >= y1:
        return False
    for z in range(z0 & ~15, z1, 16):
        for x in range(x0 & ~15, x1, 16):
            cells = max(x, x0), y0, max(z, z0), min(x + 16, x1), y1, min(z + 16, z1)
            stays |= _erase_edits(w, cells) if is_in_end and saved_chunk(w, x, z) == NOT_SAVED else _erase_all(w, cells)
    if stays or not is_in_end or is_open_sky(w, x0, z0, x1, z1, y0):
        return stays
    return _meets_terrain(w, (x0, y0, z0, x1, y1, z1), 2 if part == DragonPart.HEAD else 3)


@rule
def erase_blocks(w: World, e: Entity) -> None:
    """Erase the blocks in a dragon's head and body, with no drops, and set `e.blocked` if any stays."""
    e.blocked = False
    for part in range(DragonPart.BODY + 1):
        e.blocked |= _erase_in_part(w, e, part)
