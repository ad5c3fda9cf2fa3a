"""Random-effects model comparison (Stephan 2009; Rigoux 2014): the null, and the variational fit.

Evidence is an array of log evidences, people by models. A partition gives each model's family as a
number from 0; single models are the partition with one model in each family.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import digamma, gammainc, gammaln, logsumexp


class Frequencies(NamedTuple):
    """What a fit says of each family, and the fit's log marginal likelihood or its lower bound."""

    expected: np.ndarray
    exceedance: np.ndarray
    log_marginal: float
    exceedance_se: np.ndarray | float = np.nan
    log_marginal_se: float = np.nan


def prior_counts(partition: np.ndarray) -> np.ndarray:
    """One count in all, shared equally by the families and then by each family's models."""
    sizes = np.bincount(partition)
    return 1 / (len(sizes) * sizes[partition])


def null_log_marginal(evidence: np.ndarray, partition: np.ndarray) -> float:
    """If every family is exactly as frequent as every other."""
    return float(logsumexp(evidence + np.log(prior_counts(partition)), axis=1).sum())


def dirichlet_exceedance(counts: np.ndarray) -> np.ndarray:
    """Each component's chance of being the largest: that its gamma variate is, by quadrature."""
    grid = np.linspace(0, np.sqrt(counts.max()) + 6, 3000)[1:] ** 2
    log_below = np.log(np.maximum(gammainc(counts[:, None], grid), 1e-300))
    others_below = np.exp(log_below.sum(axis=0) - log_below)
    chance = (np.diff(np.exp(log_below)) * (others_below[:, 1:] + others_below[:, :-1])).sum(axis=1)
    return chance / chance.sum()


def _log_beta(counts: np.ndarray) -> float:
    return gammaln(counts).sum() - gammaln(counts.sum())


def _expected_log_frequency(counts: np.ndarray) -> np.ndarray:
    """ψ(α) − ψ(Σα), as the VBA toolbox has it.

    For counts up to 0.1 the toolbox uses Daunizeau's logistic approximation in log α. That can decide
    which optimum is reached, so the published method is reproduced only with it.
    """
    log_rest = np.log(counts.sum() - counts)
    slope, offset = 1.1659 - 0.0755 * log_rest, 3.6447 - 0.3278 * log_rest
    approximate = -(35.9705 + 0.0669 * log_rest) / (1 + counts**slope * np.exp(offset))
    return np.where(counts > 0.1, digamma(counts) - digamma(counts.sum()), approximate)


def variational(evidence: np.ndarray, partition: np.ndarray) -> Frequencies:
    """The published fit, started from the prior as in the VBA toolbox. It can stop at a local optimum."""
    prior = prior_counts(partition)
    likelihood = np.exp(evidence - evidence.max(axis=1, keepdims=True))
    counts = prior
    for _ in range(20_000):
        weights = np.exp(_expected_log_frequency(counts))
        counts, before = prior + weights * ((1 / (likelihood @ weights)) @ likelihood), counts
        if np.abs(counts - before).max() < 1e-7:
            break
    log_frequency = _expected_log_frequency(counts)
    free_energy = logsumexp(evidence + log_frequency, axis=1).sum() + (prior - counts) @ log_frequency
    free_energy += _log_beta(counts) - _log_beta(prior)
    family_counts = np.bincount(partition, counts)
    return Frequencies(family_counts / counts.sum(), dirichlet_exceedance(family_counts), float(free_energy))
