"""The camera's pose and the ray through each pixel, with small helpers for 3D vectors."""

from voxelgym.jit import floor, rule
from voxelgym.jit.packets import Floats, Ints, root
from voxelgym.sim.angles import direction
from voxelgym.sim.entities.pool import eye_y
from voxelgym.sim.world.blocks import get_block
from voxelgym.state.entity import Entity
from voxelgym.state.shard import BAND, SECTION_TABLE_LEVELS, CameraFrame, NarrowVector, Shard, Vector
from voxelgym.state.world import World

Vec3 = tuple[float, float, float]
Rays = tuple[Floats, Floats, Floats]
Pose = tuple[Vec3, Vec3, Vec3, Vec3]  # a camera's position, and its forward, right and up directions
NO_BLOCK_LIGHT = -1  # the value of `CameraFrame.agent` when no block light is near
_LEAST_STRIPS = 1024  # in a shard, if its frames have as many bands


@rule
def set_vector(vector: Vector, value: Vec3) -> None:
    """Store a tuple in a `Vector` struct."""
    vector.x, vector.y, vector.z = value


@rule
def as_vec3(vector: Vector) -> Vec3:
    """Return a `Vector` struct as a tuple."""
    return vector.x, vector.y, vector.z


@rule
def _set_narrow(vector: NarrowVector, value: Vec3) -> None:
    vector.x, vector.y, vector.z = value


@rule
def _widened(vector: NarrowVector) -> Vec3:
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
def strips_of(shard: Shard) -> tuple[int, int]:
    """Return the number of strips that `draw_frames` cuts each frame into, and the number of bands in each.

    The rays of a frame read the same memory, so a GPU does best to keep them in one thread block, and so in one cache.
    A frame is cut only as far as it takes to give a shard _LEAST_STRIPS.
    """
    total = bands_in(shard.sensors.image_height)
    bands = min(max(shard.count * shard.players * total // _LEAST_STRIPS, 1), total)
    return (total + bands - 1) // bands, bands


@rule
def table_side(reach: int) -> int:
    """Return the number of chunks along a side of the section table, for sensors that reach this many blocks."""
    return (2 * reach + 1 >> 4) + 2


@rule
def tile_of(shard: Shard, view: CameraFrame, column: int, row: int) -> int:
    """Return the index in `shard.figures` of the tile that holds a pixel."""
    return view.first_tile + (row >> 2) * bands_in(shard.sensors.image_width) + (column >> 2)


@rule
def place_in_tile(column: Ints, row: Ints) -> Ints:
    """Return a pixel's index within its tile."""
    return (row & 3) << 2 | column & 3


@rule
def camera_pose(w: World, body: Entity) -> Pose:
    """Return the pose of the camera in a player's eyes."""
    forward, up = direction(body.yaw, body.pitch), direction(body.yaw, body.pitch - 90.0)
    return (body.x, eye_y(w, body), body.z), forward, direction(body.yaw + 90.0, 0.0), up


@rule
def set_camera_pose(w: World, view: CameraFrame, player: int) -> None:
    """Put the camera at a player's eyes, facing where the player looks, and record the block that the eye is in."""
    body = w.entities[player]
    eye, forward, right, up = camera_pose(w, body)
    set_vector(view.eye, eye)
    set_vector(view.forward, forward)
    set_vector(view.right, right)
    set_vector(view.up, up)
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
    view.first_tile = agent * bands_in(settings.image_height) * bands_in(settings.image_width)
    view.corner_x, view.corner_z = floor(body.x) - settings.reach - 1 & ~15, floor(body.z) - settings.reach - 1 & ~15
    view.chunks = table_side(settings.reach)
    view.first_entry = agent * view.chunks * view.chunks * SECTION_TABLE_LEVELS
    rays, (x, y, z) = view.rays, as_vec3(view.eye)
    _set_narrow(rays.origin, (x - view.corner_x, y, z - view.corner_z))
    rays.cell.x, rays.cell.y, rays.cell.z = floor(x) - view.corner_x, floor(y), floor(z) - view.corner_z
    _set_narrow(rays.forward, as_vec3(view.forward))
    _set_narrow(rays.right, as_vec3(view.right))
    _set_narrow(rays.up, as_vec3(view.up))


@rule
def pixel_ray(shard: Shard, view: CameraFrame, axes: tuple[Vec3, Vec3, Vec3], column: Floats, row: Floats) -> Rays:
    """Return the unit directions from the eye through pixels, in the space of `axes` (forward, right and up)."""
    x = (column + (0.5 - 0.5 * shard.sensors.image_width)) * view.pixel_size
    y = (0.5 * shard.sensors.image_height - 0.5 - row) * view.pixel_size
    (forward, right, up), scale = axes, 1.0 / root(1.0 + x * x + y * y)
    return (
        (forward[0] + x * right[0] + y * up[0]) * scale,
        (forward[1] + x * right[1] + y * up[1]) * scale,
        (forward[2] + x * right[2] + y * up[2]) * scale,
    )


@rule
def camera_rays(shard: Shard, view: CameraFrame, column: Floats, row: Floats) -> Rays:
    """Return `pixel_ray` for a packet of pixels, in the world's space."""
    axes = _widened(view.rays.forward), _widened(view.rays.right), _widened(view.rays.up)
    return pixel_ray(shard, view, axes, column, row)


@rule
def view_axes(view: CameraFrame) -> tuple[Vec3, Vec3, Vec3]:
    """Return the camera's forward, right and up directions."""
    return as_vec3(view.forward), as_vec3(view.right), as_vec3(view.up)


@rule
def may_be_in_frustum(shard: Shard, view: CameraFrame, centre: Vec3, radius: float) -> bool:
    """Return whether a bounding sphere, whose centre is relative to the eye, may be in the frame (frustum culling)."""
    ahead = dot(centre, as_vec3(view.forward)) + radius
    sideways, upright = abs(dot(centre, as_vec3(view.right))) - radius, abs(dot(centre, as_vec3(view.up))) - radius
    half_pixel = 0.5 * view.pixel_size * ahead
    width, height = half_pixel * shard.sensors.image_width, half_pixel * shard.sensors.image_height
    return (ahead > 0.0) & (sideways < width) & (upright < height)


@rule
def scaled(v: Vec3, factor: float) -> Vec3:
    """Return a vector multiplied by a number."""
    return v[0] * factor, v[1] * factor, v[2] * factor
