"""Walks a ray through the cached terrain, cell by cell.

A *crossing* is when the ray next passes a cell border along one axis: the distance in fixed point, whose low 12 bits
hold that step's change to the cell index (±1, ±16 or ±256). So the least of three crossings says both when and which
way, no two are ever equal, and the inner loop has no branch to mispredict.
"""

from voxelgym.content.names import Block
from voxelgym.content.tables import Behaviour, BlockRow, Face, Form
from voxelgym.jit import floor, rule
from voxelgym.sensors.camera.surfaces import Cell, face_colour, hit_partial_block
from voxelgym.sensors.camera.view import Triple, column_in_view, scaled
from voxelgym.sim.physics.rays import NEVER
from voxelgym.sim.world.blocks import shape_at
from voxelgym.sim.world.edits import cell_index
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
def _rate(along: float) -> float:
    """Crossings for each unit of distance; never over 1 / gap, since a gap is rounded down."""
    return max(abs(along), _FLATTEST) * (1.0 / _ONE)


@rule
def _skip(crossing: int, gap: int, rate: float, until: int, index: int) -> tuple[int, int]:
    """Makes all of one axis's crossings before `until` at once. A division would be slow, so a near guess is mended."""
    count = int(max(until - crossing, 0) * rate)
    count += int(crossing + count * gap < until)
    return crossing + count * gap, (index + count * (crossing & _INDEX)) & _INDEX


@rule
def _entry_face(crossing: int) -> int:
    axis = Face.WEST if crossing & _X_STEP else Face.NORTH if crossing & _Z_STEP else Face.BOTTOM
    return axis + _is_backward(crossing)


@rule
def _walk(
    w: World, ray: Triple, cell: Cell, ahead: Crossings, gaps: Crossings, medium: int, last: int
) -> tuple[int, int, Cell, Crossings]:
    """Goes on from a cell to the next that is not `medium`, or to `last`: its block, when, where, and what is ahead."""
    (next_x, next_y, next_z), (gap_x, gap_y, gap_z), (x, y, z) = ahead, gaps, cell
    exit_x, exit_y, exit_z = _exit(x, next_x, gap_x), _exit(y, next_y, gap_y), _exit(z, next_z, gap_z)
    index, now, block, arrived = cell_index(x, y, z), 0, medium, False
    x, y, z = x & ~15, y & ~15, z & ~15  # the corner of the section
    while block == medium and now < last:
        column, leave = column_in_view(w, x, z), min(exit_x, exit_y, exit_z)
        cells = w.sections[column.slots[y >> 4] if 0 <= y < HEIGHT else AIR_SLOT].cells
        over_top = y + (index >> 8) - column.top
        if over_top > 0 and medium == Block.AIR:
            until = min(leave, next_y + min(over_top - 1, 16) * gap_y) if _is_backward(next_y) else leave
            next_x, index = _skip(next_x, gap_x, _rate(ray[0]), until, index)
            next_y, index = _skip(next_y, gap_y, _rate(ray[1]), until, index)
            next_z, index = _skip(next_z, gap_z, _rate(ray[2]), until, index)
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
def _is_partial(w: World, row: BlockRow, cell: Cell) -> bool:
    """Whether a block leaves part of its cell empty. A fluid does where it runs thin."""
    return row.form > Form.CUBE or (row.form == Form.FLUID and shape_at(w, row, cell[0], cell[1], cell[2]).count > 0)


@rule
def _note_water(pixel: Pixel, block: int, colour: int, start: float, end: float) -> None:
    if pixel.water_start > start:
        pixel.water_start, pixel.water_colour, pixel.water_block = start, colour, block
    pixel.water_end = end


@rule
def trace(shard: Shard, w: World, view: View, long_ray: Triple, length: float, pixel: Pixel) -> tuple[float, int, int]:
    """The distance, colour and id of the first block that hides what is behind it; air if there is none in sight.

    Water on the way is noted in `pixel`. The walk measures in rays of this length, so it need not wait for the root.
    """
    next_x, gap_x = _first_crossing(view.eye.x, long_ray[0], _X_STEP)
    next_y, gap_y = _first_crossing(view.eye.y, long_ray[1], _Y_STEP)
    next_z, gap_z = _first_crossing(view.eye.z, long_ray[2], _Z_STEP)
    ray, to_ceiling = scaled(long_ray, 1.0 / length), (view.ceiling - view.eye.y) * gap_y
    last = int(min(view.distance * _ONE * (1.0 / length), to_ceiling if long_ray[1] > 0.0 else NEVER))
    cell, ahead = (floor(view.eye.x), floor(view.eye.y), floor(view.eye.z)), (next_x, next_y, next_z)
    now, block, medium = 0, view.eye_block, Block.AIR
    pixel.water_start = pixel.water_end = view.distance
    while now < last:
        if block != medium:
            row, distance, colour = w.content.blocks[block], now * (length / _ONE), -1
            if medium != Block.AIR:
                medium, pixel.water_end = Block.AIR, distance
            partial = _is_partial(w, row, cell)
            if partial:
                distance, colour = hit_partial_block(shard, w, view, ray, row, cell)
            elif block != Block.AIR and (now > 0 or row.opacity):
                face = _entry_face(now) if now > 0 else Face.TOP
                colour = face_colour(shard, w, view, ray, row, cell, face, distance)
            if colour >= 0 and distance < view.distance:
                if row.behaviour != Behaviour.WATER:
                    return distance, colour, block
                _note_water(pixel, block, colour, distance, distance if partial else view.distance)
                medium = Block.AIR if partial else block
        block, now, cell, ahead = _walk(w, long_ray, cell, ahead, (gap_x, gap_y, gap_z), medium, last)
    return view.distance, 0, Block.AIR
