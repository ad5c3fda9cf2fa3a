"""An exact move that takes people between distant peaks of their likelihoods, and the SDs with them."""

import math

import numpy as np

from ....common.arrays import Array
from ....kernels.compiling import compiled
from ..approximation import People
from ..density import Structure, fill_sessions
from .gibbs import redraw, variances
from .sequential_monte_carlo import Atlas, Generator, exponentiate, pick, scatter


@compiled
def _log_priors(structure: Structure, own: Array, group: Array, cloud: Array) -> Array:
    """Each particle's log density under the hierarchy, but for a constant."""
    _, k, n = cloud.shape
    out, totals = np.zeros(n), np.empty(n)
    for j in range(k):
        shared, alone = variances(structure, group, j)
        scale, overlap = 1 / (2 * alone), shared / (alone + len(own) * shared)
        totals.fill(0.0)
        for step, s in enumerate(own):
            mean, row = group[structure.cell[s], j], cloud[step, j]
            for m in range(n):
                totals[m] += row[m] - mean
                out[m] -= scale * (row[m] - mean) ** 2
        for m in range(n):
            out[m] += scale * overlap * totals[m] ** 2
    return out


@compiled
def leap(
    structure: Structure,
    people: People,
    atlas: Atlas,
    tries: Array,
    guide: Array,
    rounds: int,
    state: Array,
    rng: Generator,
) -> Array:
    """Scatter each person's `tries` under the means and SDs of `guide`, then choose among them.

    Choosing costs no likelihoods, so it alternates with `rounds` draws of the means and SDs. That is exact
    only if `guide` does not depend on `state`. The change goes into the last level's effects, so `redraw`
    must come next. Gives whether each session moved.
    """
    points, k = np.empty((len(structure.cell), state.shape[1])), state.shape[1]
    fill_sessions(structure, state, state, points)
    start, scattered = points.copy(), []
    for p in range(structure.n_people):
        own = people.sessions[people.starts[p] : people.starts[p + 1]].copy()
        for at in range(1, len(own)):
            other = int(rng.random() * (at + 1))
            own[at], own[other] = own[other], own[at]
        cloud = np.empty((len(own), k, tries[p]))
        for step, s in enumerate(own):
            for j in range(k):
                cloud[step, j, 0] = points[s, j]
        heights = scatter(structure, atlas, own, guide, cloud, np.int64(1), rng)[0]
        for m, guided in enumerate(_log_priors(structure, own, guide, cloud)):
            heights[m] = math.log(heights[m]) - guided
        scattered.append((own, cloud, heights))
    unused = np.empty((structure.n_people, people.widest))
    for done in range(rounds + 1):
        if done:
            redraw(structure, people, points, state, unused, rng)
        for own, cloud, heights in scattered:
            weights = _log_priors(structure, own, state, cloud)
            for m in range(len(weights)):
                weights[m] += heights[m]
            exponentiate(weights)
            m = pick(weights, rng.random())
            for step, s in enumerate(own):
                for j in range(k):
                    points[s, j] = cloud[step, j, m]
    old, first, moved = np.empty(points.shape), structure.n_cells + structure.n_levels, np.empty(len(points))
    fill_sessions(structure, state, state, old)
    for s in range(len(points)):
        moved[s] = points[s, 0] != start[s, 0]
        row = first + (structure.person[s] if structure.n_levels == 1 else structure.n_people + s)
        for j in range(k):
            state[row, j] += (points[s, j] - old[s, j]) / state[first - 1, j]
    return moved
