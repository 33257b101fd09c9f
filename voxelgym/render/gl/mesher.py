"""The mesher: turns one section of blocks into lit quads, leaving out hidden faces.

Cells are counted from the section's lowest corner.
"""

import math
from typing import Annotated

from voxelgym.content.ids import Block
from voxelgym.content.tables import NEUTRAL_TINT, Behaviour, BlockDef, Face, Form, Shape
from voxelgym.jit import Array, Pool, Ref, Struct, flag, floor, i16, i64, rule, struct, u8, u16, u32
from voxelgym.render.gl.lighting import Surroundings, block_light_index, gather_blocks, gather_light, padded_index
from voxelgym.sensors.camera.normals import WATER_DIP
from voxelgym.sensors.camera.surfaces import face_shade, face_uv
from voxelgym.sensors.camera.view import Vec3
from voxelgym.sim.blocks.rails import rail_ends
from voxelgym.sim.physics.collision import Bounds, block_bounds
from voxelgym.sim.world.blocks import (
    block_def_at,
    face_neighbour,
    find_column,
    shape_at,
    shape_data,
    shape_of,
    side_neighbour,
)
from voxelgym.sim.world.dimensions import is_cell_beyond_overworld
from voxelgym.sim.worldgen.tint import tint_at
from voxelgym.state.task import Terrain
from voxelgym.state.world import World

MAX_QUADS = 12 * 4096
POSITION_SCALE = 256.0  # units of a vertex's position in a block
_CORNER_SHADE = 0.17  # ambient occlusion: the brightness lost for each block that touches a corner

Cell = tuple[int, int, int]


@struct
class Vertex(Struct):
    """One corner of a quad, as shaders/terrain.glsl reads it."""

    x: i16  # from the section's corner
    y: i16
    z: i16
    texture: i16
    across: u8  # texture coordinates, light levels and shade: these five are out of 255
    down: u8
    sky: u8
    block_light: u8
    shade: u8
    label: u8  # the block's id
    padding: u16
    tint: u32  # the biome's: see sim/worldgen/tint.py


@struct
class MeshJob(Struct):
    """The argument of `build_mesh`. Set `world`, `see_through` and the corner in `near`; the rest is output."""

    world: Ref[World]
    see_through: Pool[flag]  # by block: some of its texture is clear
    solid_quads: i64  # these come first
    quads: i64  # in all; those after the solid ones are water
    tint: u32  # of the block that is being added
    near: Surroundings
    vertices: Annotated[Array[Vertex], 4 * MAX_QUADS]


@rule
def _block(job: MeshJob, cell: Cell) -> int:
    return job.near.blocks[padded_index(cell[0], cell[1], cell[2])]


@rule
def _hides(job: MeshJob, cell: Cell) -> bool:
    """Return whether a cell holds a cube with no holes in its textures, which hides its neighbours' faces."""
    block = _block(job, cell)
    return job.world.content.blocks[block].form == Form.CUBE and not job.see_through[block]


@rule
def _light(job: MeshJob, cell: Cell) -> tuple[int, int]:
    """Return a cell's levels of sky light and block light."""
    x, y, z = cell
    return job.near.sky[padded_index(x, y, z)], job.near.block_light[block_light_index(x, y, z)]


@rule
def _smooth_light(job: MeshJob, outside: Cell, first: int, second: int) -> tuple[float, float, float]:
    """Return the sky light, block light and ambient occlusion at a face's corner.

    They come from the four cells that touch the corner in front of the face: `outside`, and its neighbours in the
    directions `first` and `second`, which are Faces.
    """
    one = face_neighbour(outside[0], outside[1], outside[2], first)
    other = face_neighbour(outside[0], outside[1], outside[2], second)
    across, (sky, block_light), count = face_neighbour(one[0], one[1], one[2], second), _light(job, outside), 1
    for cell in (one, other, across):
        if not _hides(job, cell) and not (_hides(job, one) and _hides(job, other)):
            more_sky, more_block_light = _light(job, cell)
            sky, block_light, count = sky + more_sky, block_light + more_block_light, count + 1
    return sky / count, block_light / count, 1.0 - _CORNER_SHADE * (4 - count)


