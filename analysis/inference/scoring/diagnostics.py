"""R-hat, effective sample size and PSIS from ArviZ, and HDIs. Draws are arrays of chain, draw, quantity."""

from typing import Any

import numpy as np

from ...common.arrays import Array


def _arviz() -> Any:
    """Imported late, since a command that reuses its saved fits never needs it."""
    from arviz_stats.base import array_stats

    return array_stats


def r_hat(draws: Array, method: str = "rank") -> Array:
    """A quantity that never varies, such as one held at a bound, gets 1."""
    with np.errstate(divide="ignore", invalid="ignore"):
        found = _arviz().rhat(draws, chain_axis=0, draw_axis=1, method=method)
    return np.where(np.ptp(draws, axis=(0, 1)) == 0, 1.0, found)


def ess(draws: Array, method: str) -> Array:
    prob = (0.05, 0.95) if method == "tail" else None
    return _arviz().ess(draws, chain_axis=0, draw_axis=1, method=method, prob=prob)


def leave_one_out(log_likelihoods: Array) -> tuple[Array, Array]:
    """Each unit's expected log predictive density and Pareto k, from an array of draw, unit."""
    densities, shapes = [], []
    for unit in log_likelihoods.T:
        try:
            log_weights, shape = _arviz().psislw(unit)
        except ValueError:  # the tail is constant, so there is nothing to smooth
            log_weights, shape = -unit - np.logaddexp.reduce(-unit), 0.0
        densities.append(np.logaddexp.reduce(log_weights + unit))
        # ArviZ fits no shape where a few draws hold all the weight.
        shapes.append(np.inf if np.isnan(shape) else shape)
    return np.array(densities), np.array(shapes)


# Not ArviZ's: importing that takes 1.2 CPU s, which would double a command that only tabulates saved fits.
def hdi(draws: Array, mass: float) -> tuple[float, float]:
    """The narrowest interval that holds this share of one quantity's draws."""
    ordered = np.sort(draws, axis=None)
    span = min(int(mass * len(ordered)), len(ordered) - 1)
    start = np.argmin(ordered[span:] - ordered[: len(ordered) - span])
    return float(ordered[start]), float(ordered[start + span])
