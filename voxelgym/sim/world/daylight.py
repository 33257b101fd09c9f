"""The day: where the sun is, and how much light the sky gives."""

from voxelgym.jit import floor, rule
from voxelgym.sim.angles import sine_cosine
from voxelgym.state.world import DAY_TICKS

MOST_DARKENING = 11.0  # levels of sky light, at midnight
NIGHT_DARKENING = 4  # from here on it is night


@rule
def sun_angle(time: int) -> float:
    """Degrees past noon. The sun lingers a little by day."""
    part = (time + DAY_TICKS * 3 // 4) % DAY_TICKS / DAY_TICKS
    return 360.0 * (part + ((1.0 - sine_cosine(180.0 * part)[1]) / 2.0 - part) / 3.0)


@rule
def darkness(time: int) -> float:
    """0 by day and 1 in the night."""
    return min(max(0.5 - 2.0 * sine_cosine(sun_angle(time))[1], 0.0), 1.0)


@rule
def sky_darkening(time: int) -> int:
    """The light levels that the sky has lost."""
    return floor(MOST_DARKENING * darkness(time))
