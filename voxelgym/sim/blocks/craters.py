"""The blocks that an explosion breaks. This is the dearest thing that a tick can do, so it is kept apart from it."""

import math

from voxelgym.content.ids import Block
from voxelgym.content.tables import Behaviour, Form
from voxelgym.jit import barrier, clear, floor, lanes, rare_rule, rule
from voxelgym.sim.blocks.changes import drop_loot
from voxelgym.sim.blocks.schedule import SHATTER, SHATTER_AND_DROP, schedule
from voxelgym.sim.blocks.tnt import shatter
from voxelgym.sim.rng import RngStream, rng_place, rng_tick, uniform
from voxelgym.sim.world.blocks import block_def_at, get_block
from voxelgym.sim.world.editing import set_block
from voxelgym.sim.world.edits import cell_index
from voxelgym.state.entity import NOBODY
from voxelgym.state.world import Blast, World

_RAYS = 16**3 - 14**3  # through the outer points of a grid
_STEP = 0.3
_LOSS = 0.225  # of a ray's strength, for each step
_STIRRED_PER_TICK = 2


@rule
def _grid_point(ray: int) -> tuple[int, int, int]:
    """The bottom and the top of the grid come first, and then the 60 points round each layer between."""
    if ray < 512:
        return ray & 15, 15 * (ray >> 8), ray >> 4 & 15
    layer, side, along = 1 + (ray - 512) // 60, (ray - 512) % 60 // 15, (ray - 512) % 15
    if side & 1:
        return (15, layer, along) if side == 1 else (0, layer, 15 - along)
    return (along, layer, 0) if side == 0 else (15 - along, layer, 15)


@rule
def _reach(power: float) -> int:
    """In cells: 7 for TNT, so that each cell of a crater has its own mark in a section's worth."""
    return floor(1.3 * power / _LOSS * _STEP) + 1


@rule
def _cast(w: World, blast: Blast, ray: int) -> None:
    """Marks the cells that one ray breaks."""
    i, j, k = _grid_point(ray)
    scale = _STEP / math.sqrt((i - 7.5) * (i - 7.5) + (j - 7.5) * (j - 7.5) + (k - 7.5) * (k - 7.5))
    strength = blast.power * (0.7 + 0.6 * uniform(rng_tick(w, RngStream.BLAST, NOBODY, ray)))
    x, y, z, last, resistance = blast.x, blast.y, blast.z, -1, 0.0
    while strength > 0.0:
        cell = cell_index(floor(x), floor(y), floor(z))
        if cell != last:
            block = get_block(w, floor(x), floor(y), floor(z))
            last, resistance = cell, 0.0 if block == Block.AIR else _STEP * (w.content.blocks[block].blast + 0.3)
            if 0.0 < resistance < strength:
                w.crater[0].cells[cell], w.crater[0].rows[cell >> 4] = True, True
        strength -= resistance + _LOSS
        x, y, z = x + (i - 7.5) * scale, y + (j - 7.5) * scale, z + (k - 7.5) * scale


@rule
def _break(w: World, x: int, y: int, z: int, broken: int, first_pile: int) -> None:
    """Plain ground goes at once, and wakes its neighbours over the next ticks. What cannot be afforded has to wait."""
    row, drops = (
        block_def_at(w, x, y, z),
        uniform(rng_place(w, RngStream.BLAST, x, y, z, 0)) * w.state.blast.power < 1.0,
    )
    if w.state.effort <= 0:
        schedule(w, x, y, z, SHATTER_AND_DROP if drops else SHATTER, 1)
    elif row.form != Form.CUBE or row.behaviour > Behaviour.LEAVES or get_block(w, x, y, z) == Block.LOG:
        shatter(w, x, y, z, drops)
    elif set_block(w, x, y, z, Block.AIR, 0):
        schedule(w, x, y, z, Behaviour.NONE, broken // _STIRRED_PER_TICK)
        if drops:
            drop_loot(w, row, x, y, z, first_pile)


@rule
def _break_marked(w: World, blast: Blast) -> None:
    marks, reach, broken, first_pile = w.crater[0], _reach(blast.power), 0, w.state.next_serial
    centre_x, centre_y, centre_z = floor(blast.x), floor(blast.y), floor(blast.z)
    for y in range(centre_y - reach, centre_y + reach + 1):
        for z in range(centre_z - reach, centre_z + reach + 1):
            if marks.rows[cell_index(0, y, z) >> 4]:
                marks.rows[cell_index(0, y, z) >> 4] = False
                for x in range(centre_x - reach, centre_x + reach + 1):
                    if marks.cells[cell_index(x, y, z)]:
                        marks.cells[cell_index(x, y, z)] = False
                        _break(w, x, y, z, broken, first_pile)
                        broken += 1


@rare_rule
def dig_crater(w: World) -> None:
    """Run by a team. Every ray meets the blocks as they were before the blast."""
    for ray in lanes(_RAYS):
        _cast(w, w.state.blast, ray)
    barrier()
    for _ in lanes(1):
        _break_marked(w, w.state.blast)
        clear(w.state.blast)
    barrier()
