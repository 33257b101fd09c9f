"""Redstone components: the updates of wire, torches, buttons, pressure plates, doors and TNT."""

from voxelgym.content.ids import Block
from voxelgym.content.tables import DOOR_OPEN, Behaviour, BlockDef, Group
from voxelgym.jit import floor, rare_rule, rule
from voxelgym.sim.blocks.changes import change_block
from voxelgym.sim.blocks.containers import NO_CONTAINER, open_container
from voxelgym.sim.blocks.neighbour_updates import PRESS_TICKS, wake_redstone
from voxelgym.sim.blocks.redstone_power import (
    NO_WIRE,
    SWITCHED_ON,
    is_powered_block,
    linked_wire,
    receives_power,
    wire_power,
)
from voxelgym.sim.blocks.schedule import schedule
from voxelgym.sim.blocks.tnt import light_tnt
from voxelgym.sim.physics.collision import bounds_of, overlap
from voxelgym.sim.players import has_vanished
from voxelgym.sim.world.bfs import SEARCH_RADIUS, begin_search, enqueue, is_seen, queued
from voxelgym.sim.world.blocks import face_neighbour, get_block, get_data, shape_at
from voxelgym.sim.world.set_block import set_block
from voxelgym.state.entity import Entity
from voxelgym.state.world import World

FULL_POWER = 15
# a torch that switches off 8 times within 60 ticks burns out, and tries to relight 160 ticks later
_BURNOUT_SWITCHES, _BURNOUT_WINDOW, _BURNOUT_TICKS = 8, 60, 160


@rule
def _gather_wires(w: World, x: int, y: int, z: int) -> None:
    """Enqueue every wire that a change here can reach. Each payload is 16 * its distance + its power."""
    search = w.search[0]
    begin_search(search)
    enqueue(search, 0, 0, 0, wire_power(w, x, y, z))
    index = 0
    while index < search.count:
        dx, dy, dz, payload = queued(search, index)
        index += 1
        for side in range(4 if payload >> 4 < SEARCH_RADIUS else 0):
            next_x, next_y, next_z, power = linked_wire(w, x + dx, y + dy, z + dz, side)
            if power != NO_WIRE and not is_seen(search, next_x - x, next_y - y, next_z - z):
                enqueue(search, next_x - x, next_y - y, next_z - z, (payload | 15) + 1 + power)


@rule
def _propagate_power(w: World, x: int, y: int, z: int) -> bool:
    """Raise a wire's power to one less than that of the strongest connected wire. Returns whether it changed."""
    strongest = 0
    for side in range(4):
        strongest = max(strongest, linked_wire(w, x, y, z, side)[3])
    return strongest - 1 > wire_power(w, x, y, z) and set_block(w, x, y, z, Block.REDSTONE_WIRE, strongest - 1)


@rare_rule
def _update_wire(w: World, x: int, y: int, z: int) -> None:
    """Reset all connected wire and propagate power again from its sources, so that it settles in one update."""
    search, settled = w.search[0], False
    _gather_wires(w, x, y, z)
    for index in range(search.count):
        dx, dy, dz, _ = queued(search, index)
        power = FULL_POWER if receives_power(w, x + dx, y + dy, z + dz, False) else 0
        set_block(w, x + dx, y + dy, z + dz, Block.REDSTONE_WIRE, power)
    while not settled:
        settled = True
        for index in range(search.count):
            dx, dy, dz, _ = queued(search, index)
            settled &= not _propagate_power(w, x + dx, y + dy, z + dz)
    for index in range(search.count):
        dx, dy, dz, payload = queued(search, index)
        live = wire_power(w, x + dx, y + dy, z + dz) > 0
        if live != (payload & 15 > 0) or (live and index == 0):  # the first wire may point in a new direction
            wake_redstone(w, x + dx, y + dy, z + dz, False)
    w.state.effort -= search.count >> 2


@rule
def _recent_switch_offs(w: World, index: int, one_more: bool) -> int:
    """Return how often a torch switched off in the last _BURNOUT_WINDOW ticks, recording one now if `one_more`."""
    record, count = w.containers[index], 0
    elapsed = min(w.state.tick - record.last_tick, _BURNOUT_WINDOW)
    record.history = (record.history & ((1 << (_BURNOUT_WINDOW - elapsed)) - 1)) << elapsed | int(one_more)
    record.last_tick = w.state.tick
    for bit in range(_BURNOUT_WINDOW):
        count += record.history >> bit & 1
    return count


