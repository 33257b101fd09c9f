"""Draws entities for the ray caster, one box of a model at a time, casting rays only in that box's screen rectangle.

The result goes to `shard.figures`, a colour and depth buffer. Only the tiles that have entities are cleared and drawn,
and `shard.figure_frames` marks those with the frame's number.
"""

import math

from voxelgym.content.ids import Kind
from voxelgym.content.tables import SKIN_WIDTH, Face, Part
from voxelgym.jit import barrier, floor, lanes, rare_rule, rule
from voxelgym.sensors.camera.animation import model_scale, walk_cycle
from voxelgym.sensors.camera.colours import apply_dye, is_transparent, mix
from voxelgym.sensors.camera.lighting import BRIGHTEST, apply_light, apply_shade, light_at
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
from voxelgym.sensors.camera.random_textures import has_random_textures, random_texel
from voxelgym.sensors.camera.surfaces import face_shade, face_uv, texel_at
from voxelgym.sensors.camera.view import (
    Vec3,
    bands_in,
    dot,
    may_be_in_frustum,
    pixel_ray,
    place_in_tile,
    tile_of,
    view_axes,
)
from voxelgym.sim.physics.collision import Bounds
from voxelgym.sim.physics.raycast import NEVER, hit_box
from voxelgym.state.entity import Entity
from voxelgym.state.shard import BAND, TILE_PIXELS, CameraFrame, Shard
from voxelgym.state.world import World

_NEAR = 0.05  # the near plane, in model units
_INSET = 0.499  # from a pixel's edge to its centre, less a margin for rounding


@rule
def screen_rectangle(shard: Shard, view: CameraFrame, frame: LocalFrame, box: Bounds) -> tuple[int, int, int, int]:
    """Return the left, top, width and height, in pixels, of the part of the image that a box may cover."""
    eye, columns, rows = frame[0], shard.sensors.image_width, shard.sensors.image_height
    left, right, low, high, behind = NEVER, -NEVER, NEVER, -NEVER, 0
    for corner in range(8):
        x, y, z = box[3] if corner & 1 else box[0], box[4] if corner & 2 else box[1], box[5] if corner & 4 else box[2]
        offset = x - eye[0], y - eye[1], z - eye[2]
        ahead = dot(offset, frame[1])
        behind += ahead < _NEAR
        scale = 1.0 / (max(ahead, _NEAR) * view.pixel_size)
        across, up = dot(offset, frame[2]) * scale, dot(offset, frame[3]) * scale
        left, right, low, high = min(left, across), max(right, across), min(low, up), max(high, up)
    if behind == 8:
        return 0, 0, 0, 0
    if behind > 0:  # it crosses the near plane, so extend it to the image's edge on each side where it has a corner
        left, right = -columns if left < 0.0 else left, columns if right > 0.0 else right
        low, high = -rows if low < 0.0 else low, rows if high > 0.0 else high
    else:  # only the pixels whose centres it covers
        left, right, low, high = left + _INSET, right - _INSET, low + _INSET, high - _INSET
    middle_x, middle_y = 0.5 * columns, 0.5 * rows
    column, row = max(floor(middle_x + left), 0), max(floor(middle_y - high), 0)
    width = min(floor(middle_x + right) + 1, columns) - column
    return column, row, max(width, 0), max(min(floor(middle_y - low) + 1, rows) - row, 0)


@rule
def skin_texel(shard: Shard, view: CameraFrame, kind: int, part: Part, face: int, across: float, down: float) -> int:
    """Return the texel at a point on a face of a model's part. Each box lies unfolded on the kind's skin texture."""
    box = part.box
    width, height, depth = int(box.x1 - box.x0), int(box.y1 - box.y0), int(box.z1 - box.z0)
    if face >> 1 == 1:
        left, top, height = depth + (0 if face == Face.TOP else width), 0, depth
    elif face < Face.BOTTOM:
        left, top, width = 0 if face == Face.WEST else depth + width, depth, depth
    else:
        left, top = depth if face == Face.SOUTH else 2 * depth + width, depth
    u, v = min(max(int(across * width), 0), width - 1), min(max(int(down * height), 0), height - 1)
    u, v = part.skin_u + left + u, part.skin_v + top + v
    texel = shard.skins[kind].texels[v * SKIN_WIDTH + u]
    if not has_random_textures(view) or part.dyed:  # a dyed part stays grey, and takes its dye's colour
        return texel
    return random_texel(view.texture_key, texel, shard.skin_materials[kind].texels[v * SKIN_WIDTH + u], u, v, 0)


@rule
def _dye(shard: Shard, w: World, view: CameraFrame, e: Entity) -> int:
    """Return the colour of a dyed part: a sheep's wool, or a shirt that tells an ally from an opponent."""
    if e.kind == Kind.PLAYER:
        return shirt_colour(w, e, view.player)
    return texel_at(shard, view, w.content.items[e.stack.item].texture, 0.5, 0.5, 1.0)


