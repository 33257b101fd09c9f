"""The ray caster's sky: its colours through the day, the sun, moon and stars, and clouds.

render/gl/shaders/sky.glsl draws the same sky with OpenGL.
"""

from voxelgym.jit import floor, rare_rule, rule
from voxelgym.jit.packets import (
    Flags,
    Floats,
    Ints,
    any_of,
    as_ints,
    first_of,
    lane_numbers,
    lane_of,
    maximum,
    minimum,
    where,
)
from voxelgym.sensors.camera.colours import dim, mix
from voxelgym.sensors.camera.lighting import brightness_at
from voxelgym.sensors.camera.random_textures import DEFAULT_TEXTURES, set_random_sky, texture_key
from voxelgym.sensors.camera.view import Rays, Vec3, set_vector
from voxelgym.sim.angles import sine_cosine
from voxelgym.sim.rng import RngStream, rng_cell, rng_cells
from voxelgym.sim.world.daylight import darkness, sun_angle
from voxelgym.sim.world.saved_map import surface_height
from voxelgym.sim.world.sky_light import FULL_LIGHT
from voxelgym.state.shard import CameraFrame, CloudAxis
from voxelgym.state.world import World

CLOUD_HEIGHT = 140.0
CLOUD_SIZE = 20.0  # the side of a cloud cell, in blocks
_CLOUD_SPEED = 0.03  # blocks a tick
_CLOUD_BIAS = 4096  # cells, added to keep an offset positive
_THIRD = 21846  # n * _THIRD >> 16 is n // 3, up to 32,767
_LIGHT_COSINE = 0.98  # a ray with a smaller cosine to the sun or the moon misses even its corners
_STAR_CELLS = 150.0  # in a unit of a ray's direction
_STAR_CHANCE = 0.004 * 2**32  # as a threshold for a 32-bit hash


@rule
def set_up_style(w: World, view: CameraFrame, random_textures: bool) -> None:
    """Set the key of the view's textures, and the style of its sky."""
    style = view.sky
    if random_textures:
        view.texture_key = texture_key(w)
        set_random_sky(style, view.texture_key)
    else:
        view.texture_key = DEFAULT_TEXTURES
        style.zenith, style.horizon, style.night_zenith, style.night_horizon = 0x5C96F5, 0xC2DAFC, 0x03050F, 0x0B1028
        style.twilight, style.cloud, style.cloud_cover = 0xF08C48, 0xFFFFFF, 90


@rule
def set_up_sky(w: World, view: CameraFrame) -> None:
    """Set the view's sun, daylight, cloud drift and sky colours. Its pose, brightness and look must be set."""
    dark, style = darkness(w.state.time), view.sky
    sine, cosine = sine_cosine(sun_angle(w.state.time))
    set_vector(view.sun, (-sine, cosine, 0.0))
    view.daylight = int(256.0 * (1.0 - dark))
    view.cloud_drift = _CLOUD_SPEED * w.state.tick
    view.zenith = mix(style.night_zenith, style.zenith, view.daylight)
    horizon = mix(style.night_horizon, style.horizon, view.daylight)
    view.horizon = mix(horizon, style.twilight, int(640.0 * dark * (1.0 - dark)))
    x, y, z = floor(view.eye.x), floor(view.eye.y), floor(view.eye.z)
    if brightness_at(w, view, x, y, z) < view.brightness[FULL_LIGHT - 3]:  # deep in a cave, sky and fog are black
        buried = min(max(32 * (surface_height(w, x, z) - y), 0), 256)
        view.zenith, view.horizon = dim(view.zenith, 256 - buried), dim(view.horizon, 256 - buried)


@rule
def sky_gradient(view: CameraFrame, rise: Floats) -> Ints:
    """Return the plain sky's colour, which is also the fog's, for a ray whose y component is `rise`."""
    return mix(view.horizon, view.zenith, minimum(maximum(as_ints(400.0 * rise), 0), 256))


@rare_rule
def _draw_sun_moon_stars(w: World, view: CameraFrame, ray: Vec3, colour: int) -> int:
    """Return the sky's `colour` with the sun, the moon or a star drawn over it, if one lies along the ray."""
    towards = ray[0] * view.sun.x + ray[1] * view.sun.y
    across = ray[1] * view.sun.x - ray[0] * view.sun.y
    off_centre = max(abs(across), abs(ray[2]))
    if towards > 0.0 and off_centre < 0.14:
        return 0xFFFBD8 if off_centre < 0.08 else mix(colour, 0xFFF2B0, int(2200.0 * (0.14 - off_centre)))
    if towards < 0.0 and off_centre < 0.06:
        crater = rng_cell(w, RngStream.STARS, floor(across * 50.0), 99, floor(ray[2] * 50.0)) & 3 == 0
        return 0xA8B0C4 if crater else 0xE2E8F4
    if view.daylight < 128:
        i, j, k = floor(towards * _STAR_CELLS), floor(across * _STAR_CELLS), floor(ray[2] * _STAR_CELLS)
        if rng_cell(w, RngStream.STARS, i, j, k) < _STAR_CHANCE:
            return mix(colour, 0xFFFFFF, 200 - view.daylight)
    return colour


