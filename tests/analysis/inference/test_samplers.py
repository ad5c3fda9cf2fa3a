"""Each sampler and estimator of evidence against another that shares none of its moves."""

import numpy as np
import pytest
from scipy import special, stats

from tests.analysis.plain_models import wager_log_likelihood, wager_trials
from volteface.analysis import hierarchy, load, simulate
from volteface.analysis.data.design import CELL_MEANS, design_of
from volteface.analysis.inference.hierarchy.density import log_densities, log_density, n_rows
from volteface.analysis.inference.scoring.bridge import bridge_sample
from volteface.analysis.kernels.likelihood import Likelihood
from volteface.analysis.kernels.programs import Order
from volteface.analysis.models.coding import code_trials
from volteface.analysis.models.priors import normal
from volteface.analysis.tasks import paradigm_of
from volteface.analysis.workflows.fitting import estimate
from volteface.analysis.workflows.pooling import sampling
from volteface.analysis.workflows.pooling.evidence import add_evidence
from volteface.analysis.workflows.pooling.specification import Specification

pytestmark = pytest.mark.slow


def specify(trials, model, name="multilevel"):
    cohort = load(trials)
    likelihood = Likelihood(
        paradigm_of(cohort.task).models.choose(model)[0], code_trials(cohort), name == "multilevel"
    )
    return Specification(name, "all", likelihood, design_of(cohort, None), {})


@pytest.fixture(scope="module")
def repeated():
    trials = simulate("three-choice", model=2, people="a=4,b=3", conditions="x,y", seed=2).trials
    return trials[~((trials["participant"] == "002") & (trials["condition"] == "y"))]


def doses(n):
    """Not centred, so that the slope is entangled with every cell's mean. Some rows are a term short."""
    return np.arange(n) * 1.5 % 2.2


@pytest.fixture(params=[False, True], ids=["cells", "slope"])
def sloped(request, monkeypatch):
    """Gives every fit a slope that all sessions share, and each column a prior of its own."""

    def matrix(fit):
        return fit.design.matrix(f"{CELL_MEANS} + dose", dose=doses(len(fit.design.cell)))

    def column_priors(fit):
        assert fit.matrix.columns[0] == "dose"
        cells = [normal(0.3 * at, 1.5 - 0.3 * at) for at in range(len(fit.design.cells))]
        return [[prior] * len(fit.model.parameters) for prior in (normal(-0.6, 0.5), *cells)]

    if request.param:
        monkeypatch.setattr(Specification, "matrix", property(matrix))
        monkeypatch.setattr(Specification, "column_priors", property(column_priors))
    return request.param


@pytest.mark.parametrize("name", ["published", "multilevel"])
def test_the_gradient_matches_finite_differences(repeated, name, sloped):
    fit = specify(repeated, 3, name)
    arguments = fit.structure, fit.likelihood.block_kernel(Order.GRADIENT), fit.blocks
    position = np.random.default_rng(0).normal(-0.5, 0.5, (n_rows(fit.structure), 4))
    gradient = np.empty_like(position)
    log_density(*arguments, position, gradient)
    steps = 0.003 * np.eye(position.size).reshape(-1, *position.shape)
    expected = (
        log_densities(*arguments, position + steps) - log_densities(*arguments, position - steps)
    ) / 0.006
    assert gradient.ravel() == pytest.approx(expected, abs=0.05, rel=0.01)


@pytest.fixture(params=["Metropolis", "Metropolis with leaps"])
def sampler(request, monkeypatch):
    def with_one_odd_session(*arguments):
        found = estimate(*arguments)
        found.wide_search[0] = True
        return found

    if "leaps" in request.param:
        monkeypatch.setattr(sampling, "estimate", with_one_odd_session)
    return request.param


def test_metropolis_agrees_with_nuts(repeated, sampler, sloped):
    fit = specify(repeated, 2)
    nuts, attempt = sampling.sample(fit, 0, 2)
    add_evidence(nuts.report, fit, attempt, 0, 2)
    coefficients = attempt.positions[:, :, : len(fit.matrix.columns)]
    # Calling a smooth parameter rough sends the fit through every move that a wager model takes.
    vars(fit.likelihood)["rough"] = np.array([True, False, False])
    metropolis, attempt = sampling.sample(fit, 0, 2)
    add_evidence(metropolis.report, fit, attempt, 0, 2)
    assert (nuts.report.sampler, metropolis.report.sampler) == ("NUTS", sampler)
    assert metropolis.report.log_marginal_likelihood == pytest.approx(
        nuts.report.log_marginal_likelihood, abs=0.4
    )
    assert nuts.report.converged and metropolis.report.converged
    for one, other in (
        (coefficients, attempt.positions[:, :, : len(fit.matrix.columns)]),
        (nuts.means, metropolis.means),
        (nuts.sds, metropolis.sds),
        (nuts.sessions, metropolis.sessions),
    ):
        assert (np.abs(one.mean((0, 1)) - other.mean((0, 1))) < 0.2 * one.std((0, 1))).all()
        assert other.std((0, 1)) == pytest.approx(one.std((0, 1)), rel=0.2)


