"""Fluid flow: how water and lava spread, drain, and turn to stone where they meet.

A fluid's data value is its level: 0 for a source, 1 to 7 as it gets shallower, and 8 or more when it is falling.
`fluid` is Behaviour.WATER or Behaviour.LAVA.
"""

from voxelgym.content.ids import Block
from voxelgym.content.tables import Behaviour, BlockDef, Form
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.blocks.changes import break_block, change_block
from voxelgym.sim.blocks.fluid_levels import DRY, FALLING, fluid_level
from voxelgym.sim.blocks.neighbour_updates import is_floodable, should_solidify
from voxelgym.sim.world.bfs import begin_search, enqueue, is_seen, queued
from voxelgym.sim.world.blocks import block_def_at, side_neighbour
from voxelgym.sim.world.dimensions import is_in_nether
from voxelgym.sim.world.set_block import set_block
from voxelgym.state.world import World

_DROP_SEARCH = 4  # how many cells beyond the first a flow looks for a way down


@rule
def _flowing_id(fluid: int) -> int:
    """Return the block id of a fluid's flowing form. The id of its still form is one more."""
    return Block.FLOWING_WATER if fluid == Behaviour.WATER else Block.FLOWING_LAVA


@rule
def _level_step(fluid: int, x: int) -> int:
    """Return how much a fluid's level rises with each block that it flows sideways."""
    return 1 if fluid == Behaviour.WATER or is_in_nether(x) else 2


@rule
def _level_from_neighbours(w: World, fluid: int, x: int, y: int, z: int) -> int:
    """Return the level that its neighbours give a cell that is not a source, or DRY.

    Water between two sources, over a solid block or another source, becomes a source.
    """
    lowest, sources = FALLING, 0
    for side in range(4):
        side_x, side_z = side_neighbour(x, z, side)
        level = fluid_level(w, fluid, side_x, y, side_z)
        if level != DRY:
            lowest, sources = min(lowest, 0 if level >= FALLING else level), sources + int(level == 0)
    if fluid == Behaviour.WATER and sources >= 2:
        if block_def_at(w, x, y - 1, z).solid or fluid_level(w, fluid, x, y - 1, z) == 0:
            return 0
    if fluid_level(w, fluid, x, y + 1, z) != DRY:
        return FALLING
    return lowest + _level_step(fluid, x) if lowest + _level_step(fluid, x) < FALLING else DRY


@rule
def _lets_through(block_def: BlockDef) -> bool:
    return is_floodable(block_def) or block_def.form == Form.FLUID


@rare_rule
def _steps_to_drop(w: World, fluid: int, x: int, y: int, z: int, side: int) -> int:
    """Return how many steps a flow that leaves by `side` takes before it can fall; _DROP_SEARCH + 1 if it cannot."""
    search = w.search[0]
    begin_search(search)
    enqueue(search, 0, 0, 0, 0)
    index = 0
    while index < search.count:
        from_x, _, from_z, steps = queued(search, index)
        for way in range(4 if steps <= _DROP_SEARCH else 0):
            dx, dz = side_neighbour(from_x, from_z, way)
            if (index > 0 or way == side) and not is_seen(search, dx, 0, dz):
                if _lets_through(block_def_at(w, x + dx, y, z + dz)) and fluid_level(w, fluid, x + dx, y, z + dz) != 0:
                    if _lets_through(block_def_at(w, x + dx, y - 1, z + dz)):
                        return steps
                    enqueue(search, dx, 0, dz, steps + 1)
        index += 1
    return _DROP_SEARCH + 1


@rare_rule
def _flood(w: World, fluid: int, x: int, y: int, z: int, level: int) -> None:
    """Put fluid in a cell if it is floodable. A fragile block there breaks, and drops its items only in water."""
    block_def = block_def_at(w, x, y, z)
    if is_floodable(block_def):
        if block_def.fragile:
            break_block(w, x, y, z, fluid == Behaviour.WATER)
        change_block(w, x, y, z, _flowing_id(fluid), level)


@rule
def _spread_sideways(w: World, fluid: int, x: int, y: int, z: int, level: int) -> None:
    """Flow towards the nearest way down, or all four ways if there is none."""
    any_open = False
    for side in range(4):
        side_x, side_z = side_neighbour(x, z, side)
        any_open |= is_floodable(block_def_at(w, side_x, y, side_z))
    nearest, sides = _DROP_SEARCH + 1, 0
    for side in range(4 if any_open else 0):
        steps = _steps_to_drop(w, fluid, x, y, z, side)
        if steps <= nearest:
            nearest, sides = steps, (sides if steps == nearest else 0) | 1 << side
    w.state.effort -= 4 * int(any_open)
    for side in range(4):
        if sides >> side & 1:
            side_x, side_z = side_neighbour(x, z, side)
            _flood(w, fluid, side_x, y, side_z, level)


@rare_rule
def update_fluid(w: World, fluid: int, x: int, y: int, z: int) -> None:
    """Run a fluid block's update: recompute its level, and then flow down or sideways.

    Lava that water touches turns to obsidian if it is a source, and otherwise to cobblestone. Water under lava turns to
    stone.
    """
    was = fluid_level(w, fluid, x, y, z)
    if fluid == Behaviour.LAVA and should_solidify(w, x, y, z):
        change_block(w, x, y, z, Block.OBSIDIAN if was == 0 else Block.COBBLESTONE, 0)
        return
    level = 0 if was == 0 else _level_from_neighbours(w, fluid, x, y, z)
    if level == DRY:
        change_block(w, x, y, z, Block.AIR, 0)
        return
    if level == was:
        set_block(w, x, y, z, _flowing_id(fluid) + 1, level)
    else:
        change_block(w, x, y, z, _flowing_id(fluid), level)
    below, onward = block_def_at(w, x, y - 1, z), (0 if level >= FALLING else level) + _level_step(fluid, x)
    if fluid == Behaviour.LAVA and below.behaviour == Behaviour.WATER:
        change_block(w, x, y - 1, z, Block.STONE, 0)
    elif y > 0 and is_floodable(below):
        _flood(w, fluid, x, y - 1, z, FALLING)
    elif onward < FALLING and (level == 0 or below.form != Form.FLUID):
        _spread_sideways(w, fluid, x, y, z, onward)
