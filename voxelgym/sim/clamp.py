"""Keeping a number in bounds."""

from voxelgym.jit import rule


@rule
def within(value: float, limit: float) -> float:
    """From -limit to limit."""
    return min(max(value, -limit), limit)
