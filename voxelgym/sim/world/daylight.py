"""The day-night cycle: the sun's angle, and how much the sky is darkened. `time` is the time of day, in ticks."""

from voxelgym.jit import floor, rule
from voxelgym.sim.angles import sine_cosine
from voxelgym.state.world import DAY_TICKS

MAX_DARKENING = 11.0  # levels of sky light lost at midnight
NIGHT_DARKENING = 4  # it is night once this many levels are lost


@rule
def sun_angle(time: int) -> float:
    """Return the sun's angle in degrees past noon, 0 to 360. It moves a little more slowly by day than by night."""
    part = (time + DAY_TICKS * 3 // 4) % DAY_TICKS / DAY_TICKS
    return 360.0 * (part + ((1.0 - sine_cosine(180.0 * part)[1]) / 2.0 - part) / 3.0)


@rule
def darkness(time: int) -> float:
    """Return how dark the sky is: 0 by day, 1 at night, and in between at dusk and dawn."""
    return min(max(0.5 - 2.0 * sine_cosine(sun_angle(time))[1], 0.0), 1.0)


@rule
def sky_darkening(time: int) -> int:
    """Return the levels to subtract from sky light at this time of day, 0 to 11."""
    return floor(MAX_DARKENING * darkness(time))
