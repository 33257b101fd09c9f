"""The `math` functions and float operators of users' compiled code, from basic arithmetic alone.

The libraries of a CPU and a GPU differ in the last bit, which would part their trajectories. These give the same result
on both, within about 1e-14 of the true one. Where Python would raise, they return NaN or an infinity.
"""

import math
from collections.abc import Callable
from typing import Any

_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10
_HALF_PI_HIGH, _HALF_PI_LOW = 1.5707963267341256, 6.077100506506192e-11
_WHOLE = 2.0**52  # every float from here on is a whole number


def integer_power(base: Any, exponent: int) -> Any:
    """Return `base ** abs(exponent)`, by squaring."""
    result, left = base * 0 + 1, abs(exponent)
    while left > 0:
        result = result * base if left & 1 else result
        base, left = base * base, left >> 1
    return result


def float_power(base: float, exponent: float) -> float:
    """Return `base ** exponent` for floats."""
    if exponent == 0.5:
        return math.sqrt(base)
    if abs(exponent) <= 64 and exponent == math.floor(exponent):
        size = integer_power(float(base), int(exponent))
        return size if exponent >= 0 else 1.0 / size
    sign = -1.0 if base < 0 and float_remainder(exponent, 2.0) == 1.0 else 1.0
    is_real = base >= 0 or float_remainder(exponent, 1.0) == 0.0
    return sign * exp(exponent * log(abs(base))) if is_real else math.nan


def float_quotient(first: float, second: float) -> float:
    """Return `first // second` for floats."""
    ratio = first / second
    return float(math.floor(ratio)) if abs(ratio) < _WHOLE else ratio


def float_remainder(first: float, second: float) -> float:
    """Return `first % second` for floats."""
    return first - second * float_quotient(first, second)


def exp(x: float) -> float:
    """Return e to the power of x."""
    if not -745.0 < x < 709.7:
        return math.inf if x > 0 else 0.0 if x < 0 else math.nan
    twos = round(x / _LN2_HIGH)
    rest, total = x - twos * _LN2_HIGH - twos * _LN2_LOW, 1.0
    for term in range(14, 0, -1):
        total = 1.0 + total * rest / term
    half = 2.0 if twos > 0 else 0.5
    return total * integer_power(half, abs(twos) >> 1) * integer_power(half, abs(twos) + 1 >> 1)


def log(x: float) -> float:
    """Return the natural logarithm."""
    if not 0.0 < x < math.inf:
        return -math.inf if x == 0 else math.inf if x > 0 else math.nan
    rest, twos = float(x), 0
    while rest > 1.5:
        rest, twos = rest / 2.0, twos + 1
    while rest < 0.75:
        rest, twos = rest * 2.0, twos - 1
    ratio, total = (rest - 1.0) / (rest + 1.0), 0.0
    for odd in range(23, 0, -2):
        total = 1.0 / odd + total * ratio * ratio
    return twos * _LN2_HIGH + (2.0 * ratio * total + twos * _LN2_LOW)


def tanh(x: float) -> float:
    """Return the hyperbolic tangent."""
    return 1.0 - 2.0 / (exp(2.0 * x) + 1.0)


def _sine(x: float, quarters: int) -> float:
    """Return the sine of x plus some right angles."""
    if not abs(x) < _WHOLE:
        return math.nan
    turns = round(x / _HALF_PI_HIGH)
    rest, total, is_cosine = x - turns * _HALF_PI_HIGH - turns * _HALF_PI_LOW, 1.0, turns + quarters & 1
    for term in range(18 - is_cosine, 0, -2):
        total = 1.0 - total * rest * rest / (term * (term + 1))
    total = total if is_cosine else total * rest
    return -total if turns + quarters & 2 else total


def sin(x: float) -> float:
    """Return the sine of an angle in radians."""
    return _sine(x, 0)


def cos(x: float) -> float:
    """Return the cosine of an angle in radians."""
    return _sine(x, 1)


def tan(x: float) -> float:
    """Return the tangent of an angle in radians."""
    return _sine(x, 0) / _sine(x, 1)


def atan2(y: float, x: float) -> float:
    """Return the angle of the point (x, y), in radians from -pi to pi."""
    if x == 0 and y == 0:
        return 0.0
    ratio, total = min(abs(x), abs(y)) / max(abs(x), abs(y)), 0.0
    for _ in range(2):  # each halves the angle
        ratio = ratio / (1.0 + math.sqrt(1.0 + ratio * ratio))
    for odd in range(23, 0, -2):
        total = 1.0 / odd - total * ratio * ratio
    angle = math.pi / 2 - 4.0 * ratio * total if abs(y) > abs(x) else 4.0 * ratio * total
    angle = math.pi - angle if x < 0 else angle
    return -angle if y < 0 else angle


def hypot(x: float, y: float, z: float = 0.0) -> float:
    """Return the length of a vector of two or three parts."""
    return math.sqrt(float(x) * x + float(y) * y + z * z)


def radians(degrees: float) -> float:
    """Convert degrees to radians."""
    return degrees * (math.pi / 180.0)


def degrees(radians: float) -> float:
    """Convert radians to degrees."""
    return radians * (180.0 / math.pi)


def isnan(x: float) -> bool:
    """Tell whether x is NaN."""
    return not x == x


def fabs(x: float) -> float:
    """Return the absolute value as a float."""
    return abs(float(x))


STAND_INS: dict[Any, Callable[..., Any]] = {
    getattr(math, function.__name__): function
    for function in (exp, log, tanh, sin, cos, tan, atan2, hypot, radians, degrees, isnan, fabs)
} | {math.pow: float_power}
