"""Leave-one-out predictive densities by Pareto-smoothed importance sampling (Vehtari et al. 2024).

Not ArviZ's, for the cost that `diagnostics` gives.
"""

import math

import numpy as np

from ...common.arrays import Array


def _pareto_fit(excess: Array) -> tuple[float, float]:
    """Shape and scale of a generalised Pareto for sorted values (Zhang and Stephens 2009)."""
    n = len(excess)
    size = 30 + math.isqrt(n)
    quartile = max(excess[int(n / 4 + 0.5) - 1], 1e-100)
    grid = 1 / excess[-1] + (1 - np.sqrt(size / (np.arange(size) + 0.5))) / (3 * quartile)
    shapes = np.log1p(-grid[:, None] * excess).mean(axis=1)
    profile = n * (np.log(-grid / shapes) - shapes - 1)
    ratio = grid @ np.exp(profile - np.logaddexp.reduce(profile))
    shape = np.log1p(-ratio * excess).mean()
    return (n * shape + 5) / (n + 10), -shape / ratio


def leave_one_out(log_likelihoods: Array) -> tuple[Array, Array]:
    """Each unit's expected log predictive density and Pareto k, from an array of draw, unit."""
    n = len(log_likelihoods)
    tail = math.ceil(min(n / 5, 3 * math.sqrt(n)))
    densities, shapes = [], []
    for unit in -np.sort(-log_likelihoods, axis=0).T:
        log_weights, shape = unit[-1] - unit, 0.0
        cutoff = math.exp(log_weights[-tail - 1])
        if cutoff < 1 - 1e-9:
            shape, scale = _pareto_fit(np.exp(log_weights[-tail:]) - cutoff)
            quantiles = scale * np.expm1(-shape * np.log1p(-(np.arange(tail) + 0.5) / tail)) / shape
            log_weights[-tail:] = np.minimum(np.log(quantiles + cutoff), 0)
        densities.append(np.logaddexp.reduce(log_weights + unit) - np.logaddexp.reduce(log_weights))
        shapes.append(shape)
    return np.array(densities), np.array(shapes)
