"""The option `textures="random"`: the colour and the pattern of each material, and the sky's colours, from one key.

Nothing is stored but the key, which comes from the episode's seed. content/art/materials.py has the materials and the
layout of their texels. render/gl/shaders/texels.glsl draws the same patterns with OpenGL.
"""

from voxelgym.content.art.materials import FIXED_MATERIALS, GROUND_MATERIALS, MATERIALS, MUTED_MATERIALS
from voxelgym.jit import inline_rule, rare_rule, rule
from voxelgym.jit.optional_rules import in_full_build
from voxelgym.jit.packets import Ints, any_of, maximum, minimum, where
from voxelgym.sensors.camera.colours import mix
from voxelgym.sim.rng import RngStream, hash32, hash_lanes, rng_cell
from voxelgym.state.shard import CameraFrame, SkyStyle
from voxelgym.state.world import World

DEFAULT_TEXTURES = 0  # in place of a key
_TURN = 1024  # hues in the colour wheel
_TURNS = 16 - GROUND_MATERIALS  # places in a group that are not those of the ground


@rule
def texture_key(w: World) -> int:
    """Return the 31 bits that an episode's random textures are made from. They are never DEFAULT_TEXTURES."""
    return max(rng_cell(w, RngStream.TEXTURES, 0, 0, 0) >> 1, 1)


@inline_rule
def has_random_textures(view: CameraFrame) -> bool:
    """Return whether a frame has random textures. A lean build leaves out whatever depends on that."""
    return view.texture_key != DEFAULT_TEXTURES and in_full_build()


@rule
def _primary(hue: Ints) -> Ints:
    """Return the red of a pure hue, from -85 to 85."""
    turn = hue & _TURN - 1
    return minimum(maximum(maximum(turn - 768, 256 - turn), -85), 85)


@rule
def _clamped(channel: Ints) -> Ints:
    return minimum(maximum(channel, 0), 255)


@rule
def _colour(hue: Ints, chroma: Ints, luma: Ints) -> Ints:
    """Return 0xRRGGBB for a hue, a chroma (the largest channel less the smallest) and a luma from 0 to 255."""
    red, green, blue = _primary(hue) * chroma, _primary(hue - 341) * chroma, _primary(hue - 683) * chroma
    grey = luma * 170 - (3 * red + 4 * green + blue >> 3)
    red, green, blue = (red + grey) * 385 >> 16, (green + grey) * 385 >> 16, (blue + grey) * 385 >> 16  # over 170
    return _clamped(red) << 16 | _clamped(green) << 8 | _clamped(blue)


@rule
def _material_bits(key: int, material: Ints) -> Ints:
    return hash_lanes(material * 0x2545F491 + key)


