"""Shading for the ray caster: the textured, lit colour of a point on a block, and hits on blocks that are not cubes."""

import math

from voxelgym.content.ids import Block
from voxelgym.content.tables import NO_FACE, TEXTURE_SIZE, Behaviour, BlockDef, Face, Form, Shape
from voxelgym.jit import rare_rule, rule
from voxelgym.jit.optional_rules import in_full_build
from voxelgym.jit.packets import Floats, Ints, any_of, as_ints, gather, maximum, minimum, where
from voxelgym.sensors.camera.colours import is_transparent
from voxelgym.sensors.camera.lighting import BRIGHTEST, apply_light, apply_shade, column_in_view, light_at
from voxelgym.sensors.camera.random_textures import has_random_textures, random_texel
from voxelgym.sensors.camera.view import Rays, Vec3
from voxelgym.sim.physics.raycast import NEVER, hit_shape
from voxelgym.sim.rng import hash32
from voxelgym.sim.world.blocks import face_neighbour, shape_at
from voxelgym.sim.world.dimensions import has_dimensions
from voxelgym.sim.world.sky_light import FULL_LIGHT
from voxelgym.sim.worldgen.settings import has_biomes
from voxelgym.sim.worldgen.tint import tint_at
from voxelgym.state.shard import CameraFrame, Shard
from voxelgym.state.world import World

Cell = tuple[int, int, int]
FaceMaterial = tuple[int, int]  # a face's material, and its packed light (see lighting.py)
# A material is a texture's number in the low 13 bits, three flags for flat_blocks.py, the texture's quarter turns in
# two bits, and then these flags:
#   _CUTOUT    the block lets all light through, and its texture may have holes
#   WATER      rays carry on through it, and are tinted
#   IRREGULAR  it is being dug, or does not fill its cell, so it is intersected one ray at a time
#   INVISIBLE  there is nothing to draw
#   _TINTED    it has a biome's tint, whose green is the material's next 8 bits. Its light has the rest from bit 16 on
_TURN, _CUTOUT, WATER, IRREGULAR, INVISIBLE, _TINTED = 1 << 16, 1 << 18, 1 << 19, 1 << 20, 1 << 21, 1 << 22
_TEXTURE_BITS, CROSSED, SNOW, PAD = (1 << 13) - 1, 1 << 13, 1 << 14, 1 << 15
_TEXELS = 0x155  # in a texture, with its mipmaps: 256 + 64 + 16 + 4 + 1
PORTAL_TINT, PORTAL_WEIGHT = 0x9430F0, 80  # out of 256
_CRACK_SHADE = 100  # out of 256
_MAX_CUTOUT_FOOTPRINT = 0.15  # in a smaller mipmap, a thin shape would average away
_SHADES = (166, 166, 140, 256, 210, 210)  # by Face
_PACKED_SHADES = sum(shade << 9 * face for face, shade in enumerate(_SHADES))


@rule
def face_shade(face: int) -> int:
    """Return the fixed brightness of a face, out of 256, by its direction: the top is brightest."""
    return _PACKED_SHADES >> 9 * face & 511


@rule
def face_uv(face: Ints, x: Floats, y: Floats, z: Floats) -> tuple[Floats, Floats]:
    """Return the texture coordinates (across, down), from 0 to 1, of a point on a unit box's face, from outside."""
    across = where(face < Face.BOTTOM, z, x)
    return where((face == Face.EAST) | (face == Face.NORTH), 1.0 - across, across), where(face >> 1 != 1, 1.0 - y, z)


@rule
def _texel_number(fraction: Floats) -> Ints:
    return as_ints(minimum(maximum(fraction * float(TEXTURE_SIZE), 0.0), TEXTURE_SIZE - 1.0))


@rule
def texel_at(shard: Shard, view: CameraFrame, texture: Ints, across: Floats, down: Floats, footprint: Floats) -> Ints:
    """Return a texture's texel, as 0xAARRGGBB, at coordinates from 0 to 1.

    `footprint` is the width of a pixel there, in blocks. It picks the mipmap level, so that far surfaces do not
    flicker.
    """
    texels = footprint * float(TEXTURE_SIZE)
    level = where(texels > 3.0, where(texels > 6.0, where(texels > 12.0, 4, 3), 2), where(texels > 1.5, 1, 0))
    u, v = _texel_number(across) >> level, _texel_number(down) >> level
    index = texture * _TEXELS + (_TEXELS & 0 - (512 >> 2 * level)) + (v << 4 - level) + u
    texel = gather(shard.textures, index)
    if has_random_textures(view):
        texel = random_texel(view.texture_key, texel, gather(shard.texture_materials, index), u, v, level)
    return texel


