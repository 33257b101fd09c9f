"""Sets up one frame for OpenGL: the camera, the sky and light, and a box instance for each part of each entity."""

import math
from enum import IntEnum
from typing import Annotated

from voxelgym.content.ids import Kind
from voxelgym.content.tables import Face, Part
from voxelgym.content.texels import Texture
from voxelgym.jit import Array, Pool, Ref, Struct, f32, f64, floor, i64, rule, struct
from voxelgym.sensors.camera.animation import model_scale, walk_cycle
from voxelgym.sensors.camera.dimension_sky import set_up_dimension_sky
from voxelgym.sensors.camera.lighting import set_up_brightness
from voxelgym.sensors.camera.model_boxes import (
    UNITS_PER_BLOCK,
    LocalFrame,
    body_frame,
    box_count,
    box_part,
    is_cube,
    is_part_shown,
    is_visible,
    light_sample_cell,
    overlay_colour,
    posed_box,
    shirt_colour,
    view_margin,
)
from voxelgym.sensors.camera.output import ENTITY_LABELS
from voxelgym.sensors.camera.random_textures import DEFAULT_TEXTURES, random_texel
from voxelgym.sensors.camera.sky import set_up_sky, set_up_style
from voxelgym.sensors.camera.view import Vec3, dot, set_camera_pose
from voxelgym.sim.world.block_index import indexed_block, indexed_blocks_in
from voxelgym.sim.world.block_light import deep_lava_level, has_block_light
from voxelgym.sim.world.dimensions import is_beyond_overworld, is_cell_beyond_overworld
from voxelgym.sim.world.sky_light import FULL_LIGHT, sky_light
from voxelgym.state.entity import Entity
from voxelgym.state.shard import CameraFrame
from voxelgym.state.world import HEIGHT, World

_MAX_BOXES = 8192
_LAVA_LIGHT, _LEAST_SEARCHED = 10, 8


class Texturing(IntEnum):
    """How a box is textured, and so what `BoxInstance.texture_ids` holds. shaders/boxes.glsl has the same numbers."""

    SKIN = 0  # the entity's kind, and the part's (u, v) on its skin
    BLOCK = 1  # the textures of the sides, top and bottom
    ICON = 2  # a texture, on the front and back
    PARTICLE = 3  # a texture, of which it takes the mean colour
    DYED = 4  # as SKIN, for a part that random textures leave grey
    TINTED = 5  # as BLOCK, with a biome's tint in `overlay`, whose weight is 0


@struct
class Float3(Struct):
    """A GLSL vec3."""

    a: f32
    b: f32
    c: f32


@struct
class BoxInstance(Struct):
    """One box to draw. The fields are the per-instance attributes of shaders/boxes.glsl, with the same names."""

    corner: Float3  # relative to the eye, in blocks
    edge_x: Float3
    edge_y: Float3
    edge_z: Float3
    style: Float3  # its Texturing, its segmentation label, and the weight of `overlay` from 0 to 1
    texture_ids: Float3  # see Texturing
    size: Float3  # in texels
    light: Float3  # levels of sky and block light, and 1 if it is large and glows, or else 0
    dye: Float3  # RGB from 0 to 1, which multiplies the texture
    overlay: Float3  # RGB from 0 to 1, which is blended over it


@struct
class FrameSetup(Struct):
    """The argument of `set_up_gl_frame`. The fields up to `distance` are its inputs, and the rest its outputs."""

    world: Ref[World]
    textures: Pool[Texture]
    texture_materials: Pool[Texture]  # empty unless textures are random
    player: i64
    gamma: f64
    distance: f64
    count: i64  # of `instances` in use
    sky_light: i64  # the levels at the eyes, from 0 to 15
    block_light: i64
    camera: CameraFrame
    instances: Annotated[Array[BoxInstance], _MAX_BOXES]


@rule
def _set(target: Float3, a: float, b: float, c: float) -> None:
    target.a, target.b, target.c = a, b, c


@rule
def _set_colour(target: Float3, colour: int) -> None:
    _set(target, (colour >> 16 & 255) / 255.0, (colour >> 8 & 255) / 255.0, (colour & 255) / 255.0)


@rule
def _set_world_vector(target: Float3, frame: LocalFrame, v: Vec3, scale: float) -> None:
    """Store a vector of a model's space, turned to the world's axes and scaled."""
    _set(target, scale * dot(v, frame[1]), scale * dot(v, frame[2]), scale * dot(v, frame[3]))


