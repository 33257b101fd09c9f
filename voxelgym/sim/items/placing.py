"""Placing blocks, and whatever else an item puts in a cell: seeds, fluids and fire."""

from voxelgym.content.ids import Block
from voxelgym.content.tables import CANNOT_PLACE, NO_FACE, SECOND_HALF, Behaviour, BlockDef, Face, Form, Group, Shape
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.angles import facing_quarter
from voxelgym.sim.blocks.changes import break_block, change_block
from voxelgym.sim.blocks.fire import neighbour_flammability
from voxelgym.sim.blocks.neighbour_updates import MELTING_LIGHT, PLACED_LEAVES, is_supported, wake_ice
from voxelgym.sim.blocks.portal_frames import NO_FRAME, find_frame
from voxelgym.sim.events import record_event, record_placed
from voxelgym.sim.goals.counting import count_built
from voxelgym.sim.items.aiming import Aim, is_on_block
from voxelgym.sim.items.receiving import exchange_item
from voxelgym.sim.items.stacks import wear_down
from voxelgym.sim.physics.collision import block_bounds, bounds_of, overlap
from voxelgym.sim.physics.dragon_parts import is_dragon
from voxelgym.sim.players import has_vanished
from voxelgym.sim.world.blocks import block_def_at, face_neighbour, get_block, get_data, shape_of
from voxelgym.sim.world.dimensions import has_dimensions, is_in_nether
from voxelgym.sim.worldgen.heightmap import is_buildable
from voxelgym.state.entity import Stack
from voxelgym.state.events import Event
from voxelgym.state.task import Terrain
from voxelgym.state.world import World

Placement = tuple[int, int, int, int, int]  # the block (AIR if it cannot be placed), its data value, x, y and z


@rule
def _creature_in_the_way(w: World, shape: Shape, x: int, y: int, z: int) -> bool:
    for index in range(w.state.entity_end):
        e = w.entities[index]
        if w.content.kinds[e.kind].group >= Group.VEHICLE and not has_vanished(e) and not is_dragon(w, e):
            for part in range(shape.count):
                if overlap(bounds_of(w, e), block_bounds(shape.boxes[part], x, y, z)):
                    return True
    return False


@rule
def _is_portal(w: World, x: int, y: int, z: int) -> bool:
    return has_dimensions(w) and get_block(w, x, y, z) == Block.PORTAL


@rule
def _is_in_frame(w: World, x: int, y: int, z: int) -> bool:
    """Return whether fire in a cell lights a Nether portal."""
    return has_dimensions(w) and find_frame(w, x, y, z, False)[3] != NO_FRAME


@rule
def _has_space(w: World, block_def: BlockDef, x: int, y: int, z: int) -> bool:
    """Return whether what is in a cell may be replaced by this block."""
    existing = block_def_at(w, x, y, z)
    if block_def.form == Form.FLUID:
        full = existing.behaviour == block_def.behaviour and get_data(w, x, y, z) == 0
        return (existing.yields or existing.fragile or _is_portal(w, x, y, z)) and not full
    if block_def.behaviour == Behaviour.FIRE:
        return existing.form == Form.NONE and (
            block_def_at(w, x, y - 1, z).solid or neighbour_flammability(w, x, y, z) > 0 or _is_in_frame(w, x, y, z)
        )
    return existing.yields and not (block_def.fragile and existing.form == Form.FLUID)


@rare_rule
def _fits(w: World, block: int, data: int, x: int, y: int, z: int) -> bool:
    """Return whether a block can go in a cell: it is buildable, free and supported, with no creature in the way."""
    block_def = w.content.blocks[block]
    shape = shape_of(w, block_def, data)
    if not is_buildable(w, x, y, z) or not (block == Block.DOUBLE_SLAB or _has_space(w, block_def, x, y, z)):
        return False
    return is_supported(w, block_def, shape, x, y, z) and not (
        block_def.solid and _creature_in_the_way(w, shape, x, y, z)
    )


@rare_rule
def placement(w: World, index: int, item: int, aim: Aim) -> Placement:
    """Return what placing an item would put against the face under the crosshair, and where. Nothing changes."""
    _, _, x, y, z, face = aim
    block = w.content.items[item].block
    if block == Block.AIR or not is_on_block(aim):
        return Block.AIR, 0, x, y, z
    if block_def_at(w, x, y, z).yields or (w.content.blocks[block].form == Form.FLUID and _is_portal(w, x, y, z)):
        face = Face.TOP
    elif not (block == Block.SLAB and face == Face.TOP and get_block(w, x, y, z) == Block.SLAB):
        x, y, z = face_neighbour(x, y, z, face)
    if block == Block.SLAB and get_block(w, x, y, z) == Block.SLAB:
        block = Block.DOUBLE_SLAB
    block_def = w.content.blocks[block]
    data = (
        PLACED_LEAVES
        if block_def.behaviour == Behaviour.LEAVES
        else block_def.placed[4 * face + (facing_quarter(w.entities[index].yaw) & 3)]
    )
    fits = data != CANNOT_PLACE and _fits(w, block, data, x, y, z)
    if fits and shape_of(w, block_def, data).partner != NO_FACE:
        other_x, other_y, other_z = face_neighbour(x, y, z, shape_of(w, block_def, data).partner)
        fits = _fits(w, block, data | SECOND_HALF, other_x, other_y, other_z)
    return block if fits else Block.AIR, data, x, y, z


@rare_rule
def place(w: World, index: int, stack: Stack, aim: Aim) -> bool:
    """Place one item of a stack where player `index` aims, with both halves of a door or bed. Return whether it did."""
    block, data, x, y, z = placement(w, index, stack.item, aim)
    if block == Block.AIR:
        return False
    block_def, item = w.content.blocks[block], w.content.items[stack.item]
    if is_in_nether(x) and block_def.behaviour == Behaviour.WATER:  # it boils away
        exchange_item(w, index, stack, item.leaves, True)
        return True
    if block_def.form == Form.FLUID and block_def_at(w, x, y, z).fragile:
        break_block(w, x, y, z, True)
    if not change_block(w, x, y, z, block, data):
        return False
    if shape_of(w, block_def, data).partner != NO_FACE:
        x, y, z = face_neighbour(x, y, z, shape_of(w, block_def, data).partner)
        change_block(w, x, y, z, block, data | SECOND_HALF)
    if block_def.emits > MELTING_LIGHT and (w.task.terrain == Terrain.BIOMES or w.map.is_open):  # other ice is awake
        wake_ice(w, x, y, z, block_def.emits)
    record_placed(w, w.players[index], stack.item)
    if block == Block.FIRE and _is_in_frame(w, x, y, z):
        record_event(w, w.players[index], Event.OPENED, Block.PORTAL, 1.0)
    if len(w.task.grammar):
        count_built(w, index, x, y, z)
    if item.durability > 0:
        wear_down(w, stack, 1)
    else:
        exchange_item(w, index, stack, item.leaves, True)
    return True