@rule
def _set_vertex(
    job: MeshJob, corner: int, cell: Cell, point: Vec3, texture: int, uv: tuple[float, float], light: Vec3
) -> None:
    """Write one corner of the next quad. `light` is the two light levels and a shade from 0 to 1."""
    vertex, block = job.vertices[4 * job.quads + corner], _block(job, cell)
    vertex.x, vertex.y = floor(POSITION_SCALE * (cell[0] + point[0])), floor(POSITION_SCALE * (cell[1] + point[1]))
    vertex.z, vertex.texture, vertex.label = floor(POSITION_SCALE * (cell[2] + point[2])), texture, block
    vertex.across, vertex.down, vertex.tint = floor(255.0 * uv[0] + 0.5), floor(255.0 * uv[1] + 0.5), job.tint
    shines = job.world.content.blocks[block].emits > 1 and job.world.content.blocks[block].form != Form.CUBE
    shines |= block == Block.GLOWSTONE
    vertex.sky, vertex.block_light = floor(17.0 * light[0]), 255 if shines else floor(17.0 * light[1])
    vertex.shade = 255 if shines else floor(255.0 * light[2])


@rule
def _add_face(job: MeshJob, cell: Cell, shape: Shape, box: Bounds, face: int, smooth: bool) -> None:
    """Add one face of a box as a quad, whose corners go round anticlockwise when seen from outside."""
    axis, outside = face >> 1, face_neighbour(cell[0], cell[1], cell[2], face)
    first, second = ((axis + 1) % 3, (axis + 2) % 3) if face & 1 else ((axis + 2) % 3, (axis + 1) % 3)
    sky, block_light = _light(job, cell)
    beyond_sky, beyond_block_light = _light(job, outside)
    light = float(max(sky, beyond_sky)), float(max(block_light, beyond_block_light)), 1.0
    for corner in range(4):
        along, up = (corner + 1) >> 1 & 1, corner >> 1
        highs = (face & 1) << axis | along << first | up << second
        point = box[3] if highs & 1 else box[0], box[4] if highs & 2 else box[1], box[5] if highs & 4 else box[2]
        across, down = face_uv(face, point[0], point[1], point[2])
        for _ in range(shape.turns if face == Face.TOP else 0):
            across, down = down, 1.0 - across
        if smooth:
            light = _smooth_light(job, outside, 2 * first + along, 2 * second + up)
        shaded = light[0], light[1], light[2] * face_shade(face) / 256.0
        _set_vertex(job, corner, cell, point, shape.textures[face], (across, down), shaded)
    job.quads += 1


@rule
def _add_two_sided_quad(job: MeshJob, cell: Cell, texture: int, start: Vec3, across: Vec3, up: Vec3) -> None:
    """Add a parallelogram that is seen from both sides, as two quads."""
    sky, block_light = _light(job, cell)
    for side in range(2):
        for corner in range(4):
            s, t = float((corner + 1) >> 1 & 1 ^ side), float(corner >> 1)
            x, y = start[0] + s * across[0] + t * up[0], start[1] + s * across[1] + t * up[1]
            point = x, y, start[2] + s * across[2] + t * up[2]
            _set_vertex(job, corner, cell, point, texture, (s, 1.0 - t), (float(sky), float(block_light), 1.0))
        job.quads += 1


@rule
def _add_cross(job: MeshJob, cell: Cell, shape: Shape) -> None:
    """Add the two crossed diagonal planes of a plant or the like."""
    box, side = shape.boxes[0], math.sqrt(0.5)
    x, z = 0.5 * (box.x0 + box.x1), 0.5 * (box.z0 + box.z1)
    for sign in (1.0, -1.0):
        start = x - 0.5 * side, box.y0, z - 0.5 * sign * side
        _add_two_sided_quad(job, cell, shape.textures[0], start, (side, 0.0, sign * side), (0.0, 1.0, 0.0))


@rule
def _add_sloped_rail(job: MeshJob, cell: Cell, shape: Shape, data: int) -> None:
    """Add a sloping rail."""
    dx, dz = side_neighbour(0, 0, rail_ends(data)[1])
    start = 0.5 - 0.5 * (dx + dz), 1.0 / 16.0, 0.5 - 0.5 * (dx + dz)
    _add_two_sided_quad(
        job, cell, shape.textures[Face.TOP], start, (float(dz), 0.0, float(dx)), (float(dx), 1.0, float(dz))
    )


