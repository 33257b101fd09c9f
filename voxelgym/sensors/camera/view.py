"""Where the camera is, and the ray through each pixel."""

from voxelgym.jit import floor, rule
from voxelgym.jit.packets import Floats, Ints, as_floats, root
from voxelgym.sim.angles import direction
from voxelgym.sim.entities.pool import eye_y
from voxelgym.sim.world.blocks import get_block
from voxelgym.state.shard import BAND, CameraFrame, Shard, Vector
from voxelgym.state.world import World

Triple = tuple[float, float, float]
Rays = tuple[Floats, Floats, Floats]
NO_GLOW = -1  # in place of the agent, when no block light is near


@rule
def assign(vector: Vector, value: Triple) -> None:
    vector.x, vector.y, vector.z = value


@rule
def triple(vector: Vector) -> Triple:
    return vector.x, vector.y, vector.z


@rule
def dot(a: Triple, b: Triple) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@rule
def bands_in(rows: int) -> int:
    return (rows + BAND - 1) // BAND


@rule
def aim_view(w: World, view: CameraFrame, player: int) -> None:
    body = w.entities[player]
    assign(view.eye, (body.x, eye_y(w, body), body.z))
    assign(view.forward, direction(body.yaw, body.pitch))
    assign(view.right, direction(body.yaw + 90.0, 0.0))
    assign(view.up, direction(body.yaw, body.pitch - 90.0))
    view.player, view.eye_block = player, get_block(w, floor(body.x), floor(view.eye.y), floor(body.z))


@rule
def set_up_view(shard: Shard, w: World, view: CameraFrame, player: int, agent: int) -> None:
    body, settings = w.entities[player], shard.sensors
    aim_view(w, view, player)
    view.distance = settings.view_distance
    view.agent = agent if shard.glows[agent].top > shard.glows[agent].bottom else NO_GLOW
    view.pixel_size = 2.0 * settings.half_fov_tangent / settings.image_height
    view.first_pixel = agent * settings.image_height * settings.image_width
    view.first_figure = (agent - shard.first * shard.players) * settings.image_height * settings.image_width
    view.corner_x, view.corner_z = floor(body.x) - settings.reach - 1 & ~15, floor(body.z) - settings.reach - 1 & ~15
    view.chunks = (2 * settings.reach + 1 >> 4) + 2


@rule
def pixel_ray(shard: Shard, view: CameraFrame, axes: tuple[Triple, Triple, Triple], column: Ints, row: Ints) -> Rays:
    """From the eye through a pixel, in whatever frame forward, right and up are given. Its length is 1."""
    x = (as_floats(column) + (0.5 - 0.5 * shard.sensors.image_width)) * view.pixel_size
    y = (0.5 * shard.sensors.image_height - 0.5 - as_floats(row)) * view.pixel_size
    (forward, right, up), scale = axes, 1.0 / root(1.0 + x * x + y * y)
    return (
        (forward[0] + x * right[0] + y * up[0]) * scale,
        (forward[1] + x * right[1] + y * up[1]) * scale,
        (forward[2] + x * right[2] + y * up[2]) * scale,
    )


@rule
def view_axes(view: CameraFrame) -> tuple[Triple, Triple, Triple]:
    return triple(view.forward), triple(view.right), triple(view.up)


@rule
def scaled(v: Triple, factor: float) -> Triple:
    return v[0] * factor, v[1] * factor, v[2] * factor
