"""Prepares and tunes `leaps`: a map of each session's likelihood, and how many tries each person needs."""

from concurrent.futures import Executor
from functools import partial

import numpy as np

from ....common.arrays import Array
from ....kernels.calling import VALUE_LANES, Sessions
from ....models.priors import normal
from ...session.evidence import Estimates
from ...session.mixtures import Mixture, standard_t
from ...session.peaks import Posterior
from ...session.wide_search import explore
from ..approximation import People
from ..density import Structure
from .peak_switching import leap
from .sequential_monte_carlo import Atlas, integrate_people

_ROUNDS = 12
_UNGUIDED_SHARE = 0.2
# In batches of `VALUE_LANES` tries.
_MOST_BATCHES, _MEAN_EXTRA, _INTEGRATING_BATCHES = 16, 0.6, 8


def chart(
    kernels: tuple[int, int],
    sessions: Sessions,
    rough: Array,
    alone: Estimates,
    seed: int,
    points: Array,
    pool: Executor,
) -> Atlas:
    """Under a broad prior that covers `points`: chain, draw, session, parameter."""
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


class Leaper:
    def __init__(self, structure: Structure, people: People, atlas: Atlas, chains: int) -> None:
        self.structure, self.people, self.atlas = structure, people, atlas
        self.tries = np.full(structure.n_people, VALUE_LANES)
        self.guides = np.empty(0)
        self.moved, self.leaps = np.zeros((chains, len(structure.cell))), np.zeros(chains)

    def tune(self, states: Array) -> None:
        """Take these earlier states as guides, and give more tries to people who seldom moved."""
        cells = self.structure.n_cells
        self.guides = states[:, : cells + self.structure.n_levels].copy()
        self.guides[:, cells:] *= 1.15
        if self.leaps.any():
            rates = np.ones(self.structure.n_people)
            np.minimum.at(rates, self.structure.person, self.moved.sum(axis=0) / self.leaps.sum())
            batches = self.tries / VALUE_LANES * np.clip(0.8 * (1 - rates) / (rates + 0.01), 0.5, 4)
            extra = batches.clip(1, _MOST_BATCHES) - 1
            # If everyone is slow, an SD is near zero, and more tries would not help.
            extra /= max(extra.mean() / _MEAN_EXTRA, 1)
            self.tries = VALUE_LANES * (1 + extra.round().astype(np.int64))
            self.moved[:], self.leaps[:] = 0, 0

    def leap(self, chain: int, state: Array, rng: np.random.Generator) -> None:
        """Now and then under the chain's own means and SDs, in case it has left the guides behind."""
        guided = rng.random() >= _UNGUIDED_SHARE
        guide, rounds = (self.guides[rng.integers(len(self.guides))], _ROUNDS) if guided else (state, 0)
        self.moved[chain] += leap(
            self.structure, self.people, self.atlas, self.tries, guide, rounds, state, rng
        )
        self.leaps[chain] += 1

    def integrate(self, heads: Array, rng: np.random.Generator) -> Array:
        """As `integration.Integrate`."""
        cells = self.structure.n_cells
        groups = np.concatenate([heads[:, :cells], np.exp(heads[:, cells:])], axis=1)
        estimate = partial(integrate_people, self.structure, self.people, self.atlas)
        # Tries in proportion to each person's noise give the least variance in all.
        pilot = estimate(2 * self.tries, np.repeat(groups[:: max(len(groups) // 8, 1)], 4, axis=0), rng)[0]
        spreads = np.sqrt(pilot.reshape(-1, 4, len(self.tries)).var(axis=1).mean(axis=0) * self.tries) + 1e-9
        batches = np.ceil(_INTEGRATING_BATCHES * spreads / spreads.mean()).astype(np.int64)
        return estimate(VALUE_LANES * batches, groups, rng)
