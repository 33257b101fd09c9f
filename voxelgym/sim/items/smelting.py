"""The smelt verb: load and empty the nearest furnace in reach or, with `instant_smelting`, smelt at once.

Instant smelting works from the inventory, but still needs a furnace in reach. Furnaces run in sim/blocks/furnace.py.
"""

from voxelgym.content.ids import Block
from voxelgym.content.tables import Behaviour
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.blocks.containers import NO_CONTAINER, find_container, open_container
from voxelgym.sim.blocks.furnace import COOK_TICKS
from voxelgym.sim.body.experience import award_whole_xp
from voxelgym.sim.events import record_event
from voxelgym.sim.items.aiming import nearest_in_reach
from voxelgym.sim.items.inventory import consume, count_of, find_slot, has_room
from voxelgym.sim.items.receiving import exchange_item, give_or_drop
from voxelgym.sim.items.stacks import space_in
from voxelgym.sim.items.storage import load_slot, unload_slot
from voxelgym.state.container import FUEL, INPUT, OUTPUT, Container
from voxelgym.state.entity import Player
from voxelgym.state.events import Event
from voxelgym.state.world import World


@rule
def _fuel_ticks(w: World, player: Player, raw: int) -> int:
    """Return the burn time, in ticks, of all a player's fuel, leaving one of `raw` to smelt."""
    ticks = player.burn_ticks
    for fuel_index in range(len(w.content.fuels)):
        fuel = w.content.fuels[fuel_index]
        if fuel != 0:
            ticks += max(count_of(player, fuel) - int(fuel == raw), 0) * w.content.items[fuel].burn_ticks
    return ticks


@rule
def _smelt_instantly(w: World, index: int, raw: int, most: int) -> None:
    """Smelt up to `most` of `raw` from the inventory. What is left of the last fuel is kept for the next time."""
    player, made = w.players[index], 0
    while made < most and count_of(player, raw) > 0 and _fuel_ticks(w, player, raw) >= COOK_TICKS:
        consume(player, raw, raw, 1, True)
        for fuel_index in range(len(w.content.fuels)):
            fuel = w.content.fuels[fuel_index]
            while fuel != 0 and player.burn_ticks < COOK_TICKS and count_of(player, fuel) > 0:
                player.burn_ticks += w.content.items[fuel].burn_ticks
                exchange_item(w, index, player.slots[find_slot(player, fuel)], w.content.items[fuel].leaves, False)
        player.burn_ticks -= COOK_TICKS
        made += 1
    record_event(w, player, Event.SMELTED, w.content.items[raw].smelts_to, made)
    give_or_drop(w, index, w.content.items[raw].smelts_to, made)
    player.smelting_xp = award_whole_xp(player, player.smelting_xp + made * w.content.items[raw].smelting_xp)


@rare_rule
def _next_fuel(w: World, player: Player, furnace: Container) -> int:
    """Return the fuel to add so that the whole input gets smelted, or 0 if none is needed or none will fit."""
    stored = furnace.slots[FUEL]
    ticks = max(furnace.burn_ticks - 1, 0) + stored.count * w.content.items[stored.item].burn_ticks
    if ticks < furnace.slots[INPUT].count * COOK_TICKS - furnace.cook_ticks:
        for fuel_index in range(len(w.content.fuels)):
            fuel = w.content.fuels[fuel_index]
            if fuel != 0 and space_in(w, stored, fuel) > 0 and count_of(player, fuel) > 0:
                return fuel
    return 0


@rule
def _can_collect(w: World, player: Player, furnace: Container, slot: int) -> bool:
    """Return whether a player can take a slot's contents: the output, or the bucket that lava leaves as fuel."""
    stack = furnace.slots[slot]
    spent = slot == OUTPUT or w.content.items[stack.item].burn_ticks == 0
    return stack.count > 0 and spent and has_room(w, player, stack.item)


@rule
def can_smelt(w: World, index: int, raw: int) -> bool:
    """Return whether the smelt verb would do anything for player `index` with the item `raw`."""
    player = w.players[index]
    has_raw = count_of(player, raw) > 0
    if w.content.items[raw].smelts_to == 0 or not (has_raw or w.state.container_count > 0):
        return False
    found, x, y, z = nearest_in_reach(w, index, Block.FURNACE, Block.LIT_FURNACE)
    if w.task.instant_smelting or not found:
        return found and has_raw and _fuel_ticks(w, player, raw) >= COOK_TICKS
    container_index = find_container(w, x, y, z)
    if container_index == NO_CONTAINER:
        return has_raw
    furnace = w.containers[container_index]
    if _can_collect(w, player, furnace, OUTPUT) or _can_collect(w, player, furnace, FUEL):
        return True
    return (has_raw and space_in(w, furnace.slots[INPUT], raw) > 0) or _next_fuel(w, player, furnace) != 0


@rare_rule
def smelt(w: World, index: int, raw: int, most: int) -> None:
    """Collect the furnace's output, load up to `most` of `raw`, and add the fuel needed. Check `can_smelt` first."""
    if w.task.instant_smelting:
        _smelt_instantly(w, index, raw, most)
        return
    _, x, y, z = nearest_in_reach(w, index, Block.FURNACE, Block.LIT_FURNACE)
    player, container_index = w.players[index], open_container(w, x, y, z, Behaviour.FURNACE)
    if container_index == NO_CONTAINER:
        return
    furnace = w.containers[container_index]
    for slot in (OUTPUT, FUEL):
        if _can_collect(w, player, furnace, slot):
            unload_slot(w, player, furnace, slot, furnace.slots[slot].count)
    load_slot(w, player, furnace.slots[INPUT], raw, most)
    fuel = _next_fuel(w, player, furnace)
    while fuel != 0:
        load_slot(w, player, furnace.slots[FUEL], fuel, 1)
        fuel = _next_fuel(w, player, furnace)
