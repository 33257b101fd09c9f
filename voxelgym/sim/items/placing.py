"""Placing blocks, and whatever else an item puts down: seeds, fluids and fire."""

from voxelgym.content.ids import Block
from voxelgym.content.tables import CANNOT_PLACE, NO_FACE, SECOND_HALF, Behaviour, BlockDef, Face, Form, Group, Shape
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.angles import facing_quarter
from voxelgym.sim.blocks.changes import break_block, change_block
from voxelgym.sim.blocks.fire import catch_chance
from voxelgym.sim.blocks.neighbour_updates import PLACED_LEAVES, is_supported
from voxelgym.sim.events import note_placed
from voxelgym.sim.items.aiming import Aim, is_on_block
from voxelgym.sim.items.receiving import exchange
from voxelgym.sim.items.stacks import wear_down
from voxelgym.sim.physics.collision import bounds_of, overlap, placed
from voxelgym.sim.players import has_vanished
from voxelgym.sim.world.blocks import beyond_face, block_def_at, get_block, get_data, shape_of
from voxelgym.sim.worldgen.heightmap import is_buildable
from voxelgym.state.entity import Stack
from voxelgym.state.world import World

Placement = tuple[int, int, int, int, int]  # the block, which is air if it cannot be done; its data; x, y and z


@rule
def _creature_in_the_way(w: World, shape: Shape, x: int, y: int, z: int) -> bool:
    for index in range(w.state.entity_end):
        e = w.entities[index]
        if w.content.kinds[e.kind].group >= Group.VEHICLE and not has_vanished(e):
            for part in range(shape.count):
                if overlap(bounds_of(w, e), placed(shape.boxes[part], x, y, z)):
                    return True
    return False


@rule
def _has_space(w: World, row: BlockDef, x: int, y: int, z: int) -> bool:
    there = block_def_at(w, x, y, z)
    if row.form == Form.FLUID:
        full = there.behaviour == row.behaviour and get_data(w, x, y, z) == 0
        return (there.yields or there.fragile) and not full
    if row.behaviour == Behaviour.FIRE:
        return there.form == Form.NONE and (block_def_at(w, x, y - 1, z).solid or catch_chance(w, x, y, z) > 0)
    return there.yields and not (row.fragile and there.form == Form.FLUID)


@rare_rule
def _fits(w: World, block: int, data: int, x: int, y: int, z: int) -> bool:
    row = w.content.blocks[block]
    shape = shape_of(w, row, data)
    if not is_buildable(w, x, y, z) or not (block == Block.DOUBLE_SLAB or _has_space(w, row, x, y, z)):
        return False
    return is_supported(w, row, shape, x, y, z) and not (row.solid and _creature_in_the_way(w, shape, x, y, z))


@rare_rule
def placement(w: World, index: int, item: int, aim: Aim) -> Placement:
    """What placing an item would put against the face under the crosshair."""
    _, _, x, y, z, face = aim
    block = w.content.items[item].block
    if block == Block.AIR or not is_on_block(aim):
        return Block.AIR, 0, x, y, z
    if block_def_at(w, x, y, z).yields:
        face = Face.TOP
    elif not (block == Block.SLAB and face == Face.TOP and get_block(w, x, y, z) == Block.SLAB):
        x, y, z = beyond_face(x, y, z, face)
    if block == Block.SLAB and get_block(w, x, y, z) == Block.SLAB:
        block = Block.DOUBLE_SLAB
    row = w.content.blocks[block]
    data = (
        PLACED_LEAVES if block == Block.LEAVES else row.placed[4 * face + (facing_quarter(w.entities[index].yaw) & 3)]
    )
    fits = data != CANNOT_PLACE and _fits(w, block, data, x, y, z)
    if fits and shape_of(w, row, data).partner != NO_FACE:
        other_x, other_y, other_z = beyond_face(x, y, z, shape_of(w, row, data).partner)
        fits = _fits(w, block, data | SECOND_HALF, other_x, other_y, other_z)
    return block if fits else Block.AIR, data, x, y, z


@rare_rule
def place(w: World, index: int, stack: Stack, aim: Aim) -> bool:
    block, data, x, y, z = placement(w, index, stack.item, aim)
    if block == Block.AIR:
        return False
    row, item = w.content.blocks[block], w.content.items[stack.item]
    if row.form == Form.FLUID and block_def_at(w, x, y, z).fragile:
        break_block(w, x, y, z, True)
    if not change_block(w, x, y, z, block, data):
        return False
    if shape_of(w, row, data).partner != NO_FACE:
        x, y, z = beyond_face(x, y, z, shape_of(w, row, data).partner)
        change_block(w, x, y, z, block, data | SECOND_HALF)
    note_placed(w, w.players[index], stack.item)
    if item.durability > 0:
        wear_down(w, stack, 1)
    else:
        exchange(w, index, stack, item.leaves, True)
    return True
