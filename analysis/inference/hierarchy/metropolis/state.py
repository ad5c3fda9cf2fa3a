"""A chain's state, with each person's effects held as noise around the Gaussian guess at them.

When β or an SD moves and the noise stays, everyone is carried along as far as their own data allow.
"""

import math
from typing import NamedTuple

import numpy as np

from ....common.arrays import Array
from ....kernels.calling import Blocks, evaluate_blocks
from ....kernels.compiling import compiled, compiled_lean
from ...numerics import compiled_inline, solve_upper
from ..approximation import People, centre, factorise, n_effects
from ..density import Structure, fill_means, fill_sessions

NOISE, CENTRE, EFFECTS = range(3)


class Target(NamedTuple):
    """The hierarchy over some of a model's parameters, given the rest."""

    structure: Structure
    people: People
    parameters: Array  # which of the model's parameters these are
    kernel: int
    blocks: Blocks


class State(NamedTuple):
    position: Array  # as in `density`, but with the SDs where that has their logs
    layers: Array  # layer, person, effect
    log_likelihoods: Array  # of each session
    factors: Array  # of each person's guess
    log_determinants: Array
    # Scratch space: the sessions' parameters, these and then all of them, and the kernel's results.
    points: Array
    all_points: Array
    results: Array


@compiled_lean
def exchange(target: Target, state: State, into_position: bool) -> None:
    """Copy the effects between their two layouts, and work out the sessions' parameters."""
    structure, people, k = target.structure, target.people, len(target.parameters)
    first = len(structure.priors)
    for p in range(structure.n_people):
        last = n_effects(structure, people, p) // k - 1
        for block in range(last + 1):
            row = first + (
                p if block == last else structure.n_people + people.sessions[people.starts[p] + block]
            )
            for j in range(k):
                if into_position:
                    state.position[row, j] = state.layers[EFFECTS, p, block * k + j]
                else:
                    state.layers[EFFECTS, p, block * k + j] = state.position[row, j]
    fill_sessions(structure, state.position, state.position, state.points)
    for s in range(len(state.points)):
        for j in range(k):
            state.all_points[s, target.parameters[j]] = state.points[s, j]


@compiled_lean
def guess(target: Target, state: State, refactorise: bool) -> None:
    structure, people = target.structure, target.people
    fill_means(structure, state.position, state.points)
    for p in range(structure.n_people):
        if refactorise:
            state.log_determinants[p] = math.log(
                factorise(structure, people, state.position, p, state.factors[p])
            )
        out = state.layers[CENTRE, p, : n_effects(structure, people, p)]
        centre(structure, people, state.position, state.points, p, state.factors[p], out)


@compiled_lean
def find_noise(target: Target, state: State) -> None:
    """From the effects, after the guess has changed under them."""
    guess(target, state, True)
    for p in range(target.structure.n_people):
        size = n_effects(target.structure, target.people, p)
        for i in range(size):
            total = -state.layers[CENTRE, p, i]
            for j in range(i, size):
                total += state.factors[p, j, i] * state.layers[EFFECTS, p, j]
            state.layers[NOISE, p, i] = total


@compiled_lean
def _find_effects(target: Target, state: State) -> None:
    for p in range(target.structure.n_people):
        size = n_effects(target.structure, target.people, p)
        for i in range(size):
            state.layers[EFFECTS, p, i] = state.layers[CENTRE, p, i] + state.layers[NOISE, p, i]
        solve_upper(state.factors[p], state.layers[EFFECTS, p, :size])


@compiled
def evaluate(target: Target, state: State) -> None:
    """From the noise: the effects, the sessions' parameters and their likelihoods."""
    _find_effects(target, state)
    exchange(target, state, True)
    evaluate_blocks(target.kernel, target.blocks, state.all_points, state.results)
    for s in range(len(state.results)):
        state.log_likelihoods[s] = state.results[s, 0] if abs(state.results[s, 0]) < np.inf else -1e30


@compiled_inline
def gain(people: People, now: State, tried: State, person: int) -> float:
    """The change in a person's log density, in terms of their noise."""
    change = now.log_determinants[person] - tried.log_determinants[person]
    for place in range(people.starts[person], people.starts[person + 1]):
        change += tried.log_likelihoods[people.sessions[place]] - now.log_likelihoods[people.sessions[place]]
    for i in range(now.layers.shape[2]):
        change += (now.layers[EFFECTS, person, i] ** 2 - tried.layers[EFFECTS, person, i] ** 2) / 2
    return change


@compiled_inline
def accept(people: People, now: State, tried: State, person: int) -> None:
    for layer in range(len(now.layers)):
        for i in range(now.layers.shape[2]):
            now.layers[layer, person, i] = tried.layers[layer, person, i]
    for place in range(people.starts[person], people.starts[person + 1]):
        now.log_likelihoods[people.sessions[place]] = tried.log_likelihoods[people.sessions[place]]


@compiled
def copy_into(source: Array, target: Array) -> None:
    flat_source, flat_target = source.ravel(), target.ravel()
    for i in range(len(flat_source)):
        flat_target[i] = flat_source[i]


@compiled
def blank(target: Target, rows: int, all_points: Array, log_likelihoods: Array) -> State:
    people, width, k = target.structure.n_people, target.people.widest, len(target.parameters)
    return State(
        np.empty((rows, k)),
        np.zeros((3, people, width)),
        log_likelihoods,
        np.zeros((people, width, width)),
        np.zeros(people),
        np.empty((len(all_points), k)),
        all_points,
        np.empty((len(all_points), 1 + all_points.shape[1])),
    )


@compiled
def proposal(now: State, spare: State, own_factors: bool) -> State:
    """A copy of the state to try a move in."""
    copy_into(now.position, spare.position)
    copy_into(now.layers, spare.layers)
    return spare if own_factors else State(*spare[:3], now.factors, now.log_determinants, *spare[5:])