@rule
def _star_cell(component: Floats) -> tuple[Ints, Flags]:
    """Return the cell of stars along one axis, and whether it is so near a border that rounding may have changed it."""
    place = component * _STAR_CELLS + 256.0
    return as_ints(place) - 256, as_ints(place - 0.001) != as_ints(place + 0.001)


@rule
def _may_hit_star(w: World, view: CameraFrame, ray: Rays, towards: Floats) -> Flags:
    """Return which rays `_draw_sun_moon_stars` may find a star on. That rule decides, as it is more precise."""
    (i, unsure_i), (k, unsure_k) = _star_cell(towards), _star_cell(ray[2])
    j, unsure_j = _star_cell(ray[1] * view.sun.x - ray[0] * view.sun.y)
    bits = rng_cells(w, RngStream.STARS, i, j, k)
    return unsure_i | unsure_j | unsure_k | (bits >= 0) & (bits <= int(_STAR_CHANCE))


@rule
def _set_cloud_axis(axis: CloudAxis, coordinate: float) -> None:
    whole = floor(coordinate / CLOUD_SIZE)
    axis.whole, axis.fraction = whole - _CLOUD_BIAS, coordinate / CLOUD_SIZE - whole + _CLOUD_BIAS


@rule
def set_up_clouds(view: CameraFrame) -> None:
    """Set where the eye is relative to the clouds. The view's pose and cloud drift must be set."""
    view.rays.cloud_height = min(CLOUD_HEIGHT - view.eye.y, 4096.0)
    _set_cloud_axis(view.rays.cloud_x, view.eye.x + view.cloud_drift)
    _set_cloud_axis(view.rays.cloud_z, view.eye.z)


@rule
def _hits_cloud(w: World, view: CameraFrame, ray: Rays) -> Flags:
    """Return which rays hit a cloud. Clouds come in patches of 3 x 2 cells, with some cells left out."""
    x, z, distance = view.rays.cloud_x, view.rays.cloud_z, view.rays.cloud_height / maximum(ray[1], 0.1)
    across = as_ints(distance * ray[0] * (1.0 / CLOUD_SIZE) + x.fraction)
    along = as_ints(distance * ray[2] * (1.0 / CLOUD_SIZE) + z.fraction) + z.whole
    patch = ((across + x.whole % 3) * _THIRD >> 16) + x.whole // 3
    in_patch = rng_cells(w, RngStream.CLOUDS, patch, 1, along >> 1) & 255 < view.sky.cloud_cover
    return in_patch & (rng_cells(w, RngStream.CLOUDS, across + x.whole, 0, along) & 3 != 0)


@rule
def sky_colour(w: World, view: CameraFrame, ray: Rays, active: Flags) -> Ints:
    """Return the plain sky's colour, with the sun, moon, stars and clouds drawn over it for the `active` rays."""
    colour, active = sky_gradient(view, ray[1]), active & (ray[1] > 0.0) & (view.horizon != 0)
    towards = ray[0] * view.sun.x + ray[1] * view.sun.y
    pending = active & (abs(towards) > _LIGHT_COSINE)
    if view.daylight < 128:
        pending = pending | active & _may_hit_star(w, view, ray, towards)
    while any_of(pending):
        lane = first_of(pending)
        lane_ray = (lane_of(ray[0], lane), lane_of(ray[1], lane), lane_of(ray[2], lane))
        plain_sky = lane_of(colour, lane)
        is_lane = lane_numbers() == lane
        seen = mix(plain_sky, _draw_sun_moon_stars(w, view, lane_ray, plain_sky), min(int(4096.0 * lane_ray[1]), 256))
        colour, pending = where(is_lane, seen, colour), pending & ~is_lane
    active = active & (ray[1] > 0.1) & (view.rays.cloud_height > 0.0)
    if any_of(active):
        cover = where(active & _hits_cloud(w, view, ray), minimum(as_ints(900.0 * (ray[1] - 0.1)), 210), 0)
        colour = mix(colour, mix(0x1C2030, view.sky.cloud, view.daylight), cover)
    return colour
