"""Every rule of both tasks, over seeds and odd players."""

from collections import Counter, defaultdict
from itertools import cycle, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, chisquare

from volteface.config import Study, load_study
from volteface.experiment.tasks import create_task

from .helpers import seeded

THREE, WAGER = load_study("three-choice"), load_study("wager")
seeds = st.integers(0, 2**40)


def players(options, trials):
    """Those who never switch, never respond, wake up late, or do anything at all."""
    anything = st.sampled_from([*options, None])
    late = st.builds(lambda n, a, b: [a] * n + [b] * trials, st.integers(0, trials), anything, anything)
    return anything.map(lambda choice: [choice]) | late | st.lists(anything, min_size=1, max_size=trials)


def played(study, seed, choices):
    task, choices, trials = create_task(study, seed), cycle(choices), []
    while not task.finished:
        trials.append(task.trial)
        task.play(next(choices))
    return task, trials


@seeded
@given(seeds, players("ABC", 80))
def test_three_choice_rules(seed, choices):
    task, trials = played(THREE, seed, choices)
    rows = task.history
    assert [row["trial"] for row in rows] == list(range(1, 81))
    assert [row["phase"] for row in rows] == ["acquisition"] * 40 + ["reversal"] * 40
    assert all(len(set(t.locations)) == 3 and set(t.locations) <= {0, 1, 2, 3} for t in trials)
    assert all(row["outcome"] is None and row["role"] is None for row in rows if row["choice"] is None)

    answered = [row for row in rows if row["choice"]]
    assert not answered or answered[0]["outcome"] == 1
    in_order = list(dict.fromkeys(row["choice"] for row in answered))
    roles = dict(zip(in_order, ("rewarded", "punished", "neutral"), strict=False))
    assert all(row["role"] == roles[row["choice"]] for row in answered)
    assert roles.items() <= task.roles.items()
    assert sorted(task.roles.values()) == ["neutral", "punished", "rewarded"]

    wins_in_eight = {"acquisition": {"rewarded": 6, "neutral": 4, "punished": 2}}
    wins_in_eight["reversal"] = {"rewarded": 2, "neutral": 4, "punished": 6}
    lists = defaultdict(list)
    for row in answered:
        lists[row["phase"], row["role"]].append(row["outcome"])
    for (phase, role), outcomes in lists.items():
        for start in range(0, len(outcomes) - 7, 8):
            assert sum(outcomes[start : start + 8]) == wins_in_eight[phase][role]


@seeded
@given(seeds, players("ABC", 80))
def test_feedback_is_indexed_by_how_often_a_stimulus_was_chosen(seed, choices):
    def of_first(task):
        return [r["outcome"] for r in task.history if r["role"] == "rewarded" and r["phase"] == "acquisition"]

    wandering, steady = of_first(played(THREE, seed, choices)[0]), of_first(played(THREE, seed, "A")[0])
    assert wandering == steady[: len(wandering)]


def test_locations_and_unchosen_roles_come_evenly_from_the_seed():
    runs = [played(THREE, seed, "A") for seed in range(100)]
    arrangements = Counter(trial.locations for _, trials in runs for trial in trials)
    assert len(arrangements) == 24 and chisquare(list(arrangements.values())).pvalue > 0.001
    assert 30 < sum(task.roles["B"] == "punished" for task, _ in runs) < 70


def test_three_choice_independent_draws():
    study = Study.model_validate({"task": "three-choice", "design": {"schedule": "independent"}})
    sessions = [[row["outcome"] for row in played(study, seed, "A")[0].history] for seed in range(200)]
    assert all(outcomes[0] == 1 for outcomes in sessions)
    assert binomtest(sum(sum(s[1:40]) for s in sessions), 200 * 39, 0.75).pvalue > 0.001
    assert binomtest(sum(sum(s[40:]) for s in sessions), 200 * 40, 0.25).pvalue > 0.001
    assert len({sum(s[40:48]) for s in sessions}) > 3


@seeded
@given(seeds, players(("risky", "less_risky"), 240))
def test_wager_rules(seed, choices):
    rows = played(WAGER, seed, choices)[0].history
    bold = played(WAGER, seed, ["risky"])[0].history
    assert [row["trial"] for row in rows] == list(range(1, 241))
    assert [b["trial"] for a, b in pairwise(rows) if a["good_cue"] != b["good_cue"]] == [61, 121, 181]
    for row, same_trial in zip(rows, bold, strict=True):
        assert row["cue"] == same_trial["cue"]
        stake = {"risky": 1.0, "less_risky": 0.1}.get(row["choice"])
        assert row["outcome"] == (stake and stake * same_trial["outcome"])
    for start in range(0, 240, 60):
        kinds = Counter((row["cue"] == row["good_cue"], row["outcome"]) for row in bold[start : start + 60])
        assert kinds == {(True, 1): 24, (True, -1): 6, (False, 1): 6, (False, -1): 24}


def test_wager_independent_draws():
    study = Study.model_validate({"task": "wager", "design": {"schedule": "independent"}})
    sessions = [played(study, seed, ["risky"])[0].history for seed in range(60)]
    rows = [row for session in sessions for row in session]
    assert binomtest(sum(row["cue"] == "A" for row in rows), len(rows)).pvalue > 0.001
    for good, chance in ((True, 0.8), (False, 0.2)):
        wins = [row["outcome"] > 0 for row in rows if (row["cue"] == row["good_cue"]) == good]
        assert binomtest(sum(wins), len(wins), chance).pvalue > 0.001
    assert len({sum(row["cue"] == "A" for row in session) for session in sessions}) > 5
    assert {session[0]["good_cue"] for session in sessions} == {"A", "B"}


@pytest.mark.parametrize("study", [THREE, WAGER], ids=lambda study: study.task)
def test_practice_never_reverses(study):
    study = study.model_copy(update={"intro": study.intro.model_copy(update={"practice_trials": 100})})
    task = create_task(study, 1).practice()
    rows = [task.play(task.options[0]) for _ in range(100)]
    assert task.finished and len({(row.get("phase"), row.get("good_cue")) for row in rows}) == 1


def test_impossible_plays_are_refused():
    task = create_task(WAGER.with_trials(1), 0)
    with pytest.raises(ValueError, match="not one of"):
        task.play("left")
    task.play(None)
    with pytest.raises(ValueError, match="no trial left"):
        task.play("risky")
