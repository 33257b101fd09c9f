"""The kernel that sets up one player's view: the sky, the light, and a box for each part of each entity."""

import math
from enum import IntEnum
from typing import Annotated

from voxelgym.content.ids import Kind
from voxelgym.content.tables import Face, Part
from voxelgym.content.texels import Texture
from voxelgym.jit import Array, Pool, Ref, Struct, f32, f64, floor, i64, rule, struct
from voxelgym.sensors.camera.animation import is_shown, size_of, step_of
from voxelgym.sensors.camera.lighting import set_up_brightness
from voxelgym.sensors.camera.model_boxes import (
    UNIT,
    Frame,
    body_frame,
    box_count,
    flush_of,
    is_cube,
    is_visible,
    lit_cell,
    posed_box,
    shirt_of,
)
from voxelgym.sensors.camera.output import ENTITY_LABELS
from voxelgym.sensors.camera.sky import set_up_sky
from voxelgym.sensors.camera.view import Triple, aim_view, dot
from voxelgym.sim.world.block_index import landmark, landmarks_in
from voxelgym.sim.world.block_light import deep_lava_level, has_block_light
from voxelgym.sim.world.light import FULL_LIGHT, sky_light
from voxelgym.state.entity import Entity
from voxelgym.state.shard import CameraFrame
from voxelgym.state.world import HEIGHT, World

_MOST_BOXES = 8192
_LAVA_GLOW = 10


class Covering(IntEnum):
    """What is on a box. shaders/boxes.glsl reads `Instance.look` by this."""

    SKIN = 0  # the kind, and the part's place on its skin
    BLOCK = 1  # the textures of the sides, top and bottom
    ICON = 2  # a texture, on the front and back
    CHIP = 3  # a texture, of which it takes the mean colour


@struct
class Floats(Struct):
    a: f32
    b: f32
    c: f32


@struct
class Instance(Struct):
    corner: Floats  # from the eye
    edge_x: Floats
    edge_y: Floats
    edge_z: Floats
    style: Floats  # its Covering, its label and the weight of its flush
    look: Floats
    size: Floats  # in texels
    light: Floats  # levels of sky and block light, and nothing
    dye: Floats
    flush: Floats


@struct
class FrameSetup(Struct):
    world: Ref[World]
    textures: Pool[Texture]
    player: i64
    gamma: f64
    distance: f64
    count: i64
    sky: i64  # the light at the eyes
    glow: i64
    lens: CameraFrame
    instances: Annotated[Array[Instance], _MOST_BOXES]


@rule
def _set(floats: Floats, a: float, b: float, c: float) -> None:
    floats.a, floats.b, floats.c = a, b, c


@rule
def _set_colour(floats: Floats, colour: int) -> None:
    _set(floats, (colour >> 16 & 255) / 255.0, (colour >> 8 & 255) / 255.0, (colour & 255) / 255.0)


@rule
def _set_turned(floats: Floats, frame: Frame, v: Triple, scale: float) -> None:
    """From a model's space to the world's."""
    _set(floats, scale * dot(v, frame[1]), scale * dot(v, frame[2]), scale * dot(v, frame[3]))


@rule
def _glow_near(w: World, x: int, y: int, z: int) -> int:
    """Block light for a moving thing, which takes no account of walls."""
    deep = y <= deep_lava_level(w.task.terrain) + FULL_LIGHT - _LAVA_GLOW
    level = _LAVA_GLOW if deep and has_block_light(w, x, y, z, _LAVA_GLOW) else 0
    for chunk in range(9):
        run = landmarks_in(w, x + 16 * (chunk % 3 - 1), z + 16 * (chunk // 3 - 1), 0, HEIGHT)
        for number in range(run[0]):
            at_x, at_y, at_z, block = landmark(w, run, number)
            level = max(level, w.content.blocks[block].emits - abs(at_x - x) - abs(at_y - y) - abs(at_z - z))
    return level


@rule
def _cover(outlook: FrameSetup, box: Instance, e: Entity, part: Part) -> None:
    w = outlook.world
    item, (flush, weight), dye = w.content.items[e.stack.item], flush_of(w, e), 0xFFFFFF
    covering = (
        Covering.SKIN if w.content.kinds[e.kind].part_count > 0 else Covering.BLOCK if is_cube(w, e) else Covering.ICON
    )
    faces = w.content.shapes[w.content.blocks[item.block].shape].textures
    if covering == Covering.SKIN:
        _set(box.look, e.kind, part.skin_u, part.skin_v)
    else:
        _set(box.look, item.texture, faces[Face.TOP], faces[Face.BOTTOM])
    if part.dyed:
        texels = outlook.textures[item.texture].texels
        dye = shirt_of(w, e, outlook.player) if e.kind == Kind.PLAYER else texels[len(texels) - 1]
    _set(box.style, covering, ENTITY_LABELS + e.kind, weight / 256.0)
    _set_colour(box.dye, dye)
    _set_colour(box.flush, flush)


@rule
def _add_entity(outlook: FrameSetup, e: Entity, offset: Triple) -> None:
    w = outlook.world
    kind, (x, y, z), scale = w.content.kinds[e.kind], lit_cell(w, e), size_of(w, e) / UNIT
    frame = body_frame(w, e, offset, ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)))
    sky, glow = sky_light(w, x, y, z), FULL_LIGHT if kind.glows else _glow_near(w, x, y, z)
    for index in range(box_count(w, e)):
        if is_shown(e, kind.parts[index]) and outlook.count < _MOST_BOXES:
            (joint, bounds), box = posed_box(w, e, index, frame, step_of(e)), outlook.instances[outlook.count]
            width, height, depth = bounds[3] - bounds[0], bounds[4] - bounds[1], bounds[5] - bounds[2]
            _set_turned(
                box.corner, joint, (bounds[0] - joint[0][0], bounds[1] - joint[0][1], bounds[2] - joint[0][2]), scale
            )
            _set_turned(box.edge_x, joint, (width, 0.0, 0.0), scale)
            _set_turned(box.edge_y, joint, (0.0, height, 0.0), scale)
            _set_turned(box.edge_z, joint, (0.0, 0.0, depth), scale)
            _set(box.size, width, height, depth)
            _set(box.light, sky, glow, 0.0)
            _cover(outlook, box, e, kind.parts[index])
            outlook.count += 1


@rule
def look_out(outlook: FrameSetup) -> None:
    w, view = outlook.world, outlook.lens
    aim_view(w, view, outlook.player)
    set_up_brightness(w, view, outlook.gamma)
    set_up_sky(w, view)
    x, y, z = floor(view.eye.x), floor(view.eye.y), floor(view.eye.z)
    outlook.count, outlook.sky, outlook.glow = 0, sky_light(w, x, y, z), _glow_near(w, x, y, z)
    for index in range(w.state.entity_end):
        e = w.entities[index]
        offset = e.x - view.eye.x, e.y - view.eye.y, e.z - view.eye.z
        if is_visible(e) and index != outlook.player and math.sqrt(dot(offset, offset)) < outlook.distance:
            _add_entity(outlook, e, offset)
