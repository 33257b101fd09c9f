"""Which places a client accepts. The protocol carries stored x, as rules use it: see state/dimensions.py."""

from typing import Any

import numpy as np

from voxelgym.state.dimensions import BAND_BORDER, END_X, NETHER_X
from voxelgym.state.world import BORDER

LEAST_X = END_X - BAND_BORDER  # in any dimension


def are_inside(x: Any, z: Any, has_dimensions: bool) -> bool:
    """Return whether some places, given as arrays, are all within the border of a dimension that the world has."""
    inside = np.maximum(np.abs(x), np.abs(z)) <= BORDER
    for origin in (NETHER_X, END_X) if has_dimensions else ():
        inside |= np.maximum(np.abs(x - origin), np.abs(z)) <= BAND_BORDER
    return bool(np.all(inside))
