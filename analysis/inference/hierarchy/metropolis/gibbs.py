"""Draws of a link-scale hierarchy's coefficients, SDs and effects, given every session's parameters."""

import math

import numpy as np

from ....common.arrays import Array
from ....kernels.compiling import compiled, compiled_lean
from ...numerics import cholesky, prior_terms, solve_lower, solve_upper
from ..approximation import People
from ..density import Structure, predict


@compiled_lean
def sd_prior(structure: Structure, level: int, j: int, sd: float) -> float:
    """The log density of the SD itself, where the prior's row gives that of its log."""
    return prior_terms(structure.priors[structure.n_columns + level], j, math.log(sd))[0] - math.log(sd)


@compiled_lean
def variances(structure: Structure, group: Array, j: int) -> tuple[float, float]:
    """What a person's sessions share, and what each has alone."""
    sds = structure.n_columns
    shared = group[sds, j] ** 2 if structure.n_levels == 2 else 0.0
    return shared, group[sds + structure.n_levels - 1, j] ** 2


@compiled_lean
def _find_residuals(structure: Structure, points: Array, group: Array, j: int, residuals: Array) -> None:
    predict(structure, group, j, residuals)
    for s in range(len(points)):
        residuals[s, j] = points[s, j] - residuals[s, j]


@compiled_lean
def _fit_of_sds(tallies: Array, shared: float, alone: float) -> float:
    """`tallies[n]`, over people with n sessions: their number, squared residuals and squared totals."""
    density = 0.0
    for n in range(1, len(tallies)):
        total = alone + n * shared
        density -= tallies[n, 0] * ((n - 1) * math.log(alone) + math.log(total)) / 2
        density -= (tallies[n, 1] - shared / total * tallies[n, 2]) / (2 * alone)
    return density


@compiled
def _draw_sds(
    structure: Structure, people: People, residuals: Array, group: Array, j: int, rng: np.random.Generator
) -> None:
    tallies = np.zeros((1 + people.widest // len(structure.links), 3))
    for p in range(structure.n_people):
        n, total = people.starts[p + 1] - people.starts[p], 0.0
        for place in range(people.starts[p], people.starts[p + 1]):
            residual = residuals[people.sessions[place], j]
            total += residual
            tallies[n, 1] += residual**2
        tallies[n, 0] += 1
        tallies[n, 2] += total**2
    for attempt in range(4 * structure.n_levels):
        level = attempt % structure.n_levels
        row = structure.n_columns + level
        old, step = group[row, j], rng.standard_normal() * 2 / math.sqrt(structure.n_people)
        before = _fit_of_sds(tallies, *variances(structure, group, j)) + sd_prior(structure, level, j, old)
        group[row, j] = old * math.exp(step)
        after = _fit_of_sds(tallies, *variances(structure, group, j)) + sd_prior(
            structure, level, j, group[row, j]
        )
        if not after - before + step > -rng.standard_exponential():
            group[row, j] = old


@compiled
def _draw_coefficients(
    structure: Structure, people: People, points: Array, group: Array, j: int, rng: np.random.Generator
) -> None:
    """A Bayesian regression, in which one person's sessions are correlated."""
    n, columns, weights = structure.n_columns, structure.columns, structure.weights
    shared, alone = variances(structure, group, j)
    precision, drawn = np.zeros((n, n)), np.empty(n)
    for c in range(n):
        mean, sd = structure.priors[c, j, 1], structure.priors[c, j, 2]
        precision[c, c], drawn[c] = 1 / sd**2, mean / sd**2
    for p in range(structure.n_people):
        first, last = people.starts[p], people.starts[p + 1]
        overlap = shared / (alone + (last - first) * shared)
        for one in range(first, last):
            for other in range(first, last):
                a, b = people.sessions[one], people.sessions[other]
                for t in range(columns.shape[1]):
                    weight = weights[a, t] * ((a == b) - overlap) / alone
                    drawn[columns[a, t]] += weight * points[b, j]
                    for u in range(columns.shape[1]):
                        precision[columns[a, t], columns[b, u]] += weight * weights[b, u]
    cholesky(precision)
    solve_lower(precision, drawn)
    for c in range(n):
        drawn[c] += rng.standard_normal()
    solve_upper(precision, drawn)
    for c in range(n):
        group[c, j] = drawn[c]


@compiled
def redraw(
    structure: Structure,
    people: People,
    points: Array,
    group: Array,
    effects: Array,
    rng: np.random.Generator,
) -> None:
    """Overwrites `group` and each person's `effects`. The priors on the coefficients must be normal."""
    k, residuals = len(structure.links), np.empty(points.shape)
    for j in range(k):
        _find_residuals(structure, points, group, j, residuals)
        _draw_sds(structure, people, residuals, group, j, rng)
        _draw_coefficients(structure, people, points, group, j, rng)
        _find_residuals(structure, points, group, j, residuals)
        shared, alone = variances(structure, group, j)
        for p in range(structure.n_people):
            first, last, own = people.starts[p], people.starts[p + 1], 0.0
            if structure.n_levels == 2:
                total, variance = 0.0, shared * alone / (alone + (last - first) * shared)
                for place in range(first, last):
                    total += residuals[people.sessions[place], j]
                own = variance * total / alone + math.sqrt(variance) * rng.standard_normal()
                effects[p, k * (last - first) + j] = own / math.sqrt(shared)
            for place in range(first, last):
                residual = residuals[people.sessions[place], j]
                effects[p, (place - first) * k + j] = (residual - own) / math.sqrt(alone)
