"""`behaviour` as a whole: covariates, fitted parameters, odd designs and the command."""

import numpy as np
import pandas as pd
import pytest
import typer
from scipy import stats
from statsmodels.stats.multitest import multipletests
from typer.testing import CliRunner

from tests.analysis.loading_samples import csv, three_choice_table, wager_table, write
from volteface.analysis import InputError, behaviour, load
from volteface.analysis.cli import describing
from volteface.analysis.common.tables import read_result, write_table

TABLE = wager_table(n_people=12, n=120)
PEOPLE = pd.DataFrame(
    {
        "participant": TABLE["participant"].unique(),
        "group": ["HC"] * 4 + ["FEP"] * 8,
        "dose": [np.nan] * 4 + [0, 0, 5, 1, 9, 4, 2, 7],
        "sex": ["f", "m"] * 6,
    }
)


def test_covariates_are_tested_within_each_group():
    result = behaviour(TABLE, participants=PEOPLE)
    accuracy = result.measures["accuracy"].to_numpy()
    tests = result.tests.query("measure == 'accuracy'").set_index(["effect", "among"])
    assert tests.loc[("dose", "group FEP"), "estimate"] == pytest.approx(
        stats.spearmanr(PEOPLE["dose"][4:], accuracy[4:])[0]
    )
    welch = stats.ttest_ind(accuracy[5::2], accuracy[4::2], equal_var=False)
    assert tests.loc[("sex", "group FEP"), "p"] == pytest.approx(welch.pvalue)
    exploratory = result.tests[result.tests["effect"].isin(["dose", "sex"])]
    assert set(exploratory["among"]) == {"group HC", "group FEP"}
    np.testing.assert_allclose(exploratory["p_adjusted"], multipletests(exploratory["p"], method="holm")[1])


def test_a_subset_and_a_split_at_the_median():
    result = behaviour(TABLE, participants=PEOPLE, split="Dose", subset=["dose>0", "group=fep"])
    row = result.tests.query("measure == 'accuracy' and effect == 'dose'").iloc[0]
    assert list(row[["n", "level", "reference"]]) == [6, "above 4.5", "up to 4.5"]
    assert "sex" not in set(result.tests["effect"])


@pytest.mark.parametrize(
    "options, message",
    [
        ({"correlate": "age"}, "no column 'age'"),
        ({"correlate": "sex"}, "sex of participant 001 is 'f', not a number"),
        ({"subset": "sex=x"}, "values of sex are f, m"),
        ({"subset": "dose>99"}, "nobody"),
        ({"subset": "dose"}, "not a filter"),
        ({"model": 26}, "needs --fit"),
        ({"perseveration": "all"}, "repeats or whole-runs"),
        (
            {"correlate": "dose", "participants": PEOPLE.assign(dose=["1,200"] + ["300"] * 11)},
            "decimals or thousands",
        ),
    ],
)
def test_a_wrong_request_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        behaviour(TABLE, **{"participants": PEOPLE} | options)


def test_the_winning_models_parameters_are_tested_with_correction(tmp_path):
    sessions = load(TABLE).sessions.drop(columns="source")
    evidence = sessions.merge(
        pd.DataFrame({"model": ["1", "26"], "log_evidence": [-90.0, -80.0]}), how="cross"
    )
    parameters = evidence.merge(pd.DataFrame({"parameter": ["alpha0", "beta0", "gamma"]}), how="cross")
    parameters["estimate"] = np.random.default_rng(0).normal(size=len(parameters))
    write_table(evidence, tmp_path / "evidence.tsv")
    write_table(parameters, tmp_path / "parameters.tsv")
    result = behaviour(TABLE, participants=PEOPLE[["participant", "group"]], fit=tmp_path)
    tests = result.tests.query("analysis == 'model 26'")
    beta = parameters.query("model == '26' and parameter == 'beta0'")["estimate"].to_numpy()
    assert tests["measure"].tolist() == ["alpha0", "beta0", "gamma"]
    assert tests["estimate"].iloc[1] == pytest.approx(beta[4:].mean() - beta[:4].mean())
    np.testing.assert_allclose(tests["p_adjusted"], multipletests(tests["p"], method="holm")[1])
    assert behaviour(TABLE, fit=tmp_path, model=1).model == "1"
    with pytest.raises(InputError, match="no parameters of model 5"):
        behaviour(TABLE, fit=tmp_path, model=5)
    with pytest.raises(InputError, match="other data"):
        behaviour(wager_table(), fit=tmp_path)


def test_counts_from_sessions_of_different_lengths_are_tested_per_trial():
    table = three_choice_table()
    result = behaviour(table[(table["trial"] < 30) | (table["condition"] == "placebo")])
    rates = (
        result.measures.assign(rate=lambda m: m["correct_reversal"] / m["trials_reversal"])
        .groupby("condition")["rate"]
        .mean()
    )
    tests = result.tests.set_index("measure")
    assert "correct_reversal" not in tests.index
    assert tests.loc["correct_reversal_per_trial", "estimate"] == pytest.approx(
        rates["drug"] - rates["placebo"]
    )


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(20))
def test_tiny_and_ragged_designs_give_sound_tests_or_none(seed):
    rng = np.random.default_rng(seed)
    people = [f"p{number}" for number in range(rng.integers(1, 9))]
    table = three_choice_table(
        people, list("abc")[: rng.integers(1, 4)], n=int(rng.choice([2, 4, 12])), seed=seed
    )
    table = table[((table.groupby(["participant", "condition"]).ngroup() + 1) % rng.integers(2, 9)) > 0]
    listed = pd.DataFrame(
        {"participant": people, "group": rng.choice(list("xyz")[: rng.integers(1, 4)], len(people))}
    )
    result = behaviour(table, options=3, participants=listed.assign(age=rng.integers(20, 24, len(people))))
    assert result.tests["p"].between(0, 1).all()
    assert np.isfinite(result.tests["effect_size"].astype(float)).all()
    assert (result.tests["n"] <= len(people)).all()
    assert result.summary()


def test_the_command_prints_what_it_understood_and_saves_text_as_text(tmp_path):
    app = typer.Typer()
    app.command()(describing.behaviour)
    trials = write(tmp_path, csv(TABLE.rename(columns={"choice": "bet"})))
    people = write(tmp_path, csv(PEOPLE.assign(group=["=1+1"] * 6 + ["[/bold]"] * 6)), "people.csv")
    arguments = [
        trials,
        "--participants",
        people,
        "--columns",
        "choice=bet",
        "--exclude",
        "003=ill",
        "--out",
        tmp_path,
    ]
    run = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert "11 people" in run.output
    assert "[/bold] (6 people)" in run.output
    assert "\t'=1+1\t" in (tmp_path / "measures.tsv").read_text()
    assert read_result(tmp_path / "exclusions.tsv")[["participant", "reason"]].to_numpy().tolist() == [
        ["003", "ill"]
    ]
    assert set(read_result(tmp_path / "tests.tsv")["origin"]) == {"people"}
    with pytest.raises(InputError, match="is an input"):
        behaviour(TABLE, tmp_path, exclude=tmp_path / "exclusions.tsv")
