"""What a body's surroundings do to it: water, lava, fire, sunlight and the void."""

from voxelgym.content.tables import Fluid, Group
from voxelgym.jit import floor, rule
from voxelgym.sim.chance import Purpose, fraction, tick_bits
from voxelgym.sim.entities.damage import hurt
from voxelgym.sim.entities.pool import eye_y
from voxelgym.sim.physics.collision import bounds_of, contents, grown
from voxelgym.sim.world.blocks import block_row
from voxelgym.sim.world.daylight import NIGHT_DARKENING, sky_darkening
from voxelgym.sim.world.light import FULL_LIGHT, brightness, light_from_above
from voxelgym.state.entity import MAX_AIR, Entity
from voxelgym.state.world import World

VOID_Y = -64.0
_LAST_GASP = -20
_ALIGHT_TICKS = 300


@rule
def eyes_in_water(w: World, e: Entity) -> bool:
    return block_row(w, floor(e.x), floor(eye_y(w, e)), floor(e.z)).fluid == Fluid.WATER


@rule
def _breathe(w: World, e: Entity) -> None:
    e.air = e.air - 1 if eyes_in_water(w, e) else MAX_AIR
    if e.air <= _LAST_GASP:
        e.air = 0
        hurt(w, e, 2.0)


@rule
def _burn(w: World, e: Entity) -> None:
    if e.fluid == Fluid.WATER:
        e.fire_timer = 0
    if e.fire_timer > 0:
        if e.fire_timer % 20 == 0:
            hurt(w, e, 1.0)
        e.fire_timer -= 1
    if e.fluid == Fluid.LAVA:
        hurt(w, e, 4.0)
        e.fire_timer = _ALIGHT_TICKS


@rule
def _catch_sun(w: World, e: Entity) -> None:
    roll = 0.4 + 15.0 * fraction(tick_bits(w, Purpose.SUNBURN, e.serial, 0))
    if roll < 1.0:  # most ticks end here, without looking at the sky
        darkening = sky_darkening(w.state.time)
        if darkening < NIGHT_DARKENING and roll < brightness(FULL_LIGHT - darkening):
            if light_from_above(w, floor(e.x), floor(eye_y(w, e)), floor(e.z)) == FULL_LIGHT:
                e.fire_timer = _ALIGHT_TICKS


@rule
def endure(w: World, e: Entity) -> None:
    kind = w.content.kinds[e.kind]
    e.age += 1
    e.hurt_timer = max(e.hurt_timer - 1, 0)
    e.fluid = contents(w, grown(bounds_of(w, e), -0.001, -min(0.4, 0.45 * kind.height)))[1]
    if e.fluid == Fluid.WATER:
        e.fall_distance = 0.0
    _burn(w, e)
    if kind.group != Group.OBJECT:
        _breathe(w, e)
    if kind.burns_by_day and e.fire_timer == 0:
        _catch_sun(w, e)
    if e.y < VOID_Y:
        hurt(w, e, 4.0)
