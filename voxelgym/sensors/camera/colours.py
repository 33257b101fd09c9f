"""Colours as 0xRRGGBB, with weights from 0 to 256."""

from voxelgym.jit import rule


@rule
def dimmed(colour: int, weight: int) -> int:
    return ((colour & 0xFF00FF) * weight & 0xFF00FF00 | (colour & 0xFF00) * weight & 0xFF0000) >> 8


@rule
def mixed(first: int, second: int, weight: int) -> int:
    """`weight` of the second colour, and the rest of the first."""
    outer = (first & 0xFF00FF) * (256 - weight) + (second & 0xFF00FF) * weight
    middle = (first & 0xFF00) * (256 - weight) + (second & 0xFF00) * weight
    return (outer & 0xFF00FF00 | middle & 0xFF0000) >> 8


@rule
def is_clear(texel: int) -> bool:
    return texel >> 24 < 96


@rule
def tinted(texel: int, dye: int) -> int:
    """A grey texel in the colour of a dye."""
    return texel & 0xFF000000 | dimmed(dye, texel & 255)
