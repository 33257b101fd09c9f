"""Where the camera is, and the ray through each pixel."""

from voxelgym.jit import floor, lanes, rule
from voxelgym.jit.packets import (
    Floats,
    Ints,
    as_floats,
    gather,
    maximum,
    minimum,
    root,
)
from voxelgym.sensors.camera.colours import dimmed, mixed
from voxelgym.sensors.camera.glow import glow_at
from voxelgym.sim.angles import direction
from voxelgym.sim.entities.pool import eye_y
from voxelgym.sim.world.blocks import find_column, first_place, get_block
from voxelgym.sim.world.daylight import darkness
from voxelgym.sim.world.light import FULL_LIGHT, brightness, light_under, sky_light
from voxelgym.state.shard import BAND, Shard, Vector, View
from voxelgym.state.world import AIR_SLOT, LEVELS, Column, World

Triple = tuple[float, float, float]
Rays = tuple[Floats, Floats, Floats]
_LEVELS = LEVELS + 2  # in the directory, with the air below the world and above it
BRIGHTEST = 256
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
def bands_in(rows: int) -> int:
    return (rows + BAND - 1) // BAND


@rule
def column_in_view(w: World, x: int, z: int) -> Column:
    """Every column in view is resident, so with one player there is only one place to look."""
    return w.columns[first_place(w, x, z) if len(w.players) == 1 else find_column(w, x, z)]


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
def set_up_view(shard: Shard, w: World, view: View, player: int, agent: int) -> None:
    body, settings = w.entities[player], shard.sensors
    aim_view(w, view, player)
    view.distance = settings.view_distance
    view.agent = agent if shard.glows[agent].top > shard.glows[agent].bottom else _NO_GLOW
    view.pixel_size = 2.0 * settings.half_fov_tangent / settings.image_height
    view.first_pixel = agent * settings.image_height * settings.image_width
    view.first_figure = (agent - shard.first * shard.players) * settings.image_height * settings.image_width
    view.corner_x, view.corner_z = floor(body.x) - settings.reach - 1 & ~15, floor(body.z) - settings.reach - 1 & ~15
    view.chunks = (2 * settings.reach + 1 >> 4) + 2


@rule
def fill_directory(w: World, view: View) -> None:
    """A chunk or a section that is not resident is out of sight."""
    for chunk in lanes(view.chunks * view.chunks):
        place = find_column(w, view.corner_x + 16 * (chunk % view.chunks), view.corner_z + 16 * (chunk // view.chunks))
        column = w.columns[max(place, 0)]
        for level in range(_LEVELS):
            slot = column.slots[level - 1] if place >= 0 and 0 < level <= LEVELS else AIR_SLOT
            view.directory[chunk * _LEVELS + level] = max(slot, AIR_SLOT) << 8 | column.top


@rule
def directory_entry(view: View, x: Ints, y: Ints, z: Ints) -> Ints:
    """256 times the slot of a cell's section, plus the height of its chunk's highest block."""
    level = minimum(maximum((y >> 4) + 1, 0), _LEVELS - 1)
    return gather(view.directory, ((z >> 4) * view.chunks + (x >> 4)) * _LEVELS + level)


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
def pixel_ray(shard: Shard, view: View, axes: tuple[Triple, Triple, Triple], column: Ints, row: Ints) -> Rays:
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
def view_axes(view: View) -> tuple[Triple, Triple, Triple]:
    return triple(view.forward), triple(view.right), triple(view.up)


@rule
def scaled(v: Triple, factor: float) -> Triple:
    return v[0] * factor, v[1] * factor, v[2] * factor


@rule
def brightness_at(w: World, view: View, x: int, y: int, z: int) -> int:
    light = light_under(column_in_view(w, x, z), x, y, z)
    return view.brightness[light if light > 0 else sky_light(w, x, y, z)]


@rule
def light_at(shard: Shard, w: World, view: View, x: int, y: int, z: int) -> int:
    """The brighter of sky light and block light, from 0 to 256, plus 512 times its warmth. Block light is warmer."""
    sky = brightness_at(w, view, x, y, z)
    glow = 0 if view.agent == _NO_GLOW else view.block_brightness[glow_at(shard.glows[view.agent], x, y, z)]
    return sky if glow <= sky else glow | int(96.0 * (glow - sky) / glow) << 9


@rule
def shaded(light: int, shade: int) -> int:
    return light & ~511 | (light & 511) * shade >> 8


@rule
def lit(colour: Ints, light: Ints) -> Ints:
    colour = dimmed(colour, light & 511)
    return mixed(colour, colour & 0xFF0000 | colour >> 1 & 0x7F00, light >> 9)
