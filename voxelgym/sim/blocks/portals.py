"""Lighting Nether portals and putting them out: the block update CHECK_PORTAL, which runs however far players are.

A portal is checked only when obsidian or portal beside it is lost, so portal blocks that a user writes with no frame
stay. sim/entities/portal_travel.py moves the bodies that stand in them.
"""

from voxelgym.content.ids import Block
from voxelgym.content.tables import Behaviour
from voxelgym.jit import optional, rare_rule, rule
from voxelgym.sim.blocks.neighbour_updates import FIRE_DELAY, wake_neighbours
from voxelgym.sim.blocks.portal_frames import LONGEST_SIDE, NO_FRAME, Frame, find_frame, step_along, wake_portal
from voxelgym.sim.blocks.schedule import schedule
from voxelgym.sim.world.blocks import get_block, side_neighbour
from voxelgym.sim.world.set_block import set_block
from voxelgym.state.world import World


@rule
def _light(w: World, frame: Frame) -> None:
    """Fill a frame with portal. The largest costs less effort than the dearest update of state/capacity.py."""
    x, y, z, axis, width, height = frame
    dx, dz = step_along(axis)
    for row in range(height):
        for along in range(width):
            set_block(w, x + along * dx, y + row, z + along * dz, Block.PORTAL, axis)


@rule
def _put_out_column(w: World, x: int, y: int, z: int) -> None:
    """Clear the portal blocks above and below one, and schedule one check for each column of them that they touch."""
    while get_block(w, x, y - 1, z) == Block.PORTAL:
        y -= 1
    top = y
    while top < y + LONGEST_SIDE and get_block(w, x, top, z) == Block.PORTAL:
        set_block(w, x, top, z, Block.AIR, 0)
        top += 1
    wake_portal(w, x, top, z)
    for row in range(y, top):
        wake_neighbours(w, x, row, z)
        for side in range(4):
            side_x, side_z = side_neighbour(x, z, side)
            if row == y or get_block(w, side_x, row - 1, side_z) != Block.PORTAL:
                wake_portal(w, side_x, row, side_z)


@optional
@rare_rule
def check_portal(w: World, x: int, y: int, z: int) -> None:
    """Light the whole frame that a fire is in, or start to put out a portal that is not whole."""
    block = get_block(w, x, y, z)
    if block != Block.FIRE and block != Block.PORTAL:
        return
    frame = find_frame(w, x, y, z, block == Block.PORTAL)
    if block == Block.PORTAL:
        if frame[3] == NO_FRAME:
            _put_out_column(w, x, y, z)
    elif frame[3] == NO_FRAME:
        schedule(w, x, y, z, Behaviour.FIRE, FIRE_DELAY)
    else:
        _light(w, frame)
