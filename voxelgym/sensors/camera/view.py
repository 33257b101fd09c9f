"""The camera's pose and the ray through each pixel, with small helpers for 3D vectors."""

from voxelgym.jit import floor, rule
from voxelgym.jit.packets import Floats, Ints, as_floats, root
from voxelgym.sim.angles import direction
from voxelgym.sim.entities.pool import eye_y
from voxelgym.sim.world.blocks import get_block
from voxelgym.state.shard import BAND, CameraFrame, Shard, Vector
from voxelgym.state.world import World

Vec3 = tuple[float, float, float]
Rays = tuple[Floats, Floats, Floats]
NO_BLOCK_LIGHT = -1  # the value of `CameraFrame.agent` when no block light is near


@rule
def set_vector(vector: Vector, value: Vec3) -> None:
    """Store a tuple in a `Vector` struct."""
    vector.x, vector.y, vector.z = value


@rule
def as_vec3(vector: Vector) -> Vec3:
    """Return a `Vector` struct as a tuple."""
    return vector.x, vector.y, vector.z


@rule
def dot(a: Vec3, b: Vec3) -> float:
    """Return the dot product."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@rule
def bands_in(rows: int) -> int:
    """Return how many bands of BAND pixels it takes to cover this many rows, or columns."""
    return (rows + BAND - 1) // BAND


@rule
def set_camera_pose(w: World, view: CameraFrame, player: int) -> None:
    """Put the camera at a player's eyes, facing where the player looks, and record the block that the eye is in."""
    body = w.entities[player]
    set_vector(view.eye, (body.x, eye_y(w, body), body.z))
    set_vector(view.forward, direction(body.yaw, body.pitch))
    set_vector(view.right, direction(body.yaw + 90.0, 0.0))
    set_vector(view.up, direction(body.yaw, body.pitch - 90.0))
    view.player, view.eye_block = player, get_block(w, floor(body.x), floor(view.eye.y), floor(body.z))


@rule
def set_up_view(shard: Shard, w: World, view: CameraFrame, player: int, agent: int) -> None:
    """Set a frame's pose, its projection, its offsets in the pixel buffers and the extent of its section table."""
    body, settings = w.entities[player], shard.sensors
    set_camera_pose(w, view, player)
    view.distance = settings.view_distance
    view.agent = agent if shard.glows[agent].top > shard.glows[agent].bottom else NO_BLOCK_LIGHT
    view.pixel_size = 2.0 * settings.half_fov_tangent / settings.image_height
    view.first_pixel = agent * settings.image_height * settings.image_width
    view.first_figure = (agent - shard.first * shard.players) * settings.image_height * settings.image_width
    view.corner_x, view.corner_z = floor(body.x) - settings.reach - 1 & ~15, floor(body.z) - settings.reach - 1 & ~15
    view.chunks = (2 * settings.reach + 1 >> 4) + 2


@rule
def pixel_ray(shard: Shard, view: CameraFrame, axes: tuple[Vec3, Vec3, Vec3], column: Ints, row: Ints) -> Rays:
    """Return the unit directions from the eye through pixels, in the space of `axes` (forward, right and up)."""
    x = (as_floats(column) + (0.5 - 0.5 * shard.sensors.image_width)) * view.pixel_size
    y = (0.5 * shard.sensors.image_height - 0.5 - as_floats(row)) * view.pixel_size
    (forward, right, up), scale = axes, 1.0 / root(1.0 + x * x + y * y)
    return (
        (forward[0] + x * right[0] + y * up[0]) * scale,
        (forward[1] + x * right[1] + y * up[1]) * scale,
        (forward[2] + x * right[2] + y * up[2]) * scale,
    )


@rule
def view_axes(view: CameraFrame) -> tuple[Vec3, Vec3, Vec3]:
    """Return the camera's forward, right and up directions."""
    return as_vec3(view.forward), as_vec3(view.right), as_vec3(view.up)


@rule
def scaled(v: Vec3, factor: float) -> Vec3:
    """Return a vector multiplied by a number."""
    return v[0] * factor, v[1] * factor, v[2] * factor
