"""Validation of the coordinates that users give to the views: block cells, positions and vectors."""

from collections.abc import Sequence
from typing import Any

from voxelgym.errors import check_float, check_int, check_sequence
from voxelgym.state.world import BORDER, MAX_ABS_Y

Cell = tuple[int, int, int]
Vector = tuple[float, float, float]


def checked_cell(what: str, value: Any, lowest: int = -BORDER, highest: int = BORDER) -> Cell:
    """Return a block's integer (x, y, z), inside the world border and with y from `lowest` to `highest`."""
    x, y, z = check_sequence(what, value, "x", "y", "z")
    return check_int("x", x, -BORDER, BORDER), check_int("y", y, lowest, highest), check_int("z", z, -BORDER, BORDER)


def checked_vector(what: str, value: Any, limits: Sequence[float]) -> Vector:
    """Return (x, y, z) as floats, each no larger in magnitude than its entry of `limits`."""
    parts = zip("xyz", check_sequence(what, value, "x", "y", "z"), limits, strict=True)
    x, y, z = (check_float(f"The {axis} of {what}", part, -limit, limit) for axis, part, limit in parts)
    return x, y, z


def checked_position(value: Any) -> Vector:
    """Return an entity's (x, y, z) as floats, within the world's bounds."""
    return checked_vector("pos", value, (BORDER, MAX_ABS_Y, BORDER))
