"""Writes a pixel, seen through water and fog, to each camera sensor."""

from voxelgym.content.names import BLOCK_IDS
from voxelgym.jit import rule
from voxelgym.sensors.camera.colours import mixed
from voxelgym.state.shard import TILE, Shard, View

ENTITY_LABELS = BLOCK_IDS  # segmentation shows an entity as this plus its kind
_FOG_START = 0.6  # of the view distance
# The share of water's colour, out of 256, and what each block of it adds: seen from outside, and from inside.
_SURFACE_OPACITY, _WATER_DENSITY = 120, 14.0
_SUBMERGED_TINT, _HAZE_DENSITY = 70, 8.0


@rule
def _fogged(view: View, colour: int, haze: int, distance: float) -> int:
    if distance <= _FOG_START * view.distance:
        return colour
    return mixed(colour, haze, min(int(256.0 / (1.0 - _FOG_START) * (distance / view.distance - _FOG_START)), 256))


@rule
def write_pixel(shard: Shard, view: View, column: int, row: int, distance: float, colour: int, label: int) -> None:
    """`label` 0 is the sky, which no fog hides."""
    pixel = view.pixels[row * TILE + column]
    pixel.depth = distance
    if label != 0:
        colour = _fogged(view, colour, pixel.haze, distance)
    if pixel.water_start < pixel.depth:
        submerged = pixel.water_start == 0.0
        thickness = min(distance, pixel.water_end) - pixel.water_start
        opacity = int(
            _SUBMERGED_TINT + _HAZE_DENSITY * thickness if submerged else _SURFACE_OPACITY + _WATER_DENSITY * thickness
        )
        colour = mixed(colour, _fogged(view, pixel.water_colour, pixel.haze, pixel.water_start), min(opacity, 256))
        if not submerged:
            distance, label = pixel.water_start, pixel.water_block
    at = view.first_pixel + (view.top + row) * shard.sensors.image_width + view.left + column
    if len(shard.rgb):
        shard.rgb[3 * at], shard.rgb[3 * at + 1], shard.rgb[3 * at + 2] = colour >> 16, colour >> 8 & 255, colour & 255
    if len(shard.depth):
        shard.depth[at] = distance
    if len(shard.segmentation):
        shard.segmentation[at] = label