@rule
def _box_texel(
    shard: Shard, w: World, view: CameraFrame, e: Entity, part: Part, box: Bounds, point: Vec3, face: int
) -> int:
    """Return the texel at a point on a box: from the entity's skin, a block's texture or an item's icon."""
    x, y = (point[0] - box[0]) / (box[3] - box[0]), (point[1] - box[1]) / (box[4] - box[1])
    across, down = face_uv(face, x, y, (point[2] - box[2]) / (box[5] - box[2]))
    item = w.content.items[e.stack.item]
    if w.content.kinds[e.kind].part_count > 0:
        texel = skin_texel(shard, view, e.kind, part, face, across, down)
        return apply_dye(texel, _dye(shard, w, view, e)) if part.dyed else texel
    if is_cube(w, e):
        texture = w.content.shapes[w.content.blocks[item.block].shape].textures[face]
        return texel_at(shard, view, texture, across, down, 0.0)
    return texel_at(shard, view, item.texture, x, down, 0.0) if face >= Face.NORTH else 0


@rule
def _clear_tiles(shard: Shard, view: CameraFrame, left: int, top: int, width: int, height: int) -> None:
    """Clear and mark the tiles under a rectangle that have no entity yet. The whole team must call this."""
    across = bands_in(left + width) - left // BAND
    for index in lanes(across * (bands_in(top + height) - top // BAND)):
        tile = tile_of(shard, view, left + BAND * (index % across), top + BAND * (index // across))
        if shard.figure_frames[tile] != view.number:
            shard.figure_frames[tile] = view.number
            for at in range(TILE_PIXELS):
                shard.figures[tile].depths[at], shard.figures[tile].colours[at] = view.distance, 0
    barrier()


@rare_rule
def _draw_box(
    shard: Shard, w: World, view: CameraFrame, e: Entity, frame: LocalFrame, part: Part, box: Bounds, light: int
) -> None:
    """Draw one box, with a depth test. `frame` is the camera in the box's own space."""
    left, top, width, height = screen_rectangle(shard, view, frame, box)
    if width * height == 0:
        return
    _clear_tiles(shard, view, left, top, width, height)
    eye, unit = frame[0], UNITS_PER_BLOCK / model_scale(w, e)
    overlay, weight = overlay_colour(w, e)
    for index in lanes(width * height):
        column, row = left + index % width, top + index // width
        dx, dy, dz = pixel_ray(shard, view, (frame[1], frame[2], frame[3]), float(column), float(row))
        length, face = hit_box((eye[0], eye[1], eye[2], dx, dy, dz), box)
        tile, at = shard.figures[tile_of(shard, view, column, row)], place_in_tile(column, row)
        if 0.0 < length < tile.depths[at] * unit:
            point = eye[0] + length * dx, eye[1] + length * dy, eye[2] + length * dz
            texel = _box_texel(shard, w, view, e, part, box, point, face)
            if not is_transparent(texel):
                colour = mix(apply_light(texel, apply_shade(light, face_shade(face))), overlay, weight)
                tile.depths[at], tile.colours[at] = length / unit, ENTITY_LABELS + e.kind << 24 | colour
    barrier()


@rule
def _draw_entity(shard: Shard, w: World, view: CameraFrame, e: Entity, offset: Vec3) -> None:
    """Draw every box of an entity whose feet are at `offset` from the eye."""
    kind, (x, y, z), stride_swing = w.content.kinds[e.kind], light_sample_cell(w, e), walk_cycle(e)
    frame = body_frame(w, e, offset, view_axes(view))
    light = BRIGHTEST if kind.glows else light_at(shard, w, view, x, y, z)
    for index in range(box_count(w, e)):
        part = box_part(w, e, index)
        if is_part_shown(w, e, part):
            joint, box = posed_box(w, e, index, frame, stride_swing)
            _draw_box(shard, w, view, e, joint, part, box, light)


@rule
def draw_entities(shard: Shard, w: World, view: CameraFrame) -> None:
    """Draw the entities in one view but for the viewer. The whole team must call this."""
    for index in range(w.state.entity_end):
        e = w.entities[index]
        kind = w.content.kinds[e.kind]
        offset, radius = (e.x - view.eye.x, e.y - view.eye.y, e.z - view.eye.z), kind.height + kind.half_width + 0.5
        margin = view_margin(w, e)
        in_range = is_visible(e) and index != view.player and math.sqrt(dot(offset, offset)) < view.distance + margin
        if in_range and may_be_in_frustum(shard, view, offset, max(radius, margin)):
            _draw_entity(shard, w, view, e, offset)
