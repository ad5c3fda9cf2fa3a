"""A map of each session's likelihood, distant peaks and all, from which to propose its parameters."""

from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np

from ....common.arrays import Array
from ....kernels.calling import Sessions
from ....kernels.likelihood import Likelihood
from ....models.priors import normal
from ...session.evidence import Estimates
from ...session.mixtures import Mixture, standard_t
from ...session.peaks import Posterior
from ...session.wide_search import explore


class Atlas(NamedTuple):
    """Each session's posterior under one broad normal prior, as a mixture of normals."""

    maps: Mixture  # with a first axis for the session
    broad: Array  # that prior's means and SDs
    kernel: int
    sessions: Sessions


def chart(likelihood: Likelihood, alone: Estimates, seed: int, points: Array, pool: Executor) -> Atlas:
    """Under a broad prior that covers `points`: chain, draw, session, parameter."""
    kernels = likelihood.value_kernel(), likelihood.curvature_kernel()
    sessions, rough = likelihood.sessions, likelihood.rough
    broad = np.array([points.mean(axis=(0, 1, 2)), 1.4 * points.std(axis=(0, 1, 2))])
    posterior = Posterior(*kernels, np.array([normal(*each).row() for each in broad.T], dtype=float))
    standard = standard_t(len(rough), seed)

    def search(s: int) -> Mixture:
        trials = sessions.trials[sessions.starts[s] : sessions.starts[s + 1]]
        # This prior is wide already, so the search need not reach as many SDs out.
        found = explore(posterior, trials, broad * [[1], [0.5]], rough, standard, alone.wide_search[s])
        # Normals have lighter tails than the t densities that these were.
        found.factors[:] *= 1.15
        found.factors[0] = np.diag(broad[1])
        if not alone.wide_search[s]:
            return found
        # Its own fit, or one of the chains, may have found an island that this search missed.
        known = [(0.02, alone.peak[s], np.diag(alone.linked_sd[s] + 1e-3))]
        for visited in points[:, :, s]:
            scatter = np.atleast_2d(np.cov(visited, rowvar=False)) + np.diag((0.01 * broad[1]) ** 2)
            known.append((0.02, visited.mean(axis=0), np.linalg.cholesky(scatter)))
        return Mixture(*map(np.concatenate, zip(found, zip(*known, strict=True), strict=True)))

    maps = list(pool.map(search, range(len(alone.peak))))
    size = max(len(each.shares) for each in maps)
    padded = Mixture(*(np.zeros((len(maps), size, *part.shape[1:])) for part in maps[0]))
    for s, each in enumerate(maps):
        for whole, part in zip(padded, each, strict=True):
            whole[s, : len(part)] = part
    return Atlas(padded, broad, kernels[0], sessions)
