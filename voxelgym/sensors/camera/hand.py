"""The first-person hand, or the item in it: its pose, which videos use too, and drawing it over an observation."""

from enum import IntEnum

from voxelgym.content.ids import Kind
from voxelgym.content.tables import Face, Form, Part
from voxelgym.jit import barrier, floor, lanes, rule
from voxelgym.sensors.camera.colours import is_transparent
from voxelgym.sensors.camera.entities import skin_texel
from voxelgym.sensors.camera.lighting import apply_light, apply_shade, light_at
from voxelgym.sensors.camera.model_boxes import LocalFrame, child_frame
from voxelgym.sensors.camera.surfaces import face_shade, face_uv, texel_at
from voxelgym.sensors.camera.view import Vec3, dot
from voxelgym.sim.angles import RADIAN, sine_cosine
from voxelgym.sim.items.inventory import held_stack
from voxelgym.sim.physics.collision import Bounds
from voxelgym.sim.physics.raycast import NEVER, Ray, hit_box
from voxelgym.state.shard import CameraFrame, Shard
from voxelgym.state.task import Head, Verb
from voxelgym.state.world import World

ARM_U, ARM_V = 40, 16  # the arm's place on the player's skin, in texels
ICON_LAYERS = 10  # copies, one behind another, that give a flat item some depth
_LAYERS_PER_PIXEL = 0.03  # of focal length: in a smaller frame, fewer layers are about a pixel apart
_SWING_TICKS = 6.0


class Held(IntEnum):
    """What the hand is drawn as."""

    ARM = 0
    BLOCK = 1
    ICON = 2


@rule
def held_form(w: World, item: int) -> int:
    """Return the Held of an item, or of 0 for an empty hand."""
    if item == 0:
        return Held.ARM
    return Held.BLOCK if w.content.items[item].block == item and w.content.blocks[item].form == Form.CUBE else Held.ICON


@rule
def _turned(middle: Vec3, first_axis: int, first: float, second_axis: int, second: float) -> LocalFrame:
    """Return the camera's frame in the space of a box that is turned about two axes in turn, and put at `middle`."""
    origin = 0.0, 0.0, 0.0
    camera = origin, (0.0, 0.0, -1.0), (1.0, 0.0, 0.0), (0.0, 1.0, 0.0)
    return child_frame(child_frame(camera, middle, second_axis, -second), origin, first_axis, -first)


@rule
def posed_hand(w: World, index: int, now: float) -> tuple[LocalFrame, Bounds]:
    """Return a player's camera in the space of its hand's box, and that box, as it swings, bobs or is raised.

    `now` is in ticks. It is posed in a space where x is right, y is up and z is backwards.
    """
    player = w.players[index]
    form, verb = held_form(w, held_stack(player).item), player.action.choices[Head.VERB]
    swing = abs(sine_cosine(180.0 * now / _SWING_TICKS)[0]) if verb in (Verb.ATTACK, Verb.PLACE) else 0.0
    raised = min(max(player.eating_ticks / 4.0, player.draw_ticks / 8.0), 1.0)  # to eat or to shoot
    bob = 0.012 * sine_cosine(4.0 * RADIAN * w.entities[index].stride)[0]
    x, y, z = 0.62 - 0.22 * swing - 0.36 * raised, bob - 0.42 + 0.16 * raised + 0.05 * swing, -0.85 - 0.1 * swing
    if form == Held.ARM:
        return _turned((x + 0.02, y - 0.1, z + 0.1), 0, 112.0 - 30.0 * swing, 1, 14.0), _centred(0.1, 0.35, 0.1)
    if form == Held.BLOCK:
        return _turned((x, y - 0.06, z), 1, -20.0, 0, -30.0 * swing), _centred(0.15, 0.15, 0.15)
    return _turned((x, y + 0.1, z), 2, 20.0 - 50.0 * swing, 1, 155.0 - 20.0 * swing), _centred(0.25, 0.25, 0.02)


@rule
def _centred(x: float, y: float, z: float) -> Bounds:
    return -x, -y, -z, x, y, z


@rule
def _rectangle(shard: Shard, frame: LocalFrame, box: Bounds) -> tuple[int, int, int, int]:
    """Return the left, top, width and height of the pixels that a box, wholly ahead of the eye, may cover."""
    layout, eye = shard.hud_layout[0], frame[0]
    left, right, top, bottom = NEVER, -NEVER, NEVER, -NEVER
    for corner in range(8):
        x, y, z = box[3] if corner & 1 else box[0], box[4] if corner & 2 else box[1], box[5] if corner & 4 else box[2]
        offset = x - eye[0], y - eye[1], z - eye[2]
        scale = layout.focal_length / dot(offset, frame[1])
        column, row = layout.centre_x + dot(offset, frame[2]) * scale, layout.centre_y - dot(offset, frame[3]) * scale
        left, right, top, bottom = min(left, column), max(right, column), min(top, row), max(bottom, row)
    first_column, first_row = max(floor(left), 0), max(floor(top), 0)
    width = min(floor(right) + 1, shard.sensors.image_width) - first_column
    height = min(floor(bottom) + 1, shard.sensors.image_height) - first_row
    return first_column, first_row, max(width, 0), max(height, 0)


