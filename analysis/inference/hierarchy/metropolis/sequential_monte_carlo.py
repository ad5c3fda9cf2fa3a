"""Weighted draws of all of a person's sessions, by sequential Monte Carlo over those sessions.

Each session's proposal is a map of its likelihood, times what the hierarchy and the earlier sessions expect.
The person's own effect is integrated out.
"""

import math
from typing import NamedTuple

import numpy as np

from ....common.arrays import Array
from ....kernels.calling import VALUE_LANES, evaluate_into
from ....kernels.compiling import compiled, compiled_lean
from ...numerics import cholesky, solve_lower, solve_upper
from ..approximation import People
from ..density import Structure, fill_means
from .gibbs import variances
from .likelihood_maps import Atlas
from .state import copy_into

Generator = np.random.Generator
_DEPTH = 300.0  # below this an exponential counts for nothing, and underflow is slow


class Particles(NamedTuple):
    """Whom to draw, from which maps, and how many times each."""

    structure: Structure
    people: People
    atlas: Atlas
    tries: Array


@compiled_lean
def _normal(share: float, mean: Array, factor: Array, points: Array, scratch: Array, out: Array) -> None:
    """Set `out` to the share times the density, but for the constant that all normals have."""
    k, n = points.shape
    for m in range(n):
        out[m] = 0.0
    for i in range(k):
        scale = 1 / factor[i, i]
        share *= scale
        for m in range(n):
            scratch[i, m] = points[i, m] - mean[i]
        for j in range(i):
            for m in range(n):
                scratch[i, m] -= factor[i, j] * scratch[j, m]
        for m in range(n):
            scratch[i, m] *= scale
            out[m] += scratch[i, m] ** 2
    for m in range(n):
        out[m] = share * math.exp(-min(out[m] / 2, _DEPTH))


@compiled_lean
def exponentiate(log_weights: Array) -> float:
    """In place, relative to the largest, which it gives."""
    top = -np.inf
    for value in log_weights:
        top = max(top, value)
    for m in range(len(log_weights)):
        log_weights[m] = math.exp(max(log_weights[m] - top, -_DEPTH))
    return top


@compiled_lean
def pick(weights: Array, uniform: float) -> int:
    left = 0.0
    for weight in weights:
        left += uniform * weight
    for at in range(len(weights) - 1):
        left -= weights[at]
        if left < 0:
            return at
    return len(weights) - 1


