"""Writes pixels, seen through water and fog, to each camera sensor."""

from voxelgym.content.ids import BLOCK_IDS
from voxelgym.jit import rule
from voxelgym.jit.packets import Floats, Ints, any_of, as_ints, lane_of, maximum, minimum, packet_width, where
from voxelgym.sensors.camera.colours import mixed
from voxelgym.sensors.camera.terrain import Sight, Water
from voxelgym.state.shard import CameraFrame, Shard

ENTITY_LABELS = BLOCK_IDS  # segmentation shows an entity as this plus its kind
_FOG_START = 0.6  # of the view distance
# The share of water's colour, out of 256, and what each block of it adds: seen from outside, and from inside.
_SURFACE_OPACITY, _WATER_DENSITY = 120.0, 14.0
_SUBMERGED_TINT, _HAZE_DENSITY = 70.0, 8.0


@rule
def fogged(view: CameraFrame, colour: Ints, haze: Ints, distance: Floats) -> Ints:
    depth = (distance - _FOG_START * view.distance) * (256.0 / (1.0 - _FOG_START) / view.distance)
    return mixed(colour, haze, as_ints(minimum(maximum(depth, 0.0), 256.0)))


@rule
def through_water(view: CameraFrame, sight: Sight, water: Water, haze: Ints) -> Sight:
    (distance, colour, label), ((start, tint, block), end) = sight, water
    wet, submerged = start < distance, start == 0.0
    if any_of(wet):
        thickness = minimum(distance, end) - start
        opacity = where(
            submerged, _SUBMERGED_TINT + _HAZE_DENSITY * thickness, _SURFACE_OPACITY + _WATER_DENSITY * thickness
        )
        colour = mixed(colour, fogged(view, tint, haze, start), where(wet, as_ints(minimum(opacity, 256.0)), 0))
        distance, label = where(wet & ~submerged, start, distance), where(wet & ~submerged, block, label)
    return distance, colour, label


@rule
def write_pixels(shard: Shard, view: CameraFrame, places: Ints, sight: Sight) -> None:
    """Each loop has a fixed length and no branch, so that it unrolls and the packets stay in registers."""
    if len(shard.rgb):
        for lane in range(packet_width()):
            at, colour = 3 * (view.first_pixel + lane_of(places, lane)), lane_of(sight[1], lane)
            shard.rgb[at], shard.rgb[at + 1], shard.rgb[at + 2] = colour >> 16, colour >> 8 & 255, colour & 255
    if len(shard.depth):
        for lane in range(packet_width()):
            shard.depth[view.first_pixel + lane_of(places, lane)] = lane_of(sight[0], lane)
    if len(shard.segmentation):
        for lane in range(packet_width()):
            shard.segmentation[view.first_pixel + lane_of(places, lane)] = lane_of(sight[2], lane)