@rule
def _point_in(view: CameraFrame, ray: Vec3, cell: Cell, distance: float) -> Vec3:
    """Return the point at `distance` along a ray, relative to a cell's corner."""
    x = view.eye.x - cell[0] + distance * ray[0]
    return x, view.eye.y - cell[1] + distance * ray[1], view.eye.z - cell[2] + distance * ray[2]


@rule
def _is_being_dug(w: World, view: CameraFrame, cell: Cell) -> bool:
    player = w.players[view.player]
    return player.dig_progress > 0.0 and cell[0] == player.dig_x and cell[1] == player.dig_y and cell[2] == player.dig_z


@rule
def _is_crack(progress: float, across: float, down: float) -> bool:
    """Return whether a texel is cracked. Cracks spread from the middle of a face as `progress` goes from 0 to 1."""
    u, v = int(across * TEXTURE_SIZE), int(down * TEXTURE_SIZE)
    return abs(u - 7.5) + abs(v - 7.5) < 2.0 + 13.0 * progress and hash32(u * 16 + v + 1) & 7 < 3


@rule
def _tint_bits(w: World, view: CameraFrame, block_def: BlockDef, cell: Cell) -> FaceMaterial:
    """Return the bits of a block's material and light that hold its tint. Random textures have no tints."""
    if not has_biomes(w) or not block_def.tint or has_random_textures(view):
        return 0, 0
    tint = tint_at(column_in_view(w, cell[0], cell[2]), block_def.tint, cell[0], cell[2])
    return _TINTED | (tint & 0xFF00) << 15, tint & 0xFF0000 | (tint & 0xFE) << 23


@rule
def _tinted(texel: Ints, material: Ints, light: Ints) -> Ints:
    """Return a texel with any tint applied. One that is more red than green is not: that is the dirt under grass."""
    red, green, blue = texel >> 16 & 255, texel >> 8 & 255, texel & 255
    takes_tint = ((material & _TINTED) != 0) & (green > red)
    red, green = minimum(red * (light >> 16 & 255) >> 7, 255), minimum(green * (material >> 23 & 255) >> 7, 255)
    colour = red << 16 | green << 8 | minimum(blue * (light >> 24 & 127) >> 6, 255)
    return where(takes_tint, texel & ~0xFFFFFF | colour, texel)


@rule
def _is_portal(w: World, block_def: BlockDef) -> bool:
    return has_dimensions(w) and block_def.counts_as == Block.PORTAL


@rule
def is_in_portal(w: World, view: CameraFrame) -> bool:
    """Return whether the eye is in a Nether portal's cell. It then sees through portals, and all with PORTAL_TINT."""
    return has_dimensions(w) and view.eye_block == Block.PORTAL


@rule
def _face_material(
    shard: Shard, w: World, view: CameraFrame, block_def: BlockDef, shape: Shape, cell: Cell, face: int
) -> FaceMaterial:
    """Return the material and the packed light of one face of a block."""
    material = (
        shape.textures[face] | (shape.turns * _TURN if face == Face.TOP else 0) | (0 if block_def.opacity else _CUTOUT)
    )
    if block_def.emits == FULL_LIGHT or _is_portal(w, block_def):
        return material, BRIGHTEST
    x, y, z = face_neighbour(cell[0], cell[1], cell[2], face) if block_def.opacity else cell
    tint = _tint_bits(w, view, block_def, cell)
    return material | tint[0], apply_shade(light_at(shard, w, view, x, y, z), face_shade(face)) | tint[1]


@rule
def _flat_flags(w: World, view: CameraFrame, block_def: BlockDef, cell: Cell) -> int:
    """Return the flags of the material of a block that flat_blocks.py can draw, or else 0."""
    if block_def.form == Form.CROSS:
        return 0 if block_def.varies or block_def.emits > 1 or block_def.opacity else CROSSED
    if block_def.counts_as not in (Block.SNOW_LAYER, Block.LILY_PAD) or _is_being_dug(w, view, cell):
        return 0
    return IRREGULAR | (SNOW if block_def.counts_as == Block.SNOW_LAYER else PAD)


@rule
def material_of(shard: Shard, w: World, view: CameraFrame, block_def: BlockDef, cell: Cell, face: int) -> FaceMaterial:
    """Return the material and the packed light of the face by which a ray enters a cell.

    `face` is NO_FACE for the cell that the eye is in. From inside, an opaque block shows its top.
    """
    shape = shape_at(w, block_def, cell[0], cell[1], cell[2])
    water_flag = WATER if block_def.behaviour == Behaviour.WATER else 0
    if block_def.form == Form.NONE or (face == NO_FACE and block_def.form == Form.CUBE and not block_def.opacity):
        return INVISIBLE, 0
    flat = _flat_flags(w, view, block_def, cell) if block_def.form > Form.CUBE and has_biomes(w) else 0
    dug = block_def.form == Form.CUBE and _is_being_dug(w, view, cell)
    if dug or (block_def.form > Form.CUBE and not flat) or (block_def.form == Form.FLUID and shape.count > 0):
        return IRREGULAR | water_flag, 0
    material, light = _face_material(
        shard, w, view, block_def, shape, cell, Face.TOP if face == NO_FACE or flat else face
    )
    return material | water_flag | flat, light


