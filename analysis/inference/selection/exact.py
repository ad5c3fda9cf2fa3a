"""Random-effects model comparison without the variational approximation.

Sequential Monte Carlo adds people one at a time. A particle is the number of people that each model
holds, with the frequencies integrated out, so the product of the predictive densities is the marginal
likelihood. Each time the sample has grown by a third, the particles are moved, which keeps the cost linear.

With prior counts far below 1, moving one person at a time almost never hands a crowd from one model to
a similar one. The moves therefore act on the frequencies, with people's models summed out: each divides
two models' joint frequency anew.
"""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy.special import gammaln, logsumexp, softmax

from ...kernels.compiling import compiled
from .variational import Frequencies, prior_counts

# Independent runs, whose spread gives the Monte Carlo error.
_RUNS = 8
_PARTICLES = 300
_FINAL_ROUNDS = 6
_MOVES = 24
_FIRST_MOVE_AT = 12
_GROWTH = 4 / 3
# A product of this many densities stays clear of underflow, and saves as many logs.
_PRODUCT = 32


@compiled
def _log_gamma_draw(shape: float, rng: np.random.Generator) -> float:
    # Small shapes give variates that underflow, but their logs do not.
    return math.log(rng.standard_gamma(shape + 1.0)) - rng.standard_exponential() / shape


@compiled
def _pick(weights: np.ndarray, total: float, rng: np.random.Generator) -> int:
    left, last = rng.random() * total, 0
    for model in range(len(weights)):
        if weights[model] > 0:
            left, last = left - weights[model], model
            if left < 0:
                break
    return last


@compiled
def _log_density(mixture: np.ndarray, first: np.ndarray, second: np.ndarray, moved: float) -> float:
    """Of everyone's data, once the frequency `moved` has passed from the second model to the first."""
    total = 0.0
    for start in range(0, len(mixture), _PRODUCT):
        end = start + _PRODUCT
        now, gains, loses = mixture[start:end], first[start:end], second[start:end]
        product = 1.0
        for person in range(len(now)):
            product *= max(now[person] + moved * (gains[person] - loses[person]), 0.0)
        total += math.log(product) if product > 0 else -math.inf
    return total


@compiled
def _softplus(x: float) -> float:
    return max(x, 0.0) + math.log1p(math.exp(-abs(x)))


