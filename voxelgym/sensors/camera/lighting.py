"""Lighting for the ray caster: turns levels of sky light and block light into the brightness of a surface.

A brightness is from 0 to 256. A *packed light* holds a brightness in its low 9 bits and, above them, a warmth: the
weight of the orange tint that block light gives.
"""

from voxelgym.jit import floor, lanes, rule
from voxelgym.jit.packets import Ints, any_of
from voxelgym.sensors.camera.block_light import block_light_at
from voxelgym.sensors.camera.colours import dim, mix
from voxelgym.sensors.camera.view import NO_BLOCK_LIGHT
from voxelgym.sim.world.blocks import find_column, first_column_index
from voxelgym.sim.world.daylight import MAX_DARKENING, darkness
from voxelgym.sim.world.dimensions import is_cell_beyond_overworld
from voxelgym.sim.world.sky_light import FULL_LIGHT, brightness, light_under, sky_light
from voxelgym.state.shard import CameraFrame, Shard
from voxelgym.state.world import Column, World

BRIGHTEST = 256
_GAMMA_LIFT = 0.6  # the fraction of the missing light that gamma = 1 gives back


@rule
def column_in_view(w: World, x: int, z: int) -> Column:
    """Return the cached column that holds (x, z), which must be in view.

    Every column in view is in the cache, so with one player there is only one place to look.
    """
    return w.columns[first_column_index(w, x, z) if len(w.players) == 1 else find_column(w, x, z)]


@rule
def apply_gamma(fraction: float, gamma: float) -> int:
    """Return a fraction of full light, raised by `gamma`, as a brightness."""
    return int(256.0 * (fraction + gamma * _GAMMA_LIFT * (1.0 - fraction)))


@rule
def block_light_fraction(level: int) -> float:
    """Return the fraction of full light that a level of block light gives."""
    return min(brightness(level) * (1.0 + level / 20.0), 1.0)


@rule
def set_up_brightness(w: World, view: CameraFrame, gamma: float) -> None:
    """Fill the view's tables of brightness by level of sky light, at this time of day, and of block light."""
    lost = MAX_DARKENING * darkness(w.state.time)
    for level in lanes(FULL_LIGHT + 1):  # a blend of two levels, so that dusk falls smoothly
        light = max(level - lost, 0.0)
        low = floor(light)
        fraction = brightness(low) + (light - low) * (brightness(low + 1) - brightness(low))
        view.brightness[level] = apply_gamma(fraction, gamma)
        view.block_brightness[level] = apply_gamma(block_light_fraction(level), gamma)


@rule
def brightness_at(w: World, view: CameraFrame, x: int, y: int, z: int) -> int:
    """Return the brightness that sky light gives to a cell in view."""
    if is_cell_beyond_overworld(x):
        return view.brightness[0]
    light = light_under(column_in_view(w, x, z), x, y, z)
    return view.brightness[light if light > 0 else sky_light(w, x, y, z)]


@rule
def light_at(shard: Shard, w: World, view: CameraFrame, x: int, y: int, z: int) -> int:
    """Return the packed light of a cell: the brighter of sky light and block light, and warm if that is block light."""
    sky = brightness_at(w, view, x, y, z)
    block = (
        0 if view.agent == NO_BLOCK_LIGHT else view.block_brightness[block_light_at(shard.glows[view.agent], x, y, z)]
    )
    return sky if block <= sky else block | int(96.0 * (block - sky) / block) << 9


@rule
def apply_shade(light: int, shade: int) -> int:
    """Return a packed light with its brightness scaled by `shade` / 256."""
    return light & ~511 | (light & 511) * shade >> 8


@rule
def apply_light(colour: Ints, light: Ints) -> Ints:
    """Return a colour as it looks under a packed light."""
    colour = dim(colour, light & 511)
    if any_of(light > 511):
        colour = mix(colour, colour & 0xFF0000 | colour >> 1 & 0x7F00, light >> 9)
    return colour