@rule
def shade_surface(
    shard: Shard, view: CameraFrame, ray: Rays, point: Rays, face: Ints, distance: Floats, material: Ints, light: Ints
) -> Ints:
    """Return the lit colour at a point of a face, or -1 where it is transparent. `point` is relative to the cell."""
    face = where(face == NO_FACE, Face.TOP, face)
    across, down = face_uv(face, point[0], point[1], point[2])
    if any_of((material & 3 * _TURN) != 0):
        turned, reversed = (material & _TURN) != 0, (material & 2 * _TURN) != 0
        across, down = where(turned, down, across), where(turned, 1.0 - across, down)
        across, down = where(reversed, 1.0 - across, across), where(reversed, 1.0 - down, down)
    slant = abs(where(face < Face.BOTTOM, ray[0], where(face < Face.NORTH, ray[1], ray[2])))
    footprint = distance * view.pixel_size * (2.0 - 1.3 * slant)
    texel = texel_at(
        shard,
        view,
        material & _TEXTURE_BITS,
        across,
        down,
        where((material & _CUTOUT) != 0, minimum(footprint, _MAX_CUTOUT_FOOTPRINT), footprint),
    )
    if any_of((material & _TINTED) != 0) and in_full_build():
        texel, light = _tinted(texel, material, light), light & 0xFFFF
    return where(is_transparent(texel) | ((material & INVISIBLE) != 0), -1, apply_light(texel, light))


@rule
def _hit_cross(
    shard: Shard, w: World, view: CameraFrame, ray: Vec3, block_def: BlockDef, cell: Cell
) -> tuple[float, int]:
    """Return the distance and colour of a hit on a block of two crossed quads, such as a plant; colour -1 is a miss."""
    nearest, colour, shape = NEVER, -1, shape_at(w, block_def, cell[0], cell[1], cell[2])
    box = shape.boxes[0]
    middle_x, middle_z = 0.5 * (box.x0 + box.x1), 0.5 * (box.z0 + box.z1)
    start_x, _, start_z = _point_in(view, ray, cell, 0.0)
    for sign in (1.0, -1.0):  # the quads lie on the two diagonals through the middle
        closing = ray[0] - sign * ray[2]
        distance = (sign * (start_z - middle_z) - (start_x - middle_x)) / closing if closing != 0.0 else NEVER
        x, y, _ = _point_in(view, ray, cell, distance)
        across, down = 0.5 + (x - middle_x) * math.sqrt(2.0), 1.0 + box.y0 - y
        if 0.0 < distance < nearest and 0.0 <= across < 1.0 and 0.0 < down <= 1.0:
            texel = texel_at(
                shard, view, shape.textures[0], across, down, min(distance * view.pixel_size, _MAX_CUTOUT_FOOTPRINT)
            )
            if not is_transparent(texel):
                nearest, colour = distance, texel & 0xFFFFFF
    if colour < 0 or block_def.emits > 1:
        return nearest, colour
    return nearest, apply_light(colour, light_at(shard, w, view, cell[0], cell[1], cell[2]))


@rare_rule
def hit_irregular_block(
    shard: Shard, w: World, view: CameraFrame, ray: Vec3, block_def: BlockDef, cell: Cell
) -> tuple[float, int]:
    """Return the distance and colour of one ray's hit on an IRREGULAR block. The colour is -1 for a miss."""
    if block_def.form == Form.CROSS:
        return _hit_cross(shard, w, view, ray, block_def, cell)
    shape = shape_at(w, block_def, cell[0], cell[1], cell[2])
    line = view.eye.x, view.eye.y, view.eye.z, ray[0], ray[1], ray[2]
    distance, face = hit_shape(line, shape, cell[0], cell[1], cell[2])
    if distance == NEVER or (_is_portal(w, block_def) and is_in_portal(w, view)):
        return distance, -1
    point = _point_in(view, ray, cell, distance)
    material, light = _face_material(shard, w, view, block_def, shape, cell, face)
    across, down = face_uv(face, point[0], point[1], point[2])
    if _is_being_dug(w, view, cell) and _is_crack(w.players[view.player].dig_progress, across, down):
        light = apply_shade(light, _CRACK_SHADE)
    return distance, shade_surface(shard, view, ray, point, face, distance, material, light)
