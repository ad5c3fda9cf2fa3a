"""The leap: an exact move of people between distant peaks of their likelihoods, and of the SDs with them."""

import math

import numpy as np

from ....common.arrays import Array
from ....kernels.calling import VALUE_LANES
from ....kernels.compiling import compiled
from ..approximation import People
from ..density import Structure, fill_means, fill_sessions
from .gibbs import redraw, variances
from .likelihood_maps import Atlas
from .sequential_monte_carlo import Generator, Particles, exponentiate, integrate_people, pick, scatter

_ROUNDS = 12
_UNGUIDED_SHARE = 0.2
# In batches of `VALUE_LANES` tries.
_MOST_BATCHES, _MEAN_EXTRA, _INTEGRATING_BATCHES = 16, 0.6, 8


@compiled
def _log_priors(structure: Structure, own: Array, group: Array, means: Array, cloud: Array) -> Array:
    """Each particle's log density under the hierarchy, but for a constant."""
    _, k, n = cloud.shape
    out, totals = np.zeros(n), np.empty(n)
    for j in range(k):
        shared, alone = variances(structure, group, j)
        scale, overlap = 1 / (2 * alone), shared / (alone + len(own) * shared)
        totals.fill(0.0)
        for step, s in enumerate(own):
            mean, row = means[s, j], cloud[step, j]
            for m in range(n):
                totals[m] += row[m] - mean
                out[m] -= scale * (row[m] - mean) ** 2
        for m in range(n):
            out[m] += scale * overlap * totals[m] ** 2
    return out


@compiled
def _leap(particles: Particles, guide: Array, rounds: int, state: Array, rng: Generator) -> Array:
    """Scatter each person's `tries` under the coefficients and SDs of `guide`, then choose among them.

    Choosing costs no likelihoods, so it alternates with `rounds` draws of β and the SDs. That is exact
    only if `guide` does not depend on `state`. The change goes into the last level's effects, so `redraw`
    must come next. Gives whether each session moved.
    """
    structure, people, _, tries = particles
    points, k = np.empty((len(structure.person), state.shape[1])), state.shape[1]
    fill_sessions(structure, state, state, points)
    start, means, scattered = points.copy(), np.empty(points.shape), []
    fill_means(structure, guide, means)
    for p in range(structure.n_people):
        own = people.sessions[people.starts[p] : people.starts[p + 1]].copy()
        for at in range(1, len(own)):
            other = int(rng.random() * (at + 1))
            own[at], own[other] = own[other], own[at]
        cloud = np.empty((len(own), k, tries[p]))
        for step, s in enumerate(own):
            for j in range(k):
                cloud[step, j, 0] = points[s, j]
        heights = scatter(particles, own, guide, means, cloud, np.int64(1), rng)[0]
        for m, guided in enumerate(_log_priors(structure, own, guide, means, cloud)):
            heights[m] = math.log(heights[m]) - guided
        scattered.append((own, cloud, heights))
    unused = np.empty((structure.n_people, people.widest))
    for done in range(rounds + 1):
        if done:
            redraw(structure, people, points, state, unused, rng)
        fill_means(structure, state, means)
        for own, cloud, heights in scattered:
            weights = _log_priors(structure, own, state, means, cloud)
            for m in range(len(weights)):
                weights[m] += heights[m]
            exponentiate(weights)
            m = pick(weights, rng.random())
            for step, s in enumerate(own):
                for j in range(k):
                    points[s, j] = cloud[step, j, m]
    old, first, moved = np.empty(points.shape), len(structure.priors), np.empty(len(points))
    fill_sessions(structure, state, state, old)
    for s in range(len(points)):
        moved[s] = points[s, 0] != start[s, 0]
        row = first + (structure.person[s] if structure.n_levels == 1 else structure.n_people + s)
        for j in range(k):
            state[row, j] += (points[s, j] - old[s, j]) / state[first - 1, j]
    return moved


class Leaper:
    """Makes leaps, and learns how many tries each person needs."""

    def __init__(self, structure: Structure, people: People, atlas: Atlas, chains: int) -> None:
        self.structure, self.people, self.atlas = structure, people, atlas
        self.tries = np.full(structure.n_people, VALUE_LANES)
        self.guides = np.empty(0)
        self.moved, self.leaps = np.zeros((chains, len(structure.person))), np.zeros(chains)

    def _particles(self, tries: Array) -> Particles:
        return Particles(self.structure, self.people, self.atlas, tries)

    def tune(self, states: Array) -> None:
        """Take these earlier states as guides, and give more tries to people who seldom moved."""
        sds = self.structure.n_columns
        self.guides = states[:, : sds + self.structure.n_levels].copy()
        self.guides[:, sds:] *= 1.15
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
        """Now and then under the chain's own coefficients and SDs, in case it has left the guides behind."""
        guided = rng.random() >= _UNGUIDED_SHARE
        guide, rounds = (self.guides[rng.integers(len(self.guides))], _ROUNDS) if guided else (state, 0)
        self.moved[chain] += _leap(self._particles(self.tries), guide, rounds, state, rng)
        self.leaps[chain] += 1

    def integrate(self, heads: Array, rng: np.random.Generator) -> Array:
        """As `integration.Integrate`."""
        sds = self.structure.n_columns
        groups = np.concatenate([heads[:, :sds], np.exp(heads[:, sds:])], axis=1)
        # Tries in proportion to each person's noise give the least variance in all.
        few = np.repeat(groups[:: max(len(groups) // 8, 1)], 4, axis=0)
        pilot = integrate_people(self._particles(2 * self.tries), few, rng)[0]
        spreads = np.sqrt(pilot.reshape(-1, 4, len(self.tries)).var(axis=1).mean(axis=0) * self.tries) + 1e-9
        batches = np.ceil(_INTEGRATING_BATCHES * spreads / spreads.mean()).astype(np.int64)
        return integrate_people(self._particles(VALUE_LANES * batches), groups, rng)
