"""Read blocks, their data values, definitions and shapes, and step to neighbouring cells.

A block is read from the chunk cache if its section is there, and otherwise from the edits and the base terrain.
"""

from voxelgym.content.tables import OPAQUE, BlockDef, Form, Shape
from voxelgym.jit import optional, prefetch_at, rare_rule, rule
from voxelgym.jit.packets import Ints, gather
from voxelgym.sim.world.dimensions import has_dimensions
from voxelgym.sim.world.edits import NO_EDIT, cell_index, chunk_key, find_edit
from voxelgym.sim.world.saved_map import base_data
from voxelgym.sim.worldgen.base import block_at
from voxelgym.state.world import AIR_SLOT, HEIGHT, MISSING, World


@rule
def face_neighbour(x: int, y: int, z: int, face: int) -> tuple[int, int, int]:
    """Return the position of the neighbouring cell across one Face of a block."""
    step, axis = 2 * (face & 1) - 1, face >> 1
    return x + step * int(axis == 0), y + step * int(axis == 1), z + step * int(axis == 2)


@rule
def side_neighbour(x: int, z: int, side: int) -> tuple[int, int]:
    """Return the (x, z) of a horizontal neighbour. `side` is 0 west (-x), 1 east (+x), 2 north (-z) or 3 south (+z)."""
    step = 2 * (side & 1) - 1
    return (x, z + step) if side & 2 else (x + step, z)


@rule
def first_column_index(w: World, x: int, z: int) -> int:
    """Return the first index in World.columns at which the chunk that holds (x, z) may be cached.

    The cache is set-associative: the chunk may be in any of the `len(w.players)` entries from there on.
    """
    return ((z >> 4) * w.cache.row_stride + (x >> 4) & w.cache.set_mask) * len(w.players)


@rule
def find_column(w: World, x: int, z: int) -> int:
    """Return the index in World.columns of the chunk that holds (x, z), or MISSING if it is not cached."""
    index, key = first_column_index(w, x, z), chunk_key(x, z)
    end = index + len(w.players)
    while w.columns[index].key != key:
        index += 1
        if index == end:
            return MISSING
    return index


@rule
def find_section(w: World, x: int, y: int, z: int) -> int:
    """Return the index in World.sections of the section that holds a block, or MISSING if it is not cached.

    Above and below the world it is AIR_SLOT.
    """
    if not 0 <= y < HEIGHT:
        return AIR_SLOT
    index = find_column(w, x, z)
    return MISSING if index == MISSING else w.columns[index].slots[y >> 4]


@rare_rule
def uncached_block(w: World, x: int, y: int, z: int) -> int:
    """Return a block's id from the edits or the base terrain, without the chunk cache. This is slow."""
    edit = find_edit(w, x, y, z)
    return block_at(w, x, y, z) if edit == NO_EDIT else edit & 255


@rule
def get_block(w: World, x: int, y: int, z: int) -> int:
    """Return the id of the block at a position, whether or not it is cached."""
    slot = find_section(w, x, y, z)
    return uncached_block(w, x, y, z) if slot == MISSING else w.sections[slot].cells[cell_index(x, y, z)]


@rule
def behaviour_in_row(w: World, x: int, y: int, z: int, length: int, behaviour: int) -> int:
    """Return a mask whose bit n, below `length`, is set if the block at (x + n, y, z) has a Behaviour."""
    mask, first = 0, 0
    while first < length:
        slot, end = find_section(w, x + first, y, z), min(length, (x + first | 15) + 1 - x)
        for n in range(first, end):
            block = (
                uncached_block(w, x + n, y, z) if slot == MISSING else w.sections[slot].cells[cell_index(x + n, y, z)]
            )
            mask |= int(w.content.blocks[block].behaviour == behaviour) << n
        first = end
    return mask


@rule
def prefetch_blocks(w: World, x: int, bottom: int, top: int, z: int) -> None:
    """Start to load the cached blocks at (x, z), from y = `bottom` to `top` inclusive, into a CPU's cache."""
    column = find_column(w, x, z)
    for y in range(max(bottom, 0), min(top + 1, HEIGHT) if column != MISSING else 0):
        prefetch_at(w.sections[max(w.columns[column].slots[y >> 4], AIR_SLOT)].cells, cell_index(x, y, z))


@rule
def gather_blocks(w: World, slots: Ints, x: Ints, y: Ints, z: Ints) -> Ints:
    """Return the block ids of a packet (SIMD vector) of positions, whose sections are cached in `slots`."""
    return gather(w.sections, slots << 10 | (y & 15) << 6 | (z & 15) << 2 | x >> 2 & 3) >> ((x & 3) << 3) & 255


@rule
def block_def_at(w: World, x: int, y: int, z: int) -> BlockDef:
    """Return the definition of the block at a position."""
    return w.content.blocks[get_block(w, x, y, z)]


@rare_rule
def get_data(w: World, x: int, y: int, z: int) -> int:
    """Return a block's data value, 0 to 15: its orientation, fluid level, growth stage or the like."""
    if not 0 <= y < HEIGHT:
        return 0
    edit = find_edit(w, x, y, z)
    return base_data(w, x, y, z) if edit == NO_EDIT else edit >> 8 & 15


@rule
def shape_of(w: World, block_def: BlockDef, data: int) -> Shape:
    """Return the shape that a type of block has with this data value."""
    return w.content.shapes[block_def.shape + (data if block_def.varies else 0)]


@optional
@rare_rule
def _fence_sides(w: World, x: int, y: int, z: int) -> int:
    """Return a bit for each side, numbered as in `side_neighbour`, that has a fence or an opaque cube to join."""
    sides = 0
    for side in range(4):
        side_x, side_z = side_neighbour(x, z, side)
        beside = block_def_at(w, side_x, y, side_z)
        sides |= int(beside.is_fence or is_opaque_cube(beside)) << side
    return sides


@rule
def shape_data(w: World, block_def: BlockDef, x: int, y: int, z: int) -> int:
    """Return what picks the shape of the block at a position: its data value or, for a fence, its neighbours."""
    if not block_def.varies:
        return 0
    return _fence_sides(w, x, y, z) if has_dimensions(w) and block_def.is_fence else get_data(w, x, y, z)


@rule
def shape_at(w: World, block_def: BlockDef, x: int, y: int, z: int) -> Shape:
    """Return the shape of the block at a position, given its definition."""
    return w.content.shapes[block_def.shape + shape_data(w, block_def, x, y, z)]


@rare_rule
def neighbour_def(w: World, x: int, y: int, z: int, face: int) -> BlockDef:
    """Return the definition of the neighbouring block across one Face."""
    x, y, z = face_neighbour(x, y, z, face)
    return block_def_at(w, x, y, z)


@rule
def is_opaque_cube(block_def: BlockDef) -> bool:
    """Return whether a type of block is a full cube that stops light."""
    return block_def.form == Form.CUBE and block_def.opacity == OPAQUE
