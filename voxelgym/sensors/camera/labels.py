"""The `z_depth`, `normals`, `instances` and `flow` sensors, which are worked out from a frame's depth and segmentation.

So they cost the renderer nothing, and serve OpenGL as well as the ray caster. `label_pixels` takes all that it sees to
be at rest, and entity_labels.py then corrects the pixels of entities.
"""

from voxelgym.content.ids import PACK_BLOCKS
from voxelgym.jit import lanes, rule, teams
from voxelgym.sensors.camera.history import earlier_entity
from voxelgym.sensors.camera.normals import block_normal
from voxelgym.sensors.camera.output import ENTITY_LABELS
from voxelgym.sensors.camera.view import Pose, Vec3, as_vec3, bands_in, camera_pose, dot, pixel_ray, scaled, view_axes
from voxelgym.sim.clamp import clamp_abs
from voxelgym.sim.physics.raycast import NEVER
from voxelgym.state.shard import BAND, CameraFrame, Shard, agent_of
from voxelgym.state.world import World

MAX_FLOW = 16_384.0  # in pixels: twice the side of the largest image
_LEAST_FLOW = 1e-6  # any less is rounding error
_END_OF_ENTITY_LABELS = PACK_BLOCKS.start


@rule
def pixel_index(shard: Shard, view: CameraFrame, column: int, row: int) -> int:
    """Return the index of a frame's pixel in the outputs that have one number for each."""
    return view.first_pixel + row * shard.sensors.image_width + column


@rule
def write_normal(shard: Shard, pixel: int, normal: Vec3) -> None:
    """Write one pixel of the `normals` sensor."""
    for axis in range(3):
        shard.normals[3 * pixel + axis] = normal[axis] + 0.0  # which turns -0.0 into 0.0


@rule
def _rounded_flow(pixels: float) -> float:
    return 0.0 if abs(pixels) < _LEAST_FLOW else clamp_abs(pixels, MAX_FLOW)


@rule
def write_flow(shard: Shard, view: CameraFrame, column: int, row: int, earlier: Pose, offset: Vec3) -> None:
    """Write the flow of a pixel whose point was at `offset` from the `earlier` camera, in the space of its axes."""
    ahead, pixel, x, y = dot(offset, earlier[1]), pixel_index(shard, view, column, row), MAX_FLOW, MAX_FLOW
    if ahead > 1e-9:
        scale = 1.0 / (ahead * view.pixel_size)
        x = _rounded_flow(column + 0.5 - 0.5 * shard.sensors.image_width - dot(offset, earlier[2]) * scale)
        y = _rounded_flow(row + 0.5 - 0.5 * shard.sensors.image_height + dot(offset, earlier[3]) * scale)
    shard.flow[2 * pixel], shard.flow[2 * pixel + 1] = x, y


@rule
def _label_pixel(shard: Shard, w: World, view: CameraFrame, earlier: Pose, column: int, row: int) -> None:
    pixel, forward = pixel_index(shard, view, column, row), as_vec3(view.forward)
    depth, label = shard.depth[pixel], shard.segmentation[pixel]
    ray = pixel_ray(shard, view, view_axes(view), float(column), float(row))
    is_entity = ENTITY_LABELS <= label < _END_OF_ENTITY_LABELS
    if len(shard.z_depth) > 0:
        shard.z_depth[pixel] = min(depth * dot(ray, forward), view.distance)
    if len(shard.instances) > 0:
        shard.instances[pixel] = 0
    if len(shard.mismatches) > 0 and is_entity:
        shard.mismatches[pixel] = NEVER
    if len(shard.normals) > 0:
        if label == 0:
            write_normal(shard, pixel, (0.0, 0.0, 0.0))
        elif is_entity or depth == 0.0:
            write_normal(shard, pixel, scaled(forward, -1.0))
        else:
            write_normal(shard, pixel, block_normal(w, view, label, ray, depth))
    if len(shard.flow) > 0:
        eye, offset = earlier[0], ray  # the sky is infinitely far, so only a turn moves it
        if label != 0 and depth > 0.0:
            x, y, z = scaled(ray, depth)
            offset = view.eye.x - eye[0] + x, view.eye.y - eye[1] + y, view.eye.z - eye[2] + z
        write_flow(shard, view, column, row, earlier, offset)


@rule
def label_pixels(shard: Shard) -> None:
    """Kernel: write the labels of every pixel, as if no entity had moved. A team takes one band of 4 rows."""
    height, width = shard.sensors.image_height, shard.sensors.image_width
    bands = bands_in(height)
    for job in teams(shard.count * shard.players * bands):
        offset = job // bands
        (world, player, agent), top = agent_of(shard, offset), (job - offset * bands) * BAND
        if shard.active[world]:
            w = shard.worlds[world]
            earlier = camera_pose(w, earlier_entity(shard, world, player))
            for row in range(top, min(top + BAND, height)):
                for column in lanes(width):
                    _label_pixel(shard, w, shard.views[agent], earlier, column, row)
