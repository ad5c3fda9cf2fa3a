"""The log density of a hierarchy over sessions.

A position holds rows of one number per parameter: each cell's mean on the link scale, the log SD between
people, perhaps the log SD between sessions, each person's standardised effect, and perhaps each session's.
"""

import math
from typing import NamedTuple

import numpy as np

from ...common.arrays import Array
from ...kernels.calling import Blocks, evaluate_blocks
from ...kernels.compiling import compiled, compiled_lean
from ...models.priors import Link
from ..numerics import natural_and_slope, prior_terms

_LOWEST = np.array([link.bounds[0] for link in Link])
_HIGHEST = np.array([link.bounds[1] for link in Link])
LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2


class Structure(NamedTuple):
    cell: Array  # of each session
    person: Array  # of each session
    links: Array  # of each parameter
    priors: Array  # a row per parameter for the means, then for each level's SD
    n_cells: int
    n_people: int
    n_levels: int  # 1: people. 2: people, and sessions within them
    clamped: bool  # effects add on the natural scale and are clamped to its bounds; else on the link scale


def n_rows(structure: Structure) -> int:
    sessions = len(structure.cell) if structure.n_levels == 2 else 0
    return structure.n_cells + structure.n_levels + structure.n_people + sessions


@compiled_lean
def group_level(
    structure: Structure, position: Array, values: Array, slopes: Array, gradient: Array
) -> float:
    """The log prior of the means and SDs. Fills in them, their slopes in the position, and its gradient."""
    k, density = len(structure.links), 0.0
    for row in range(structure.n_cells + structure.n_levels):
        level = max(row - structure.n_cells + 1, 0)
        for j in range(k):
            term, gradient[row, j], _ = prior_terms(structure.priors, level * k + j, position[row, j])
            link = (
                Link.LOG.value if level else structure.links[j] if structure.clamped else Link.IDENTITY.value
            )
            values[row, j], slopes[row, j] = natural_and_slope(link, position[row, j])
            density += term
    return density


@compiled_lean
def clamp(structure: Structure, j: int, value: float) -> float:
    link = structure.links[j]
    return min(max(value, _LOWEST[link]), _HIGHEST[link]) if structure.clamped else value


@compiled_lean
def fill_sessions(structure: Structure, group: Array, position: Array, points: Array) -> None:
    """Each session's parameters, before any clamp. `group` holds the means and SDs."""
    cells, people = structure.n_cells, structure.n_cells + structure.n_levels
    for s in range(len(points)):
        for j in range(points.shape[1]):
            points[s, j] = (
                group[structure.cell[s], j] + group[cells, j] * position[people + structure.person[s], j]
            )
            if structure.n_levels == 2:
                points[s, j] += group[cells + 1, j] * position[people + structure.n_people + s, j]


@compiled
def log_density(structure: Structure, kernel: int, blocks: Blocks, position: Array, gradient: Array) -> float:
    """Fully normalised. `kernel` gives each session's log likelihood and gradient."""
    k, cells, people = len(structure.links), structure.n_cells, structure.n_cells + structure.n_levels
    group, slopes = np.empty((people, k)), np.empty((people, k))
    density = group_level(structure, position, group, slopes, gradient)
    for row in range(people, len(position)):
        for j in range(k):
            density -= position[row, j] ** 2 / 2 + LOG_ROOT_TWO_PI
            gradient[row, j] = -position[row, j]
    n = len(structure.cell)
    free, points, out = np.empty((n, k)), np.empty((n, k)), np.empty((n, 1 + k))
    fill_sessions(structure, group, position, free)
    for s in range(n):
        for j in range(k):
            points[s, j] = clamp(structure, j, free[s, j])
    evaluate_blocks(kernel, blocks, points, out)
    for s in range(n):
        density += out[s, 0]
        for j in range(k):
            if points[s, j] == free[s, j]:
                gradient[structure.cell[s], j] += out[s, 1 + j] * slopes[structure.cell[s], j]
                for level in range(structure.n_levels):
                    row = people + (structure.n_people + s if level else structure.person[s])
                    pull = out[s, 1 + j] * group[cells + level, j]
                    gradient[row, j] += pull
                    gradient[cells + level, j] += pull * position[row, j]
    return density


@compiled
def log_densities(structure: Structure, kernel: int, blocks: Blocks, positions: Array) -> Array:
    densities, gradient = np.empty(len(positions)), np.empty(positions.shape[1:])
    for n in range(len(positions)):
        densities[n] = log_density(structure, kernel, blocks, positions[n], gradient)
    return densities


@compiled
def session_points(structure: Structure, positions: Array) -> Array:
    """What the kernels take at each position: draw, session, parameter."""
    k = len(structure.links)
    points = np.empty((len(positions), len(structure.cell), k))
    group, unused = np.empty((structure.n_cells + structure.n_levels, k)), np.empty(positions.shape[1:])
    for n in range(len(positions)):
        group_level(structure, positions[n], group, unused, unused)
        fill_sessions(structure, group, positions[n], points[n])
        for s in range(points.shape[1]):
            for j in range(k):
                points[n, s, j] = clamp(structure, j, points[n, s, j])
    return points


def starting_point(structure: Structure, moments: Array, rng: np.random.Generator) -> Array:
    """Scattered around the priors' centres, so that chains which end apart reveal a second mode."""
    k, cells, people = len(structure.links), structure.n_cells, structure.n_cells + structure.n_levels
    position = rng.uniform(-0.5, 0.5, (n_rows(structure), k))
    position[:cells] = moments[0, :k] + position[:cells] * moments[1, :k]
    position[cells:people] += moments[0, k:].reshape(-1, k)
    return position
