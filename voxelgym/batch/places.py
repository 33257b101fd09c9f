"""Checks of the places that users give to the views."""

from collections.abc import Sequence
from typing import Any

from voxelgym.errors import check_float, check_int, check_sequence
from voxelgym.state.world import BORDER, HIGHEST

Cell = tuple[int, int, int]
Vector = tuple[float, float, float]


def checked_cell(what: str, value: Any, lowest: int = -BORDER, highest: int = BORDER) -> Cell:
    x, y, z = check_sequence(what, value, "x", "y", "z")
    return check_int("x", x, -BORDER, BORDER), check_int("y", y, lowest, highest), check_int("z", z, -BORDER, BORDER)


def checked_vector(what: str, value: Any, limits: Sequence[float]) -> Vector:
    parts = zip("xyz", check_sequence(what, value, "x", "y", "z"), limits, strict=True)
    x, y, z = (check_float(f"The {axis} of {what}", part, -limit, limit) for axis, part, limit in parts)
    return x, y, z


def checked_position(value: Any) -> Vector:
    return checked_vector("pos", value, (BORDER, HIGHEST, BORDER))
