"""The sky: its colours through the day, the sun, moon and stars, and clouds."""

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
from voxelgym.sensors.camera.colours import dimmed, mixed
from voxelgym.sensors.camera.lighting import brightness_at
from voxelgym.sensors.camera.view import Rays, Triple, assign
from voxelgym.sim.angles import sine_cosine
from voxelgym.sim.rng import RngStream, rng_cell
from voxelgym.sim.world.daylight import darkness, sun_angle
from voxelgym.sim.world.light import FULL_LIGHT
from voxelgym.sim.world.saved_map import surface_height
from voxelgym.state.shard import CameraFrame
from voxelgym.state.world import World

CLOUD_HEIGHT = 140.0
CLOUD_SIZE = 20.0
_CLOUD_SPEED = 0.03  # blocks a tick
_LIGHT_COSINE = 0.98  # of an angle from the sun or the moon that is beyond its corners
_STAR_CHANCE = 0.004 * 2**32


@rule
def set_up_sky(w: World, view: CameraFrame) -> None:
    dark = darkness(w.state.time)
    sine, cosine = sine_cosine(sun_angle(w.state.time))
    assign(view.sun, (-sine, cosine, 0.0))
    view.daylight = int(256.0 * (1.0 - dark))
    view.cloud_drift = _CLOUD_SPEED * w.state.tick
    view.zenith = mixed(0x03050F, 0x5C96F5, view.daylight)
    view.horizon = mixed(mixed(0x0B1028, 0xC2DAFC, view.daylight), 0xF08C48, int(640.0 * dark * (1.0 - dark)))
    x, y, z = floor(view.eye.x), floor(view.eye.y), floor(view.eye.z)
    if brightness_at(w, view, x, y, z) < view.brightness[FULL_LIGHT - 3]:  # deep in a cave, the distance is dark
        buried = min(max(32 * (surface_height(w, x, z) - y), 0), 256)
        view.zenith, view.horizon = dimmed(view.zenith, 256 - buried), dimmed(view.horizon, 256 - buried)


@rule
def haze(view: CameraFrame, rise: Floats) -> Ints:
    """The bare sky, for a ray whose y component is `rise`."""
    return mixed(view.horizon, view.zenith, minimum(maximum(as_ints(400.0 * rise), 0), 256))


@rare_rule
def _with_lights(w: World, view: CameraFrame, ray: Triple, colour: int) -> int:
    towards = ray[0] * view.sun.x + ray[1] * view.sun.y
    across = ray[1] * view.sun.x - ray[0] * view.sun.y
    off_centre = max(abs(across), abs(ray[2]))
    if towards > 0.0 and off_centre < 0.14:
        return 0xFFFBD8 if off_centre < 0.08 else mixed(colour, 0xFFF2B0, int(2200.0 * (0.14 - off_centre)))
    if towards < 0.0 and off_centre < 0.06:
        crater = rng_cell(w, RngStream.STARS, floor(across * 50.0), 99, floor(ray[2] * 50.0)) & 3 == 0
        return 0xA8B0C4 if crater else 0xE2E8F4
    if view.daylight < 128:
        i, j, k = floor(towards * 150.0), floor(across * 150.0), floor(ray[2] * 150.0)
        if rng_cell(w, RngStream.STARS, i, j, k) < _STAR_CHANCE:
            return mixed(colour, 0xFFFFFF, 200 - view.daylight)
    return colour


@rule
def _cloud_square(place: float, offset: Floats) -> Ints:
    """Along one axis. The whole squares are kept out of the packet, whose floats are too short for the world's edge."""
    whole = floor(place / CLOUD_SIZE)
    return as_ints(offset * (1.0 / CLOUD_SIZE) + (place / CLOUD_SIZE - whole + 4096.0)) + (whole - 4096)


@rule
def _cloudy(w: World, view: CameraFrame, ray: Rays, looking: Flags) -> Flags:
    distance, cloudy = min(CLOUD_HEIGHT - view.eye.y, 4096.0) / maximum(ray[1], 0.1), looking & False
    across = _cloud_square(view.eye.x + view.cloud_drift, distance * ray[0])
    along = _cloud_square(view.eye.z, distance * ray[2])
    while any_of(looking):
        i, k = lane_of(across, first_of(looking)), lane_of(along, first_of(looking))
        same = looking & (across == i) & (along == k)
        if rng_cell(w, RngStream.CLOUDS, i // 3, 1, k >> 1) & 255 < 90 and rng_cell(w, RngStream.CLOUDS, i, 0, k) & 3:
            cloudy = cloudy | same
        looking = looking & ~same
    return cloudy


@rule
def sky_colour(w: World, view: CameraFrame, ray: Rays, colour: Ints, looking: Flags) -> Ints:
    """The haze in `colour`, with whatever is in the sky along the rays that are `looking`."""
    looking = looking & (ray[1] > 0.0) & (view.horizon != 0)
    near_a_light = abs(ray[0] * view.sun.x + ray[1] * view.sun.y) > _LIGHT_COSINE
    shining = looking & (near_a_light | (view.daylight < 128))
    while any_of(shining):
        lane = first_of(shining)
        one, bare = (lane_of(ray[0], lane), lane_of(ray[1], lane), lane_of(ray[2], lane)), lane_of(colour, lane)
        this, seen = (
            lane_numbers() == lane,
            mixed(bare, _with_lights(w, view, one, bare), min(int(4096.0 * one[1]), 256)),
        )
        colour, shining = where(this, seen, colour), shining & ~this
    cloudy = _cloudy(w, view, ray, looking & (ray[1] > 0.1) & (view.eye.y < CLOUD_HEIGHT))
    cover = where(cloudy, minimum(as_ints(900.0 * (ray[1] - 0.1)), 210), 0)
    return mixed(colour, mixed(0x1C2030, 0xFFFFFF, view.daylight), cover)
