"""R-hat, effective sample size and HDIs (Vehtari et al. 2021).

ArviZ has these, but importing `arviz_stats` takes 1.2 CPU s. That adds over a quarter to a small Metropolis
fit's 4.3 s, and every reuse of a saved fit would pay it too. Its functions are also about three times slower.

Draws are arrays of chain, draw, quantity. The tests hold each function to ArviZ's answer.
"""

from functools import lru_cache
from statistics import NormalDist

import numpy as np

from ...common.arrays import Array


def _split(draws: Array) -> Array:
    half = draws.shape[1] // 2
    return np.concatenate([draws[:, :half], draws[:, -half:]])


@lru_cache(maxsize=4)
def _normal_scores(n: int) -> Array:
    """For ranks 1, 1.5, 2 and so on, since ties share their mean rank."""
    return np.array(list(map(NormalDist().inv_cdf, (np.arange(2, 2 * n + 1) / 2 - 3 / 8) / (n + 1 / 4))))


def _rank_normalised(draws: Array) -> Array:
    scores = np.empty(draws.shape)
    for quantity in range(draws.shape[2]):
        _, which, counts = np.unique(draws[..., quantity], return_inverse=True, return_counts=True)
        doubled_ranks = 2 * np.cumsum(counts) - counts + 1
        scores[..., quantity] = _normal_scores(counts.sum())[doubled_ranks - 2][which].reshape(
            draws.shape[:2]
        )
    return scores


def _scale_reduction(chains: Array) -> Array:
    n = chains.shape[1]
    within = np.maximum(chains.var(axis=1, ddof=1).mean(axis=0), 1e-30)
    return np.sqrt((n - 1) / n + chains.mean(axis=1).var(axis=0, ddof=1) / within)


def plain_r_hat(draws: Array) -> Array:
    """Split R-hat with no ranking: cheap enough for every session's parameters."""
    return _scale_reduction(_split(draws))


def r_hat(draws: Array) -> Array:
    chains = _split(draws)
    folded = np.abs(chains - np.median(chains, axis=(0, 1)))
    return np.maximum(_scale_reduction(_rank_normalised(chains)), _scale_reduction(_rank_normalised(folded)))


def effective_size(chains: Array) -> Array:
    """By Geyer's initial monotone sequence."""
    m, n, _ = chains.shape
    spectrum = np.fft.rfft(chains - chains.mean(axis=1, keepdims=True), 2 * n, axis=1)
    covariance = np.fft.irfft((np.abs(spectrum) ** 2).mean(axis=0), axis=0)[:n] / n
    total = np.maximum(covariance[0] + (chains.mean(axis=1).var(axis=0, ddof=1) if m > 1 else 0), 1e-30)
    correlation = 1 - (covariance[0] * n / (n - 1) - covariance) / total
    correlation[0] = 1
    even = correlation[0 : n - 1 : 2]
    pairs = even + correlation[1:n:2]
    kept = np.minimum.accumulate(np.maximum(pairs, 0), axis=0)
    following = np.take_along_axis(even, np.minimum((kept > 0).sum(axis=0), len(even) - 1)[None], axis=0)[0]
    return m * n / np.maximum(2 * kept.sum(axis=0) - 1 + np.maximum(following, 0), 1 / np.log10(m * n))


def ess_bulk(draws: Array) -> Array:
    return effective_size(_rank_normalised(_split(draws)))


def ess_tail(draws: Array) -> Array:
    cuts = np.quantile(draws, [0.05, 0.95], axis=(0, 1))
    return np.minimum(*(effective_size(_split(draws <= cut).astype(float)) for cut in cuts))


def hdi(draws: Array, mass: float) -> tuple[float, float]:
    """The narrowest interval that holds this share of one quantity's draws."""
    ordered = np.sort(draws, axis=None)
    span = min(int(mass * len(ordered)), len(ordered) - 1)
    start = np.argmin(ordered[span:] - ordered[: len(ordered) - span])
    return float(ordered[start]), float(ordered[start + span])
