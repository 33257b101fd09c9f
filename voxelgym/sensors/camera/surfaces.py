"""The colour of a point on a block."""

import math

from voxelgym.content.tables import NO_FACE, TEXTURE_SIZE, Behaviour, BlockDef, Face, Form, Shape
from voxelgym.jit import rare_rule, rule
from voxelgym.jit.packets import Floats, Ints, as_ints, gather, maximum, minimum, where
from voxelgym.sensors.camera.colours import is_clear
from voxelgym.sensors.camera.lighting import BRIGHTEST, light_at, lit, shaded
from voxelgym.sensors.camera.view import Rays, Triple
from voxelgym.sim.physics.rays import NEVER, hit_shape
from voxelgym.sim.rng import hash32
from voxelgym.sim.world.blocks import beyond_face, shape_at
from voxelgym.sim.world.light import FULL_LIGHT
from voxelgym.state.shard import CameraFrame, Shard
from voxelgym.state.world import World

Cell = tuple[int, int, int]
Coat = tuple[int, int]  # a face's look, and its light
# A look is the number of a texture, its quarter turns, and these bits. An odd block is met one ray at a time.
_TURN, _CUTOUT, WATER, ODD, NOTHING = 1 << 16, 1 << 18, 1 << 19, 1 << 20, 1 << 21
_TEXELS = 0x155  # in a texture, with its smaller copies
_CRACK_SHADE = 100
_CUTOUT_BLUR = 0.15  # with more, a thin shape would average away
_SHADES = (166, 166, 140, 256, 210, 210)  # by Face
_PACKED_SHADES = sum(shade << 9 * face for face, shade in enumerate(_SHADES))


@rule
def face_shade(face: int) -> int:
    return _PACKED_SHADES >> 9 * face & 511


@rule
def face_point(face: Ints, x: Floats, y: Floats, z: Floats) -> tuple[Floats, Floats]:
    """From a point in a unit box, how far across and down its face it is, seen from outside."""
    across = where(face < Face.BOTTOM, z, x)
    return where((face == Face.EAST) | (face == Face.NORTH), 1.0 - across, across), where(face >> 1 != 1, 1.0 - y, z)


@rule
def _texel_number(share: Floats) -> Ints:
    return as_ints(minimum(maximum(share * float(TEXTURE_SIZE), 0.0), TEXTURE_SIZE - 1.0))


@rule
def texel_at(shard: Shard, texture: Ints, across: Floats, down: Floats, blur: Floats) -> Ints:
    """`blur` is the width of a pixel there, in blocks: from afar a smaller copy is read, which does not flicker."""
    texels = blur * float(TEXTURE_SIZE)
    level = where(texels > 3.0, where(texels > 6.0, where(texels > 12.0, 4, 3), 2), where(texels > 1.5, 1, 0))
    u, v = _texel_number(across) >> level, _texel_number(down) >> level
    return gather(shard.textures, texture * _TEXELS + (_TEXELS & 0 - (512 >> 2 * level)) + (v << 4 - level) + u)


@rule
def _point_in(view: CameraFrame, ray: Triple, cell: Cell, distance: float) -> Triple:
    x = view.eye.x - cell[0] + distance * ray[0]
    return x, view.eye.y - cell[1] + distance * ray[1], view.eye.z - cell[2] + distance * ray[2]


@rule
def _is_being_dug(w: World, view: CameraFrame, cell: Cell) -> bool:
    player = w.players[view.player]
    return player.dig_progress > 0.0 and cell[0] == player.dig_x and cell[1] == player.dig_y and cell[2] == player.dig_z


@rule
def _is_crack(progress: float, across: float, down: float) -> bool:
    """Cracks spread from the middle of a block as the player digs it."""
    u, v = int(across * TEXTURE_SIZE), int(down * TEXTURE_SIZE)
    return abs(u - 7.5) + abs(v - 7.5) < 2.0 + 13.0 * progress and hash32(u * 16 + v + 1) & 7 < 3


@rule
def _face_coat(shard: Shard, w: World, view: CameraFrame, row: BlockDef, shape: Shape, cell: Cell, face: int) -> Coat:
    look = shape.textures[face] | (shape.turns * _TURN if face == Face.TOP else 0) | (0 if row.opacity else _CUTOUT)
    if row.emits == FULL_LIGHT:
        return look, BRIGHTEST
    x, y, z = beyond_face(cell[0], cell[1], cell[2], face) if row.opacity else cell
    return look, shaded(light_at(shard, w, view, x, y, z), face_shade(face))