@compiled
def _divide_pairs(
    by_model: np.ndarray,
    prior: float,
    log_frequency: np.ndarray,
    frequency: np.ndarray,
    mixture: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """Metropolis moves. A pair is picked in proportion to its joint frequency, which the move keeps."""
    n_models = len(frequency)
    current = _log_density(mixture, by_model[0], by_model[0], 0.0)
    for move in range(_MOVES):
        one = _pick(frequency, 1.0, rng)
        other = (one + 1 + int(rng.random() * (n_models - 1))) % n_models
        odds = log_frequency[one] - log_frequency[other]
        log_ratio = 0.0
        if move % 2:
            new_odds = -odds
        else:
            # Half of the proposals are Laplace with the prior's long tails, and half are near even odds.
            scale = 1 / prior if rng.random() < 0.5 else 1.5
            new_odds = scale * (rng.standard_exponential() - rng.standard_exponential())
            for value, sign in ((new_odds, 1.0), (odds, -1.0)):
                size = abs(value)
                proposal = prior + math.exp(size * (prior - 1 / 1.5)) / 1.5
                log_ratio -= sign * (2 * prior * math.log1p(math.exp(-size)) + math.log(proposal))
        joint = frequency[one] + frequency[other]
        moved = joint / (1 + math.exp(-new_odds)) - frequency[one]
        proposed = _log_density(mixture, by_model[one], by_model[other], moved)
        if proposed - current + log_ratio > -rng.standard_exponential():
            current = proposed
            gains, loses = by_model[one], by_model[other]
            for person in range(len(mixture)):
                mixture[person] += moved * (gains[person] - loses[person])
            log_frequency[one] = math.log(joint) - _softplus(-new_odds)
            log_frequency[other] = math.log(joint) - _softplus(new_odds)
            frequency[one], frequency[other] = math.exp(log_frequency[one]), math.exp(log_frequency[other])


@compiled
def _move(
    likelihood: np.ndarray, by_model: np.ndarray, particles: np.ndarray, rng: np.random.Generator
) -> None:
    """Draw frequencies given each particle, move them, and draw everyone's model given those.

    Plain loops stand in for array expressions, which take Numba seconds to compile.
    """
    n_people, n_models = likelihood.shape
    prior = 1 / n_models
    log_frequency, frequency, mixture = np.empty(n_models), np.empty(n_models), np.empty(n_people)
    order = np.empty(n_models, np.intp)
    for counts in particles:
        total = 0.0
        for model in range(n_models):
            log_frequency[model] = _log_gamma_draw(prior + counts[model], rng)
            frequency[model] = math.exp(log_frequency[model])
            total += frequency[model]
        for person in range(n_people):
            mixture[person] = 0
        for model in range(n_models):
            log_frequency[model] -= math.log(total)
            frequency[model] /= total
            row, share = by_model[model], frequency[model]
            for person in range(n_people):
                mixture[person] += share * row[person]
        _divide_pairs(by_model, prior, log_frequency, frequency, mixture, rng)
        # Most people belong to the few frequent models, so the search for each one's model starts there.
        front, back = 0, n_models - 1
        for model in range(n_models):
            counts[model] = 0
            if frequency[model] > 0.01:
                order[front], front = model, front + 1
            else:
                order[back], back = model, back - 1
        for person in range(n_people):
            left, held_by = rng.random() * mixture[person], order[0]
            for candidate in order:
                left -= frequency[candidate] * likelihood[person, candidate]
                if left < 0:
                    held_by = candidate
                    break
            counts[held_by] += 1


@compiled
def _add_people(
    likelihood: np.ndarray, n_before: int, particles: np.ndarray, rng: np.random.Generator
) -> float:
    """Extend the particles to these people, and give the log of their predictive density."""
    n_particles, n_models = particles.shape
    prior = 1 / n_models
    predictive, weights, parents = (
        np.empty(n_particles),
        np.empty(n_models),
        np.empty((n_particles, n_models)),
    )
    log_density = 0.0
    for person in range(len(likelihood)):
        row, step = likelihood[person], 0.0
        for particle in range(n_particles):
            density = 0.0
            for model in range(n_models):
                density += (prior + particles[particle, model]) * row[model]
                parents[particle, model] = particles[particle, model]
            predictive[particle] = density
            step += density / n_particles
        log_density += math.log(step / (1 + n_before + person))
        # Systematic resampling, then each child draws this person's model.
        parent, reach = 0, predictive[0] - rng.random() * step
        for particle in range(n_particles):
            while reach <= 0 and parent < n_particles - 1:
                parent += 1
                reach += predictive[parent]
            reach -= step
            for model in range(n_models):
                particles[particle, model] = parents[parent, model]
                weights[model] = (prior + parents[parent, model]) * row[model]
            particles[particle, _pick(weights, predictive[parent], rng)] += 1
    return log_density


def _run(likelihood: np.ndarray, rng: np.random.Generator) -> tuple[float, np.ndarray]:
    """One estimate of the log marginal likelihood, and draws of the counts, under the models' own prior."""
    likelihood = likelihood[rng.permutation(len(likelihood))]
    particles = np.zeros((_PARTICLES, likelihood.shape[1]))
    log_marginal, added = 0.0, 0
    while added < len(likelihood):
        until = max(_FIRST_MOVE_AT, math.ceil(added * _GROWTH))
        log_marginal += _add_people(likelihood[added:until], added, particles, rng)
        by_model = likelihood[:until].T.copy()
        _move(likelihood[:until], by_model, particles, rng)
        added = until
    draws = [particles.copy()]
    for _ in range(_FINAL_ROUNDS - 1):
        _move(likelihood, by_model, particles, rng)
        draws.append(particles.copy())
    return log_marginal, np.concatenate(draws).astype(np.intp)


def _under_partition(
    log_marginals: np.ndarray, counts: np.ndarray, partition: np.ndarray, rng: np.random.Generator
) -> Frequencies:
    """A partition changes only the prior, and little, so the same draws serve once reweighted."""
    n_runs, n_draws, n_models = counts.shape
    prior, held = prior_counts(partition), np.arange(counts.max() + 1)[:, None]
    log_ratio = gammaln(prior + held) - gammaln(prior) - gammaln(1 / n_models + held) + gammaln(1 / n_models)
    log_weights = log_marginals[:, None] + log_ratio[counts, np.arange(n_models)].sum(axis=2)
    run_marginals = logsumexp(log_weights, axis=1) - math.log(n_draws)
    run_weights, weights = softmax(run_marginals), softmax(log_weights, axis=1)

    n_families = partition.max() + 1
    family_counts = (counts + prior) @ np.eye(n_families)[partition]
    largest = rng.standard_gamma(family_counts).argmax(axis=2)
    exceedance = np.array([np.bincount(*run, n_families) for run in zip(largest, weights, strict=True)])
    expected = np.einsum("r,rd,rdf->f", run_weights, weights, family_counts)
    return Frequencies(
        expected / expected.sum(),
        np.minimum(run_weights @ exceedance, 1),
        float(logsumexp(run_marginals) - math.log(n_runs)),
        exceedance.std(axis=0, ddof=1) * math.sqrt(run_weights @ run_weights),
        float(run_marginals.std(ddof=1) / math.sqrt(n_runs)),
    )


def exact(
    evidence: np.ndarray, partitions: Sequence[np.ndarray], rng: np.random.Generator, jobs: int | None = None
) -> list[Frequencies]:
    """The posterior under each partition's prior. The result does not depend on the number of cores."""
    best = evidence.max(axis=1, keepdims=True)
    likelihood = np.ascontiguousarray(np.exp(evidence - best))
    with ThreadPoolExecutor(jobs) as pool:
        runs = list(pool.map(lambda stream: _run(likelihood, stream), rng.spawn(_RUNS)))
    log_marginals = np.array([log_marginal for log_marginal, _ in runs]) + best.sum()
    counts = np.array([draws for _, draws in runs])
    return [_under_partition(log_marginals, counts, partition, rng) for partition in partitions]
