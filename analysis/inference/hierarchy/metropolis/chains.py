"""Tunes and runs chains of the `moves` that suit a likelihood with jumps."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor

import numpy as np

from ....common.arrays import Array
from ....kernels.calling import Blocks
from ..approximation import People, approximate, stiffen
from ..density import Structure, n_rows, session_points
from .likelihood_maps import Leaper
from .random_walk import Tuning, advance
from .sequential_monte_carlo import Atlas
from .state import Target

# Sweeps, and how fast step sizes adapt during them.
_WARM_UP = ((20, 0.3), (40, 0.3), (100, 0.3), (200, 0.2), (300, 0.1), (200, 0.05))
_SWEEPS_PER_CALL, _LEAPS_PER_CALL = 250, 50  # few enough that Ctrl-C is heard soon
_STEPS = ("mean_steps", "sd_steps", "person_steps", "session_steps")


def _sets(structure: Structure) -> tuple[Array, Array]:
    """The set of each cell and of each person. Cells that share a person share a set."""
    of_cell, of_person = np.arange(structure.n_cells), np.full(structure.n_people, structure.n_cells)
    for _ in range(structure.n_cells):
        np.minimum.at(of_person, structure.person, of_cell[structure.cell])
        np.minimum.at(of_cell, structure.cell, of_person[structure.person])
    labels = np.unique(of_cell)
    return np.searchsorted(labels, of_cell), np.searchsorted(labels, of_person)


def _directions(means: Array, set_of_cell: Array, leading: Array) -> Array:
    """For each leading parameter, a shift of its means, which the other parameters' means follow."""
    n, cells, k = means.shape
    order = np.argsort(~leading, kind="stable")
    directions = np.zeros((leading.sum() * np.bincount(set_of_cell).max(), cells, k))
    for label in np.unique(set_of_cell):
        members = np.flatnonzero(set_of_cell == label)
        by_parameter = means[:, members][:, :, order].transpose(0, 2, 1).reshape(n, -1)
        covariance = np.atleast_2d(np.cov(by_parameter, rowvar=False))
        factor = np.linalg.cholesky(covariance + np.diag(0.005 * np.diag(covariance) + 1e-6))
        for index, direction in enumerate(directions):
            column = factor[:, index % (leading.sum() * len(members))]
            direction[np.ix_(members, order)] = column.reshape(k, -1).T
    return directions


def _first_tuning(structure: Structure, leading: Array, rng: np.random.Generator) -> Tuning:
    set_of_cell, set_of_person = _sets(structure)
    directions = _directions(rng.normal(0, 0.1, (200, structure.n_cells, len(leading))), set_of_cell, leading)
    sds = np.ascontiguousarray(np.argwhere(np.tile(leading, (structure.n_levels, 1))))
    return Tuning(
        set_of_cell,
        set_of_person,
        directions,
        sds,
        mean_steps=np.ones((len(directions), set_of_cell.max() + 1)),
        sd_steps=np.full(len(sds), 0.1),
        person_steps=np.full(structure.n_people, 0.5),
        session_steps=np.full(len(structure.cell), 0.5),
        rate=0.0,
    )


def _target(structure: Structure, people: People, columns: Array, kernel: int, blocks: Blocks) -> Target:
    k = len(structure.links)
    priors = np.ascontiguousarray(structure.priors.reshape(-1, k, 4)[:, columns]).reshape(-1, 4)
    own = people._replace(
        precisions=np.ascontiguousarray(people.precisions[:, columns][:, :, columns]),
        shifts=np.ascontiguousarray(people.shifts[:, columns]),
        widest=people.widest // k * len(columns),
    )
    return Target(
        structure._replace(links=structure.links[columns], priors=priors), own, columns, kernel, blocks
    )


def _start(structure: Structure, centres: Array, spreads: Array, rng: np.random.Generator) -> Array:
    """Each session near its own fit, and wide SDs: a cohort that starts huddled can stay so."""
    points = centres + spreads * rng.standard_normal(centres.shape)
    cells, people = structure.n_cells, structure.n_cells + structure.n_levels
    state = np.zeros((n_rows(structure), centres.shape[1]))
    state[:cells] = points.mean(axis=0)
    state[cells:people] = 1
    state[
        people
        + (structure.person if structure.n_levels == 1 else structure.n_people + np.arange(len(points)))
    ] = points - points.mean(axis=0)
    return state


