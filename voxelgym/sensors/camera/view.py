"""Where the camera is, and the ray through each pixel."""

import math

from voxelgym.jit import floor, lanes, rule
from voxelgym.sensors.camera.colours import dimmed, mixed
from voxelgym.sensors.camera.glow import glow_at
from voxelgym.sim.angles import direction
from voxelgym.sim.entities.pool import eye_y
from voxelgym.sim.world.blocks import find_column, first_place, get_block
from voxelgym.sim.world.daylight import darkness
from voxelgym.sim.world.light import FULL_LIGHT, brightness, light_under, sky_light
from voxelgym.state.shard import TILE, Shard, Vector, View
from voxelgym.state.world import Column, World

Triple = tuple[float, float, float]
Light = tuple[int, int]  # the brightness from the sky and from blocks, each 0 to 256
_NO_GLOW = -1  # in place of the agent, when no block light is near
_GAMMA_LIFT = 0.6  # the share of the missing light that gamma = 1 gives back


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
def tiles_across(pixels: int) -> int:
    return (pixels + TILE - 1) // TILE


@rule
def column_in_view(w: World, x: int, z: int) -> Column:
    """Every column in view is resident, so with one player there is only one place to look."""
    return w.columns[first_place(w, x, z) if len(w.players) == 1 else find_column(w, x, z)]


@rule
def _ceiling(w: World, x: int, z: int, reach: int) -> int:
    top = 0
    for chunk_z in range((z - reach) >> 4, ((z + reach) >> 4) + 1):
        for chunk_x in range((x - reach) >> 4, ((x + reach) >> 4) + 1):
            top = max(top, column_in_view(w, chunk_x << 4, chunk_z << 4).top)
    return top + 1


@rule
def _lifted(share: float, gamma: float) -> int:
    return int(256.0 * (share + gamma * _GAMMA_LIFT * (1.0 - share)))


@rule
def aim_view(w: World, view: View, player: int) -> None:
    body = w.entities[player]
    assign(view.eye, (body.x, eye_y(w, body), body.z))
    assign(view.forward, direction(body.yaw, body.pitch))
    assign(view.right, direction(body.yaw + 90.0, 0.0))
    assign(view.up, direction(body.yaw, body.pitch - 90.0))
    view.player, view.eye_block = player, get_block(w, floor(body.x), floor(view.eye.y), floor(body.z))


@rule
def set_up_view(shard: Shard, w: World, view: View, player: int, agent: int, tile: int) -> None:
    body, settings = w.entities[player], shard.sensors
    aim_view(w, view, player)
    view.distance = settings.view_distance
    view.agent = agent if shard.glows[agent].top > shard.glows[agent].bottom else _NO_GLOW
    view.pixel_size = 2.0 * settings.half_fov_tangent / settings.image_height
    view.first_pixel = agent * settings.image_height * settings.image_width
    columns = tiles_across(settings.image_width)
    view.left, view.top = tile % columns * TILE, tile // columns * TILE
    view.width, view.height = min(TILE, settings.image_width - view.left), min(TILE, settings.image_height - view.top)
    view.ceiling = _ceiling(w, floor(body.x), floor(body.z), settings.reach)


@rule
def set_up_brightness(w: World, view: View, gamma: float) -> None:
    lost = 11.0 * darkness(w.state.time)
    for level in lanes(FULL_LIGHT + 1):  # a blend of two levels, so that dusk falls smoothly
        light = max(level - lost, 0.0)
        low = floor(light)
        share = brightness(low) + (light - low) * (brightness(low + 1) - brightness(low))
        view.brightness[level] = _lifted(share, gamma)
        view.block_brightness[level] = _lifted(min(brightness(level) * (1.0 + level / 20.0), 1.0), gamma)


@rule
def screen_point(shard: Shard, view: View, column: int, row: int) -> tuple[float, float]:
    """How far right and up a pixel of the tile is, on the plane one block ahead."""
    right = (view.left + column + 0.5 - 0.5 * shard.sensors.image_width) * view.pixel_size
    return right, (0.5 * shard.sensors.image_height - view.top - row - 0.5) * view.pixel_size


@rule
def pixel_ray(forward: Triple, right: Triple, up: Triple, point: tuple[float, float]) -> Triple:
    """From the eye to a screen point, in whatever frame the three axes are given."""
    x, y = point
    return (
        forward[0] + x * right[0] + y * up[0],
        forward[1] + x * right[1] + y * up[1],
        forward[2] + x * right[2] + y * up[2],
    )


@rule
def ray_length(point: tuple[float, float]) -> float:
    return math.sqrt(1.0 + point[0] * point[0] + point[1] * point[1])


@rule
def scaled(v: Triple, factor: float) -> Triple:
    return v[0] * factor, v[1] * factor, v[2] * factor


@rule
def brightness_at(w: World, view: View, x: int, y: int, z: int) -> int:
    light = light_under(column_in_view(w, x, z), x, y, z)
    return view.brightness[light if light > 0 else sky_light(w, x, y, z)]


@rule
def light_at(shard: Shard, w: World, view: View, x: int, y: int, z: int) -> Light:
    glow = 0 if view.agent == _NO_GLOW else view.block_brightness[glow_at(shard.glows[view.agent], x, y, z)]
    return brightness_at(w, view, x, y, z), glow


@rule
def lit(colour: int, light: Light, shade: int) -> int:
    """A colour in the brighter of the two lights. Where that is block light, it is warmer."""
    sky, block = light
    colour = dimmed(colour, max(sky, block) * shade >> 8)
    return (
        colour if block <= sky else mixed(colour, colour & 0xFF0000 | colour >> 1 & 0x7F00, 96 * (block - sky) // block)
    )