def test_integrating_people_out_agrees_with_bridge_sampling(repeated, sloped):
    """In this many dimensions one bridge has an error of 0.25, so five are averaged."""
    fit, differences = specify(repeated, 2), []
    arguments = fit.structure, fit.likelihood.block_kernel(Order.GRADIENT), fit.blocks
    shape = n_rows(fit.structure), 3
    for seed in range(5):
        posterior, attempt = sampling.sample(fit, seed, 2)
        add_evidence(posterior.report, fit, attempt, seed, 2)
        bridged, _ = bridge_sample(
            attempt.positions.reshape(*attempt.positions.shape[:2], -1),
            lambda at: log_densities(*arguments, at.reshape(-1, *shape)),
            np.random.default_rng(seed),
        )
        differences.append(posterior.report.log_marginal_likelihood - bridged)
    assert abs(np.mean(differences)) < 0.4


def test_a_likelihood_with_jumps_matches_brute_force_from_the_prior(sampler, sloped):
    trials = simulate("wager", people=2, model=24, seed=4).trials.query("trial <= 14")
    result = hierarchy(trials, models=24)
    rng, n = np.random.default_rng(0), 60_000
    means, sds = rng.normal(0, 1.5, (n, 4)), np.abs(rng.normal(size=(n, 4)))
    log_weights, slopes = np.zeros(n), np.random.default_rng(1).normal(-0.6, 0.5, (n, 4)) * sloped
    for dose, (_, own) in zip(doses(2), trials.groupby("participant"), strict=True):
        linked, played = means + dose * slopes + sds * rng.normal(size=(n, 4)), wager_trials(own)
        values = np.where([False, True, False, False], np.exp(linked), special.expit(linked)).tolist()
        names = ["alpha0", "beta0", "gamma", "kappa_a"]
        log_weights += [wager_log_likelihood(24, dict(zip(names, p, strict=True)), played) for p in values]
    weights, posterior = special.softmax(log_weights), result.draws["multilevel", "24", "all"]
    assert posterior.report.sampler == sampler
    assert ("another --seed" in " ".join(result.notes)) == ("leaps" in sampler)
    means += doses(2).mean() * slopes
    found = special.logit(posterior.means[..., 0, [0, 2, 3]]).mean((0, 1))
    assert found == pytest.approx(weights @ means[:, [0, 2, 3]], abs=0.2)
    assert np.log(posterior.means[..., 1]).mean() == pytest.approx(weights @ means[:, 1], abs=0.15)
    assert posterior.sds.mean((0, 1, 2)) == pytest.approx(weights @ sds, abs=0.1)
    evidence = result.model_comparison.iloc[0]
    assert evidence["log_marginal_likelihood"] == pytest.approx(
        special.logsumexp(log_weights) - np.log(n), abs=0.2
    )


def test_a_slope_that_has_not_mixed_fails_the_fit(repeated):
    fit = specify(repeated, 2)
    centred = doses(len(fit.design.cell)) - doses(len(fit.design.cell)).mean()
    vars(fit)["matrix"] = fit.design.matrix(f"{CELL_MEANS} + dose", dose=centred)
    positions = np.random.default_rng(0).normal(size=(4, 500, n_rows(fit.structure), 3))
    positions[0, :, fit.matrix.columns.index("dose")] += 0.6
    attempt = sampling.Attempt("NUTS", positions, np.zeros((4, 500), int))
    verdict = sampling._assess(fit, attempt, 1).report.verdict
    assert verdict.startswith("did not converge: R-hat of a coefficient")


def test_leaving_a_person_out_is_the_ratio_of_two_marginal_likelihoods():
    trials = simulate("three-choice", model=2, people=12, seed=5).trials
    options = {"models": 2, "hierarchy": "multilevel", "phase": "all"}
    everyone = hierarchy(trials, **options).draws["multilevel", "2", "all"].report
    person = int(np.argmin(everyone.pareto_k))
    others = hierarchy(trials[trials["participant"] != f"{person + 1:03}"], **options).model_comparison
    expected = everyone.log_marginal_likelihood - others["log_marginal_likelihood"].item()
    assert everyone.elpd_loo[person] == pytest.approx(expected, abs=0.3)


def test_pooling_finds_a_shift_in_temperature_and_marks_what_is_mostly_prior():
    played = simulate("wager", people="HC=10,FEP=10", means={"FEP:beta0": 1.5}, sd_people=0.3, seed=1)
    result = hierarchy(played.trials, evidence=False)
    contrasts = result.contrasts.set_index("parameter")
    assert contrasts.loc["beta0", "contrast"] == "FEP - HC"
    assert contrasts.loc["beta0", "claimed"]
    assert contrasts.loc["beta0", "hdi_99_low"] < 1 < contrasts.loc["beta0", "hdi_99_high"]
    assert contrasts["mostly_prior"][["beta0", "kappa_b"]].tolist() == [False, True]
    estimates, truth = (
        table.query("parameter == 'beta0'") for table in (result.session_parameters, played.truth)
    )
    assert stats.pearsonr(estimates["estimate"], truth["value"]).statistic > 0.85
