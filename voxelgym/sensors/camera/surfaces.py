"""The colour of a point on a block."""

import math

from voxelgym.content.tables import TEXTURE_SIZE, BlockRow, Face, Form
from voxelgym.jit import rare_rule, rule
from voxelgym.sensors.camera.colours import dimmed, is_clear
from voxelgym.sensors.camera.view import Triple, brightness_at
from voxelgym.sim.chance import scramble
from voxelgym.sim.physics.rays import NEVER, hit_shape
from voxelgym.sim.world.blocks import beyond_face, shape_at
from voxelgym.state.shard import Shard, View
from voxelgym.state.world import World

Cell = tuple[int, int, int]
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
    texel = texel_at(shard, row.textures[face], across, down, blur if row.opacity else min(blur, 0.15))
    if is_clear(texel):
        return -1
    if row.emits:
        return texel & 0xFFFFFF
    outside_x, outside_y, outside_z = beyond_face(cell[0], cell[1], cell[2], face)
    light = brightness_at(w, view, outside_x, outside_y, outside_z) * face_shade(face) >> 8
    return dimmed(texel, light * 100 >> 8 if _cracked(w, view, cell, across, down) else light)


@rule
def _hit_cross(shard: Shard, w: World, view: View, ray: Triple, row: BlockRow, cell: Cell) -> tuple[float, int]:
    nearest, colour = NEVER, -1
    start_x, _, start_z = _point_in(view, ray, cell, 0.0)
    for sign in (1.0, -1.0):  # the sheets are x - 1/2 = ±(z - 1/2)
        closing = ray[0] - sign * ray[2]
        distance = (sign * (start_z - 0.5) - (start_x - 0.5)) / closing if closing != 0.0 else NEVER
        x, y, _ = _point_in(view, ray, cell, distance)
        across = 0.5 + (x - 0.5) * math.sqrt(2.0)
        if 0.0 < distance < nearest and 0.0 <= across < 1.0 and 0.0 <= y < 1.0:
            texel = texel_at(shard, row.textures[0], across, 1.0 - y, min(distance * view.pixel_size, 0.15))
            if not is_clear(texel):
                nearest, colour = distance, texel & 0xFFFFFF
    if colour < 0 or row.emits:
        return nearest, colour
    return nearest, dimmed(colour, brightness_at(w, view, cell[0], cell[1], cell[2]))


@rare_rule
def hit_partial_block(shard: Shard, w: World, view: View, ray: Triple, row: BlockRow, cell: Cell) -> tuple[float, int]:
    """The distance and colour of a block that does not fill its cell; the colour is -1 if the ray passes."""
    if row.form == Form.CROSS:
        return _hit_cross(shard, w, view, ray, row, cell)
    shape = shape_at(w, row, cell[0], cell[1], cell[2])
    line = view.eye.x, view.eye.y, view.eye.z, ray[0], ray[1], ray[2]
    distance, face = hit_shape(line, shape, cell[0], cell[1], cell[2])
    return distance, -1 if distance == NEVER else face_colour(shard, w, view, ray, row, cell, face, distance)
