"""Walks a ray through the cached terrain, cell by cell.

A *crossing* is when the ray next passes a cell border along one axis: the distance in fixed point, whose low 12 bits
hold that step's change to the cell index (±1, ±16 or ±256). So the least of three crossings says both when and which
way, no two are ever equal, and the inner loop has no branch to mispredict.
"""

from voxelgym.content.names import Block
from voxelgym.content.tables import Face, Fluid, Form
from voxelgym.jit import floor, rule
from voxelgym.sensors.camera.surfaces import face_colour, hit_partial_block
from voxelgym.sensors.camera.view import Triple, assign, triple
from voxelgym.sim.physics.rays import NEVER
from voxelgym.sim.world.blocks import cell_index, find_column
from voxelgym.state.shard import Pixel, PixelRay, Shard, View
from voxelgym.state.world import AIR_SLOT, HEIGHT, World

_ONE = float(1 << 36)  # a block of distance
_INDEX = 4095
_X_STEP, _Z_STEP, _Y_STEP = 1, 16, 256
_FLATTEST = 1e-5  # a smaller component of a direction is taken as this


@rule
def _crossings(start: float, along: float, step: int) -> tuple[int, int]:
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
def aim_ray(view: View, ray: PixelRay, direction: Triple) -> None:
    assign(ray.direction, direction)
    ray.next_x, ray.gap_x = _crossings(view.eye.x, direction[0], _X_STEP)
    ray.next_y, ray.gap_y = _crossings(view.eye.y, direction[1], _Y_STEP)
    ray.next_z, ray.gap_z = _crossings(view.eye.z, direction[2], _Z_STEP)
    to_ceiling = (view.ceiling - view.eye.y) * ray.gap_y if direction[1] > 0.0 else NEVER
    ray.last = int(min(view.distance * _ONE, to_ceiling))


@rule
def trace(shard: Shard, w: World, view: View, ray: PixelRay, pixel: Pixel) -> tuple[float, int, int]:
    """The distance, colour and id of the first block that hides what is behind it; air if there is none in sight.

    Water on the way is noted in `pixel`.
    """
    next_x, next_y, next_z, gap_x, gap_y, gap_z = ray.next_x, ray.next_y, ray.next_z, ray.gap_x, ray.gap_y, ray.gap_z
    x, y, z = floor(view.eye.x), floor(view.eye.y), floor(view.eye.z)
    exit_x, exit_y, exit_z = _exit(x, next_x, gap_x), _exit(y, next_y, gap_y), _exit(z, next_z, gap_z)
    index = cell_index(x, y, z)
    x, y, z = x & ~15, y & ~15, z & ~15  # the corner of the section
    now, medium, column = 0, Block.AIR, w.columns[view.column]
    pixel.water_start = pixel.water_end = view.distance
    while True:
        leave = min(exit_x, exit_y, exit_z)
        over_top = y + (index >> 8) - column.top
        if over_top > 0 and medium == Block.AIR:
            until = leave if ray.direction.y >= 0.0 else min(leave, next_y + min(over_top - 1, 16) * gap_y)
            next_x, index = _skip(next_x, gap_x, until, index)
            next_y, index = _skip(next_y, gap_y, until, index)
            next_z, index = _skip(next_z, gap_z, until, index)
        cells = w.sections[column.slots[y >> 4] if 0 <= y < HEIGHT else AIR_SLOT].cells
        stop = min(leave, ray.last)
        while True:
            block = cells[index]
            if block != medium:
                row, distance = w.content.blocks[block], now * (1.0 / _ONE)
                cell = x + (index & 15), y + (index >> 8), z + (index >> 4 & 15)
                if row.form == Form.CROSS or row.form == Form.BOXES:
                    distance, colour = hit_partial_block(shard, w, view, triple(ray.direction), row, cell)
                elif block != Block.AIR and (now > 0 or row.opacity):
                    colour = face_colour(shard, w, view, triple(ray.direction), row, cell, _entry_face(now), distance)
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
        if now >= ray.last:
            return view.distance, 0, Block.AIR
        index = (index - 15 * (now & _INDEX)) & _INDEX  # round to the far side of the next section
        shift = 16 - 32 * _is_backward(now)
        if now == exit_x:
            x, exit_x = x + shift, exit_x + 16 * gap_x
        elif now == exit_y:
            y, exit_y = y + shift, exit_y + 16 * gap_y
        else:
            z, exit_z = z + shift, exit_z + 16 * gap_z
        column = w.columns[find_column(w, x, z)]