@rule
def _is_face_exposed(job: MeshJob, cell: Cell, face: int) -> bool:
    """Return whether one face of a cell can be seen: its neighbour neither hides it nor is the same block."""
    beyond = face_neighbour(cell[0], cell[1], cell[2], face)
    return not _hides(job, beyond) and _block(job, beyond) != _block(job, cell) and job.near.y + beyond[1] >= 0


@rule
def _fluid_height(job: MeshJob, cell: Cell, block_def: BlockDef) -> float:
    """Return the height of this fluid in a cell, from 0 to 1. It is 0 if the cell holds something else."""
    w, near = job.world, job.near
    if w.content.blocks[_block(job, cell)].behaviour != block_def.behaviour:
        return 0.0
    shape = shape_at(w, block_def, near.x + cell[0], near.y + cell[1], near.z + cell[2])
    covered = block_def_at(w, near.x + cell[0], near.y + cell[1] + 1, near.z + cell[2]).behaviour == block_def.behaviour
    full = 1.0 if is_cell_beyond_overworld(near.x) else 1.0 - WATER_DIP  # the lava sea is where the ray caster has it
    return 1.0 if covered else shape.boxes[0].y1 if shape.count > 0 else full


@rule
def _add_fluid(job: MeshJob, cell: Cell, block_def: BlockDef, shape: Shape) -> None:
    """Add a fluid's top and bottom where they show, and its sides where it stands above its neighbours."""
    height = _fluid_height(job, cell, block_def)
    for face in range(6):
        beyond = face_neighbour(cell[0], cell[1], cell[2], face)
        level = _fluid_height(job, beyond, block_def)
        if face >> 1 == 1 and level == 0.0 and (face == Face.TOP or _is_face_exposed(job, cell, face)):
            _add_face(job, cell, shape, (0.0, 0.0, 0.0, 1.0, height, 1.0), face, False)
        elif face >> 1 != 1 and level < height and not _hides(job, beyond):
            _add_face(job, cell, shape, (0.0, level, 0.0, 1.0, height, 1.0), face, False)


@rule
def _add_block(job: MeshJob, cell: Cell, block_def: BlockDef) -> None:
    w, near = job.world, job.near
    data = shape_data(w, block_def, near.x + cell[0], near.y + cell[1], near.z + cell[2])
    shape, job.tint = shape_of(w, block_def, data), NEUTRAL_TINT
    if w.task.terrain == Terrain.BIOMES and block_def.tint:
        job.tint = tint_at(w.columns[find_column(w, near.x, near.z)], block_def.tint, cell[0], cell[2])
    if block_def.form == Form.FLUID:
        _add_fluid(job, cell, block_def, shape)
    elif block_def.form == Form.CROSS:
        _add_cross(job, cell, shape)
    elif block_def.behaviour == Behaviour.RAIL and rail_ends(data)[2]:
        _add_sloped_rail(job, cell, shape, data)
    else:
        for side in range(6 * shape.count):
            if block_def.form != Form.CUBE or _is_face_exposed(job, cell, side):
                _add_face(
                    job,
                    cell,
                    shape,
                    block_bounds(shape.boxes[side // 6], 0, 0, 0),
                    side % 6,
                    block_def.form == Form.CUBE,
                )


@rule
def _is_visible(job: MeshJob, cell: Cell) -> bool:
    """Return whether any part of a cell's block may be visible."""
    for face in range(6):
        if _is_face_exposed(job, cell, face):
            return True
    return job.world.content.blocks[_block(job, cell)].form > Form.CUBE


@rule
def build_mesh(job: MeshJob) -> None:
    """Kernel (CPU only): fill `job.vertices` with a section's quads, the solid ones first and then the water.

    Light is gathered only if some block is visible.
    """
    w, has_light = job.world, False
    gather_blocks(w, job.near)
    job.quads = 0
    for water in (False, True):
        job.solid_quads = job.quads
        for index in range(4096):
            cell = index & 15, index >> 8, index >> 4 & 15
            block_def = w.content.blocks[_block(job, cell)]
            if (
                block_def.form != Form.NONE
                and (block_def.behaviour == Behaviour.WATER) == water
                and _is_visible(job, cell)
            ):
                if not has_light:
                    gather_light(w, job.near)
                    has_light = True
                _add_block(job, cell, block_def)
