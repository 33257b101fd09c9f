"""Statistics for evaluation: 95% confidence intervals, and the achievement score."""

import math
from collections.abc import Callable

import numpy as np

Interval = tuple[float, float]
_Z = 1.959964
_RESAMPLES = 2000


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


def achievement_score(rates: np.ndarray) -> float:
    """Return Crafter's score in percent, from rates of 0 to 1: a geometric mean, which favours rare achievements."""
    return min(float(np.expm1(np.log1p(100 * rates).mean())), 100.0)  # rounding can exceed 100