@compiled
def _propose(
    atlas: Atlas, s: int, expected: Array, variance: Array, points: Array, held: int, rng: Generator
) -> Array:
    """Draw all but the first `held` points. Gives log weights, for a normal prior around `expected`."""
    k, n = points.shape
    shares, means, factors = atlas.maps.shares[s], atlas.maps.means[s], atlas.maps.factors[s]
    # The map already holds the broad prior, so only the rest of this one multiplies it.
    rest, centres, constant = np.empty(k), np.empty((k, n)), 0.0
    for i in range(k):
        broad = 1 / atlas.broad[1, i] ** 2
        rest[i] = 1 / max(1 / variance[i] - broad, 0.2 * broad)
        constant += math.log(rest[i] / variance[i]) / 2
        for m in range(n):
            centres[i, m] = expected[i, m] + rest[i] * broad * (expected[i, m] - atlas.broad[0, i])
    used = np.count_nonzero(shares)
    joint, odds, scratch = np.zeros((used, k, k)), np.empty((used, n)), np.empty((k, n))
    for c in range(used):
        for i in range(k):
            joint[c, i, i] = rest[i]
            for j in range(i + 1):
                for inner in range(j + 1):
                    joint[c, i, j] += factors[c, i, inner] * factors[c, j, inner]
        cholesky(joint[c])
        _normal(shares[c], means[c], joint[c], centres, scratch, odds[c])
    gap, noise = np.empty(k), np.empty(k)
    for m in range(held, n):
        # A draw from a product of two normals: one from each, met in proportion to their precisions.
        c = pick(odds[:, m], rng.random())
        for i in range(k):
            noise[i] = rng.standard_normal()
            points[i, m] = centres[i, m] + math.sqrt(rest[i]) * rng.standard_normal()
            gap[i] = means[c, i] - points[i, m]
            for j in range(i + 1):
                gap[i] += factors[c, i, j] * noise[j]
        solve_lower(joint[c], gap)
        solve_upper(joint[c], gap)
        for i in range(k):
            points[i, m] += rest[i] * gap[i]
    out, mapped, part, total = np.empty((1 + k, n)), np.zeros(n), np.empty(n), np.zeros(n)
    trials = atlas.sessions.trials[atlas.sessions.starts[s] : atlas.sessions.starts[s + 1]]
    evaluate_into(atlas.kernel, VALUE_LANES, trials, points, out)
    for c in range(used):
        _normal(shares[c], means[c], factors[c], points, scratch, part)
        for m in range(n):
            mapped[m] += part[m]
            total[m] += odds[c, m]
    weights = np.full(n, constant)
    for m in range(n):
        weights[m] += (out[0, m] if abs(out[0, m]) < np.inf else -1e30) + math.log(total[m] / mapped[m])
        for i in range(k):
            weights[m] += (points[i, m] - centres[i, m]) ** 2 / (2 * rest[i])
            weights[m] -= (points[i, m] - expected[i, m]) ** 2 / (2 * variance[i])
    return weights


@compiled
def scatter(
    particles: Particles, own: Array, group: Array, means: Array, cloud: Array, held: int, rng: Generator
) -> tuple[Array, float, float]:
    """Fill in `cloud` (session, parameter, particle), but for the first `held` particles: 0 or 1.

    `means` are Xβ under `group`.
    Gives the weights and, if none is held, the person's log likelihood and its relative variance.
    """
    _, k, n = cloud.shape
    expected, variance, weights = np.empty((k, n)), np.empty(k), np.ones(n)
    parents, old = np.zeros(n, np.int64), np.empty(n)
    log_likelihood, noise = 0.0, 0.0
    for step, s in enumerate(own):
        if step:
            running = np.cumsum(weights)
            for m in range(held, n):
                parents[m] = min(np.searchsorted(running, rng.random() * running[-1]), n - 1)
        for j in range(k):
            shared, alone = variances(particles.structure, group, j)
            learnt = shared / (alone + step * shared)
            variance[j] = alone * (1 + learnt)
            expected[j].fill(means[s, j])
            for earlier in range(step):
                copy_into(cloud[earlier, j], old)
                for m in range(n):
                    cloud[earlier, j, m] = old[parents[m]]
                    expected[j, m] += learnt * (old[parents[m]] - means[own[earlier], j])
        weights = _propose(particles.atlas, s, expected, variance, cloud[step], held, rng)
        log_likelihood += exponentiate(weights)
        log_likelihood += math.log(weights.sum() / n)
        noise += (weights * weights).sum() / weights.sum() ** 2 - 1 / n
    return weights, log_likelihood, noise


@compiled
def integrate_people(particles: Particles, groups: Array, rng: Generator) -> Array:
    """Under each of `groups`: each person's log likelihood, then that estimate's relative variance."""
    structure, people, _, tries = particles
    means = np.empty((len(groups), len(structure.person), groups.shape[2]))
    for n, group in enumerate(groups):
        fill_means(structure, group, means[n])
    out = np.empty((2, len(groups), structure.n_people))
    for p in range(structure.n_people):
        own = people.sessions[people.starts[p] : people.starts[p + 1]].copy()
        cloud = np.empty((len(own), groups.shape[2], tries[p]))
        for n, group in enumerate(groups):
            _, out[0, n, p], out[1, n, p] = scatter(particles, own, group, means[n], cloud, np.int64(0), rng)
    return out
