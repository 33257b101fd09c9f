"""Statistics for evaluation: 95% confidence intervals, and the achievement score."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

Interval = tuple[float, float]
_Z = 1.959964
_RESAMPLES = 2000
_ANGLES = 10_000  # steps of the integral that gives a quantile of t


def rate_interval(hits: int, trials: int) -> Interval:
    """Return the Wilson score interval of a rate, which stays valid at or near 0 and 1."""
    middle, scale = hits + _Z**2 / 2, trials + _Z**2
    half = _Z * math.sqrt(hits * (trials - hits) / trials + _Z**2 / 4)
    low = max((middle - half) / scale, 0.0) if hits else 0.0
    high = min((middle + half) / scale, 1.0) if hits < trials else 1.0
    return low, high


def bootstrap_interval(rows: np.ndarray, statistic: Callable[[np.ndarray], float]) -> Interval:
    """Return the bootstrap interval of a statistic of the column means. The same rows always give the same interval."""
    generator, count = np.random.default_rng(0), len(rows)
    values = rows.astype(float)
    weights = (np.bincount(generator.integers(count, size=count), minlength=count) for _ in range(_RESAMPLES))
    low, high = np.percentile([statistic(weight @ values / count) for weight in weights], [2.5, 97.5])
    return float(low), float(high)


def mean_interval(values: np.ndarray) -> tuple[Any, Any]:
    """Return Student's t interval of the mean along the first axis, which must have two values or more."""
    count, angles = len(values), np.linspace(0, math.pi / 2, _ANGLES + 1)
    mass = np.cumsum(np.cos(angles[1:] - angles[1] / 2) ** (count - 2))  # with t = sqrt(count - 1) tan(angle)
    quantile = math.sqrt(count - 1) * math.tan(np.interp(0.95 * mass[-1], mass, angles[1:]))
    half = quantile * values.std(0, ddof=1) / math.sqrt(count)
    return values.mean(0) - half, values.mean(0) + half


def achievement_score(rates: np.ndarray) -> float:
    """Return Crafter's score in percent, from rates of 0 to 1: a geometric mean, which favours rare achievements."""
    return min(float(np.expm1(np.log1p(100 * rates).mean())), 100.0)  # rounding can exceed 100
