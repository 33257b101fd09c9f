"""Colours as 0xRRGGBB, with weights from 0 to 256."""

from voxelgym.jit import rule
from voxelgym.jit.packets import Flags, Ints


@rule
def mixed(first: Ints, second: Ints, weight: Ints) -> Ints:
    """`weight` of the second colour, and the rest of the first."""
    outer = (first & 0xFF00FF) * (256 - weight) + (second & 0xFF00FF) * weight
    middle = (first & 0xFF00) * (256 - weight) + (second & 0xFF00) * weight
    return outer >> 8 & 0xFF00FF | middle >> 8 & 0xFF00


@rule
def dimmed(colour: Ints, weight: Ints) -> Ints:
    return mixed(0, colour, weight)


@rule
def is_clear(texel: Ints) -> Flags:
    return texel >> 24 & 255 < 96


@rule
def tinted(texel: int, dye: int) -> int:
    """A grey texel in the colour of a dye."""
    return texel & 0xFF000000 | dimmed(dye, texel & 255)