@rule
def _update_torch(w: World, block_def: BlockDef, x: int, y: int, z: int) -> None:
    """Switch a torch off if the block that it is mounted on is powered, and otherwise on, unless it has burnt out."""
    base_x, base_y, base_z = face_neighbour(x, y, z, shape_at(w, block_def, x, y, z).support)
    lit = block_def.emits > 0
    if lit != is_powered_block(w, base_x, base_y, base_z):
        return
    index = open_container(w, x, y, z, Behaviour.REDSTONE_TORCH)
    if index == NO_CONTAINER:
        return
    if _recent_switch_offs(w, index, lit) >= _BURNOUT_SWITCHES and not lit:
        schedule(w, x, y, z, Behaviour.REDSTONE_TORCH, _BURNOUT_TICKS)
    else:
        change_block(w, x, y, z, Block.REDSTONE_TORCH_OFF if lit else Block.REDSTONE_TORCH, get_data(w, x, y, z))


@rule
def _stands_on(w: World, e: Entity, x: int, y: int, z: int) -> bool:
    """Return whether an entity is a player or a mob that overlaps the pressure plate at a position."""
    pad = x + 0.125, float(y), z + 0.125, x + 0.875, y + 0.25, z + 0.875
    return w.content.kinds[e.kind].group >= Group.PLAYER and not has_vanished(e) and overlap(bounds_of(w, e), pad)


@rare_rule
def press_plates(w: World, e: Entity) -> None:
    """Switch on the pressure plates that a player or a mob is standing on."""
    box, y = bounds_of(w, e), floor(e.y)
    for z in range(floor(box[2]), floor(box[5]) + 1):
        for x in range(floor(box[0]), floor(box[3]) + 1):
            if (
                get_block(w, x, y, z) == Block.PRESSURE_PLATE
                and get_data(w, x, y, z) == 0
                and _stands_on(w, e, x, y, z)
            ):
                change_block(w, x, y, z, Block.PRESSURE_PLATE, 1)


@rule
def _update_plate(w: World, x: int, y: int, z: int) -> None:
    """Release a pressure plate, or check again later if something still stands on it."""
    for index in range(w.state.entity_end):
        if _stands_on(w, w.entities[index], x, y, z):
            schedule(w, x, y, z, Behaviour.PLATE, PRESS_TICKS)
            return
    change_block(w, x, y, z, Block.PRESSURE_PLATE, 0)


@rule
def _update_door(w: World, block_def: BlockDef, x: int, y: int, z: int) -> None:
    """Open a door if either half is powered, and close it otherwise."""
    other_y = face_neighbour(x, y, z, shape_at(w, block_def, x, y, z).partner)[1]
    data = get_data(w, x, y, z)
    if (receives_power(w, x, y, z, True) or receives_power(w, x, other_y, z, True)) != (data & DOOR_OPEN != 0):
        change_block(w, x, y, z, Block.WOODEN_DOOR, data ^ DOOR_OPEN)


@rare_rule
def update_redstone(w: World, block_def: BlockDef, x: int, y: int, z: int) -> None:
    """Run the update of a redstone component, by its Behaviour. A button is released, and powered TNT is lit."""
    if block_def.behaviour == Behaviour.WIRE:
        _update_wire(w, x, y, z)
    elif block_def.behaviour == Behaviour.REDSTONE_TORCH:
        _update_torch(w, block_def, x, y, z)
    elif block_def.behaviour == Behaviour.BUTTON:
        change_block(w, x, y, z, Block.BUTTON, get_data(w, x, y, z) & ~SWITCHED_ON)
    elif block_def.behaviour == Behaviour.PLATE:
        _update_plate(w, x, y, z)
    elif block_def.behaviour == Behaviour.DOOR:
        _update_door(w, block_def, x, y, z)
    elif block_def.behaviour == Behaviour.TNT and receives_power(w, x, y, z, True):
        light_tnt(w, x, y, z, False)
