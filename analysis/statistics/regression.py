"""Simple linear regression."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Regression(NamedTuple):
    n: int
    slope: float = math.nan
    intercept: float = math.nan
    se: float = math.nan
    low_95: float = math.nan
    high_95: float = math.nan
    t: float = math.nan
    df: float = math.nan
    p: float = math.nan
    r: float = math.nan


def varies(values: np.ndarray) -> bool:
    """More than rounding error does."""
    return len(values) > 1 and bool(np.ptp(values) > 1e-12 * np.abs(values).max())


def regression(x: ArrayLike, y: ArrayLike) -> Regression:
    """Least squares of `y` on `x`, over complete pairs. With under three, or a constant, it is NaN."""
    # Not SciPy's linregress: it takes 0.43 ms to this 0.06 ms, predictive checks make 200 for each cell,
    # and importing scipy.stats takes `behaviour` on one group from 1.2 s to 2.0 s.
    from scipy.special import stdtr, stdtrit

    pairs = np.column_stack([np.asarray(x, float), np.asarray(y, float)])
    pairs = pairs[np.isfinite(pairs).all(axis=1)]
    n = len(pairs)
    if n < 3 or not all(map(varies, pairs.T)):
        return Regression(n)
    means = pairs.mean(axis=0)
    dx, dy = (pairs - means).T
    slope, df = dx @ dy / (dx @ dx), n - 2
    se = math.sqrt(((dy - slope * dx) ** 2).sum() / df / (dx @ dx))
    t = slope / se if se else math.copysign(math.inf, slope)
    margin = stdtrit(df, 0.975) * se
    r = np.clip(slope * math.sqrt(dx @ dx / (dy @ dy)), -1, 1)
    values = (
        slope,
        means[1] - slope * means[0],
        se,
        slope - margin,
        slope + margin,
        t,
        df,
        2 * stdtr(df, -abs(t)),
        r,
    )
    return Regression(n, *map(float, values))