@rule
def material_colour(key: int, material: Ints) -> Ints:
    """Return the mean colour of materials.

    The key assigns the quarters of the colour wheel to the columns of a group, and four levels of luma to the rows
    of each column. Terrain is muted, and the rest is vivid.
    """
    bits, place = _material_bits(key, material), material & 15
    moved = place + (((material >> 4) * (key >> 7 | 1) >> 12 & 255) * _TURNS >> 8)
    place = where(material < FIXED_MATERIALS, place, where(moved > 15, moved - _TURNS, moved))
    row, column = place >> 2, place & 3
    quarter = column ^ (column >> 1 & key & 1)
    quarter = quarter ^ (quarter << 1 & key & 2)
    turn = where(material < FIXED_MATERIALS, row, row + 3) * ((key & 4) * 12 - 24)  # later groups lie between quarters
    hue = (key >> 16 & _TURN - 1) + quarter * (_TURN // 4) + turn + (bits >> 7 & 63)
    tier = row + (key >> 8 + 2 * column) & 3
    luma = 88 + (tier & 1) * 64 + (tier & 2) * 16 + (bits & 3)
    muted = 30 + (key >> 26 & 31) + (bits >> 2 & 31)
    return _colour(hue, where(material < MUTED_MATERIALS, muted, 140 + (bits >> 2 & 31)), luma)


@rule
def _pattern(bits: Ints, u: Ints, v: Ints, level: Ints) -> Ints:
    """Return what a material's pattern adds to the shade of texel (u, v). It fades in mipmaps too coarse to show it.

    The texels are mirrored, sheared or staggered, and then cut into cells whose tones are random or alternate. That
    gives noise, stripes, checks, bricks, zigzags and diamonds.
    """
    wide, high, layout = bits >> 13 & 3, bits >> 15 & 3, bits >> 17 & 7
    u, v = where(bits & 1 << 20 != 0, v, u), where(bits & 1 << 20 != 0, u, v)
    u, v = where(layout & 4 != 0, minimum(u, 15 - u), u), where(layout >= 6, minimum(v, 15 - v), v)
    row = where(bits >> 21 & 3 == 0, 0, v >> high)
    column = (u + where(layout & 1 != 0, v, where(layout == 2, (row & 1) << wide >> 1, 0)) & 15) >> wide
    noise = hash_lanes(bits + (row << 4) + column) & 3
    tone = where(bits >> 23 & 3 == 0, (column + row & 1) * 4 - 2, 2 * noise - 3)
    contrast = 5 + (bits >> 25 & 3) >> 2 * maximum(level - minimum(wide, high), 0)
    return where(level < 4, tone * contrast, 0)


@rule
def _shaded(channel: Ints, shade: Ints) -> Ints:
    return minimum((channel & 255) * shade >> 7, 255)


@rare_rule
def random_texel(key: int, texel: Ints, materials: Ints, u: Ints, v: Ints, level: Ints) -> Ints:
    """Return a 0xAARRGGBB texel in the episode's colours and pattern, with its alpha kept.

    `materials` is its material texel, and (u, v) its place in the mipmap of this level.
    """
    first, weight = materials & MATERIALS - 1, (materials >> 18 & 63) << 2
    colour, bits = material_colour(key, first), _material_bits(key, first)
    if any_of(weight != 0):
        colour = mix(colour, material_colour(key, materials >> 9 & MATERIALS - 1), weight)
    painted = (materials >> 24 & 255) - 128
    painted = where(first < MUTED_MATERIALS, painted * (2 + (bits >> 27 & 3)) >> 2, painted)  # 50% to 125% of its grain
    shade = maximum(128 + painted, 0) * (128 + _pattern(bits, u << level & 15, v << level & 15, level)) >> 7
    red, green, blue = _shaded(colour >> 16, shade), _shaded(colour >> 8, shade), _shaded(colour, shade)
    return texel >> 24 << 24 | red << 16 | green << 8 | blue


@rare_rule
def set_random_sky(style: SkyStyle, key: int) -> None:
    """Set the sky's colours and clouds. Whatever the hues, the day's sky is light and the night's is dark."""
    bits = hash32(key)
    more = hash32(bits)
    hue, night = bits & _TURN - 1, more & _TURN - 1
    style.zenith = _colour(hue, 60 + (bits >> 10 & 63), 140 + (bits >> 16 & 31))
    style.horizon = _colour(hue + (bits >> 21 & 255) - 128, 30 + (more >> 10 & 31), 212)
    style.night_zenith, style.night_horizon = _colour(night, 10, 8), _colour(night, 22, 20)
    style.twilight = _colour(hue + 256 + (more >> 15 & 511), 140, 160)
    style.cloud = _colour(night, 8 * (bits >> 29), 236)
    style.cloud_cover = 20 + (more >> 25)


@rule
def random_dark_colour(key: int, dimension: int) -> int:
    """Return the colour of the sky and the fog in a Dimension that has no day."""
    bits = hash32(key + dimension)
    return _colour(bits & _TURN - 1, 16 + (bits >> 10 & 31), 18 + (bits >> 16 & 7))
