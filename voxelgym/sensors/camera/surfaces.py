"""The colour of a point on a block."""

import math

from voxelgym.content.tables import TEXTURE_SIZE, BlockRow, Face, Form
from voxelgym.jit import rare_rule, rule
from voxelgym.sensors.camera.colours import is_clear
from voxelgym.sensors.camera.view import Triple, light_at, lit
from voxelgym.sim.chance import scramble
from voxelgym.sim.physics.rays import NEVER, hit_shape
from voxelgym.sim.world.blocks import beyond_face, shape_at
from voxelgym.sim.world.light import FULL_LIGHT
from voxelgym.state.shard import Shard, View
from voxelgym.state.world import World

Cell = tuple[int, int, int]
_CUTOUT_BLUR = 0.15  # with more, a thin shape would average away
_SHADES = (166, 166, 140, 256, 210, 210)  # by Face
_PACKED_SHADES = sum(shade << 9 * face for face, shade in enumerate(_SHADES))


@rule
def face_shade(face: int) -> int:
    return _PACKED_SHADES >> 9 * face & 511


@rule
def face_point(face: int, x: float, y: float, z: float) -> tuple[float, float]:
    """From a point in a unit box, how far across and down its face it is, seen from outside."""
    across = z if face < Face.BOTTOM else x
    upright = face >> 1 != 1
    return 1.0 - across if face == Face.EAST or face == Face.NORTH else across, 1.0 - y if upright else z


@rule
def texel_at(shard: Shard, texture: int, across: float, down: float, blur: float) -> int:
    """`blur` is the width of a pixel there, in blocks: from afar a smaller copy is read, which does not flicker."""
    texels = blur * TEXTURE_SIZE
    level = int(texels > 1.5) + int(texels > 3.0) + int(texels > 6.0) + int(texels > 12.0)
    u = min(max(int(across * TEXTURE_SIZE), 0), TEXTURE_SIZE - 1) >> level
    v = min(max(int(down * TEXTURE_SIZE), 0), TEXTURE_SIZE - 1) >> level
    return shard.textures[texture].texels[(0x155 & -(512 >> 2 * level)) + (v << (4 - level)) + u]


@rule
def _point_in(view: View, ray: Triple, cell: Cell, distance: float) -> Triple:
    x = view.eye.x - cell[0] + distance * ray[0]
    return x, view.eye.y - cell[1] + distance * ray[1], view.eye.z - cell[2] + distance * ray[2]


@rule
def _cracked(w: World, view: View, cell: Cell, across: float, down: float) -> bool:
    """Cracks spread from the middle of a block as the player digs it."""
    player = w.players[view.player]
    if player.dig_progress == 0.0 or cell[0] != player.dig_x or cell[1] != player.dig_y or cell[2] != player.dig_z:
        return False
    u, v = int(across * TEXTURE_SIZE), int(down * TEXTURE_SIZE)
    return abs(u - 7.5) + abs(v - 7.5) < 2.0 + 13.0 * player.dig_progress and scramble(u * 16 + v + 1) & 7 < 3


@rule
def face_colour(
    shard: Shard, w: World, view: View, ray: Triple, row: BlockRow, cell: Cell, face: int, distance: float
) -> int:
    """The lit colour where a ray meets a face, or -1 where the texture is clear."""
    x, y, z = _point_in(view, ray, cell, distance)
    across, down = face_point(face, x, y, z)
    slant = abs(ray[0] if face < Face.BOTTOM else ray[1] if face < Face.NORTH else ray[2])
    blur = distance * view.pixel_size * (2.0 - 1.3 * slant)
    shape = shape_at(w, row, cell[0], cell[1], cell[2])
    for _ in range(shape.turns if face == Face.TOP else 0):
        across, down = down, 1.0 - across
    texel = texel_at(shard, shape.textures[face], across, down, blur if row.opacity else min(blur, _CUTOUT_BLUR))
    if is_clear(texel):
        return -1
    if row.emits == FULL_LIGHT:
        return texel & 0xFFFFFF
    lit_x, lit_y, lit_z = beyond_face(cell[0], cell[1], cell[2], face) if row.opacity else cell
    shade = face_shade(face) * 100 >> 8 if _cracked(w, view, cell, across, down) else face_shade(face)
    return lit(texel, light_at(shard, w, view, lit_x, lit_y, lit_z), shade)


@rule
def _hit_cross(shard: Shard, w: World, view: View, ray: Triple, row: BlockRow, cell: Cell) -> tuple[float, int]:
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
    return nearest, lit(colour, light_at(shard, w, view, cell[0], cell[1], cell[2]), 256)


@rare_rule
def hit_partial_block(shard: Shard, w: World, view: View, ray: Triple, row: BlockRow, cell: Cell) -> tuple[float, int]:
    """The distance and colour of a block that does not fill its cell; the colour is -1 if the ray passes."""
    if row.form == Form.CROSS:
        return _hit_cross(shard, w, view, ray, row, cell)
    shape = shape_at(w, row, cell[0], cell[1], cell[2])
    line = view.eye.x, view.eye.y, view.eye.z, ray[0], ray[1], ray[2]
    distance, face = hit_shape(line, shape, cell[0], cell[1], cell[2])
    return distance, -1 if distance == NEVER else face_colour(shard, w, view, ray, row, cell, face, distance)
