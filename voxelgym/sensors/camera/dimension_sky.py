"""The sky, the fog and the ambient light of the Nether and the End, which have no day. Both renderers use these."""

from voxelgym.jit import floor, optional, rare_rule
from voxelgym.sensors.camera.lighting import apply_gamma, block_light_fraction
from voxelgym.sensors.camera.random_textures import has_random_textures, random_dark_colour
from voxelgym.sensors.camera.view import set_vector
from voxelgym.sim.world.dimensions import dimension_at
from voxelgym.sim.world.sky_light import FULL_LIGHT
from voxelgym.state.dimensions import Dimension
from voxelgym.state.shard import CameraFrame

_NETHER_FOG, _END_HORIZON, _END_ZENITH = 0x330808, 0x362A4C, 0x2A2240  # black things show against the End's
_NETHER_AMBIENT, _END_AMBIENT = 0.6, 0.75  # the brightness where no block shines, as a fraction of daylight


@optional
@rare_rule
def set_up_dimension_sky(view: CameraFrame, gamma: float) -> None:
    """Set the brightness and the sky of a view from beyond the overworld. Its pose and style must be set.

    The sun has no direction and there is full daylight, so that no ray finds the sun, the moon or a star.
    """
    dimension = dimension_at(floor(view.eye.x))
    in_nether = dimension == Dimension.NETHER
    ambient = _NETHER_AMBIENT if in_nether else _END_AMBIENT
    for level in range(FULL_LIGHT + 1):
        lit = block_light_fraction(level) if level > 0 else 0.0
        view.brightness[level] = apply_gamma(ambient, gamma)
        view.block_brightness[level] = apply_gamma(ambient + (1.0 - ambient) * lit, gamma)
    set_vector(view.sun, (0.0, 0.0, 0.0))
    view.daylight, view.cloud_drift, view.sky.cloud_cover, view.rays.cloud_height = 256, 0.0, 0, 0.0
    view.horizon, view.zenith = _NETHER_FOG if in_nether else _END_HORIZON, _NETHER_FOG if in_nether else _END_ZENITH
    if has_random_textures(view):
        view.horizon = view.zenith = random_dark_colour(view.texture_key, dimension)
