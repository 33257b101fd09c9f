"""Explosion craters: cast rays from the centre of an explosion, and break the blocks that they get through.

This is the most expensive thing that a tick can cause, so it has a kernel of its own, `dig_craters`.
"""

import math

from voxelgym.content.ids import Block
from voxelgym.content.tables import Behaviour, Form
from voxelgym.jit import barrier, clear, floor, lanes, optional, rare_rule, rule
from voxelgym.sim.blocks.changes import change_block, drop_loot
from voxelgym.sim.blocks.schedule import SHATTER, SHATTER_AND_DROP, schedule
from voxelgym.sim.blocks.tnt import shatter
from voxelgym.sim.rng import RngStream, randint, rng_cell_tick, rng_tick, uniform
from voxelgym.sim.world.blocks import block_def_at, get_block, is_opaque_cube
from voxelgym.sim.world.dimensions import has_dimensions
from voxelgym.sim.world.edits import cell_index
from voxelgym.sim.world.set_block import set_block
from voxelgym.state.entity import NOBODY
from voxelgym.state.world import Blast, World

_RAYS = 16**3 - 14**3  # one through each point on the surface of a 16 x 16 x 16 grid
_STEP = 0.3  # along a ray, in blocks
_LOSS = 0.225  # of a ray's strength, for each step
_MOST_STEPS, _MOST_REACH = 24, 7  # as far as TNT's rays go, in steps and cells: `Crater` is 16 wide
_FIRE_ODDS = 3  # a blast with fire lights one in this many of the floors that it reaches
_WAKES_PER_TICK = 2  # broken blocks whose neighbours are woken in each later tick


@rule
def _grid_point(ray: int) -> tuple[int, int, int]:
    """Return the grid point that a ray goes through: the bottom and top faces first, then 60 round each other layer."""
    if ray < 512:
        return ray & 15, 15 * (ray >> 8), ray >> 4 & 15
    layer, side, along = 1 + (ray - 512) // 60, (ray - 512) % 60 // 15, (ray - 512) % 15
    if side & 1:
        return (15, layer, along) if side == 1 else (0, layer, 15 - along)
    return (along, layer, 0) if side == 0 else (15 - along, layer, 15)


@rule
def _reach(power: float) -> int:
    """Return the most cells that a ray can travel."""
    return min(floor(1.3 * power / _LOSS * _STEP) + 1, _MOST_REACH)


@rule
def _cast_ray(w: World, blast: Blast, ray: int) -> None:
    """Mark the blocks that one ray breaks and, if the blast has fire, the air that it crosses."""
    i, j, k = _grid_point(ray)
    scale = _STEP / math.sqrt((i - 7.5) * (i - 7.5) + (j - 7.5) * (j - 7.5) + (k - 7.5) * (k - 7.5))
    strength = blast.power * (0.7 + 0.6 * uniform(rng_tick(w, RngStream.BLAST, NOBODY, ray)))
    x, y, z, last, resistance = blast.x, blast.y, blast.z, -1, 0.0
    is_fiery, steps = has_dimensions(w) and w.is_blast_fiery, 0
    while strength > 0.0 and not (has_dimensions(w) and steps == _MOST_STEPS):
        cell = cell_index(floor(x), floor(y), floor(z))
        if cell != last:
            block = get_block(w, floor(x), floor(y), floor(z))
            last, resistance = cell, 0.0 if block == Block.AIR else _STEP * (w.content.blocks[block].blast + 0.3)
            if 0.0 < resistance < strength or (is_fiery and block == Block.AIR):
                w.crater[0].cells[cell], w.crater[0].rows[cell >> 4] = True, True
        strength, steps = strength - (resistance + _LOSS), steps + 1
        x, y, z = x + (i - 7.5) * scale, y + (j - 7.5) * scale, z + (k - 7.5) * scale


@rule
def _break(w: World, x: int, y: int, z: int, broken: int, first_pile: int) -> None:
    """Break one marked block, which drops its items with a chance of 1 / power. `broken` counts those before it.

    Plain cubes are removed at once, and wake their neighbours over the next ticks. If the work budget has run out, the
    break is scheduled instead.
    """
    block_def, drops = (
        block_def_at(w, x, y, z),
        uniform(rng_cell_tick(w, RngStream.BLAST, x, y, z, 0)) * w.state.blast.power < 1.0,
    )
    if w.state.effort <= 0:
        schedule(w, x, y, z, SHATTER_AND_DROP if drops else SHATTER, 1)
    elif block_def.form != Form.CUBE or block_def.behaviour > Behaviour.LEAVES or block_def.counts_as == Block.LOG:
        shatter(w, x, y, z, drops)
    elif set_block(w, x, y, z, Block.AIR, 0):
        schedule(w, x, y, z, Behaviour.NONE, broken // _WAKES_PER_TICK)
        if drops:
            drop_loot(w, block_def, x, y, z, first_pile)


@optional
@rare_rule
def _break_and_ignite(w: World, x: int, y: int, z: int, broken: int, first_pile: int) -> bool:
    """Break a marked cell of a blast with fire, and perhaps light it. Return whether it held a block.

    The cells under it must have been broken already.
    """
    held_block = get_block(w, x, y, z) != Block.AIR
    if held_block:
        _break(w, x, y, z, broken, first_pile)
    if w.state.effort > 0 and randint(rng_cell_tick(w, RngStream.BLAST, x, y, z, 2), 1, _FIRE_ODDS) == 1:
        if get_block(w, x, y, z) == Block.AIR and is_opaque_cube(block_def_at(w, x, y - 1, z)):
            change_block(w, x, y, z, Block.FIRE, 0)
    return held_block


@rule
def _break_marked(w: World, blast: Blast) -> None:
    """Break every marked block, and clear the marks."""
    marks, reach, broken, first_pile = w.crater[0], _reach(blast.power), 0, w.state.next_serial
    centre_x, centre_y, centre_z = floor(blast.x), floor(blast.y), floor(blast.z)
    for y in range(centre_y - reach, centre_y + reach + 1):
        for z in range(centre_z - reach, centre_z + reach + 1):
            if marks.rows[cell_index(0, y, z) >> 4]:
                marks.rows[cell_index(0, y, z) >> 4] = False
                for x in range(centre_x - reach, centre_x + reach + 1):
                    if marks.cells[cell_index(x, y, z)]:
                        marks.cells[cell_index(x, y, z)] = False
                        if has_dimensions(w) and w.is_blast_fiery:
                            broken += int(_break_and_ignite(w, x, y, z, broken, first_pile))
                        else:
                            _break(w, x, y, z, broken, first_pile)
                            broken += 1


@rare_rule
def dig_crater(w: World) -> None:
    """Break the blocks of the world's pending explosion, and clear it. A whole thread team must call this.

    All rays are cast before any block breaks, so each meets the blocks as they were before the explosion.
    """
    for ray in lanes(_RAYS):
        _cast_ray(w, w.state.blast, ray)
    barrier()
    for _ in lanes(1):
        _break_marked(w, w.state.blast)
        clear(w.state.blast)
    barrier()
