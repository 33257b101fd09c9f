"""The kernel that turns one section into quads, leaving out the faces that are hidden."""

import math
from typing import Annotated

from voxelgym.content.tables import Behaviour, BlockDef, Face, Form, Shape
from voxelgym.jit import Array, Pool, Ref, Struct, flag, floor, i16, i64, rule, struct, u8, u16
from voxelgym.render.gl.lighting import Surroundings, gather_blocks, gather_light, glow_index, padded_index
from voxelgym.sensors.camera.surfaces import face_point, face_shade
from voxelgym.sensors.camera.view import Triple
from voxelgym.sim.blocks.rails import rail_ends
from voxelgym.sim.physics.collision import Bounds, placed
from voxelgym.sim.world.blocks import beside, beyond_face, block_def_at, get_data, shape_at, shape_of
from voxelgym.state.world import World

MOST_QUADS = 12 * 4096
POSITION_SCALE = 256.0
_CORNER_SHADE = 0.17  # lost for each block that crowds a corner
_WATER_DIP = 0.1  # of a surface that has air over it

Cell = tuple[int, int, int]


@struct
class Vertex(Struct):
    x: i16  # from the section's corner
    y: i16
    z: i16
    texture: i16
    across: u8  # these five are out of 255
    down: u8
    sky: u8
    glow: u8
    shade: u8
    label: u8
    spare: u16


@struct
class MeshJob(Struct):
    world: Ref[World]
    see_through: Pool[flag]  # by block: some of its texture is clear
    solid_quads: i64
    quads: i64  # the rest are water
    near: Surroundings
    vertices: Annotated[Array[Vertex], 4 * MOST_QUADS]


@rule
def _block(job: MeshJob, cell: Cell) -> int:
    return job.near.blocks[padded_index(cell[0], cell[1], cell[2])]


@rule
def _hides(job: MeshJob, cell: Cell) -> bool:
    block = _block(job, cell)
    return job.world.content.blocks[block].form == Form.CUBE and not job.see_through[block]


@rule
def _light(job: MeshJob, cell: Cell) -> tuple[int, int]:
    x, y, z = cell
    return job.near.sky[padded_index(x, y, z)], job.near.glow[glow_index(x, y, z)]


@rule
def _smooth_light(job: MeshJob, outside: Cell, first: int, second: int) -> tuple[float, float, float]:
    """Sky light, block light and shade at a corner: from the cell before a face, and those past two Faces of that."""
    one, other = (
        beyond_face(outside[0], outside[1], outside[2], first),
        beyond_face(outside[0], outside[1], outside[2], second),
    )
    across, (sky, glow), count = beyond_face(one[0], one[1], one[2], second), _light(job, outside), 1
    for cell in (one, other, across):
        if not _hides(job, cell) and not (_hides(job, one) and _hides(job, other)):
            more_sky, more_glow = _light(job, cell)
            sky, glow, count = sky + more_sky, glow + more_glow, count + 1
    return sky / count, glow / count, 1.0 - _CORNER_SHADE * (4 - count)


@rule
def _set_vertex(
    job: MeshJob, corner: int, cell: Cell, point: Triple, texture: int, spot: tuple[float, float], light: Triple
) -> None:
    vertex, block = job.vertices[4 * job.quads + corner], _block(job, cell)
    vertex.x, vertex.y = floor(POSITION_SCALE * (cell[0] + point[0])), floor(POSITION_SCALE * (cell[1] + point[1]))
    vertex.z, vertex.texture, vertex.label = floor(POSITION_SCALE * (cell[2] + point[2])), texture, block
    vertex.across, vertex.down = floor(255.0 * spot[0] + 0.5), floor(255.0 * spot[1] + 0.5)
    shines = job.world.content.blocks[block].emits > 1 and job.world.content.blocks[block].form != Form.CUBE
    vertex.sky, vertex.glow = floor(17.0 * light[0]), 255 if shines else floor(17.0 * light[1])
    vertex.shade = 255 if shines else floor(255.0 * light[2])


@rule
def _add_face(job: MeshJob, cell: Cell, shape: Shape, box: Bounds, face: int, smooth: bool) -> None:
    """Its corners go round anticlockwise, seen from outside."""
    axis, outside = face >> 1, beyond_face(cell[0], cell[1], cell[2], face)
    first, second = ((axis + 1) % 3, (axis + 2) % 3) if face & 1 else ((axis + 2) % 3, (axis + 1) % 3)
    sky, glow = _light(job, cell)
    beyond_sky, beyond_glow = _light(job, outside)
    light = float(max(sky, beyond_sky)), float(max(glow, beyond_glow)), 1.0
    for corner in range(4):
        along, up = (corner + 1) >> 1 & 1, corner >> 1
        highs = (face & 1) << axis | along << first | up << second
        point = box[3] if highs & 1 else box[0], box[4] if highs & 2 else box[1], box[5] if highs & 4 else box[2]
        across, down = face_point(face, point[0], point[1], point[2])
        for _ in range(shape.turns if face == Face.TOP else 0):
            across, down = down, 1.0 - across
        if smooth:
            light = _smooth_light(job, outside, 2 * first + along, 2 * second + up)
        shaded = light[0], light[1], light[2] * face_shade(face) / 256.0
        _set_vertex(job, corner, cell, point, shape.textures[face], (across, down), shaded)
    job.quads += 1


