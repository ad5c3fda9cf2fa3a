"""The measures against plain loops over each session."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from tests.analysis.loading_samples import three_choice_table, wager_table
from volteface.analysis import behaviour, load
from volteface.analysis.workflows.behavioural import session_measures


def mean(values):
    return np.mean(values) if values else np.nan


def sessions(table, measures, keys):
    for row in measures.to_dict("records"):
        own = table[(table[keys] == [row[key] for key in keys]).all(axis=1)]
        yield row, list(own.dropna(subset="choice").itertuples())


@pytest.mark.parametrize("seed", range(4))
def test_three_choice_measures(seed):
    table = three_choice_table(n=80, seed=seed, missed=0.1 * seed)
    for row, played in sessions(table, session_measures(load(table)), ["participant", "condition"]):
        pairs = list(pairwise(played))
        expected = {
            "win_stay": mean([a.choice == b.choice for a, b in pairs if a.outcome == 1]),
            "lose_stay": mean([a.choice == b.choice for a, b in pairs if a.outcome == 0]),
            "perseverative_errors": sum(b.trial >= 42 and a.role == b.role == "rewarded" for a, b in pairs),
            "correct_acquisition": sum(t.trial <= 40 and t.role == "rewarded" for t in played),
            "correct_reversal": sum(t.trial > 40 and t.role == "punished" for t in played),
            "reversal_neutral": sum(t.trial > 40 and t.role == "neutral" for t in played),
            "median_response_time": np.median([t.response_time for t in played]),
        }
        assert {name: row[name] for name in expected} == pytest.approx(expected)


def test_both_ways_to_count_perseveration():
    choices = list("ABAA" + "AABABAAA")
    roles = ["rewarded" if choice == "A" else "punished" for choice in choices]
    table = pd.DataFrame(
        {"choice": choices, "role": roles, "outcome": 1, "phase": ["acquisition"] * 4 + ["reversal"] * 8}
    )
    assert session_measures(load(table))["perseverative_errors"][0] == 3
    assert session_measures(load(table), "whole-runs")["perseverative_errors"][0] == 4
    assert np.isnan(session_measures(load(table[:4]))["perseverative_errors"][0])


def test_staying_is_not_counted_across_a_restart():
    table = pd.DataFrame({"subjID": 1, "block": [1, 1, 2, 2], "choice": [1, 1, 2, 2], "outcome": 1})
    assert session_measures(load(table))["win_stay"][0] == 1


def test_wager_measures():
    table = wager_table(n_people=6, n=240)

    def correct(trial):
        return trial.choice == ("risky" if trial.cue == trial.good_cue else "less_risky")

    def shifted(a, b):
        return a.choice != b.choice if a.cue == b.cue else a.choice == b.choice

    for row, played in sessions(table, session_measures(load(table)), ["participant"]):
        assert row["accuracy"] == pytest.approx(mean([correct(trial) for trial in played]))
        assert row["risky_proportion"] == pytest.approx(mean([trial.choice == "risky" for trial in played]))
        for made, was_correct in (("correct", True), ("incorrect", False)):
            for felt, outcomes in (("desirable", (1, -0.1)), ("undesirable", (-1, 0.1))):
                after = [
                    shifted(a, b)
                    for a, b in pairwise(played)
                    if correct(a) == was_correct and a.outcome in outcomes
                ]
                assert row[f"shift_{made}_{felt}"] == pytest.approx(mean(after), nan_ok=True)


def test_what_needs_an_absent_column_is_left_out_with_the_reason():
    three_cues = wager_table().assign(cue=["A", "B", "C"] * 60)
    for table, absent, reason in (
        (three_choice_table().drop(columns="role"), "perseverative_errors", "no role column"),
        (wager_table().drop(columns="good_cue"), "accuracy", "no good_cue column"),
        (three_cues, "shift_desirable", "over two cues"),
    ):
        result = behaviour(table)
        assert absent not in result.measures
        assert reason in " ".join(result.notes)


def test_people_who_did_not_do_the_task_are_flagged_and_kept():
    table = wager_table()
    table.loc[:59, ["choice", "outcome"]] = ["risky", 1.0]
    table.loc[60:89, ["choice", "outcome"]] = None
    flags = behaviour(table).measures["flag"].fillna("").tolist()
    assert flags[0] == "one choice throughout (100%)"
    assert flags[1].startswith("many misses")
    assert flags[2] == ""
