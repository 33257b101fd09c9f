"""Nether portal frames: measuring one, and asking for a check of the portals that a change may light or put out.

A frame is an upright rectangle of obsidian, along x or z, whose corners do not count. sim/blocks/portals.py runs the
checks.
"""

from voxelgym.content.ids import Block
from voxelgym.jit import optional, rare_rule, rule
from voxelgym.sim.blocks.schedule import CHECK_PORTAL, schedule
from voxelgym.sim.world.blocks import face_neighbour, get_block
from voxelgym.sim.world.dimensions import dimension_at
from voxelgym.state.dimensions import Dimension
from voxelgym.state.world import World

ALONG_X, ALONG_Z = 1, 2  # the data values of a portal block
LEAST_WIDTH, LEAST_HEIGHT, LONGEST_SIDE = 2, 3, 21  # of the inside of a frame

Frame = tuple[int, int, int, int, int, int]  # the x, y and z of its lowest inner cell, its axis, width and height
NO_FRAME = 0  # in place of a Frame's axis


@rule
def step_along(axis: int) -> tuple[int, int]:
    """Return the (dx, dz) from one cell of a portal to the next."""
    return int(axis != ALONG_Z), int(axis == ALONG_Z)


@rule
def _is_inner(block: int, lit: bool) -> bool:
    return block == Block.PORTAL if lit else block == Block.AIR or block == Block.FIRE


@rare_rule
def _cells_to_frame(w: World, x: int, y: int, z: int, dx: int, dy: int, dz: int, lit: bool) -> int:
    """Return how many inner cells, from this one on in a direction, lie before obsidian; 0 if none ends them."""
    for count in range(LONGEST_SIDE + 1):
        block = get_block(w, x + count * dx, y + count * dy, z + count * dz)
        if not _is_inner(block, lit):
            return count if block == Block.OBSIDIAN else 0
    return 0


@rule
def _is_whole(w: World, frame: Frame, lit: bool) -> bool:
    """Return whether a rectangle holds only inner cells, and has obsidian all round."""
    x, y, z, axis, width, height = frame
    dx, dz = step_along(axis)
    for row in range(height):
        if get_block(w, x - dx, y + row, z - dz) != Block.OBSIDIAN:
            return False
        if _cells_to_frame(w, x, y + row, z, dx, 0, dz, lit) != width:
            return False
    for end in range(2 * width):
        along = end >> 1
        if get_block(w, x + along * dx, y + height if end & 1 else y - 1, z + along * dz) != Block.OBSIDIAN:
            return False
    return True


@optional
@rare_rule
def find_frame(w: World, x: int, y: int, z: int, lit: bool) -> Frame:
    """Return the whole frame round a cell: one full of portal if `lit`, and otherwise of air and fire.

    If there is none, as there never is in the End, the axis is NO_FRAME.
    """
    down = 0 if dimension_at(x) == Dimension.END else _cells_to_frame(w, x, y, z, 0, -1, 0, lit)
    y -= down - 1
    for axis in range(ALONG_X, ALONG_Z + 1 if down > 0 else 0):
        dx, dz = step_along(axis)
        back = _cells_to_frame(w, x, y, z, -dx, 0, -dz, lit) - 1
        if back >= 0:
            first_x, first_z = x - back * dx, z - back * dz
            width = _cells_to_frame(w, first_x, y, first_z, dx, 0, dz, lit)
            height = _cells_to_frame(w, x, y, z, 0, 1, 0, lit)
            frame = first_x, y, first_z, axis, width, height
            if width >= LEAST_WIDTH and height >= LEAST_HEIGHT and _is_whole(w, frame, lit):
                return frame
    return x, y, z, NO_FRAME, 0, 0


@optional
@rule
def may_light_portal(w: World, x: int, y: int, z: int) -> bool:
    """Return whether a fire has obsidian under it, with only air and fire between. It is a quick test for a frame."""
    return _cells_to_frame(w, x, y, z, 0, -1, 0, False) > 0


@rule
def may_break_portal(old: int, block: int) -> bool:
    """Return whether replacing one block by another may put out a portal beside it."""
    return (old == Block.OBSIDIAN or old == Block.PORTAL) and block != old


@optional
@rare_rule
def wake_portal(w: World, x: int, y: int, z: int) -> None:
    """Schedule a check of a block, if it is portal."""
    if get_block(w, x, y, z) == Block.PORTAL:
        schedule(w, x, y, z, CHECK_PORTAL, 0)


@optional
@rare_rule
def wake_portals_beside(w: World, x: int, y: int, z: int) -> None:
    """Schedule a check of each portal block next to a cell that has lost its obsidian or portal."""
    for face in range(6):
        next_x, next_y, next_z = face_neighbour(x, y, z, face)
        wake_portal(w, next_x, next_y, next_z)
