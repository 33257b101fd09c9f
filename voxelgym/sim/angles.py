"""Deterministic trigonometry in degrees, from basic arithmetic: library functions differ between processors.

A yaw of 0 faces +z and 90 faces -x. A positive pitch looks down.
"""

import math

from voxelgym.jit import floor, rule

RADIAN = 180.0 / math.pi  # degrees in one radian


@rule
def sine_cosine(degrees: float) -> tuple[float, float]:
    """Return the sine and cosine of an angle, accurate to 1e-11 and exact at right angles."""
    quarter = floor(degrees / 90.0 + 0.5)
    x = (degrees - 90.0 * quarter) / RADIAN
    s = x * x
    sine = x * (1 + s * (-1 / 6 + s * (1 / 120 + s * (-1 / 5040 + s * (1 / 362880 - s * (1 / 39916800))))))
    tail = 1 / 40320 + s * (-1 / 3628800 + s * (1 / 479001600))
    cosine = 1 + s * (-1 / 2 + s * (1 / 24 + s * (-1 / 720 + s * tail)))
    if quarter & 1:
        sine, cosine = cosine, -sine
    return (-sine, -cosine) if quarter & 2 else (sine, cosine)


@rule
def wrap_degrees(degrees: float) -> float:
    """Return the same angle in the range [-180, 180)."""
    return degrees - 360.0 * floor(degrees / 360.0 + 0.5)


@rule
def facing_quarter(yaw: float) -> int:
    """Return the yaw as the nearest whole number of right angles. It may be negative."""
    return floor(yaw / 90.0 + 0.5)


@rule
def yaw_towards(dx: float, dz: float) -> float:
    """Return the yaw that faces along (dx, dz), accurate to a quarter of a degree; 0 for a zero vector."""
    larger = max(abs(dx), abs(dz))
    if larger == 0.0:
        return 0.0
    ratio = min(abs(dx), abs(dz)) / larger
    angle = ratio * (45.0 + 15.64 * (1.0 - ratio))
    if abs(dx) > abs(dz):
        angle = 90.0 - angle
    if dz < 0.0:
        angle = 180.0 - angle
    return -angle if dx > 0.0 else angle


@rule
def pitch_towards(dx: float, dy: float, dz: float) -> float:
    """Return the pitch that looks along (dx, dy, dz)."""
    return yaw_towards(dy, math.sqrt(dx * dx + dz * dz))


@rule
def direction(yaw: float, pitch: float) -> tuple[float, float, float]:
    """Return the unit vector (dx, dy, dz) of a view direction."""
    yaw_sine, yaw_cosine = sine_cosine(yaw)
    pitch_sine, pitch_cosine = sine_cosine(pitch)
    return -yaw_sine * pitch_cosine, -pitch_sine, yaw_cosine * pitch_cosine
