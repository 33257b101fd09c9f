"""The ray caster's last stage: applies fog and water, and writes pixels to the rgb, depth and segmentation sensors."""

from voxelgym.content.ids import BLOCK_IDS
from voxelgym.jit import rule
from voxelgym.jit.packets import Floats, Ints, any_of, as_ints, lane_of, maximum, minimum, packet_width, where
from voxelgym.sensors.camera.colours import mix
from voxelgym.sensors.camera.terrain import Hit, WaterSpan
from voxelgym.state.shard import CameraFrame, Shard

ENTITY_LABELS = BLOCK_IDS  # segmentation shows an entity as this plus its kind
_FOG_START = 0.6  # of the view distance
# Water's opacity out of 256, and what each block of its thickness adds: seen from outside, and then from inside.
_SURFACE_OPACITY, _WATER_DENSITY = 120.0, 14.0
_SUBMERGED_OPACITY, _SUBMERGED_DENSITY = 70.0, 8.0


@rule
def apply_fog(view: CameraFrame, colour: Ints, fog_colour: Ints, distance: Floats) -> Ints:
    """Return a colour faded into `fog_colour` with distance: wholly so at the view distance."""
    depth = (distance - _FOG_START * view.distance) * (256.0 / (1.0 - _FOG_START) / view.distance)
    return mix(colour, fog_colour, as_ints(minimum(maximum(depth, 0.0), 256.0)))


@rule
def apply_water(view: CameraFrame, hit: Hit, water: WaterSpan, fog_colour: Ints) -> Hit:
    """Return a hit with the colour of any water in front of it blended in.

    Seen from outside, the water's surface also replaces the hit's distance and label. From inside it does not.
    """
    (distance, colour, label), ((start, tint, block), end) = hit, water
    has_water, submerged = start < distance, start == 0.0
    if any_of(has_water):
        thickness = minimum(distance, end) - start
        opacity = where(
            submerged,
            _SUBMERGED_OPACITY + _SUBMERGED_DENSITY * thickness,
            _SURFACE_OPACITY + _WATER_DENSITY * thickness,
        )
        colour = mix(
            colour, apply_fog(view, tint, fog_colour, start), where(has_water, as_ints(minimum(opacity, 256.0)), 0)
        )
        distance, label = where(has_water & ~submerged, start, distance), where(has_water & ~submerged, block, label)
    return distance, colour, label


@rule
def write_pixels(shard: Shard, view: CameraFrame, pixels: Ints, hit: Hit) -> None:
    """Write a packet of hits to each camera sensor that is on. `pixels` are indices within the agent's image.

    Each loop has a fixed length and no branch, so that it unrolls and the packets stay in registers.
    """
    if len(shard.rgb):
        for lane in range(packet_width()):
            at, colour = 3 * (view.first_pixel + lane_of(pixels, lane)), lane_of(hit[1], lane)
            shard.rgb[at], shard.rgb[at + 1], shard.rgb[at + 2] = colour >> 16, colour >> 8 & 255, colour & 255
    if len(shard.depth):
        for lane in range(packet_width()):
            shard.depth[view.first_pixel + lane_of(pixels, lane)] = lane_of(hit[0], lane)
    if len(shard.segmentation):
        for lane in range(packet_width()):
            shard.segmentation[view.first_pixel + lane_of(pixels, lane)] = lane_of(hit[2], lane)
