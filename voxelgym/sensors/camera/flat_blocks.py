"""Hits on plants, snow layers and lily pads, for a whole packet of rays at once.

These cover much of the ground in the biomes, where taking one ray at a time, as for other IRREGULAR blocks, would make
a frame several times slower.
"""

import math

from voxelgym.content.ids import Block
from voxelgym.content.tables import Face
from voxelgym.jit import rule
from voxelgym.jit.packets import Flags, Floats, Ints, any_of, maximum, minimum, where
from voxelgym.sensors.camera.surfaces import CROSSED, INVISIBLE, PAD, SNOW, shade_surface
from voxelgym.sensors.camera.view import Rays
from voxelgym.state.shard import CameraFrame, Shard

_SNOW_HEIGHT, _PAD_HEIGHT = 2 / 16, 0.25 / 16  # as in content/shapes.py
_CLEARANCE = _SNOW_HEIGHT + 0.01  # with room for rounding
_HALF_SIDE = 0.5005  # a little over a half, so that rounding leaves no seam between cells
_FACING = 1 / 1.3  # the slant at which `shade_surface` takes a pixel's footprint as it is
_DIAGONAL = math.sqrt(2.0)


@rule
def _distance_to(gap: Floats, closing: Floats) -> Floats:
    return gap / where(abs(closing) < 1e-6, 1e-6, closing)


@rule
def passes_over_layer(block: Ints, height: Floats) -> Flags:
    """Return which rays miss their cell's block for certain, given the least height that they have in the cell."""
    return ((block == Block.SNOW_LAYER) | (block == Block.LILY_PAD)) & (height > _CLEARANCE)


@rule
def shade_with_flat_blocks(
    shard: Shard, view: CameraFrame, ray: Rays, point: Rays, face: Ints, entry: Floats, material: Ints, light: Ints
) -> tuple[Floats, Ints, Flags]:
    """Do what `shade_surface` does, where some rays are in flat blocks. Return the distances, colours and those rays.

    Each has come `entry` to `point`, which is relative to its cell. One that enters a layer by its side is left out.
    """
    (x, y, z), crossed = point, (material & CROSSED) != 0
    height = where((material & PAD) != 0, _PAD_HEIGHT, _SNOW_HEIGHT)
    level = ((material & (SNOW | PAD)) != 0) & (y > height)
    first, second = _distance_to(z - x, ray[0] - ray[2]), _distance_to(1.0 - x - z, ray[0] + ray[2])
    step = where(level, _distance_to(height - y, ray[1]), where(crossed, minimum(first, second), 0.0))
    face = where(level, Face.TOP, where(crossed, Face.SOUTH, face))
    slants = ray[0], ray[1], where(crossed, _FACING, ray[2])
    is_flat = crossed | level
    waiting, distance, colour = (material & INVISIBLE) == 0, entry, material & 0 | -1
    for _ in range(2):  # the nearer quad of a cross, and then the farther
        across, up, along = x + step * ray[0], y + step * ray[1], z + step * ray[2]
        across = where(crossed, 0.5 + (across - 0.5) * _DIAGONAL, across)
        off_centre = maximum(maximum(abs(across - 0.5), abs(up - 0.5)), abs(along - 0.5))
        inside = waiting & (~is_flat | (step > 0.0) & (off_centre < _HALF_SIDE))
        if any_of(inside):
            shown = where(inside, material, INVISIBLE)
            found = shade_surface(shard, view, slants, (across, up, along), face, entry + step, shown, light)
            distance, colour = where(found >= 0, entry + step, distance), where(found >= 0, found, colour)
        waiting, step = crossed & (colour < 0), maximum(first, second)
    return distance, colour, is_flat