@rule
def _add_sheet(job: MeshJob, cell: Cell, texture: int, start: Triple, across: Triple, up: Triple) -> None:
    """A parallelogram that is seen from both sides."""
    sky, glow = _light(job, cell)
    for side in range(2):
        for corner in range(4):
            s, t = float((corner + 1) >> 1 & 1 ^ side), float(corner >> 1)
            x, y = start[0] + s * across[0] + t * up[0], start[1] + s * across[1] + t * up[1]
            point = x, y, start[2] + s * across[2] + t * up[2]
            _set_vertex(job, corner, cell, point, texture, (s, 1.0 - t), (float(sky), float(glow), 1.0))
        job.quads += 1


@rule
def _add_cross(job: MeshJob, cell: Cell, shape: Shape) -> None:
    box, side = shape.boxes[0], math.sqrt(0.5)
    x, z = 0.5 * (box.x0 + box.x1), 0.5 * (box.z0 + box.z1)
    for sign in (1.0, -1.0):
        start = x - 0.5 * side, box.y0, z - 0.5 * sign * side
        _add_sheet(job, cell, shape.textures[0], start, (side, 0.0, sign * side), (0.0, 1.0, 0.0))


@rule
def _add_slope(job: MeshJob, cell: Cell, shape: Shape, data: int) -> None:
    dx, dz = beside(0, 0, rail_ends(data)[1])
    start = 0.5 - 0.5 * (dx + dz), 1.0 / 16.0, 0.5 - 0.5 * (dx + dz)
    _add_sheet(job, cell, shape.textures[Face.TOP], start, (float(dz), 0.0, float(dx)), (float(dx), 1.0, float(dz)))


@rule
def _is_open(job: MeshJob, cell: Cell, face: int) -> bool:
    """Whether one side of a cell can be seen."""
    beyond = beyond_face(cell[0], cell[1], cell[2], face)
    return not _hides(job, beyond) and _block(job, beyond) != _block(job, cell) and job.near.y + beyond[1] >= 0


@rule
def _fluid_height(job: MeshJob, cell: Cell, row: BlockDef) -> float:
    """0 where the cell holds something else."""
    w, near = job.world, job.near
    if w.content.blocks[_block(job, cell)].behaviour != row.behaviour:
        return 0.0
    shape = shape_at(w, row, near.x + cell[0], near.y + cell[1], near.z + cell[2])
    covered = block_def_at(w, near.x + cell[0], near.y + cell[1] + 1, near.z + cell[2]).behaviour == row.behaviour
    return 1.0 if covered else shape.boxes[0].y1 if shape.count > 0 else 1.0 - _WATER_DIP


@rule
def _add_fluid(job: MeshJob, cell: Cell, row: BlockDef, shape: Shape) -> None:
    height = _fluid_height(job, cell, row)
    for face in range(6):
        beyond = beyond_face(cell[0], cell[1], cell[2], face)
        level = _fluid_height(job, beyond, row)
        if face >> 1 == 1 and level == 0.0 and (face == Face.TOP or _is_open(job, cell, face)):
            _add_face(job, cell, shape, (0.0, 0.0, 0.0, 1.0, height, 1.0), face, False)
        elif face >> 1 != 1 and level < height and not _hides(job, beyond):
            _add_face(job, cell, shape, (0.0, level, 0.0, 1.0, height, 1.0), face, False)


@rule
def _add_block(job: MeshJob, cell: Cell, row: BlockDef) -> None:
    w, near = job.world, job.near
    data = get_data(w, near.x + cell[0], near.y + cell[1], near.z + cell[2]) if row.varies else 0
    shape = shape_of(w, row, data)
    if row.form == Form.FLUID:
        _add_fluid(job, cell, row, shape)
    elif row.form == Form.CROSS:
        _add_cross(job, cell, shape)
    elif row.behaviour == Behaviour.RAIL and rail_ends(data)[2]:
        _add_slope(job, cell, shape, data)
    else:
        for side in range(6 * shape.count):
            if row.form != Form.CUBE or _is_open(job, cell, side):
                _add_face(job, cell, shape, placed(shape.boxes[side // 6], 0, 0, 0), side % 6, row.form == Form.CUBE)


@rule
def _shows(job: MeshJob, cell: Cell) -> bool:
    for face in range(6):
        if _is_open(job, cell, face):
            return True
    return job.world.content.blocks[_block(job, cell)].form > Form.CUBE


@rule
def build_mesh(job: MeshJob) -> None:
    w, lit = job.world, False
    gather_blocks(w, job.near)
    job.quads = 0
    for water in (False, True):
        job.solid_quads = job.quads
        for index in range(4096):
            cell = index & 15, index >> 8, index >> 4 & 15
            row = w.content.blocks[_block(job, cell)]
            if row.form != Form.NONE and (row.behaviour == Behaviour.WATER) == water and _shows(job, cell):
                if not lit:
                    gather_light(w, job.near)
                    lit = True
                _add_block(job, cell, row)
