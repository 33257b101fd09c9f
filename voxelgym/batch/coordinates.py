"""Validation of the coordinates that users give to the views: dimensions, block cells, positions and vectors.

Users give and see local coordinates. The checks return stored ones, and `local_cell` goes back:
see state/dimensions.py.
"""

import math
from collections.abc import Sequence
from typing import Any

from voxelgym.errors import check_choice, check_float, check_int, check_sequence
from voxelgym.sim.world.dimensions import border_of, dimension_at, origin_at, origin_of
from voxelgym.state.dimensions import DIMENSION_NAMES, Dimension
from voxelgym.state.world import BORDER, MAX_ABS_Y

Cell = tuple[int, int, int]
Vector = tuple[float, float, float]


def dimension_name(x: float) -> str:
    """Return the name of the dimension that a stored x is in."""
    return DIMENSION_NAMES[dimension_at(math.floor(x))]


def local_cell(cell: Sequence[int]) -> Cell:
    """Return a block's (x, y, z) as users see it, from its stored one."""
    return cell[0] - origin_at(cell[0]), cell[1], cell[2]


def in_dimension(x: float) -> str:
    """Return the words that follow a place in a message: " in the nether", " in the end" or nothing."""
    return f" in the {dimension_name(x)}" if origin_at(x) else ""


def describe_cell(cell: Cell) -> str:
    """Return a stored cell as a message gives it, such as "(1, 64, 2) in the nether"."""
    return f"{local_cell(cell)}{in_dimension(cell[0])}"


def checked_dimension(value: Any, has_dimensions: bool) -> Dimension:
    """Return the Dimension with this name. Raise ValueError for one that a world without dimensions lacks."""
    dimension = Dimension[check_choice("dimension", value, DIMENSION_NAMES).upper()]
    if dimension != Dimension.OVERWORLD and not has_dimensions:
        raise ValueError(f"This world has no {dimension.name.lower()}: use Sandbox-v1, or the option dimensions=True.")
    return dimension


def checked_cell(
    what: str, value: Any, lowest: int = -BORDER, highest: int = BORDER, dimension: int = Dimension.OVERWORLD
) -> Cell:
    """Return a block's stored (x, y, z), inside its dimension's border and with y from `lowest` to `highest`."""
    (x, y, z), border = check_sequence(what, value, "x", "y", "z"), border_of(dimension)
    x = origin_of(dimension) + check_int("x", x, -border, border)
    return x, check_int("y", y, lowest, highest), check_int("z", z, -border, border)


def checked_vector(what: str, value: Any, limits: Sequence[float]) -> Vector:
    """Return (x, y, z) as floats, each no larger in magnitude than its entry of `limits`."""
    parts = zip("xyz", check_sequence(what, value, "x", "y", "z"), limits, strict=True)
    x, y, z = (check_float(f"The {axis} of {what}", part, -limit, limit) for axis, part, limit in parts)
    return x, y, z


def checked_position(value: Any, dimension: int = Dimension.OVERWORLD) -> Vector:
    """Return an entity's stored (x, y, z) as floats, within its dimension's bounds."""
    x, y, z = checked_vector("pos", value, (border_of(dimension), MAX_ABS_Y, border_of(dimension)))
    return x + origin_of(dimension) if dimension else x, y, z
