import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

from tests.analysis.plain_models import three_choice_log_likelihood, wager_log_likelihood, wager_trials
from volteface.analysis import InputError, fit, simulate
from volteface.analysis.common.tables import read_result

REFERENCE = Path(__file__).parents[2] / "reference"


@pytest.fixture(scope="module")
def cohort():
    return pd.read_csv(REFERENCE / "wager_cohort.tsv", sep="\t", dtype={"participant": str})


@pytest.fixture(scope="module")
def fitted(cohort):
    return fit(cohort)


def test_evidence_matches_the_reference(fitted):
    reference = read_result(REFERENCE / "wager_evidence.tsv")
    both = fitted.evidence.merge(reference, on=["participant", "model"], suffixes=("", "_known"))
    assert len(both) == 324
    errors = both["log_evidence"] - both["log_evidence_known"]
    assert errors.abs().max() < 0.15
    assert both["log_evidence_se"].max() < 0.05
    assert 0.7 < (errors / np.hypot(both["log_evidence_se"], both["log_evidence_se_known"])).std() < 1.3
    assert (both["laplace_evidence"] - both["vba_free_energy"]).abs().median() < 0.3


def test_a_two_parameter_posterior_matches_a_grid(cohort, fitted):
    trials = wager_trials(cohort[cohort["participant"] == "002"])
    axis = np.linspace(-3.5, 2.5, 121)
    log_density = np.array(
        [
            [
                wager_log_likelihood(19, {"alpha0": special.expit(a), "beta0": math.exp(b)}, trials)
                for b in axis
            ]
            for a in axis
        ]
    ) + np.add.outer(stats.norm.logpdf(axis), stats.norm.logpdf(axis))
    evidence = fitted.evidence.query("participant == '002' and model == '19'").iloc[0]
    assert evidence["log_evidence"] == pytest.approx(
        special.logsumexp(log_density) + 2 * math.log(0.05), abs=0.05
    )
    assert 0 <= evidence["log_posterior"] - log_density.max() + 1e-3 < 0.05
    weights = special.softmax(log_density)
    rows = fitted.parameters.query("participant == '002' and model == '19'")
    for row, marginal, link in zip(
        rows.itertuples(), (weights.sum(1), weights.sum(0)), (special.expit, np.exp), strict=True
    ):
        mean = marginal @ link(axis)
        sd = math.sqrt(marginal @ (link(axis) - mean) ** 2)
        interval = link(np.interp([0.025, 0.975], marginal.cumsum(), axis + 0.025))
        assert (row.estimate, row.sd) == pytest.approx((mean, sd), abs=0.12 * sd)
        assert (row.low_95, row.high_95) == pytest.approx(tuple(interval), abs=0.3 * sd)


def test_kanen_evidence_matches_averaging_over_the_prior():
    trials = simulate("three-choice", people=1, seed=3).trials.head(30)
    rng, n = np.random.default_rng(0), 30_000
    draws = {
        "alpha": rng.beta(1.2, 1.2, n),
        "tau_reinforcement": rng.gamma(4.82, 1 / 0.88, n),
        "tau_stimulus": rng.normal(size=n),
    }
    played = list(zip(trials["choice"], trials["outcome"], strict=True))
    values = [three_choice_log_likelihood(p, played, "ABC") for p in pd.DataFrame(draws).to_dict("records")]
    found = fit(trials, models=2, options=3).evidence["log_evidence"].item()
    assert found == pytest.approx(special.logsumexp(values) - math.log(n), abs=0.08)


def test_the_optimum_on_jumps_is_as_good_as_a_global_search(cohort, fitted):
    trials, names = (
        wager_trials(cohort[cohort["participant"] == "004"]),
        ["alpha0", "beta0", "gamma", "kappa_a"],
    )

    def cost(x):
        p = dict(zip(names, special.expit(x).tolist(), strict=True)) | {"beta0": math.exp(x[1])}
        return -wager_log_likelihood(24, p, trials) + x @ x / 2 + 2 * math.log(2 * math.pi)

    best = -optimize.differential_evolution(cost, [(-3, 3)] * 4, seed=0, tol=1e-4, popsize=10).fun
    row = fitted.evidence.query("participant == '004' and model == '24'").iloc[0]
    peak = fitted.parameters.query("participant == '004' and model == '24'").set_index("parameter")["map"]
    assert row["log_posterior"] > best - 0.1
    assert row["log_likelihood"] == pytest.approx(wager_log_likelihood(24, peak.to_dict(), trials), abs=1e-6)


def test_only_what_the_task_cannot_pin_down_is_mostly_prior(fitted):
    shares = fitted.parameters.query("model == '26'").groupby("parameter")["mostly_prior"].mean()
    assert shares["beta0"] == 0
    assert shares["kappa_b"] == 1


def test_a_session_gets_the_same_result_alone_and_with_any_number_of_jobs(cohort, fitted):
    alone = fit(cohort[cohort["participant"] == "007"], models=26, jobs=1).evidence
    together = fitted.evidence.query("participant == '007' and model == '26'").reset_index(drop=True)
    pd.testing.assert_frame_equal(alone, together)


def test_baselines_have_their_closed_forms():
    trials = simulate("three-choice", people=1, seed=1).trials
    evidence = fit(trials, models="baselines", options=3).evidence.set_index("model")["log_evidence"]
    assert evidence["chance"] == pytest.approx(-80 * math.log(3))
    stayed, won = (trials["choice"] == trials["choice"].shift(-1))[:-1], (trials["outcome"] == 1)[:-1]
    expected = -math.log(3) - (~stayed).sum() * math.log(2)
    for after in (won, ~won):
        expected += special.betaln(
            1.2 + (stayed & after).sum(), 1.2 + (~stayed & after).sum()
        ) - special.betaln(1.2, 1.2)
    assert evidence["wsls"] == pytest.approx(expected, abs=0.06)
    assert fit(trials, models="chance").parameters.empty


def test_models_that_cannot_apply_are_left_out_with_the_reason(cohort):
    table = cohort[cohort["participant"] == "001"].drop(columns="good_cue").dropna()
    table = table.assign(outcome=(table["outcome"] > 0).astype(int), cue=np.resize(list("XYZ"), len(table)))
    result = fit(table)
    assert result.evidence["model"].tolist() == [str(number) for number in range(10, 19)]
    assert any("1, 2, 3" in note and "amounts" in note for note in result.notes)
    assert any("19, 20" in note and "exactly 2 cues" in note for note in result.notes)
    with pytest.raises(InputError, match="No model applies"):
        fit(table, models=26)


def test_a_tight_prior_holds_its_parameter(cohort):
    one = cohort[cohort["participant"] == "001"]
    rows = fit(one, models=19, priors="alpha0=normal(2, 0.01)").parameters.set_index("parameter")
    assert rows.loc["alpha0", "estimate"] == pytest.approx(special.expit(2), abs=0.005)
    for text, cause in (
        ("alpha=normal(0,1)", "none of: alpha0"),
        ("beta0=beta(2,2)", "no prior for"),
        ("beta0=wide", "Write normal"),
        ("beta0=gamma(0,1)", "above 0"),
    ):
        with pytest.raises(InputError, match=cause):
            fit(one, models=19, priors=text)
