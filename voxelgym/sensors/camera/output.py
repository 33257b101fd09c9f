"""The ray caster's last stage: applies fog and water, and writes pixels to the rgb, depth and segmentation sensors."""

from voxelgym.content.ids import BLOCK_IDS
from voxelgym.jit import rule
from voxelgym.jit.packets import (
    Floats,
    Ints,
    any_of,
    as_ints,
    lane_of,
    maximum,
    minimum,
    packet_width,
    store_rgb_tile,
    where,
)
from voxelgym.sensors.camera.colours import mix
from voxelgym.sensors.camera.sky import sky_gradient
from voxelgym.sensors.camera.terrain import SURFACE_OPACITY, WATER_DENSITY, Hit, WaterSpan
from voxelgym.state.shard import BAND, TILE_PIXELS, CameraFrame, Shard

ENTITY_LABELS = BLOCK_IDS  # segmentation shows an entity as this plus its kind
_FOG_START = 0.6  # of the view distance
_SUBMERGED_OPACITY, _SUBMERGED_DENSITY = 70.0, 8.0  # as SURFACE_OPACITY and WATER_DENSITY, but seen from inside


@rule
def set_up_fog(view: CameraFrame) -> None:
    """Set where a frame's fog starts, and how fast it thickens."""
    view.rays.fog_start, view.rays.fog_density = _FOG_START * view.distance, 256.0 / (1.0 - _FOG_START) / view.distance


@rule
def apply_fog(view: CameraFrame, colour: Ints, rise: Floats, distance: Floats) -> Ints:
    """Return a colour faded with distance into the sky's, for a ray whose y is `rise`: wholly at the view distance."""
    beyond = distance - view.rays.fog_start
    if any_of(beyond > 0.0):
        depth = beyond * view.rays.fog_density
        colour = mix(colour, sky_gradient(view, rise), as_ints(minimum(maximum(depth, 0.0), 256.0)))
    return colour


@rule
def apply_water(view: CameraFrame, hit: Hit, water: WaterSpan, rise: Floats) -> Hit:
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
            SURFACE_OPACITY + WATER_DENSITY * thickness,
        )
        colour = mix(colour, apply_fog(view, tint, rise, start), where(has_water, as_ints(minimum(opacity, 256.0)), 0))
        distance, label = where(has_water & ~submerged, start, distance), where(has_water & ~submerged, block, label)
    return distance, colour, label


@rule
def write_pixels(shard: Shard, view: CameraFrame, left: int, top: int, pixels: Ints, hit: Hit) -> None:
    """Write a packet of hits, in the tile whose corner is (left, top), to each camera sensor that is on.

    `pixels` are indices within the agent's image. Each loop has a fixed length and no branch, so that it unrolls and
    the packets stay in registers.
    """
    height, width = shard.sensors.image_height, shard.sensors.image_width
    if len(shard.rgb) and packet_width() == TILE_PIXELS and left + BAND <= width and top + BAND <= height:
        store_rgb_tile(shard.rgb, 3 * (view.first_pixel + top * width + left), 3 * width, hit[1])
    elif len(shard.rgb):
        for lane in range(packet_width()):
            at, colour = 3 * (view.first_pixel + lane_of(pixels, lane)), lane_of(hit[1], lane)
            shard.rgb[at], shard.rgb[at + 1], shard.rgb[at + 2] = colour >> 16, colour >> 8 & 255, colour & 255
    if len(shard.depth):
        for lane in range(packet_width()):
            shard.depth[view.first_pixel + lane_of(pixels, lane)] = lane_of(hit[0], lane)
    if len(shard.segmentation):
        for lane in range(packet_width()):
            shard.segmentation[view.first_pixel + lane_of(pixels, lane)] = lane_of(hit[2], lane)
