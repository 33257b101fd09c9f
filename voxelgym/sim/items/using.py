"""The use verb (right click): operate the block or entity under the crosshair, or else use the held item.

That covers doors, switches, beds, eating, drawing the bow, buckets, hoes, armour, throwing and placing.
"""

from voxelgym.content.ids import Block, Item
from voxelgym.content.tables import DOOR_OPEN, Behaviour, Face, Form, Group, ItemDef, Tool
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.blocks.changes import change_block
from voxelgym.sim.blocks.growth import WETTEST, is_watered
from voxelgym.sim.blocks.redstone_power import SWITCHED_ON
from voxelgym.sim.blocks.tnt import explode_bed, light_tnt
from voxelgym.sim.body.hunger import can_eat, feed
from voxelgym.sim.body.sleep import try_sleep
from voxelgym.sim.dragon.egg import is_dragon_egg, jump_egg
from voxelgym.sim.entities.drops import drop_item
from voxelgym.sim.events import record_event, record_recovered
from voxelgym.sim.items.aiming import BLOCK_REACH, Aim, aim_of, is_on_block, view_ray
from voxelgym.sim.items.inventory import can_wear, held_stack, wear_armour
from voxelgym.sim.items.placing import place
from voxelgym.sim.items.receiving import exchange_item
from voxelgym.sim.items.shooting import FULL_DRAW, can_draw, throw
from voxelgym.sim.items.stacks import wear_down
from voxelgym.sim.items.use_entity import place_entity, use_entity
from voxelgym.sim.physics.raycast import NEVER, RayFilter, hit_block
from voxelgym.sim.rng import RngStream, rng_cell_tick
from voxelgym.sim.world.blocks import block_def_at, get_block, get_data
from voxelgym.sim.world.dimensions import is_cell_beyond_overworld
from voxelgym.state.entity import NOBODY
from voxelgym.state.events import Event
from voxelgym.state.world import World

EATING_TICKS = 32
_USE_INTERVAL = 4  # ticks between uses while it is held


@rule
def _is_interactive(behaviour: int) -> bool:
    return behaviour in (Behaviour.DOOR, Behaviour.LEVER, Behaviour.BUTTON, Behaviour.BED)


@rule
def _use_block(w: World, index: int, x: int, y: int, z: int) -> None:
    """Lie down in a bed or, beyond the overworld, set it off; press a button; or toggle a lever or a door."""
    block, data = get_block(w, x, y, z), get_data(w, x, y, z)
    if block == Block.BED and is_cell_beyond_overworld(x):
        explode_bed(w, index, x, y, z)
    elif block == Block.BED:
        try_sleep(w, index, x, y, z)
    elif block == Block.BUTTON:
        change_block(w, x, y, z, block, data | SWITCHED_ON)
    else:
        change_block(w, x, y, z, block, data ^ (SWITCHED_ON if block == Block.LEVER else DOOR_OPEN))


@rule
def _fill_bucket(w: World, index: int) -> bool:
    """Scoop up the source of water or lava under the crosshair. Return whether there was one."""
    distance, x, y, z, _ = hit_block(w, view_ray(w, index), BLOCK_REACH, RayFilter.SOURCES)
    block_def = block_def_at(w, x, y, z)
    if distance == NEVER or block_def.form != Form.FLUID or not change_block(w, x, y, z, Block.AIR, 0):
        return False
    full = Item.WATER_BUCKET if block_def.behaviour == Behaviour.WATER else Item.LAVA_BUCKET
    exchange_item(w, index, held_stack(w.players[index]), full, True)
    record_recovered(w, full, 1)
    return True


@rule
def _till(w: World, index: int, aim: Aim) -> bool:
    """Turn the aimed grass or dirt into farmland, and return whether it did. Grass drops seeds one time in 8."""
    _, _, x, y, z, face = aim
    soil = get_block(w, x, y, z)
    if (soil != Block.GRASS and soil != Block.DIRT) or face == Face.BOTTOM or get_block(w, x, y + 1, z) != Block.AIR:
        return False
    change_block(w, x, y, z, Block.FARMLAND, WETTEST if is_watered(w, x, y, z) else 0)
    wear_down(w, held_stack(w.players[index]), 1)
    record_event(w, w.players[index], Event.TILLED, 0, 1.0)
    if soil == Block.GRASS and rng_cell_tick(w, RngStream.LOOT, x, y, z, 0) & 7 == 0:
        drop_item(w, Item.SEEDS, 1, 0, x + 0.5, y + 1.1, z + 0.5)
    return True


@rule
def _use_item(w: World, index: int, aim: Aim, on_block: bool) -> bool:
    """Use a held item that acts at once, and return whether anything happened."""
    player = w.players[index]
    item = held_stack(player).item
    if can_wear(w, player, item):
        wear_armour(w, player, item)
        return True
    if item == Item.BUCKET:
        return _fill_bucket(w, index)
    if w.content.items[item].tool == Tool.HOE:
        return on_block and _till(w, index, aim)
    if item == Item.FLINT_AND_STEEL and on_block and get_block(w, aim[2], aim[3], aim[4]) == Block.TNT:
        light_tnt(w, aim[2], aim[3], aim[4], False)
        wear_down(w, held_stack(player), 1)
        return True
    kind = w.content.items[item].spawns
    if kind != 0:
        return (
            throw(w, index, kind) if w.content.kinds[kind].group == Group.PROJECTILE else place_entity(w, index, kind)
        )
    return place(w, index, held_stack(player), aim)


@rule
def _finish_eating(w: World, index: int, food: ItemDef) -> None:
    """Eat one of the held item, and record EATEN and FED."""
    player, before = w.players[index], w.players[index].food
    feed(player, food)
    record_event(w, player, Event.EATEN, held_stack(player).item, 1.0)
    record_event(w, player, Event.FED, 0, player.food - before)
    exchange_item(w, index, held_stack(player), food.leaves, False)


@rare_rule
def use(w: World, index: int) -> int:
    """Run one tick of holding use. Return the ticks for which the player has now been eating, or 0.

    A sneaking player uses its item on a door, switch or bed instead of operating it.
    """
    player, aim = w.players[index], aim_of(w, index)
    food, on_block = w.content.items[held_stack(player).item], is_on_block(aim)
    drawn, player.draw_ticks = player.draw_ticks, 0
    if drawn > 0 and can_draw(player):  # once it is drawing, it goes on, whatever comes into the crosshair
        player.draw_ticks = min(drawn + 1, FULL_DRAW)
    elif aim[1] != NOBODY and player.use_pause == 0 and use_entity(w, index, aim[1]):
        player.use_pause = _USE_INTERVAL
    elif (
        on_block
        and not w.entities[index].sneaking
        and _is_interactive(block_def_at(w, aim[2], aim[3], aim[4]).behaviour)
    ):
        if player.use_pause == 0:
            player.use_pause = _USE_INTERVAL
            _use_block(w, index, aim[2], aim[3], aim[4])
    elif on_block and not w.entities[index].sneaking and is_dragon_egg(w, aim[2], aim[3], aim[4]):
        if player.use_pause == 0:
            player.use_pause = _USE_INTERVAL
            jump_egg(w, aim[2], aim[3], aim[4])
    elif can_draw(player):
        player.draw_ticks = 1
    elif can_eat(player, food):
        if player.eating_ticks + 1 < EATING_TICKS:
            return player.eating_ticks + 1
        _finish_eating(w, index, food)
    elif player.use_pause == 0 and _use_item(w, index, aim, on_block):
        player.use_pause = _USE_INTERVAL
    return 0
