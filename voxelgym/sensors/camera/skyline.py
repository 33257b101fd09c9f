"""A coarse pass over a frame's tiles, which finds the distance beyond which each tile's rays are above the terrain.

Terrain is taken as boxes of BOX_SIDE pillars a side, each as high as its highest block. One ray through the middle of
a tile stands for all of its rays, and the boxes are widened by as much as those can stray from it.
"""

import math

from voxelgym.jit import barrier, claim, lanes, rule
from voxelgym.jit.packets import (
    Floats,
    any_of,
    as_floats,
    as_ints,
    lane_numbers,
    lane_of,
    maximum,
    minimum,
    packet_width,
    store_words,
    where,
)
from voxelgym.sensors.camera.marching import ray_axes
from voxelgym.sensors.camera.occupancy import BOX_SIDE
from voxelgym.sensors.camera.skipping import MAX_SKIP
from voxelgym.sensors.camera.view import Rays, bands_in, camera_rays, may_be_in_frustum
from voxelgym.state.shard import BAND, OCCUPANCY_BOXES, CameraFrame, Shard

_SPREAD = 0.5 * (BAND - 1) * math.sqrt(2.0)  # in pixels, from the middle of a tile to its corner pixels
_MARGIN = 0.01  # in blocks, for rounding


@rule
def _list_box(shard: Shard, view: CameraFrame, across: int, along: int) -> None:
    """Add one box of the occupancy map to `view.boxes`, if a rising ray could touch it."""
    occupancy, half = view.occupancy, 0.5 * BOX_SIDE
    height = occupancy.tops[along * OCCUPANCY_BOXES + across] + _MARGIN - view.eye.y
    x, z = occupancy.x + BOX_SIDE * across + half - view.eye.x, occupancy.z + BOX_SIDE * along + half - view.eye.z
    near_x, near_z, far_x, far_z = max(abs(x) - half, 0.0), max(abs(z) - half, 0.0), abs(x) + half, abs(z) + half
    radius = math.sqrt(2.0 * half * half + 0.25 * height * height) + _MARGIN
    in_range = near_x * near_x + near_z * near_z < (view.distance + 1.0) * (view.distance + 1.0)
    if (height > 0.0) & in_range & may_be_in_frustum(shard, view, (x, 0.5 * height, z), radius):
        farthest = min(math.sqrt(far_x * far_x + far_z * far_z + height * height), view.distance)
        box = view.boxes[claim(view.box_count, 1)]
        box.x, box.z, box.height, box.half_side = x, z, height, half + _MARGIN + _SPREAD * view.pixel_size * farthest


@rule
def _last_box_distance(view: CameraFrame, ray: Rays) -> Floats:
    """Return the distance at which each tile's rays leave the last box that they may touch, given its middle ray."""
    (x, _, z), least_rise = ray_axes(view, ray), ray[1] - _SPREAD * view.pixel_size
    rising, run = least_rise > 0.001, 1.0 / maximum(least_rise, 0.001)
    last = where(rising, 0.0, MAX_SKIP)
    for index in range(view.box_count[0] if any_of(rising) else 0):
        box = view.boxes[index]
        middle_x, middle_z = box.x * x[2], box.z * z[2]
        half_x, half_z = box.half_side * abs(x[2]), box.half_side * abs(z[2])
        leave = minimum(minimum(middle_x + half_x, middle_z + half_z), box.height * run)
        last = where(maximum(middle_x - half_x, middle_z - half_z) < leave, maximum(leave, last), last)
    return last


@rule
def find_skyline(shard: Shard, view: CameraFrame) -> None:
    """Fill a frame's part of `shard.skylines`. The whole team must call this."""
    for _ in lanes(1):
        view.box_count[0] = 0
    barrier()
    looks_down = view.forward.y + shard.sensors.half_fov_tangent * abs(view.up.y) < 0.0
    for index in lanes(0 if looks_down else OCCUPANCY_BOXES * OCCUPANCY_BOXES):
        _list_box(shard, view, index % OCCUPANCY_BOXES, index // OCCUPANCY_BOXES)
    barrier()
    across = bands_in(shard.sensors.image_width)
    tiles = across * bands_in(shard.sensors.image_height)
    for packet in lanes((tiles + packet_width() - 1) // packet_width()):
        first = packet * packet_width()
        tile = lane_numbers() + first
        band = as_ints((as_floats(tile) + 0.5) / float(across))
        column, row = as_floats(BAND * (tile - band * across)), as_floats(BAND * band)
        ray = camera_rays(shard, view, column + 0.5 * (BAND - 1), row + 0.5 * (BAND - 1))
        last = _last_box_distance(view, ray)
        if first + packet_width() <= tiles:
            store_words(shard.skylines, view.first_tile + first, last)
        else:
            for lane in range(tiles - first):
                shard.skylines[view.first_tile + first + lane] = lane_of(last, lane)
