import numpy as np
import pandas as pd
import pytest
from scipy import special

from volteface.analysis import InputError, load, simulate
from volteface.analysis.kernels.likelihood import Likelihood
from volteface.analysis.models.coding import code_trials
from volteface.analysis.tasks import paradigm_of


@pytest.mark.parametrize(
    ("task", "model"), [("three-choice", 3), ("wager", 8), ("wager", 22), ("wager", "wsls")]
)
def test_players_follow_the_likelihood(task, model):
    """At the true parameters, scores have a mean of zero."""
    played = simulate(task, model=model, people=150, miss_rate=0.05, seed=1)
    likelihood = Likelihood(
        paradigm_of(task).models.choose(model)[0],
        code_trials(load(played.trials, options=3 - (task == "wager"))),
        linked=False,
    )
    truths = [
        dict(zip(own["parameter"], own["value"], strict=True))
        for _, own in played.truth.groupby("participant")
    ]
    scores = np.array([likelihood.at(session, truth)[1] for session, truth in enumerate(truths)])
    assert np.abs(scores.mean(axis=0) / scores.std(axis=0) * np.sqrt(150)).max() < 3.5
    assert played.trials["choice"].isna().mean() == pytest.approx(0.05, abs=0.01)


def test_means_and_variation_are_as_asked():
    truth = simulate(
        "three-choice",
        model=2,
        people="a=200,b=200",
        conditions="x,y",
        means="alpha=0.2,b:alpha=0.6,b:y:alpha=0.9",
        sd_people=0.5,
        sd_sessions="0,alpha=0.3",
    ).truth
    alpha = truth[truth["parameter"] == "alpha"]
    wide = special.logit(alpha.pivot_table("value", ["group", "participant"], "condition"))
    assert special.expit(wide.groupby("group").mean()).to_numpy() == pytest.approx(
        np.array([[0.2, 0.2], [0.6, 0.9]]), abs=0.025
    )
    assert wide.loc["a"].cov().to_numpy() == pytest.approx(np.array([[0.34, 0.25], [0.25, 0.34]]), abs=0.08)
    assert alpha.groupby(["group", "session", "condition"]).size().tolist() == [100] * 8


@pytest.mark.parametrize("task", ["three-choice", "wager"])
def test_the_written_dataset_holds_the_same_trials_and_is_marked(task, tmp_path):
    options = {"people": "HC=2,FEP=1", "conditions": "placebo,drug", "miss_rate": 0.05, "seed": 2}
    written = simulate(task, tmp_path / "data", **options)
    pd.testing.assert_frame_equal(written.trials, simulate(task, **options).trials)
    stored, direct = load(tmp_path / "data"), load(written.trials)
    assert stored.origin == direct.origin == "simulated"
    pd.testing.assert_frame_equal(stored.trials[direct.trials.columns], direct.trials, check_dtype=False)
    assert stored.records[0].simulation["parameters"] == dict(
        written.truth.query("participant == '001' and session == '1'")[["parameter", "value"]].to_numpy()
    )
    with pytest.raises(InputError, match="not empty"):
        simulate(task, tmp_path / "data")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"means": "alpha0=1.2"}, "alpha0 at 1.2"),
        ({"means": "drug:alpha0=0.2"}, "'drug'"),
        ({"means": "alpha0=0,2"}, "decimals as 0.5"),
        ({"people": "0"}, "whole number"),
        ({"people": 10**7}, "more than"),
        ({"sd_people": "wide"}, "not a number"),
        ({"miss_rate": 1}, "below 1"),
        ({"model": "1-3"}, "one model"),
    ],
)
def test_bad_settings_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        simulate("wager", **options)
