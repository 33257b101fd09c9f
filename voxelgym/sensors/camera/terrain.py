"""Walks a ray through the cached terrain, cell by cell.

A *crossing* is when the ray next passes a cell border along one axis: the distance in fixed point, whose low 12 bits
hold that step's change to the cell index (±1, ±16 or ±256). So the least of three crossings says both when and which
way, no two are ever equal, and the inner loop has no branch to mispredict.
"""

from voxelgym.content.names import Block
from voxelgym.content.tables import Behaviour, Face, Form
from voxelgym.jit import floor, rule
from voxelgym.sensors.camera.surfaces import Cell, face_colour, hit_partial_block
from voxelgym.sensors.camera.view import Triple
from voxelgym.sim.physics.rays import NEVER
from voxelgym.sim.world.blocks import cell_index, find_column
from voxelgym.state.shard import Pixel, Shard, View
from voxelgym.state.world import AIR_SLOT, HEIGHT, World

Crossings = tuple[int, int, int]  # on x, y and z
_ONE = float(1 << 36)  # a block of distance
_INDEX = 4095
_X_STEP, _Z_STEP, _Y_STEP = 1, 16, 256
_FLATTEST = 1e-5  # a smaller component of a direction is taken as this


@rule
def _first_crossing(start: float, along: float, step: int) -> tuple[int, int]:
    """The first crossing on one axis, and the gap between crossings."""
    gap, behind = _ONE / max(abs(along), _FLATTEST), start - floor(start)
    first = int(gap * (1.0 - behind if along >= 0.0 else behind)) & ~_INDEX
    return first | (step if along >= 0.0 else -step) & _INDEX, int(gap) & ~_INDEX


@rule
def _is_backward(crossing: int) -> int:
    return crossing >> 11 & 1


@rule
def _exit(cell: int, crossing: int, gap: int) -> int:
    """The crossing that leaves the section."""
    return crossing + ((cell ^ (_is_backward(crossing) - 1)) & 15) * gap


@rule
def _skip(crossing: int, gap: int, until: int, index: int) -> tuple[int, int]:
    """Makes all of one axis's crossings before `until` at once."""
    count = int(max(until - crossing + gap - 1, 0) / gap)
    return crossing + count * gap, (index + count * (crossing & _INDEX)) & _INDEX


@rule
def _entry_face(crossing: int) -> int:
    axis = Face.WEST if crossing & _X_STEP else Face.NORTH if crossing & _Z_STEP else Face.BOTTOM
    return axis + _is_backward(crossing)


@rule
def _walk(
    w: World, cell: Cell, ahead: Crossings, gaps: Crossings, medium: int, last: int
) -> tuple[int, int, Cell, Crossings]:
    """Goes on from a cell to the next that is not `medium`, or to `last`: its block, when, where, and what is ahead."""
    (next_x, next_y, next_z), (gap_x, gap_y, gap_z), (x, y, z) = ahead, gaps, cell
    exit_x, exit_y, exit_z = _exit(x, next_x, gap_x), _exit(y, next_y, gap_y), _exit(z, next_z, gap_z)
    index, now, block, arrived = cell_index(x, y, z), 0, medium, False
    x, y, z = x & ~15, y & ~15, z & ~15  # the corner of the section
    while block == medium and now < last:
        column, leave = w.columns[find_column(w, x, z)], min(exit_x, exit_y, exit_z)
        cells = w.sections[column.slots[y >> 4] if 0 <= y < HEIGHT else AIR_SLOT].cells
        over_top = y + (index >> 8) - column.top
        if over_top > 0 and medium == Block.AIR:
            until = min(leave, next_y + min(over_top - 1, 16) * gap_y) if _is_backward(next_y) else leave
            next_x, index = _skip(next_x, gap_x, until, index)
            next_y, index = _skip(next_y, gap_y, until, index)
            next_z, index = _skip(next_z, gap_z, until, index)
        block, stop = cells[index] if arrived else medium, min(leave, last)
        while block == medium:
            now = min(next_x, next_y, next_z)
            next_x += gap_x if now == next_x else 0
            next_y += gap_y if now == next_y else 0
            next_z += gap_z if now == next_z else 0
            if now >= stop:
                break
            index = (index + now) & _INDEX
            block = cells[index]
        if block == medium:  # round to the far side of the next section
            index, shift, arrived = (index - 15 * (now & _INDEX)) & _INDEX, 16 - 32 * _is_backward(now), True
            x, exit_x = (x + shift, exit_x + 16 * gap_x) if now == exit_x else (x, exit_x)
            y, exit_y = (y + shift, exit_y + 16 * gap_y) if now == exit_y else (y, exit_y)
            z, exit_z = (z + shift, exit_z + 16 * gap_z) if now == exit_z else (z, exit_z)
    return block, now, (x + (index & 15), y + (index >> 8), z + (index >> 4 & 15)), (next_x, next_y, next_z)


@rule
def _look_at(shard: Shard, w: World, view: View, ray: Triple, block: int, cell: Cell, now: int) -> tuple[float, int]:
    """The distance and colour of a cell that the ray has entered; the colour is -1 if there is nothing to see."""
    row, distance = w.content.blocks[block], now * (1.0 / _ONE)
    if row.form == Form.CROSS or row.form == Form.BOXES:
        return hit_partial_block(shard, w, view, ray, row, cell)
    if block == Block.AIR or (now == 0 and row.opacity == 0):
        return distance, -1
    return distance, face_colour(shard, w, view, ray, row, cell, _entry_face(now), distance)


@rule
def trace(shard: Shard, w: World, view: View, ray: Triple, pixel: Pixel) -> tuple[float, int, int]:
    """The distance, colour and id of the first block that hides what is behind it; air if there is none in sight.

    Water on the way is noted in `pixel`.
    """
    next_x, gap_x = _first_crossing(view.eye.x, ray[0], _X_STEP)
    next_y, gap_y = _first_crossing(view.eye.y, ray[1], _Y_STEP)
    next_z, gap_z = _first_crossing(view.eye.z, ray[2], _Z_STEP)
    last = int(min(view.distance * _ONE, (view.ceiling - view.eye.y) * gap_y if ray[1] > 0.0 else NEVER))
    cell, ahead = (floor(view.eye.x), floor(view.eye.y), floor(view.eye.z)), (next_x, next_y, next_z)
    now, block, medium = 0, view.eye_block, Block.AIR
    pixel.water_start = pixel.water_end = view.distance
    while now < last:
        if block != medium:
            distance, colour = _look_at(shard, w, view, ray, block, cell, now)
            if w.content.blocks[block].behaviour == Behaviour.WATER:
                if pixel.water_start > distance:
                    pixel.water_start, pixel.water_colour, pixel.water_block = distance, colour, block
                medium, pixel.water_end = block, view.distance
            elif colour >= 0 and distance < view.distance:
                return distance, colour, block
            elif medium != Block.AIR:
                medium, pixel.water_end = Block.AIR, now * (1.0 / _ONE)
        block, now, cell, ahead = _walk(w, cell, ahead, (gap_x, gap_y, gap_z), medium, last)
    return view.distance, 0, Block.AIR
