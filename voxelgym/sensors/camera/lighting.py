"""How bright a surface is, by sky light and block light."""

from voxelgym.jit import floor, lanes, rule
from voxelgym.jit.packets import Ints
from voxelgym.sensors.camera.block_light import glow_at
from voxelgym.sensors.camera.colours import dimmed, mixed
from voxelgym.sensors.camera.view import NO_GLOW
from voxelgym.sim.world.blocks import find_column, first_place
from voxelgym.sim.world.daylight import MOST_DARKENING, darkness
from voxelgym.sim.world.light import FULL_LIGHT, brightness, light_under, sky_light
from voxelgym.state.shard import CameraFrame, Shard
from voxelgym.state.world import Column, World

BRIGHTEST = 256
_GAMMA_LIFT = 0.6  # the share of the missing light that gamma = 1 gives back


@rule
def column_in_view(w: World, x: int, z: int) -> Column:
    """Every column in view is resident, so with one player there is only one place to look."""
    return w.columns[first_place(w, x, z) if len(w.players) == 1 else find_column(w, x, z)]


@rule
def _lifted(share: float, gamma: float) -> int:
    return int(256.0 * (share + gamma * _GAMMA_LIFT * (1.0 - share)))


@rule
def set_up_brightness(w: World, view: CameraFrame, gamma: float) -> None:
    lost = MOST_DARKENING * darkness(w.state.time)
    for level in lanes(FULL_LIGHT + 1):  # a blend of two levels, so that dusk falls smoothly
        light = max(level - lost, 0.0)
        low = floor(light)
        share = brightness(low) + (light - low) * (brightness(low + 1) - brightness(low))
        view.brightness[level] = _lifted(share, gamma)
        view.block_brightness[level] = _lifted(min(brightness(level) * (1.0 + level / 20.0), 1.0), gamma)


@rule
def brightness_at(w: World, view: CameraFrame, x: int, y: int, z: int) -> int:
    light = light_under(column_in_view(w, x, z), x, y, z)
    return view.brightness[light if light > 0 else sky_light(w, x, y, z)]


@rule
def light_at(shard: Shard, w: World, view: CameraFrame, x: int, y: int, z: int) -> int:
    """The brighter of sky light and block light, from 0 to 256, plus 512 times its warmth. Block light is warmer."""
    sky = brightness_at(w, view, x, y, z)
    glow = 0 if view.agent == NO_GLOW else view.block_brightness[glow_at(shard.glows[view.agent], x, y, z)]
    return sky if glow <= sky else glow | int(96.0 * (glow - sky) / glow) << 9


@rule
def shaded(light: int, shade: int) -> int:
    return light & ~511 | (light & 511) * shade >> 8


@rule
def lit(colour: Ints, light: Ints) -> Ints:
    colour = dimmed(colour, light & 511)
    return mixed(colour, colour & 0xFF0000 | colour >> 1 & 0x7F00, light >> 9)
