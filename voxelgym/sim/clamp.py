"""Clamping a number to a range that is symmetric about zero."""

from voxelgym.jit import rule


@rule
def clamp_abs(value: float, limit: float) -> float:
    """Return `value` clamped to [-limit, limit]."""
    return min(max(value, -limit), limit)
