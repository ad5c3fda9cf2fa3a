"""Our estimators against ArviZ, SciPy and closed forms."""

import math

import arviz
import numpy as np
import pytest
from scipy import signal, stats

from volteface.analysis.inference.numerics import prior_terms
from volteface.analysis.inference.scoring import diagnostics
from volteface.analysis.inference.scoring.bridge import bridge_sample
from volteface.analysis.models import priors


@pytest.mark.parametrize("oddity", ["none", "skew", "stray chain", "ties"])
def test_diagnostics_match_arviz(oddity):
    draws = signal.lfilter([1], [1, -0.6], np.random.default_rng(1).normal(size=(4, 1501)))
    draws = {
        "none": draws,
        "skew": np.exp(draws),
        "stray chain": draws + np.c_[[0, 0, 0, 0.3]],
        "ties": draws.round(1),
    }[oddity]
    ours = draws[..., None]
    assert diagnostics.r_hat(ours)[0] == pytest.approx(arviz.rhat(draws), abs=1e-6)
    assert diagnostics.ess(ours, "bulk")[0] == pytest.approx(arviz.ess(draws, method="bulk"), rel=0.01)
    assert diagnostics.ess(ours, "tail")[0] == pytest.approx(
        arviz.ess(draws, method="tail", prob=(0.05, 0.95)), rel=0.01
    )
    assert diagnostics.hdi(draws, 0.95) == pytest.approx(tuple(arviz.hdi(draws.ravel(), prob=0.95)))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", ["rank", "split"])
def test_a_constant_has_converged_but_chains_stuck_apart_have_not(method):
    draws = np.zeros((4, 100, 2))
    draws[0, :, 1] = 1
    constant, apart = diagnostics.r_hat(draws, method)
    assert constant == 1
    assert apart > 2


def test_psis_takes_a_constant_likelihood_and_flags_one_ruled_by_a_few_draws():
    log_likelihoods = np.full((400, 2), -3.0)
    log_likelihoods[:2, 1] = -2000, -2001
    densities, shapes = diagnostics.leave_one_out(log_likelihoods)
    assert (densities[0], shapes[0]) == pytest.approx((-3, 0))
    assert shapes[1] > 1


def test_psis_matches_exact_leave_one_out():
    rng = np.random.default_rng(0)
    data = np.append(rng.normal(size=19), 4.0)
    log_likelihoods = stats.norm.logpdf(data, rng.normal(data.mean(), 20**-0.5, (4096, 1)))
    densities, shapes = diagnostics.leave_one_out(log_likelihoods)
    assert shapes.argmax() == 19
    assert densities == pytest.approx(
        stats.norm.logpdf(data, (data.sum() - data) / 19, math.sqrt(20 / 19)), abs=0.05
    )


def test_bridge_sampling_matches_a_closed_form_within_its_stated_error():
    """Poisson counts with gamma priors, on the log scale, where the posterior is skewed."""
    counts = np.array([0, 1, 1, 2, 3, 5, 8, 13, 0, 2])

    def log_density(x):
        return (stats.poisson.logpmf(counts, np.exp(x)) + stats.gamma.logpdf(np.exp(x), 2, scale=2) + x).sum(
            axis=1
        )

    exact, scores = stats.nbinom.logpmf(counts, 2, 1 / 3).sum(), []
    for seed in range(30):
        rng = np.random.default_rng(seed)
        estimate, error = bridge_sample(
            np.log(rng.gamma(2 + counts, 1 / 1.5, (4, 500, 10))), log_density, rng
        )
        assert estimate == pytest.approx(exact, abs=0.05)
        scores.append((estimate - exact) / error)
    assert 0.6 < math.sqrt(np.mean(np.square(scores))) < 1.5


@pytest.mark.parametrize(
    ("prior", "link", "known"),
    [
        (priors.normal(0.5, 2), priors.Link.IDENTITY, stats.norm(0.5, 2)),
        (priors.beta(1.2, 3), priors.Link.LOGIT, stats.beta(1.2, 3)),
        (priors.gamma(4.82, 0.88), priors.Link.LOG, stats.gamma(4.82, scale=1 / 0.88)),
        (priors.half_normal(0.7), priors.Link.LOG, stats.halfnorm(scale=0.7)),
    ],
)
def test_priors_match_scipy_on_the_link_scale(prior, link, known):
    def density(x, step=1e-5):
        return known.logpdf(link.natural(x)) + math.log(
            (link.natural(x + step) - link.natural(x - step)) / (2 * step)
        )

    for x in (-2.0, 0.3, 1.1):
        below, at, above = (density(x + step) for step in (-0.01, 0, 0.01))
        expected = at, (above - below) / 0.02, (2 * at - above - below) / 1e-4
        assert prior_terms(np.array([prior.row()]), 0, x) == pytest.approx(expected, rel=1e-3, abs=1e-4)
    assert stats.kstest(link.natural(prior.draw(np.random.default_rng(0), 2000)), known.cdf).pvalue > 0.01