@rule
def _place_in_box(ray: Ray, box: Bounds, length: float) -> Vec3:
    """Return the point at `length` along a ray, from 0 to 1 across each side of a box that is centred on the origin."""
    x, y, z = ray[0] + length * ray[3], ray[1] + length * ray[4], ray[2] + length * ray[5]
    return 0.5 + 0.5 * x / box[3], 0.5 + 0.5 * y / box[4], 0.5 + 0.5 * z / box[5]


@rule
def _icon_texel(shard: Shard, view: CameraFrame, texture: int, ray: Ray, box: Bounds) -> int:
    """Return the first texel that a ray meets in the layers of a flat item, or 0. The eye is on the side of -z."""
    layers = min(1 + int(_LAYERS_PER_PIXEL * shard.hud_layout[0].focal_length), ICON_LAYERS)
    run, scale = 1.0 / max(ray[5], 0.01), 0.5 / box[3]
    length, gap = (box[2] - ray[2]) * run, (box[5] - box[2]) * run / layers
    for layer in range(layers):
        x = 0.5 + scale * (ray[0] + (length + layer * gap) * ray[3])
        y = 0.5 + scale * (ray[1] + (length + layer * gap) * ray[4])
        if 0.0 <= x < 1.0 and 0.0 < y <= 1.0:
            texel = texel_at(shard, view, texture, x, 1.0 - y, 0.0)
            if not is_transparent(texel):
                return texel
    return 0


@rule
def _hand_texel(
    shard: Shard, w: World, view: CameraFrame, item: int, arm: Part, ray: Ray, box: Bounds
) -> tuple[int, int]:
    """Return the texel that a ray sees of the hand, which is 0 for a miss, and the Face that it is on."""
    form = held_form(w, item)
    if form == Held.ICON:
        return _icon_texel(shard, view, w.content.items[item].texture, ray, box), int(Face.NORTH)
    length, face = hit_box(ray, box)
    if length == NEVER:
        return 0, face
    x, y, z = _place_in_box(ray, box, length)
    across, down = face_uv(face, x, y, z)
    if form == Held.BLOCK:
        return texel_at(
            shard, view, w.content.shapes[w.content.blocks[item].shape].textures[face], across, down, 0.0
        ), face
    return skin_texel(shard, view, Kind.PLAYER, arm, face, across, down), face


@rule
def _arm(w: World) -> Part:
    """Return an arm of the player's model."""
    model, index = w.content.kinds[Kind.PLAYER], 0
    while index + 1 < model.part_count and (model.parts[index].skin_u != ARM_U or model.parts[index].skin_v != ARM_V):
        index += 1
    return model.parts[index]


@rule
def draw_hand(shard: Shard, w: World, view: CameraFrame) -> None:
    """Draw the viewer's hand over its frame, in the light at its eyes. The whole team must call this.

    A swing lasts 6 steps, however many ticks those have, and no step finds a swinging hand at rest.
    """
    layout, item = shard.hud_layout[0], held_stack(w.players[view.player]).item
    frame, box = posed_hand(w, view.player, w.state.tick / w.task.ticks_per_step + 0.5)
    (eye, forward, right, up), (left, top, width, height) = frame, _rectangle(shard, frame, box)
    light = light_at(shard, w, view, floor(view.eye.x), floor(view.eye.y), floor(view.eye.z))
    pixel_size, arm = 1.0 / layout.focal_length, _arm(w)
    for row in range(top, top + height):
        for place in lanes(width):
            x, y = (left + place + 0.5 - layout.centre_x) * pixel_size, (layout.centre_y - row - 0.5) * pixel_size
            dx, dy = forward[0] + x * right[0] + y * up[0], forward[1] + x * right[1] + y * up[1]
            ray = eye[0], eye[1], eye[2], dx, dy, forward[2] + x * right[2] + y * up[2]
            texel, face = _hand_texel(shard, w, view, item, arm, ray, box)
            if not is_transparent(texel):
                colour = apply_light(texel, apply_shade(light, face_shade(face)))
                at = 3 * (view.first_pixel + row * shard.sensors.image_width + left + place)
                shard.rgb[at], shard.rgb[at + 1], shard.rgb[at + 2] = colour >> 16, colour >> 8 & 255, colour & 255
    barrier()