@rule
def coat_of(shard: Shard, w: World, view: CameraFrame, row: BlockDef, cell: Cell, face: int) -> Coat:
    """Of the face by which a ray enters a cell. From inside, an opaque block shows its top."""
    shape, wet = shape_at(w, row, cell[0], cell[1], cell[2]), WATER if row.behaviour == Behaviour.WATER else 0
    if row.form == Form.NONE or (face == NO_FACE and row.form == Form.CUBE and not row.opacity):
        return NOTHING, 0
    dug = row.form == Form.CUBE and _is_being_dug(w, view, cell)
    if dug or row.form > Form.CUBE or (row.form == Form.FLUID and shape.count > 0):  # a fluid that runs thin
        return ODD | wet, 0
    look, light = _face_coat(shard, w, view, row, shape, cell, Face.TOP if face == NO_FACE else face)
    return look | wet, light


@rule
def painted(
    shard: Shard, view: CameraFrame, ray: Rays, point: Rays, face: Ints, distance: Floats, look: Ints, light: Ints
) -> Ints:
    """The lit colour at a point of a face, or -1 where there is nothing to see."""
    face = where(face == NO_FACE, Face.TOP, face)
    across, down = face_point(face, point[0], point[1], point[2])
    turned, reversed = (look & _TURN) != 0, (look & 2 * _TURN) != 0
    across, down = where(turned, down, across), where(turned, 1.0 - across, down)
    across, down = where(reversed, 1.0 - across, across), where(reversed, 1.0 - down, down)
    slant = abs(where(face < Face.BOTTOM, ray[0], where(face < Face.NORTH, ray[1], ray[2])))
    blur = distance * view.pixel_size * (2.0 - 1.3 * slant)
    texel = texel_at(
        shard, look & _TURN - 1, across, down, where((look & _CUTOUT) != 0, minimum(blur, _CUTOUT_BLUR), blur)
    )
    return where(is_clear(texel) | ((look & NOTHING) != 0), -1, lit(texel, light))


@rule
def _hit_cross(shard: Shard, w: World, view: CameraFrame, ray: Triple, row: BlockDef, cell: Cell) -> tuple[float, int]:
    nearest, colour, shape = NEVER, -1, shape_at(w, row, cell[0], cell[1], cell[2])
    box = shape.boxes[0]
    middle_x, middle_z = 0.5 * (box.x0 + box.x1), 0.5 * (box.z0 + box.z1)
    start_x, _, start_z = _point_in(view, ray, cell, 0.0)
    for sign in (1.0, -1.0):  # the sheets are the two diagonals through the middle
        closing = ray[0] - sign * ray[2]
        distance = (sign * (start_z - middle_z) - (start_x - middle_x)) / closing if closing != 0.0 else NEVER
        x, y, _ = _point_in(view, ray, cell, distance)
        across, down = 0.5 + (x - middle_x) * math.sqrt(2.0), 1.0 + box.y0 - y
        if 0.0 < distance < nearest and 0.0 <= across < 1.0 and 0.0 < down <= 1.0:
            texel = texel_at(shard, shape.textures[0], across, down, min(distance * view.pixel_size, _CUTOUT_BLUR))
            if not is_clear(texel):
                nearest, colour = distance, texel & 0xFFFFFF
    if colour < 0 or row.emits > 1:
        return nearest, colour
    return nearest, lit(colour, light_at(shard, w, view, cell[0], cell[1], cell[2]))


@rare_rule
def hit_odd_block(
    shard: Shard, w: World, view: CameraFrame, ray: Triple, row: BlockDef, cell: Cell
) -> tuple[float, int]:
    """The distance and colour of a block that is cracked, or does not fill its cell. The colour is -1 for a miss."""
    if row.form == Form.CROSS:
        return _hit_cross(shard, w, view, ray, row, cell)
    shape = shape_at(w, row, cell[0], cell[1], cell[2])
    line = view.eye.x, view.eye.y, view.eye.z, ray[0], ray[1], ray[2]
    distance, face = hit_shape(line, shape, cell[0], cell[1], cell[2])
    if distance == NEVER:
        return distance, -1
    point, (look, light) = _point_in(view, ray, cell, distance), _face_coat(shard, w, view, row, shape, cell, face)
    across, down = face_point(face, point[0], point[1], point[2])
    if _is_being_dug(w, view, cell) and _is_crack(w.players[view.player].dig_progress, across, down):
        light = shaded(light, _CRACK_SHADE)
    return distance, painted(shard, view, ray, point, face, distance, look, light)
