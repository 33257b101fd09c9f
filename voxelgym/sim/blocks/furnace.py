"""Furnaces: burning fuel and smelting items, tick by tick."""

from voxelgym.content.ids import Block
from voxelgym.content.tables import Behaviour
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.blocks.changes import change_block
from voxelgym.sim.entities.pool import is_simulated
from voxelgym.sim.items.stacks import shrink, space_in
from voxelgym.sim.world.blocks import get_data
from voxelgym.state.container import FUEL, INPUT, OUTPUT, Container
from voxelgym.state.world import World

COOK_TICKS = 200  # to smelt one item


@rare_rule
def _tick_furnace(w: World, furnace: Container) -> None:
    """Advance one furnace by a tick, and switch its block between lit and unlit."""
    raw, fuel, done = furnace.slots[INPUT], furnace.slots[FUEL], furnace.slots[OUTPUT]
    result = w.content.items[raw.item].smelts_to
    can_smelt, was_lit = result != 0 and space_in(w, done, result) > 0, furnace.burn_ticks > 0
    furnace.burn_ticks = max(furnace.burn_ticks - 1, 0)
    burning = w.content.items[fuel.item]
    if furnace.burn_ticks == 0 and can_smelt and burning.burn_ticks > 0:
        furnace.burn_ticks = burning.burn_ticks
        shrink(fuel, 1)
        if burning.leaves != 0:
            fuel.item, fuel.count = burning.leaves, 1
    furnace.cook_ticks = furnace.cook_ticks + 1 if can_smelt and furnace.burn_ticks > 0 else 0
    if furnace.cook_ticks == COOK_TICKS:
        furnace.cook_ticks, furnace.xp = 0, furnace.xp + w.content.items[raw.item].smelting_xp
        done.item, done.count = result, done.count + 1
        shrink(raw, 1)
    if was_lit != (furnace.burn_ticks > 0):
        x, y, z = furnace.x, furnace.y, furnace.z
        change_block(w, x, y, z, Block.FURNACE if was_lit else Block.LIT_FURNACE, get_data(w, x, y, z))


@rule
def run_furnaces(w: World) -> None:
    """Advance by one tick every furnace within the simulated radius that is burning or has an input."""
    for index in range(w.state.container_count):
        furnace = w.containers[index]
        if furnace.behaviour == Behaviour.FURNACE and (furnace.burn_ticks > 0 or furnace.slots[INPUT].count > 0):
            if is_simulated(w, furnace.x, furnace.y, furnace.z):
                _tick_furnace(w, furnace)
