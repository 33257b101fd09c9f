"""Change or break a block during play, with the consequences: neighbour updates, emptied containers and item drops."""

from voxelgym.content.ids import BLOCK_IDS, Block, Item
from voxelgym.content.tables import NO_FACE, SECOND_HALF, Behaviour, BlockDef
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.blocks.containers import is_treasure_chest, open_container, spill_container
from voxelgym.sim.blocks.neighbour_updates import RIPE, wake, wake_leaves, wake_neighbours, wake_redstone
from voxelgym.sim.blocks.portal_frames import may_break_portal, wake_portals_beside
from voxelgym.sim.blocks.schedule import schedule
from voxelgym.sim.entities.drops import add_to_recent_drop, drop_item
from voxelgym.sim.rng import RngStream, randint, rng_cell_tick, uniform
from voxelgym.sim.world.blocks import block_def_at, face_neighbour, get_block, get_data, shape_at
from voxelgym.sim.world.dimensions import has_dimensions
from voxelgym.sim.world.set_block import set_block
from voxelgym.state.world import World


@rare_rule
def _replace(w: World, x: int, y: int, z: int, old: int, block: int, data: int) -> bool:
    """Replace the block `old` in one cell, and wake the blocks, leaves and redstone that this may affect."""
    if not set_block(w, x, y, z, block, data):
        return False
    was, now = w.content.blocks[old].behaviour, w.content.blocks[block].behaviour
    if was != now and was >= Behaviour.CHEST:
        spill_container(w, x, y, z)
    if w.content.blocks[old].counts_as == Block.LOG:
        wake_leaves(w, x, y, z)
    if has_dimensions(w) and may_break_portal(old, block):
        wake_portals_beside(w, x, y, z)
    wake(w, x, y, z, True)
    highest_neighbour = wake_neighbours(w, x, y, z)
    opacity_changed = w.content.blocks[old].opacity != w.content.blocks[block].opacity
    if max(was, now) >= Behaviour.WIRE or (highest_neighbour >= Behaviour.WIRE and opacity_changed):
        wake_redstone(w, x, y, z, True)
    elif now >= Behaviour.DOOR and was != now:
        schedule(w, x, y, z, now, 0)
    return True


@rare_rule
def change_block(w: World, x: int, y: int, z: int, block: int, data: int) -> bool:
    """Set a block and wake its neighbours. Returns False if `set_block` refuses.

    A container that is replaced drops its contents. The other half of a door or a bed is changed or removed to match.
    """
    old = get_block(w, x, y, z)
    partner = shape_at(w, w.content.blocks[old], x, y, z).partner
    if old == Block.CHEST and is_treasure_chest(w, x, y, z):
        open_container(w, x, y, z, Behaviour.CHEST)
    if not _replace(w, x, y, z, old, block, data):
        return False
    if partner != NO_FACE:
        x, y, z = face_neighbour(x, y, z, partner)
        if get_block(w, x, y, z) == old:
            _replace(w, x, y, z, old, block if block == old else Block.AIR, data ^ SECOND_HALF if block == old else 0)
    return True


@rule
def _drop_harvest(w: World, stage: int, x: int, y: int, z: int) -> None:
    """Drop a crop's yield: one wheat if it is ripe, and 0 to 3 seeds, more at later growth stages."""
    seeds = 0
    for draw in range(3):
        seeds += randint(rng_cell_tick(w, RngStream.LOOT, x, y, z, draw), 0, 14) <= stage
    drop_item(w, Item.WHEAT, int(stage >= RIPE), 0, x + 0.5, y + 0.25, z + 0.5)
    drop_item(w, Item.SEEDS, seeds, 0, x + 0.5, y + 0.25, z + 0.5)


@rare_rule
def drop_loot(w: World, block_def: BlockDef, x: int, y: int, z: int, first_pile: int) -> None:
    """Drop the items of a broken block: at most one entry of its `drops`, chosen by their chances.

    Unless the task tells species apart, a birch log drops as a plain log, and so on.

    They merge into dropped stacks whose serial is `first_pile` or later, if those have room.
    """
    roll = uniform(rng_cell_tick(w, RngStream.LOOT, x, y, z, 0))
    for index in range(len(block_def.drops)):
        drop = block_def.drops[index]
        if 0.0 <= roll < drop.chance:
            count = randint(rng_cell_tick(w, RngStream.LOOT, x, y, z, 1), drop.least, drop.most)
            item = drop.item if w.task.species or drop.item >= BLOCK_IDS else w.content.blocks[drop.item].counts_as
            drop_item(w, item, count - add_to_recent_drop(w, item, count, first_pile), 0, x + 0.5, y + 0.25, z + 0.5)
        roll -= drop.chance


@rare_rule
def break_block(w: World, x: int, y: int, z: int, drops: bool) -> bool:
    """Replace a block with air and, if `drops`, drop its items. Returns False if `set_block` refuses."""
    block_def, data = block_def_at(w, x, y, z), get_data(w, x, y, z)
    if not change_block(w, x, y, z, Block.AIR, 0):
        return False
    if drops and block_def.behaviour == Behaviour.CROP:
        _drop_harvest(w, data, x, y, z)
    elif drops:
        drop_loot(w, block_def, x, y, z, w.state.next_serial)
    return True
