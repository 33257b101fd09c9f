"""The chance that sunlight catches a mob in the open, which sets a zombie on fire and makes an enderman flee."""

from voxelgym.jit import floor, rule
from voxelgym.sim.entities.pool import eye_y
from voxelgym.sim.rng import RngStream, rng_tick, uniform
from voxelgym.sim.world.daylight import NIGHT_DARKENING, sky_darkening
from voxelgym.sim.world.sky_light import FULL_LIGHT, brightness, light_from_above
from voxelgym.state.entity import Entity
from voxelgym.state.world import World


@rule
def is_caught_by_sun(w: World, e: Entity) -> bool:
    """Return True, by chance, if a mob is under the overworld's open sky by day."""
    roll = 0.4 + 15.0 * uniform(rng_tick(w, RngStream.SUNBURN, e.serial, 0))
    if roll >= 1.0:  # most ticks end here, without looking at the sky
        return False
    darkening = sky_darkening(w.state.time)
    if darkening >= NIGHT_DARKENING or roll >= brightness(FULL_LIGHT - darkening):
        return False
    return light_from_above(w, floor(e.x), floor(eye_y(w, e)), floor(e.z)) == FULL_LIGHT
