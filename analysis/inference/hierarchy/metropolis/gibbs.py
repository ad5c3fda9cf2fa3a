"""Draws of a link-scale hierarchy's means, SDs and effects, given every session's parameters."""

import math

import numpy as np

from ....common.arrays import Array
from ....kernels.compiling import compiled, compiled_lean
from ...numerics import cholesky, prior_terms, solve_lower, solve_upper
from ..approximation import People
from ..density import Structure


@compiled_lean
def sd_prior(structure: Structure, level: int, j: int, sd: float) -> float:
    """The log density of the SD itself, where the prior's row gives that of its log."""
    return prior_terms(structure.priors, (1 + level) * len(structure.links) + j, math.log(sd))[0] - math.log(
        sd
    )


@compiled_lean
def variances(structure: Structure, group: Array, j: int) -> tuple[float, float]:
    """What a person's sessions share, and what each has alone."""
    cells = structure.n_cells
    shared = group[cells, j] ** 2 if structure.n_levels == 2 else 0.0
    return shared, group[cells + structure.n_levels - 1, j] ** 2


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
    structure: Structure, people: People, points: Array, group: Array, j: int, rng: np.random.Generator
) -> None:
    tallies = np.zeros((1 + people.widest // len(structure.links), 3))
    for p in range(structure.n_people):
        n, total = people.starts[p + 1] - people.starts[p], 0.0
        for place in range(people.starts[p], people.starts[p + 1]):
            s = people.sessions[place]
            residual = points[s, j] - group[structure.cell[s], j]
            total += residual
            tallies[n, 1] += residual**2
        tallies[n, 0] += 1
        tallies[n, 2] += total**2
    for attempt in range(4 * structure.n_levels):
        level = attempt % structure.n_levels
        row = structure.n_cells + level
        old, step = group[row, j], rng.standard_normal() * 2 / math.sqrt(structure.n_people)
        before = _fit_of_sds(tallies, *variances(structure, group, j)) + sd_prior(structure, level, j, old)
        group[row, j] = old * math.exp(step)
        after = _fit_of_sds(tallies, *variances(structure, group, j)) + sd_prior(
            structure, level, j, group[row, j]
        )
        if not after - before + step > -rng.standard_exponential():
            group[row, j] = old


@compiled
def _draw_means(
    structure: Structure, people: People, points: Array, group: Array, j: int, rng: np.random.Generator
) -> None:
    cells, prior_mean, prior_sd = structure.n_cells, structure.priors[j, 1], structure.priors[j, 2]
    shared, alone = variances(structure, group, j)
    precision, means = np.zeros((cells, cells)), np.full(cells, prior_mean / prior_sd**2)
    for c in range(cells):
        precision[c, c] = 1 / prior_sd**2
    for p in range(structure.n_people):
        first, last = people.starts[p], people.starts[p + 1]
        overlap = shared / (alone + (last - first) * shared)
        for a in range(first, last):
            for b in range(first, last):
                weight, cell = ((a == b) - overlap) / alone, structure.cell[people.sessions[a]]
                precision[cell, structure.cell[people.sessions[b]]] += weight
                means[cell] += weight * points[people.sessions[b], j]
    cholesky(precision)
    solve_lower(precision, means)
    for c in range(cells):
        means[c] += rng.standard_normal()
    solve_upper(precision, means)
    for c in range(cells):
        group[c, j] = means[c]


@compiled
def redraw(
    structure: Structure,
    people: People,
    points: Array,
    group: Array,
    effects: Array,
    rng: np.random.Generator,
) -> None:
    """Overwrites `group` and each person's `effects`. The priors on the means must be normal."""
    k = len(structure.links)
    for j in range(k):
        _draw_sds(structure, people, points, group, j, rng)
        _draw_means(structure, people, points, group, j, rng)
        shared, alone = variances(structure, group, j)
        for p in range(structure.n_people):
            first, last, own = people.starts[p], people.starts[p + 1], 0.0
            if structure.n_levels == 2:
                total, variance = 0.0, shared * alone / (alone + (last - first) * shared)
                for place in range(first, last):
                    total += (
                        points[people.sessions[place], j] - group[structure.cell[people.sessions[place]], j]
                    )
                own = variance * total / alone + math.sqrt(variance) * rng.standard_normal()
                effects[p, k * (last - first) + j] = own / math.sqrt(shared)
            for place in range(first, last):
                s, block = people.sessions[place], place - first
                effects[p, block * k + j] = (points[s, j] - group[structure.cell[s], j] - own) / math.sqrt(
                    alone
                )
