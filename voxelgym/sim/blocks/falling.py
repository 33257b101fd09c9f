"""Falling blocks: sand and gravel fall as entities, and turn back into blocks where they land."""

from voxelgym.content.ids import Block, Kind
from voxelgym.jit import floor, rare_rule, rule
from voxelgym.sim.blocks.changes import change_block
from voxelgym.sim.entities.drops import drop_item
from voxelgym.sim.entities.pool import NO_SLOT, add_entity
from voxelgym.sim.world.blocks import block_def_at, get_block
from voxelgym.state.entity import Entity
from voxelgym.state.world import World


@rule
def start_falling(w: World, x: int, y: int, z: int) -> None:
    """Turn a block into a falling-block entity, if the block below it is replaceable, such as air or a fluid."""
    block = get_block(w, x, y, z)
    if block_def_at(w, x, y - 1, z).yields and change_block(w, x, y, z, Block.AIR, 0):
        index = add_entity(w, Kind.FALLING_BLOCK, x + 0.5, y, z + 0.5)
        if index != NO_SLOT:
            w.entities[index].stack.item, w.entities[index].stack.count = block, 1


@rare_rule
def land_falling_block(w: World, e: Entity) -> None:
    """Turn a falling block that has landed back into a block, and remove one that has fallen out of the world.

    If its cell is taken, by a slab or a torch for example, it drops as an item.
    """
    x, y, z = floor(e.x), floor(e.y + 0.01), floor(e.z)
    if e.on_ground and block_def_at(w, x, y, z).solid and e.y < y + 0.01:  # another landed here in this tick
        y += 1
    if e.on_ground and not (block_def_at(w, x, y, z).yields and change_block(w, x, y, z, e.stack.item, 0)):
        drop_item(w, e.stack.item, 1, 0, e.x, e.y + 0.25, e.z)
    e.removed = e.on_ground or y < -1
