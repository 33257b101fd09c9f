"""Arithmetic on colours packed as 0xRRGGBB, and texels as 0xAARRGGBB. A weight is from 0 to 256, which stands for 1."""

from voxelgym.jit import rule
from voxelgym.jit.packets import Flags, Ints


@rule
def mix(first: Ints, second: Ints, weight: Ints) -> Ints:
    """Return the linear blend of two colours: `first` at weight 0, and `second` at weight 256."""
    red_blue = (first & 0xFF00FF) * (256 - weight) + (second & 0xFF00FF) * weight
    green = (first & 0xFF00) * (256 - weight) + (second & 0xFF00) * weight
    return red_blue >> 8 & 0xFF00FF | green >> 8 & 0xFF00


@rule
def dim(colour: Ints, weight: Ints) -> Ints:
    """Return a colour scaled by `weight` / 256."""
    return mix(0, colour, weight)


@rule
def is_transparent(texel: Ints) -> Flags:
    """Return whether a texel's alpha is so low that rays pass through it."""
    return texel >> 24 & 255 < 96


@rule
def apply_dye(texel: int, dye: int) -> int:
    """Return a grey texel multiplied by the colour `dye`, with its alpha kept."""
    return texel & 0xFF000000 | dim(dye, texel & 255)
