"""Run the block updates that are due in this tick, as far as the work budget allows. The rest wait for a later tick."""

from voxelgym.content.tables import Behaviour, Form
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.blocks.changes import break_block
from voxelgym.sim.blocks.falling import start_falling
from voxelgym.sim.blocks.fire import update_fire
from voxelgym.sim.blocks.fluids import update_fluid
from voxelgym.sim.blocks.growth import random_tick
from voxelgym.sim.blocks.neighbour_updates import is_supported, wake_neighbours, wake_redstone
from voxelgym.sim.blocks.portals import check_portal
from voxelgym.sim.blocks.rails import update_rail
from voxelgym.sim.blocks.redstone import update_redstone
from voxelgym.sim.blocks.schedule import (
    CHECK_PORTAL,
    SHATTER,
    SHATTER_AND_DROP,
    due_tick,
    first_update_from,
    scheduled_behaviour,
    unschedule,
)
from voxelgym.sim.blocks.spawners import update_spawner
from voxelgym.sim.blocks.tnt import shatter
from voxelgym.sim.entities.pool import is_simulated
from voxelgym.sim.world.blocks import block_def_at, shape_at
from voxelgym.sim.world.dimensions import has_dimensions
from voxelgym.sim.world.edits import key_position
from voxelgym.state.capacity import EFFORT_PER_TICK, MAX_DEBT, MAX_EFFORT
from voxelgym.state.world import World

_NEVER = 1 << 62


@rule
def _run_update(w: World, behaviour: int, x: int, y: int, z: int) -> None:
    """Run one block's update, by the Behaviour that it was scheduled for."""
    block_def = block_def_at(w, x, y, z)
    if behaviour >= SHATTER:
        shatter(w, x, y, z, behaviour == SHATTER_AND_DROP)
    elif behaviour == CHECK_PORTAL and has_dimensions(w):
        check_portal(w, x, y, z)
    if block_def.behaviour != behaviour:  # the block has been replaced since the update was scheduled
        return
    if behaviour == Behaviour.NONE and block_def.form == Form.NONE:  # air left by an explosion
        if wake_neighbours(w, x, y, z) >= Behaviour.WIRE:
            wake_redstone(w, x, y, z, True)
    elif not is_supported(w, block_def, shape_at(w, block_def, x, y, z), x, y, z):
        break_block(w, x, y, z, True)
    elif block_def.form == Form.FLUID:
        update_fluid(w, behaviour, x, y, z)
    elif behaviour == Behaviour.FALLS:
        start_falling(w, x, y, z)
    elif behaviour == Behaviour.FIRE:
        update_fire(w, x, y, z)
    elif behaviour == Behaviour.RAIL:
        update_rail(w, x, y, z)
    elif behaviour == Behaviour.SPAWNER:
        update_spawner(w, x, y, z)
    elif behaviour >= Behaviour.DOOR:
        update_redstone(w, block_def, x, y, z)
    else:
        random_tick(w, behaviour, x, y, z)


@rare_rule
def _run_due_updates(w: World) -> None:
    """Make one pass over the schedule in key order, and work out `next_due`.

    It starts where the last pass ran out of budget, so that no part of the world is starved.
    """
    state = w.state
    index = first_update_from(w, state.resume_key) if state.resume_key != 0 else 0
    state.next_due, state.resume_key = state.tick if index > 0 else _NEVER, 0
    while index < state.update_count:
        key, due, behaviour = w.updates[index].key, due_tick(w.updates[index]), scheduled_behaviour(w.updates[index])
        x, y, z = key_position(key)
        index += 1
        if (due > state.tick and due >= state.next_due) or not (behaviour >= CHECK_PORTAL or is_simulated(w, x, y, z)):
            continue
        if due > state.tick:
            state.next_due = due
        elif state.effort <= 0:
            state.next_due, state.resume_key = state.tick, key
            return
        else:
            state.effort -= 1
            unschedule(w, index - 1)
            _run_update(w, behaviour, x, y, z)
            index = first_update_from(w, key + 1)


@rule
def update_blocks(w: World) -> None:
    """Refill the work budget, and run block updates until none is due or the budget is spent."""
    state = w.state
    state.effort = min(max(state.effort, -MAX_DEBT) + EFFORT_PER_TICK, MAX_EFFORT)
    while state.next_due <= state.tick and state.effort > 0:
        _run_due_updates(w)
