"""Walks a ray through the cached terrain, cell by cell.

A *crossing* is when the ray next passes a cell border along one axis: the distance in fixed point, whose low 12 bits
hold that step's change to the cell index (±1, ±16 or ±256). So the least of three crossings says both when and which
way, no two are ever equal, and the inner loop has no branch to mispredict.
"""

from voxelgym.content.names import Block
from voxelgym.content.tables import Face, Fluid, Form
from voxelgym.jit import floor, rule
from voxelgym.sensors.camera.surfaces import face_colour, hit_partial_block
from voxelgym.sensors.camera.view import Triple
from voxelgym.sim.world.blocks import cell_index, find_column
from voxelgym.state.shard import Pixel, Shard, View
from voxelgym.state.world import AIR_SLOT, HEIGHT, World

_ONE = float(1 << 36)  # a block of distance
_INDEX = 4095
_X_STEP, _Z_STEP, _Y_STEP = 1, 16, 256
_FLATTEST = 1e-5  # a smaller component of a direction is taken as this


@rule
def _axis(start: float, along: float, step: int) -> tuple[int, int, int]:
    """The first crossing, the gap between crossings, and the crossing that leaves the section."""
    cell, gap = floor(start), _ONE / max(abs(along), _FLATTEST)
    ahead, cells_left = (cell + 1 - start, ~cell & 15) if along >= 0.0 else (start - cell, cell & 15)
    first, whole_gap = int(ahead * gap) & ~_INDEX | (step if along >= 0.0 else -step) & _INDEX, int(gap) & ~_INDEX
    return first, whole_gap, first + cells_left * whole_gap


@rule
def _skip(crossing: int, gap: int, until: int, index: int) -> tuple[int, int]:
    """Makes all of one axis's crossings before `until` at once."""
    count = int(max(until - crossing + gap - 1, 0) / gap)
    return crossing + count * gap, (index + count * (crossing & _INDEX)) & _INDEX


@rule
def _entry_face(crossing: int) -> int:
    axis = Face.WEST if crossing & _X_STEP else Face.NORTH if crossing & _Z_STEP else Face.BOTTOM
    return axis + (crossing >> 11 & 1)


@rule
def _last_distance(view: View, rise: float) -> int:
    above = (view.ceiling - view.eye.y) / rise if rise > _FLATTEST else view.distance
    return int(min(view.distance, above) * _ONE)


@rule
def trace(shard: Shard, w: World, view: View, ray: Triple, pixel: Pixel) -> tuple[float, int, int]:
    """The distance, colour and id of the first block that hides what is behind it; air if there is none in sight.

    Water on the way is noted in `pixel`.
    """
    next_x, gap_x, exit_x = _axis(view.eye.x, ray[0], _X_STEP)
    next_y, gap_y, exit_y = _axis(view.eye.y, ray[1], _Y_STEP)
    next_z, gap_z, exit_z = _axis(view.eye.z, ray[2], _Z_STEP)
    x, y, z = floor(view.eye.x), floor(view.eye.y), floor(view.eye.z)
    index = cell_index(x, y, z)
    x, y, z = x & ~15, y & ~15, z & ~15  # the corner of the section
    now, last, medium = 0, _last_distance(view, ray[1]), Block.AIR
    pixel.water_start = pixel.water_end = view.distance
    while True:
        column, leave = w.columns[find_column(w, x, z)], min(exit_x, exit_y, exit_z)
        over_top = y + (index >> 8) - column.top
        if over_top > 0 and medium == Block.AIR:
            until = leave if ray[1] >= 0.0 else min(leave, next_y + min(over_top - 1, 16) * gap_y)
            next_x, index = _skip(next_x, gap_x, until, index)
            next_y, index = _skip(next_y, gap_y, until, index)
            next_z, index = _skip(next_z, gap_z, until, index)
        cells = w.sections[column.slots[y >> 4] if 0 <= y < HEIGHT else AIR_SLOT].cells
        stop = min(leave, last)
        while True:
            block = cells[index]
            if block != medium:
                row, distance = w.content.blocks[block], now * (1.0 / _ONE)
                cell = x + (index & 15), y + (index >> 8), z + (index >> 4 & 15)
                if row.form == Form.CROSS or row.form == Form.BOXES:
                    distance, colour = hit_partial_block(shard, w, view, ray, row, cell)
                elif block != Block.AIR and (now > 0 or row.opacity):
                    colour = face_colour(shard, w, view, ray, row, cell, _entry_face(now), distance)
                else:
                    colour = -1
                if row.fluid == Fluid.WATER:
                    if pixel.water_start > distance:
                        pixel.water_start, pixel.water_colour, pixel.water_block = distance, colour, block
                    medium, pixel.water_end = block, view.distance
                elif colour >= 0 and distance < view.distance:
                    return distance, colour, block
                elif medium != Block.AIR:
                    medium, pixel.water_end = Block.AIR, now * (1.0 / _ONE)
            now = min(next_x, next_y, next_z)
            next_x += gap_x if now == next_x else 0
            next_y += gap_y if now == next_y else 0
            next_z += gap_z if now == next_z else 0
            if now >= stop:
                break
            index = (index + now) & _INDEX
        if now >= last:
            return view.distance, 0, Block.AIR
        index = (index - 15 * (now & _INDEX)) & _INDEX  # round to the far side of the next section
        shift = -16 if now >> 11 & 1 else 16
        if now == exit_x:
            x, exit_x = x + shift, exit_x + 16 * gap_x
        elif now == exit_y:
            y, exit_y = y + shift, exit_y + 16 * gap_y
        else:
            z, exit_z = z + shift, exit_z + 16 * gap_z
