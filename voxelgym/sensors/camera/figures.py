"""Draws entities over the terrain, one box of a model at a time, and only inside that box's screen rectangle."""

import math

from voxelgym.content.names import Kind
from voxelgym.content.tables import SKIN_WIDTH, Face, Form, Group, Part
from voxelgym.jit import barrier, floor, lanes, rare_rule, rule
from voxelgym.sensors.camera.colours import is_clear, mixed, tinted
from voxelgym.sensors.camera.output import ENTITY_LABELS, write_pixel
from voxelgym.sensors.camera.poses import (
    is_flashing,
    is_shown,
    joint_angles,
    lean_of,
    lift_of,
    phase_of,
    size_of,
    step_of,
)
from voxelgym.sensors.camera.surfaces import face_point, face_shade, texel_at
from voxelgym.sensors.camera.view import (
    Light,
    Triple,
    dot,
    light_at,
    lit,
    pixel_ray,
    ray_length,
    scaled,
    screen_point,
    triple,
)
from voxelgym.sim.angles import sine_cosine, yaw_towards
from voxelgym.sim.entities.damage import GUARDED_ABOVE
from voxelgym.sim.physics.collision import Bounds, placed
from voxelgym.sim.physics.rays import NEVER, hit_box
from voxelgym.sim.players import are_allies, has_vanished
from voxelgym.state.entity import Entity
from voxelgym.state.shard import TILE, Shard, View
from voxelgym.state.world import World

Frame = tuple[Triple, Triple, Triple, Triple]  # the eye, forward, right and up, in a model's own space
_UNIT = 16.0  # model units in a block
_NEAR = 0.05
_ALLY, _OPPONENT = 0xFFC828, 0xE82828


@rule
def _turned(v: Triple, axis: int, sine: float, cosine: float) -> Triple:
    if axis == 0:
        return v[0], v[1] * cosine - v[2] * sine, v[1] * sine + v[2] * cosine
    if axis == 1:
        return v[0] * cosine + v[2] * sine, v[1], v[2] * cosine - v[0] * sine
    return v[0] * cosine - v[1] * sine, v[0] * sine + v[1] * cosine, v[2]


@rule
def _entered(frame: Frame, pivot: Triple, axis: int, degrees: float) -> Frame:
    """The frame as seen by something that is turned about a pivot."""
    s, c = (0.0, 1.0) if degrees == 0.0 else sine_cosine(degrees)
    eye = _turned((frame[0][0] - pivot[0], frame[0][1] - pivot[1], frame[0][2] - pivot[2]), axis, s, c)
    return eye, _turned(frame[1], axis, s, c), _turned(frame[2], axis, s, c), _turned(frame[3], axis, s, c)


@rule
def _screen_rectangle(shard: Shard, view: View, frame: Frame, box: Bounds) -> tuple[int, int, int, int]:
    """The left, top, width and height of the part of the tile that a box may cover."""
    eye = frame[0]
    left, right, low, high, behind = NEVER, -NEVER, NEVER, -NEVER, 0
    for corner in range(8):
        x, y, z = box[3] if corner & 1 else box[0], box[4] if corner & 2 else box[1], box[5] if corner & 4 else box[2]
        offset = x - eye[0], y - eye[1], z - eye[2]
        ahead = dot(offset, frame[1])
        behind += ahead < _NEAR
        scale = 1.0 / (max(ahead, _NEAR) * view.pixel_size)
        across, up = dot(offset, frame[2]) * scale, dot(offset, frame[3]) * scale
        left, right, low, high = min(left, across), max(right, across), min(low, up), max(high, up)
    if behind > 0:
        return 0, 0, view.width if behind < 8 else 0, view.height
    middle_x, middle_y = 0.5 * shard.sensors.image_width - view.left, 0.5 * shard.sensors.image_height - view.top
    column, row = max(floor(middle_x + left), 0), max(floor(middle_y - high), 0)
    width = min(floor(middle_x + right) + 1, view.width) - column
    return column, row, max(width, 0), max(min(floor(middle_y - low) + 1, view.height) - row, 0)


