"""The `camera_to_world` and `intrinsics` sensors, in OpenCV's convention: x is right, y is down and z is forward."""

from voxelgym.jit import rule, threads
from voxelgym.sensors.camera.view import Pose, camera_pose, scaled
from voxelgym.sim.angles import direction
from voxelgym.sim.clamp import clamp_abs
from voxelgym.sim.entities.pool import eye_y
from voxelgym.sim.world.dimensions import origin_at
from voxelgym.state.entity import Entity
from voxelgym.state.shard import Shard, agent_of
from voxelgym.state.world import BORDER, World


@rule
def _observed_pose(w: World, body: Entity) -> Pose:
    """Return the pose that the sensor gives, in local x. With gps off, it is at x = z = 0 and has a yaw of 0."""
    if not w.task.hides_position:
        (x, y, z), forward, right, up = camera_pose(w, body)
        return (x - origin_at(x), y, z), forward, right, up
    return (
        (0.0, eye_y(w, body), 0.0),
        direction(0.0, body.pitch),
        direction(90.0, 0.0),
        direction(0.0, body.pitch - 90.0),
    )


@rule
def _write_camera_to_world(shard: Shard, pose: Pose, first: int) -> None:
    eye, forward, right, up = pose
    columns = right, scaled(up, -1.0), forward, eye
    for column in range(4):
        for row in range(3):
            shard.camera_to_world[first + 4 * row + column] = clamp_abs(columns[column][row], float(BORDER)) + 0.0
        shard.camera_to_world[first + 12 + column] = 1.0 if column == 3 else 0.0


@rule
def _write_intrinsics(shard: Shard, first: int) -> None:
    middle_x, middle_y = 0.5 * shard.sensors.image_width, 0.5 * shard.sensors.image_height
    focal_length = middle_y / shard.sensors.half_fov_tangent
    matrix = focal_length, 0.0, middle_x, 0.0, focal_length, middle_y, 0.0, 0.0, 1.0
    for index in range(9):
        shard.intrinsics[first + index] = matrix[index]


@rule
def sense_calibration(shard: Shard) -> None:
    """Kernel: write each agent's `camera_to_world` and `intrinsics`, whichever are on. They need no frame."""
    for offset in threads(shard.count * shard.players):
        world, player, agent = agent_of(shard, offset)
        w = shard.worlds[world]
        if shard.active[world] and len(shard.camera_to_world) > 0:
            _write_camera_to_world(shard, _observed_pose(w, w.entities[player]), 16 * agent)
        if shard.active[world] and len(shard.intrinsics) > 0:
            _write_intrinsics(shard, 9 * agent)
