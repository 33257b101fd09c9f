"""Runs the block updates that are due, as far as this tick's effort goes. The rest wait their turn."""

from voxelgym.content.tables import Behaviour, Form
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.blocks.changes import break_block
from voxelgym.sim.blocks.falling import start_falling
from voxelgym.sim.blocks.fire import update_fire
from voxelgym.sim.blocks.fluids import update_fluid
from voxelgym.sim.blocks.growth import random_tick
from voxelgym.sim.blocks.neighbour_updates import is_supported, signal, wake_neighbours
from voxelgym.sim.blocks.rails import update_rail
from voxelgym.sim.blocks.redstone import update_redstone
from voxelgym.sim.blocks.schedule import SHATTER, SHATTER_AND_DROP, asked_by, due_tick, first_update_from, unschedule
from voxelgym.sim.blocks.spawners import update_spawner
from voxelgym.sim.blocks.tnt import shatter
from voxelgym.sim.entities.pool import is_simulated
from voxelgym.sim.world.blocks import block_def_at, shape_at
from voxelgym.sim.world.edits import key_place
from voxelgym.state.capacity import EFFORT_PER_TICK, MOST_DEBT, MOST_EFFORT
from voxelgym.state.world import World

_NEVER = 1 << 62


@rule
def _update(w: World, behaviour: int, x: int, y: int, z: int) -> None:
    row = block_def_at(w, x, y, z)
    if behaviour >= SHATTER:
        shatter(w, x, y, z, behaviour == SHATTER_AND_DROP)
    if row.behaviour != behaviour:  # it has been replaced since
        return
    if behaviour == Behaviour.NONE and row.form == Form.NONE:  # a crater
        if wake_neighbours(w, x, y, z) >= Behaviour.WIRE:
            signal(w, x, y, z, True)
    elif not is_supported(w, row, shape_at(w, row, x, y, z), x, y, z):
        break_block(w, x, y, z, True)
    elif row.form == Form.FLUID:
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
        update_redstone(w, row, x, y, z)
    else:
        random_tick(w, behaviour, x, y, z)


@rare_rule
def _go_round(w: World) -> None:
    """One pass in order of place, from where the last one ran out of effort, so that no place is starved."""
    state = w.state
    index = first_update_from(w, state.resume_key)
    state.next_due, state.resume_key = state.tick if index > 0 else _NEVER, 0
    while index < state.update_count:
        key, due, behaviour = w.updates[index].key, due_tick(w.updates[index]), asked_by(w.updates[index])
        x, y, z = key_place(key)
        index += 1
        if (due > state.tick and due >= state.next_due) or not (behaviour >= SHATTER or is_simulated(w, x, y, z)):
            continue
        if due > state.tick:
            state.next_due = due
        elif state.effort <= 0:
            state.next_due, state.resume_key = state.tick, key
            return
        else:
            state.effort -= 1
            unschedule(w, index - 1)
            _update(w, behaviour, x, y, z)
            index = first_update_from(w, key + 1)


@rule
def update_blocks(w: World) -> None:
    state = w.state
    state.effort = min(max(state.effort, -MOST_DEBT) + EFFORT_PER_TICK, MOST_EFFORT)
    while state.next_due <= state.tick and state.effort > 0:
        _go_round(w)