def sample(
    structure: Structure,
    kernels: tuple[int, int],
    blocks: Blocks,
    rough: Array,
    own_fits: tuple[Array, Array],
    chart: Callable[[Array, Executor], Atlas] | None,
    *,
    chains: int,
    draws: int,
    thinning: int,
    seed: int,
    cores: int,
) -> Iterator[tuple[Array, Leaper | None]]:
    """Positions (chain, draw, row, parameter), again and again: each time the chains are half as long again.

    `kernels` give values and curvatures. `own_fits` are each session's peak and spread when fitted alone.
    With `chart`, which maps the sessions' likelihoods around some points, every sweep begins with a leap.
    """
    rngs = np.random.default_rng(seed).spawn(chains)
    columns = np.arange(len(rough)), np.flatnonzero(~rough)
    leading = (rough if rough.any() else ~rough), np.ones(len(columns[1]), bool)
    tunings = [[_first_tuning(structure, lead, rng) for lead in leading] for rng in rngs]
    recent = np.array([[_start(structure, *own_fits, rng)] for rng in rngs])

    def positions(states: Array) -> Array:
        sds, logged = slice(structure.n_cells, structure.n_cells + structure.n_levels), states.copy()
        logged[..., sds, :] = np.log(states[..., sds, :])
        return logged

    leaper: Leaper | None = None
    with ThreadPoolExecutor(cores) as pool:

        def extend(people: People, count: int, thinning: int, rate: float) -> Array:
            def chain(c: int) -> Array:
                targets = tuple(_target(structure, people, part, kernels[0], blocks) for part in columns)
                own = tuple(tuning._replace(rate=rate) for tuning in tunings[c])
                state = recent[c, -1].copy()
                if leaper is None:
                    return advance(targets, own, state, 0, count, thinning, rngs[c])
                states = np.empty((count, *state.shape))
                for done in range(count * thinning):
                    leaper.leap(c, state, rngs[c])
                    state = states[done // thinning] = advance(targets, own, state, done, 1, 1, rngs[c])[0]
                return states

            return np.array(list(pool.map(chain, range(chains))))

        for sweeps, rate in _WARM_UP:
            settled = recent[:, recent.shape[1] // 3 :].reshape(-1, *recent.shape[2:])
            points = session_points(structure, positions(settled[:: max(len(settled) // 100, 1)]))
            people = approximate(structure, kernels[1], blocks, points)
            if chart and sweeps >= 100:
                people = stiffen(people, kernels[0], blocks, points)
                # Twice, since the first leaps can take the cohort far from where the maps were centred.
                if leaper is None or sweeps == 300:
                    atlas = chart(
                        np.array([session_points(structure, positions(c[-20:])) for c in recent]), pool
                    )
                    leaper = leaper or Leaper(structure, people, atlas, chains)
                    leaper.atlas = atlas
                leaper.tune(settled)
            for part, alike in enumerate(zip(*tunings, strict=True)):
                means = settled[:, : structure.n_cells, columns[part]]
                for name in _STEPS:
                    pooled = np.exp(np.log([getattr(tuning, name) for tuning in alike]).mean(axis=0))
                    for tuning in alike:
                        getattr(tuning, name)[:] = pooled
                for tuning in alike if sweeps >= 200 and means.size else ():
                    tuning.directions[:] = _directions(means, tuning.set_of_cell, leading[part])
            recent = extend(people, sweeps // 2, 1 if leaper else 2, rate)

        parts, wanted, per_call = [recent[:, :0]], draws, _LEAPS_PER_CALL if leaper else _SWEEPS_PER_CALL
        while True:
            while sum(part.shape[1] for part in parts) < wanted:
                recent = extend(people, max(per_call // thinning, 1), thinning, 0.0)
                parts.append(positions(recent))
            kept = np.concatenate(parts, axis=1)
            yield kept, leaper
            if kept.shape[1] >= 1.3 * draws:
                kept, thinning = kept[:, 1::2], 2 * thinning
            parts, wanted = [kept], int(1.5 * kept.shape[1])
