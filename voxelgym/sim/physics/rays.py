"""Rays against boxes, blocks and entities. A ray is the tuple (x, y, z, dx, dy, dz)."""

from enum import IntEnum

from voxelgym.content.ids import Block
from voxelgym.content.tables import BlockDef, Form, Group, Shape
from voxelgym.jit import floor, rare_rule, rule
from voxelgym.sim.physics.collision import Bounds, bounds_of, inflate, placed
from voxelgym.sim.world.blocks import get_block, get_data, shape_at
from voxelgym.state.entity import NOBODY
from voxelgym.state.world import World

Ray = tuple[float, float, float, float, float, float]
NEVER = 1e30  # the distance of a miss


class RayFilter(IntEnum):
    """What ends a ray. Each stops it wherever the one before does."""

    OPAQUE = 0  # solids, but for glass and its like
    SOLIDS = 1
    SHAPES = 2
    SOURCES = 3  # of fluid
    FLUIDS = 4


@rule
def _slab(start: float, step: float, low: float, high: float) -> tuple[float, float]:
    """The distances at which a ray enters and leaves the space between two parallel planes."""
    if step == 0.0:
        return (-NEVER, NEVER) if low <= start < high else (NEVER, -NEVER)
    inverse = 1.0 / step
    return ((low if step > 0.0 else high) - start) * inverse, ((high if step > 0.0 else low) - start) * inverse


@rule
def hit_box(ray: Ray, box: Bounds) -> tuple[float, int]:
    """The distance to a box, which is 0 from inside it, and the Face that the ray enters by."""
    in_x, out_x = _slab(ray[0], ray[3], box[0], box[3])
    in_y, out_y = _slab(ray[1], ray[4], box[1], box[4])
    in_z, out_z = _slab(ray[2], ray[5], box[2], box[5])
    enter, leave = max(in_x, in_y, in_z), min(out_x, out_y, out_z)
    if enter > leave or leave <= 0.0:
        return NEVER, 0
    face = int(ray[3] < 0.0) if enter == in_x else 2 + int(ray[4] < 0.0) if enter == in_y else 4 + int(ray[5] < 0.0)
    return max(enter, 0.0), face


@rule
def hit_shape(ray: Ray, shape: Shape, x: int, y: int, z: int) -> tuple[float, int]:
    nearest, nearest_face = NEVER, 0
    for index in range(shape.count):
        distance, face = hit_box(ray, placed(shape.boxes[index], x, y, z))
        if distance < nearest:
            nearest, nearest_face = distance, face
    return nearest, nearest_face


@rule
def _crossings(start: float, step: float) -> tuple[float, float]:
    """The distance to the first cell border along one axis, and the distance between borders."""
    if step == 0.0:
        return NEVER, NEVER
    return (floor(start) + int(step > 0.0) - start) / step, abs(1.0 / step)


@rule
def _hit_cell(w: World, ray: Ray, row: BlockDef, x: int, y: int, z: int, stops: int) -> tuple[float, int]:
    if row.form == Form.FLUID:
        if stops == RayFilter.FLUIDS or (stops == RayFilter.SOURCES and get_data(w, x, y, z) == 0):
            return hit_box(ray, (float(x), float(y), float(z), x + 1.0, y + 1.0, z + 1.0))
    elif stops > RayFilter.SOLIDS or (
        row.solid and (stops == RayFilter.SOLIDS or row.opacity > 0 or row.form != Form.CUBE)
    ):
        return hit_shape(ray, shape_at(w, row, x, y, z), x, y, z)
    return NEVER, 0


@rare_rule
def hit_block(w: World, ray: Ray, reach: float, stops: int) -> tuple[float, int, int, int, int]:
    """The first block that stops a ray: its distance, x, y, z and Face."""
    x, y, z = floor(ray[0]), floor(ray[1]), floor(ray[2])
    (next_x, gap_x), (next_y, gap_y) = _crossings(ray[0], ray[3]), _crossings(ray[1], ray[4])
    next_z, gap_z = _crossings(ray[2], ray[5])
    while True:
        block = get_block(w, x, y, z)
        if block != Block.AIR:
            distance, face = _hit_cell(w, ray, w.content.blocks[block], x, y, z, stops)
            if distance <= reach:
                return distance, x, y, z, face
        border = min(next_x, next_y, next_z)
        if border > reach:
            return NEVER, x, y, z, 0
        if border == next_x:
            x, next_x = x + (1 if ray[3] > 0.0 else -1), next_x + gap_x
        elif border == next_y:
            y, next_y = y + (1 if ray[4] > 0.0 else -1), next_y + gap_y
        else:
            z, next_z = z + (1 if ray[5] > 0.0 else -1), next_z + gap_z


@rule
def hit_entity(w: World, ray: Ray, reach: float, ignored: int, margin: float, objects: bool) -> tuple[float, int]:
    """The nearest thing on a ray that can be hit, or any if `objects`: its distance and index, or `reach` and NOBODY.

    It passes through the entity `ignored`, and what that rides.
    """
    nearest, found = reach, NOBODY
    for index in range(w.state.entity_end):
        e = w.entities[index]
        if index == ignored or e.health <= 0.0 or max(abs(e.x - ray[0]), abs(e.z - ray[2])) > reach + 1.0:
            continue
        if (objects or w.content.kinds[e.kind].group >= Group.FIXTURE) and e.rider != ignored + 1:
            distance = hit_box(ray, inflate(bounds_of(w, e), margin, margin))[0]
            if distance < nearest:
                nearest, found = distance, index
    return nearest, found