@rule
def _approximate_block_light(w: World, x: int, y: int, z: int) -> int:
    """Return a cheap estimate of the block light at an entity, from 0 to 15.

    Placed lights shine through walls. Deep lava gives _LAVA_LIGHT where its light is at least that, and otherwise none.
    Beyond the overworld, every second level is searched for, down to _LEAST_SEARCHED.
    """
    if is_cell_beyond_overworld(x):
        level = 0
        for higher in range(_LEAST_SEARCHED, FULL_LIGHT, 2):
            if not has_block_light(w, x, y, z, higher):
                break
            level = higher
        return level
    deep = y <= deep_lava_level(w.task.terrain) + FULL_LIGHT - _LAVA_LIGHT
    level = _LAVA_LIGHT if deep and has_block_light(w, x, y, z, _LAVA_LIGHT) else 0
    for chunk in range(9):
        run = indexed_blocks_in(w, x + 16 * (chunk % 3 - 1), z + 16 * (chunk // 3 - 1), 0, HEIGHT)
        for number in range(run[0]):
            at_x, at_y, at_z, block = indexed_block(w, run, number)
            level = max(level, w.content.blocks[block].emits - abs(at_x - x) - abs(at_y - y) - abs(at_z - z))
    return level


@rule
def _mean_colour(job: FrameSetup, texture: int) -> int:
    """Return the one texel of a texture's smallest mipmap."""
    texels, key = job.textures[texture].texels, job.camera.texture_key
    last = len(texels) - 1
    if key == DEFAULT_TEXTURES:
        return texels[last]
    return random_texel(key, texels[last], job.texture_materials[texture].texels[last], 0, 0, 4)


@rule
def _set_material(job: FrameSetup, box: BoxInstance, e: Entity, part: Part) -> None:
    """Set a box's textures, label, dye and overlay colour."""
    w = job.world
    item, (overlay, weight), dye = w.content.items[e.stack.item], overlay_colour(w, e), 0xFFFFFF
    texturing = (
        Texturing.SKIN
        if w.content.kinds[e.kind].part_count > 0
        else Texturing.BLOCK
        if is_cube(w, e)
        else Texturing.ICON
    )
    faces = w.content.shapes[w.content.blocks[item.block].shape].textures
    if texturing == Texturing.SKIN:
        _set(box.texture_ids, e.kind, part.skin_u, part.skin_v)
    else:
        _set(box.texture_ids, item.texture, faces[Face.TOP], faces[Face.BOTTOM])
    if part.dyed:
        texturing = Texturing.DYED
        dye = shirt_colour(w, e, job.player) if e.kind == Kind.PLAYER else _mean_colour(job, item.texture)
    _set(box.style, texturing, ENTITY_LABELS + e.kind, weight / 256.0)
    _set_colour(box.dye, dye)
    _set_colour(box.overlay, overlay)


@rule
def _add_entity(job: FrameSetup, e: Entity, offset: Vec3) -> None:
    """Append the boxes of an entity that is at `offset` from the eye. Any beyond _MAX_BOXES are dropped."""
    w = job.world
    kind, (x, y, z), scale = w.content.kinds[e.kind], light_sample_cell(w, e), model_scale(w, e) / UNITS_PER_BLOCK
    frame = body_frame(w, e, offset, ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)))
    sky, block_light = sky_light(w, x, y, z), FULL_LIGHT if kind.glows else _approximate_block_light(w, x, y, z)
    for index in range(box_count(w, e)):
        part = box_part(w, e, index)
        if is_part_shown(w, e, part) and job.count < _MAX_BOXES:
            (joint, bounds), box = posed_box(w, e, index, frame, walk_cycle(e)), job.instances[job.count]
            width, height, depth = bounds[3] - bounds[0], bounds[4] - bounds[1], bounds[5] - bounds[2]
            _set_world_vector(
                box.corner, joint, (bounds[0] - joint[0][0], bounds[1] - joint[0][1], bounds[2] - joint[0][2]), scale
            )
            _set_world_vector(box.edge_x, joint, (width, 0.0, 0.0), scale)
            _set_world_vector(box.edge_y, joint, (0.0, height, 0.0), scale)
            _set_world_vector(box.edge_z, joint, (0.0, 0.0, depth), scale)
            size = part.box  # a beam is longer than its picture on the skin
            _set(box.size, size.x1 - size.x0, size.y1 - size.y0, size.z1 - size.z0)
            _set(box.light, sky, block_light, float(view_margin(w, e) > 0.0))
            _set_material(job, box, e, part)
            job.count += 1


@rule
def set_up_gl_frame(job: FrameSetup) -> None:
    """Kernel (CPU only): set a player's camera, sky and light, and list the boxes of the entities within `distance`."""
    w, view = job.world, job.camera
    set_camera_pose(w, view, job.player)
    set_up_brightness(w, view, job.gamma)
    set_up_style(w, view, len(job.texture_materials) > 0)
    if is_beyond_overworld(view.eye.x):
        set_up_dimension_sky(view, job.gamma)
    else:
        set_up_sky(w, view)
    x, y, z = floor(view.eye.x), floor(view.eye.y), floor(view.eye.z)
    job.count, job.sky_light, job.block_light = 0, sky_light(w, x, y, z), _approximate_block_light(w, x, y, z)
    for index in range(w.state.entity_end):
        e = w.entities[index]
        offset = e.x - view.eye.x, e.y - view.eye.y, e.z - view.eye.z
        if is_visible(e) and index != job.player and math.sqrt(dot(offset, offset)) < job.distance + view_margin(w, e):
            _add_entity(job, e, offset)
