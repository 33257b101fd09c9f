"""Reading blocks: from the cache where it has them, and otherwise from the edits and the base."""

from voxelgym.content.tables import OPAQUE, BlockDef, Form, Shape
from voxelgym.jit import rare_rule, rule
from voxelgym.jit.packets import Ints, gather
from voxelgym.sim.world.edits import NO_EDIT, cell_index, chunk_key, find_edit
from voxelgym.sim.world.saved_map import base_data
from voxelgym.sim.worldgen.base import block_at
from voxelgym.state.world import AIR_SLOT, HEIGHT, MISSING, World


@rule
def beyond_face(x: int, y: int, z: int, face: int) -> tuple[int, int, int]:
    """The cell on the other side of one Face of a block."""
    step, axis = 2 * (face & 1) - 1, face >> 1
    return x + step * int(axis == 0), y + step * int(axis == 1), z + step * int(axis == 2)


@rule
def beside(x: int, z: int, side: int) -> tuple[int, int]:
    """The cell on one of four sides: west, east, north or south."""
    step = 2 * (side & 1) - 1
    return (x, z + step) if side & 2 else (x + step, z)


@rule
def first_place(w: World, x: int, z: int) -> int:
    """The first of the places in World.columns where a block's column may be. There is one for each player."""
    bits = w.cache.window_bits
    mask = (1 << bits) - 1
    return ((z >> 4 & mask) << bits | x >> 4 & mask) * len(w.players)


@rule
def find_column(w: World, x: int, z: int) -> int:
    place, key = first_place(w, x, z), chunk_key(x, z)
    end = place + len(w.players)
    while w.columns[place].key != key:
        place += 1
        if place == end:
            return MISSING
    return place


@rule
def find_section(w: World, x: int, y: int, z: int) -> int:
    """The slot of the section that holds a block."""
    if not 0 <= y < HEIGHT:
        return AIR_SLOT
    place = find_column(w, x, z)
    return MISSING if place == MISSING else w.columns[place].slots[y >> 4]


@rare_rule
def uncached_block(w: World, x: int, y: int, z: int) -> int:
    edit = find_edit(w, x, y, z)
    return block_at(w, x, y, z) if edit == NO_EDIT else edit & 255


@rule
def get_block(w: World, x: int, y: int, z: int) -> int:
    slot = find_section(w, x, y, z)
    return uncached_block(w, x, y, z) if slot == MISSING else w.sections[slot].cells[cell_index(x, y, z)]


@rule
def gather_blocks(w: World, slots: Ints, x: Ints, y: Ints, z: Ints) -> Ints:
    """For a packet of cells, whose sections are in these slots."""
    return gather(w.sections, slots << 10 | (y & 15) << 6 | (z & 15) << 2 | x >> 2 & 3) >> ((x & 3) << 3) & 255


@rule
def block_def_at(w: World, x: int, y: int, z: int) -> BlockDef:
    return w.content.blocks[get_block(w, x, y, z)]


@rare_rule
def get_data(w: World, x: int, y: int, z: int) -> int:
    if not 0 <= y < HEIGHT:
        return 0
    edit = find_edit(w, x, y, z)
    return base_data(w, x, y, z) if edit == NO_EDIT else edit >> 8 & 15


@rule
def shape_of(w: World, row: BlockDef, data: int) -> Shape:
    return w.content.shapes[row.shape + (data if row.varies else 0)]


@rule
def shape_at(w: World, row: BlockDef, x: int, y: int, z: int) -> Shape:
    """The shape of the block at a place, whose row is already known."""
    return w.content.shapes[row.shape + (get_data(w, x, y, z) if row.varies else 0)]


@rare_rule
def row_beyond(w: World, x: int, y: int, z: int, face: int) -> BlockDef:
    x, y, z = beyond_face(x, y, z, face)
    return block_def_at(w, x, y, z)


@rule
def is_opaque_cube(row: BlockDef) -> bool:
    """Whether it is a whole cube that cannot be seen through."""
    return row.form == Form.CUBE and row.opacity == OPAQUE
