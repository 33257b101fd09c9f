"""Which places a client accepts. The protocol carries stored x, as rules use it: see state/dimensions.py."""

from typing import Any

import numpy as np

from voxelgym.state.dimensions import BAND_BORDER, BAND_WIDTH, BANDS_START, END_X, NETHER_X
from voxelgym.state.world import BORDER

LEAST_X = END_X - BAND_BORDER  # in any dimension


def clamp_to_borders(x: Any, z: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return some places, given as arrays, each clamped to the border of the dimension that it is in or next to."""
    origin = np.where(x >= BANDS_START, 0, np.where(x >= BANDS_START - BAND_WIDTH, NETHER_X, END_X))
    border = np.where(origin, BAND_BORDER, BORDER)
    return np.minimum(np.maximum(x, origin - border), origin + border), np.minimum(np.maximum(z, -border), border)


def are_inside(x: Any, z: Any, has_dimensions: bool) -> bool:
    """Return whether some places, given as arrays, are all within the border of a dimension that the world has."""
    clamped_x, clamped_z = clamp_to_borders(x, z)
    return bool(np.all((clamped_x == x) & (clamped_z == z) & (has_dimensions | (x >= BANDS_START))))
