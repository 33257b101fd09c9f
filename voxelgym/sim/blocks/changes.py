"""Changing a block in play, with all that follows from it."""

from voxelgym.content.ids import Block, Item
from voxelgym.content.tables import NO_FACE, SECOND_HALF, Behaviour, BlockDef
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.blocks.containers import is_treasure_chest, open_container, spill_container
from voxelgym.sim.blocks.neighbour_updates import RIPE, signal, wake, wake_leaves, wake_neighbours
from voxelgym.sim.blocks.schedule import schedule
from voxelgym.sim.entities.drops import drop_item, pile_up
from voxelgym.sim.rng import RngStream, randint, rng_place, uniform
from voxelgym.sim.world.blocks import beyond_face, block_def_at, get_block, get_data, shape_at
from voxelgym.sim.world.editing import set_block
from voxelgym.state.world import World


@rare_rule
def _replace(w: World, x: int, y: int, z: int, old: int, block: int, data: int) -> bool:
    if not set_block(w, x, y, z, block, data):
        return False
    was, now = w.content.blocks[old].behaviour, w.content.blocks[block].behaviour
    if was != now and was >= Behaviour.CHEST:
        spill_container(w, x, y, z)
    if old == Block.LOG:
        wake_leaves(w, x, y, z)
    wake(w, x, y, z, True)
    beside = wake_neighbours(w, x, y, z)
    reshaped = w.content.blocks[old].opacity != w.content.blocks[block].opacity
    if max(was, now) >= Behaviour.WIRE or (beside >= Behaviour.WIRE and reshaped):
        signal(w, x, y, z, True)
    elif now >= Behaviour.DOOR and was != now:
        schedule(w, x, y, z, now, 0)
    return True


@rare_rule
def change_block(w: World, x: int, y: int, z: int, block: int, data: int) -> bool:
    """Sets a block and wakes its neighbours. A container spills, and half of a door or a bed takes the other along."""
    old = get_block(w, x, y, z)
    partner = shape_at(w, w.content.blocks[old], x, y, z).partner
    if old == Block.CHEST and is_treasure_chest(w, x, y, z):
        open_container(w, x, y, z, Behaviour.CHEST)
    if not _replace(w, x, y, z, old, block, data):
        return False
    if partner != NO_FACE:
        x, y, z = beyond_face(x, y, z, partner)
        if get_block(w, x, y, z) == old:
            _replace(w, x, y, z, old, block if block == old else Block.AIR, data ^ SECOND_HALF if block == old else 0)
    return True


@rule
def _drop_harvest(w: World, stage: int, x: int, y: int, z: int) -> None:
    seeds = 0
    for draw in range(3):
        seeds += randint(rng_place(w, RngStream.LOOT, x, y, z, draw), 0, 14) <= stage
    drop_item(w, Item.WHEAT, int(stage >= RIPE), 0, x + 0.5, y + 0.25, z + 0.5)
    drop_item(w, Item.SEEDS, seeds, 0, x + 0.5, y + 0.25, z + 0.5)


@rare_rule
def drop_loot(w: World, row: BlockDef, x: int, y: int, z: int, first_pile: int) -> None:
    """It joins a stack whose serial is `first_pile` or later, if one has room."""
    roll = uniform(rng_place(w, RngStream.LOOT, x, y, z, 0))
    for index in range(len(row.drops)):
        drop = row.drops[index]
        if 0.0 <= roll < drop.chance:
            count = randint(rng_place(w, RngStream.LOOT, x, y, z, 1), drop.least, drop.most)
            drop_item(w, drop.item, count - pile_up(w, drop.item, count, first_pile), 0, x + 0.5, y + 0.25, z + 0.5)
        roll -= drop.chance


@rare_rule
def break_block(w: World, x: int, y: int, z: int, drops: bool) -> bool:
    row, data = block_def_at(w, x, y, z), get_data(w, x, y, z)
    if not change_block(w, x, y, z, Block.AIR, 0):
        return False
    if drops and row.behaviour == Behaviour.CROP:
        _drop_harvest(w, data, x, y, z)
    elif drops:
        drop_loot(w, row, x, y, z, w.state.next_serial)
    return True
