"""Which dimension a place is in, and its stored and local x: see state/dimensions.py.

In a lean build `has_dimensions` and `is_beyond_overworld` are False, so the code that they guard is left out.
"""

from voxelgym.jit import inline_rule, rule
from voxelgym.jit.optional_rules import in_full_build
from voxelgym.sim.clamp import clamp_abs
from voxelgym.state.dimensions import BAND_BORDER, BAND_WIDTH, BANDS_START, END_X, NETHER_X, Dimension
from voxelgym.state.world import BORDER, World


@inline_rule
def has_dimensions(w: World) -> bool:
    """Return whether the world has the Nether, the End and all that leads to them."""
    return w.task.dimensions and in_full_build()


@inline_rule
def is_beyond_overworld(x: float) -> bool:
    """Return whether a stored x is in the Nether or the End."""
    return x < BANDS_START and in_full_build()


@inline_rule
def is_cell_beyond_overworld(x: int) -> bool:
    """Return whether the stored x of a block is in the Nether or the End."""
    return x < BANDS_START and in_full_build()


@inline_rule
def dimension_at(x: int) -> int:
    """Return the Dimension of a block, from its stored x."""
    if not is_cell_beyond_overworld(x):
        return Dimension.OVERWORLD
    return Dimension.NETHER if x >= BANDS_START - BAND_WIDTH else Dimension.END


@inline_rule
def is_in_nether(x: int) -> bool:
    """Return whether the stored x of a block is in the Nether."""
    return dimension_at(x) == Dimension.NETHER


@inline_rule
def origin_of(dimension: int) -> int:
    """Return the stored x of a Dimension's local x = 0."""
    return 0 if dimension == Dimension.OVERWORLD else NETHER_X if dimension == Dimension.NETHER else END_X


@inline_rule
def origin_at(x: float) -> int:
    """Return the stored x of local x = 0 in the dimension of a stored x. Subtracting it gives the local x."""
    if not is_beyond_overworld(x):
        return 0
    return NETHER_X if x >= BANDS_START - BAND_WIDTH else END_X


@inline_rule
def border_of(dimension: int) -> int:
    """Return how far a Dimension reaches from its middle along x and z, in blocks."""
    return BORDER if dimension == Dimension.OVERWORLD else BAND_BORDER


@rule
def clamp_to_border(x: float, z: float) -> tuple[float, float]:
    """Return a stored x and a z, clamped to the border of the dimension that they are in or next to."""
    if is_beyond_overworld(x):
        origin = origin_at(x)
        return origin + clamp_abs(x - origin, BAND_BORDER), clamp_abs(z, BAND_BORDER)
    return clamp_abs(x, BORDER), clamp_abs(z, BORDER)
