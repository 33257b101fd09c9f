"""Placing blocks."""

from voxelgym.content.tables import BlockRow, Form, Group
from voxelgym.jit import rule
from voxelgym.sim.items.aiming import Aim
from voxelgym.sim.items.inventory import part_with
from voxelgym.sim.physics.collision import bounds_of, overlap, placed
from voxelgym.sim.physics.rays import NEVER, NOBODY
from voxelgym.sim.world.blocks import beyond_face, block_row
from voxelgym.sim.world.editing import set_block
from voxelgym.state.entity import Player, Stack
from voxelgym.state.world import World


@rule
def _creature_in_the_way(w: World, row: BlockRow, x: int, y: int, z: int) -> bool:
    shape = w.content.shapes[row.shape]
    for index in range(w.state.entity_end):
        e = w.entities[index]
        if w.content.kinds[e.kind].group != Group.OBJECT:
            for part in range(shape.count):
                if overlap(bounds_of(w, e), placed(shape.boxes[part], x, y, z)):
                    return True
    return False


@rule
def place(w: World, player: Player, stack: Stack, aim: Aim) -> bool:
    """Puts one block of the stack against the face under the crosshair."""
    distance, creature, x, y, z, face = aim
    block = w.content.items[stack.item].block
    if block == 0 or distance == NEVER or creature != NOBODY:
        return False
    x, y, z = beyond_face(x, y, z, face)
    row, there = w.content.blocks[block], block_row(w, x, y, z).form
    if row.solid:
        fits = there <= Form.FLUID and not _creature_in_the_way(w, row, x, y, z)
    else:
        fits = there == Form.NONE and block_row(w, x, y - 1, z).form == Form.CUBE
    if not fits or not set_block(w, x, y, z, block, 0):
        return False
    part_with(player, stack, 1)
    return True