@rule
def _skin_texel(shard: Shard, kind: int, part: Part, face: int, across: float, down: float) -> int:
    box = part.box
    width, height, depth = int(box.x1 - box.x0), int(box.y1 - box.y0), int(box.z1 - box.z0)
    if face >> 1 == 1:
        left, top, height = depth + (0 if face == Face.TOP else width), 0, depth
    elif face < Face.BOTTOM:
        left, top, width = 0 if face == Face.WEST else depth + width, depth, depth
    else:
        left, top = depth if face == Face.SOUTH else 2 * depth + width, depth
    u, v = min(max(int(across * width), 0), width - 1), min(max(int(down * height), 0), height - 1)
    return shard.skins[kind].texels[(part.skin_v + top + v) * SKIN_WIDTH + part.skin_u + left + u]


@rule
def _is_cube(w: World, e: Entity) -> bool:
    """Whether a dropped item or a falling block is drawn as a cube, and not as its icon."""
    return w.content.items[e.stack.item].block == e.stack.item and w.content.blocks[e.stack.item].form == Form.CUBE


@rule
def _dye(shard: Shard, w: World, view: View, e: Entity) -> int:
    """A sheep's wool, or a shirt that tells an ally from an opponent."""
    if e.kind == Kind.PLAYER:
        return _ALLY if are_allies(w, view.player, e.serial) else _OPPONENT
    return texel_at(shard, w.content.items[e.stack.item].texture, 0.5, 0.5, 1.0)


@rule
def _box_texel(shard: Shard, w: World, view: View, e: Entity, part: Part, box: Bounds, point: Triple, face: int) -> int:
    x, y = (point[0] - box[0]) / (box[3] - box[0]), (point[1] - box[1]) / (box[4] - box[1])
    across, down = face_point(face, x, y, (point[2] - box[2]) / (box[5] - box[2]))
    item = w.content.items[e.stack.item]
    if w.content.kinds[e.kind].part_count > 0:
        texel = _skin_texel(shard, e.kind, part, face, across, down)
        return tinted(texel, _dye(shard, w, view, e)) if part.dyed else texel
    if _is_cube(w, e):
        return texel_at(shard, w.content.shapes[w.content.blocks[item.block].shape].textures[face], across, down, 0.0)
    return texel_at(shard, item.texture, x, down, 0.0) if face >= Face.NORTH else 0


@rule
def _flushed(w: World, e: Entity, colour: int) -> int:
    """Red when it is hurt, white as its fuse burns, and orange while it is alight."""
    if (e.hurt_timer > GUARDED_ABOVE or e.death_timer > 0) and w.content.kinds[e.kind].group >= Group.PLAYER:
        return mixed(colour, 0xFF2010, 100)
    if is_flashing(e):
        return mixed(colour, 0xFFFFFF, 170)
    return mixed(colour, 0xFF9420, 80 + 24 * (e.age >> 1 & 3)) if e.fire_timer > 0 else colour


@rare_rule
def _draw_box(
    shard: Shard, w: World, view: View, e: Entity, frame: Frame, part: Part, box: Bounds, light: Light
) -> None:
    left, top, width, height = _screen_rectangle(shard, view, frame, box)
    eye, unit = frame[0], _UNIT / size_of(w, e)
    for place in lanes(width * height):
        column, row = left + place % width, top + place // width
        spot = screen_point(shard, view, column, row)
        dx, dy, dz = scaled(pixel_ray(frame[1], frame[2], frame[3], spot), 1.0 / ray_length(spot))
        length, face = hit_box((eye[0], eye[1], eye[2], dx, dy, dz), box)
        if 0.0 < length < view.pixels[row * TILE + column].depth * unit:
            point = eye[0] + length * dx, eye[1] + length * dy, eye[2] + length * dz
            texel = _box_texel(shard, w, view, e, part, box, point, face)
            if not is_clear(texel):
                colour = _flushed(w, e, lit(texel, light, face_shade(face)))
                write_pixel(shard, view, column, row, length / unit, colour, ENTITY_LABELS + e.kind)
    barrier()


