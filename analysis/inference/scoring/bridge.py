"""The marginal likelihood by warp-III bridge sampling (Meng and Schilling 2002; Gronau et al. 2017)."""

import math
from collections.abc import Callable

import numpy as np

from ...common.arrays import Array
from .diagnostics import effective_size

_MOST_BRIDGED = 2400


def bridge_sample(
    draws: Array, log_density: Callable[[Array], Array], rng: np.random.Generator
) -> tuple[float, float]:
    """The log marginal likelihood and its standard error, from draws of chain, draw, dimension."""
    chains, length, size = draws.shape
    # The first half shapes the warp and the second crosses the bridge: one set for both would bias it.
    shaping = draws[:, : length // 2].reshape(-1, size).astype(float)
    crossing = draws[:, length // 2 :: math.ceil(chains * length / 2 / _MOST_BRIDGED)]
    mean, covariance = shaping.mean(axis=0), np.atleast_2d(np.cov(shaping, rowvar=False))
    shrinkage = size / (size + len(shaping))
    factor = np.linalg.cholesky((1 - shrinkage) * covariance + shrinkage * np.diag(np.diag(covariance)))
    constant = np.log(np.diag(factor)).sum() + size / 2 * math.log(2 * math.pi) - math.log(2)

    def log_ratio(offsets: Array, standard: Array) -> Array:
        both = np.nan_to_num([log_density(mean + offsets), log_density(mean - offsets)], nan=-np.inf)
        return np.logaddexp(*both) + constant + (standard**2).sum(axis=1) / 2

    offsets = crossing.reshape(-1, size) - mean
    posterior = log_ratio(offsets, offsets @ np.linalg.inv(factor).T)
    standard = rng.standard_normal(offsets.shape)
    proposal = log_ratio(standard @ factor.T, standard)

    estimate = float(np.median(posterior))
    for _ in range(1000):
        over_proposal = np.exp(-np.logaddexp(0, estimate - proposal))
        over_posterior = np.exp(-np.logaddexp(0, posterior - estimate))
        # Half steps, since whole ones can swing for ever where the two barely overlap.
        change = math.log(max(over_proposal.mean(), 1e-300) / over_posterior.mean()) / 2
        estimate += change
        if abs(change) < 1e-9:
            break
    independent = effective_size(over_posterior.reshape(chains, -1, 1))[0]
    variance = over_proposal.var() / over_proposal.mean() ** 2 / len(proposal)
    return estimate, math.sqrt(variance + over_posterior.var() / over_posterior.mean() ** 2 / independent)
