"""Hits on plants, snow layers and lily pads, for a whole packet of rays at once.

These cover much of the ground in the biomes, where taking one ray at a time, as for other IRREGULAR blocks, would make
a frame several times slower.
"""

import math

from voxelgym.content.tables import Face
from voxelgym.jit import rule
from voxelgym.jit.packets import Flags, Floats, Ints, any_of, maximum, minimum, where
from voxelgym.sensors.camera.surfaces import CROSSED, INVISIBLE, PAD, SNOW, shade_surface
from voxelgym.sensors.camera.view import Rays
from voxelgym.state.shard import CameraFrame, Shard

_SNOW_HEIGHT, _PAD_HEIGHT = 2 / 16, 0.25 / 16  # as in content/shapes.py
_HALF_SIDE = 0.5005  # a little over a half, so that rounding leaves no seam between cells
_FACING = 1 / 1.3  # the slant at which `shade_surface` takes a pixel's footprint as it is
_DIAGONAL = math.sqrt(2.0)


@rule
def _distance_to(gap: Floats, closing: Floats) -> Floats:
    return gap / where(abs(closing) < 1e-6, 1e-6, closing)


@rule
def hit_flat_blocks(
    shard: Shard, view: CameraFrame, ray: Rays, point: Rays, entry: Floats, material: Ints, light: Ints, colour: Ints
) -> tuple[Floats, Ints, Flags]:
    """Return the rays' distances and colours, with those in flat blocks found again, and which rays those are.

    Each has come `entry` to `point`, which is relative to its cell. One that enters a layer by its side is left out.
    """
    (x, y, z), crossed = point, (material & CROSSED) != 0
    height = where((material & PAD) != 0, _PAD_HEIGHT, _SNOW_HEIGHT)
    level = ((material & (SNOW | PAD)) != 0) & (y > height)
    first, second = _distance_to(z - x, ray[0] - ray[2]), _distance_to(1.0 - x - z, ray[0] + ray[2])
    step = where(level, _distance_to(height - y, ray[1]), minimum(first, second))
    face, slants = where(level, Face.TOP, Face.SOUTH), (ray[0], ray[1], ray[2] * 0.0 + _FACING)
    waiting, distance, colour = crossed | level, entry, where(crossed | level, -1, colour)
    for _ in range(2):  # the nearer quad of a cross, and then the farther
        across, up, along = x + step * ray[0], y + step * ray[1], z + step * ray[2]
        across = where(level, across, 0.5 + (across - 0.5) * _DIAGONAL)
        off_centre = maximum(maximum(abs(across - 0.5), abs(up - 0.5)), abs(along - 0.5))
        inside = waiting & (step > 0.0) & (off_centre < _HALF_SIDE)
        if any_of(inside):
            shown = where(inside, material, INVISIBLE)
            found = shade_surface(shard, view, slants, (across, up, along), face, entry + step, shown, light)
            distance, colour = where(found >= 0, entry + step, distance), where(found >= 0, found, colour)
        waiting, step = crossed & (colour < 0), maximum(first, second)
    return distance, colour, crossed | level