@rule
def _draw_item(shard: Shard, w: World, view: View, e: Entity, frame: Frame, light: Light) -> None:
    """A block as a small cube and anything else as its icon, spinning and bobbing. What is thrown faces the eye."""
    if w.content.kinds[e.kind].group == Group.PROJECTILE:
        frame = _entered(frame, (0.0, -2.0, 0.0), 1, yaw_towards(frame[0][0], frame[0][2]))
    else:
        phase = 3.0 * e.age + phase_of(e)
        frame = _entered(frame, (0.0, 1.5 + sine_cosine(2.0 * phase)[0], 0.0), 1, phase)
    box = (-2.0, 0.0, -2.0, 2.0, 4.0, 2.0) if _is_cube(w, e) else (-4.0, 0.0, -0.1, 4.0, 8.0, 0.1)
    _draw_box(shard, w, view, e, frame, w.content.kinds[e.kind].parts[0], box, light)


@rule
def _draw_model(shard: Shard, w: World, view: View, e: Entity, frame: Frame, light: Light) -> None:
    kind, origin = w.content.kinds[e.kind], (0.0, 0.0, 0.0)
    frame, step = _entered(_entered(frame, origin, 1, e.yaw), (0.0, lift_of(w, e), 0.0), 2, lean_of(e)), step_of(e)
    for index in range(kind.part_count):
        part = kind.parts[index]
        if not is_shown(e, part):
            continue
        splay, roll, tilt = joint_angles(e, part, step)
        joint = _entered(frame, (part.pivot_x, part.pivot_y, part.pivot_z), 1, splay)
        joint = _entered(_entered(joint, origin, 2, roll), origin, 0, tilt)
        _draw_box(shard, w, view, e, joint, part, placed(part.box, 0, 0, 0), light)


@rule
def _may_show(shard: Shard, view: View, centre: Triple, radius: float) -> bool:
    """Whether a ball, placed from the eye, may touch the view."""
    ahead = dot(centre, triple(view.forward)) + radius
    sideways, upright = abs(dot(centre, triple(view.right))) - radius, abs(dot(centre, triple(view.up))) - radius
    half_pixel = 0.5 * view.pixel_size * ahead
    in_frame = sideways < half_pixel * shard.sensors.image_width and upright < half_pixel * shard.sensors.image_height
    return ahead > 0.0 and in_frame and math.sqrt(dot(centre, centre)) < view.distance


@rule
def draw_entities(shard: Shard, w: World, view: View) -> None:
    for index in range(w.state.entity_end):
        e = w.entities[index]
        kind = w.content.kinds[e.kind]
        dx, dy, dz = e.x - view.eye.x, e.y - view.eye.y, e.z - view.eye.z
        radius = kind.height + kind.half_width + 0.5
        if (
            e.kind != 0
            and index != view.player
            and not has_vanished(e)
            and _may_show(shard, view, (dx, dy, dz), radius)
        ):
            eye = scaled((dx, dy, dz), -_UNIT / size_of(w, e))
            frame = eye, triple(view.forward), triple(view.right), triple(view.up)
            y = floor(e.y + (0.0 if kind.group == Group.PROJECTILE else kind.eye))
            light = (256, 0) if kind.glows else light_at(shard, w, view, floor(e.x), y, floor(e.z))
            if kind.part_count > 0:
                _draw_model(shard, w, view, e, frame, light)
            elif kind.height > 0.5:
                _draw_box(shard, w, view, e, frame, kind.parts[0], (-8.0, 0.0, -8.0, 8.0, 16.0, 8.0), light)
            else:
                _draw_item(shard, w, view, e, frame, light)
