"""A Gaussian guess at each person's effects, given the coefficients and SDs.

It only shapes proposals. Whatever uses it corrects by the true likelihood, jumps and all.
"""

from typing import NamedTuple

import numpy as np

from ...common.arrays import Array
from ...kernels.calling import Blocks, evaluate_blocks
from ...kernels.compiling import compiled_lean
from ..numerics import cholesky, compiled_inline, solve_lower
from .density import Structure

_NUDGE, _SLACK = 0.05, 2.0


class People(NamedTuple):
    """Session s has a log likelihood near shifts[s]·x − x·precisions[s]·x / 2."""

    precisions: Array
    shifts: Array
    sessions: Array  # person p's are sessions[starts[p] : starts[p + 1]]
    starts: Array
    widest: int  # the most effects that any one person has


def approximate(structure: Structure, curvature_kernel: int, blocks: Blocks, points: Array) -> People:
    """Averaged over `points` (draw, session, parameter), which smooths over jumps and bends."""
    _, n, k = points.shape
    rows, columns = np.triu_indices(k)
    out, precision = np.empty((n, 1 + k + len(rows))), np.empty((n, k, k))
    precisions, shifts = np.zeros((n, k, k)), np.zeros((n, k))
    for draw in points:
        evaluate_blocks(curvature_kernel, blocks, np.ascontiguousarray(draw), out)
        out[~np.isfinite(out).all(axis=1)] = 0
        precision[:, rows, columns] = precision[:, columns, rows] = out[:, 1 + k :]
        precisions += precision / len(points)
        shifts += (out[:, 1 : 1 + k] + np.einsum("sij,sj->si", precision, draw)) / len(points)
    counts = np.bincount(structure.person)
    widest = k * (1 + (int(counts.max()) if structure.n_levels == 2 else 0))
    order = np.argsort(structure.person, kind="stable")
    return People(precisions, shifts, order, np.concatenate([[0], np.cumsum(counts)]), widest)


def stiffen(people: People, value_kernel: int, blocks: Blocks, points: Array) -> People:
    """Hold still any parameter that a small nudge sends over a cliff, which slopes do not show.

    One session on a narrow ledge would otherwise veto every move that carries the cohort along.
    """
    _, n, k = points.shape
    out, losses = np.empty((n, 1 + k)), np.zeros((n, k))

    def heights(at: Array) -> Array:
        evaluate_blocks(value_kernel, blocks, np.ascontiguousarray(at), out)
        return out[:, 0].copy()

    for draw in points:
        here = heights(draw)
        for j, nudge in enumerate(_NUDGE * np.eye(k)):
            losses[:, j] += np.nan_to_num(2 * here - heights(draw + nudge) - heights(draw - nudge), posinf=0)
    curvatures = losses / len(points) / _NUDGE**2
    extra = np.maximum(curvatures - _SLACK * (1 + np.einsum("sii->si", people.precisions)), 0)
    return people._replace(
        precisions=people.precisions + extra[:, :, None] * np.eye(k),
        shifts=people.shifts + extra * points.mean(axis=0),
    )


@compiled_lean
def n_effects(structure: Structure, people: People, person: int) -> int:
    """A person's effects are those of each of their sessions, then their own."""
    own_sessions = people.starts[person + 1] - people.starts[person]
    return len(structure.links) * (1 + own_sessions * (structure.n_levels - 1))


@compiled_inline
def factorise(structure: Structure, people: People, group: Array, person: int, factor: Array) -> float:
    """Fill in the Cholesky factor of the precision of a person's effects. Gives its determinant."""
    k, sds, size = len(structure.links), structure.n_columns, n_effects(structure, people, person)
    for i in range(size):
        for j in range(i + 1):
            factor[i, j] = i == j
    for place in range(people.starts[person], people.starts[person + 1]):
        s, alone, shared = people.sessions[place], k * (place - people.starts[person]), size - k
        for i in range(k):
            for j in range(k):
                precision = people.precisions[s, i, j]
                factor[shared + i, shared + j] += group[sds, i] * precision * group[sds, j]
                if structure.n_levels == 2:
                    factor[shared + i, alone + j] = group[sds, i] * precision * group[sds + 1, j]
                    factor[alone + i, alone + j] += group[sds + 1, i] * precision * group[sds + 1, j]
    return cholesky(factor[:size])


@compiled_inline
def centre(
    structure: Structure, people: People, group: Array, means: Array, person: int, factor: Array, out: Array
) -> None:
    """Fill in c, such that the effects `solve_upper(factor, c + noise)` follow the guess. `means` are Xβ."""
    k, sds = len(structure.links), structure.n_columns
    shared = len(out) - k
    for i in range(k):
        out[shared + i] = 0.0
    for place in range(people.starts[person], people.starts[person + 1]):
        s, alone = people.sessions[place], k * (place - people.starts[person])
        for i in range(k):
            pull = people.shifts[s, i]
            for j in range(k):
                pull -= people.precisions[s, i, j] * means[s, j]
            out[shared + i] += group[sds, i] * pull
            if structure.n_levels == 2:
                out[alone + i] = group[sds + 1, i] * pull
    solve_lower(factor, out)
