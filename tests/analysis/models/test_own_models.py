# Lines of model code read best whole.
# ruff: noqa: E501
import math
import textwrap

import numpy as np
import pytest

from volteface.analysis import InputError, compare, fit, hierarchy, load, recover, regressors, simulate
from volteface.analysis.kernels.likelihood import Likelihood
from volteface.analysis.models.coding import code_trials
from volteface.analysis.models.playing import replay
from volteface.analysis.tasks import paradigm_of

TEMPLATE = """\
import math
import random
import numpy as np
from math import exp
from volteface.analysis.models import Model, positive, rate

class Mine(Model):
    task = "three-choice"
    parameters = {{"alpha": rate(), "beta": positive()}}

    def start(self):
        self.values = [0.5] * self.n_options
        {start}

    def prefer(self, cue):
        return {prefer}

    def learn(self, trial):
        error = trial.win - self.values[trial.choice]
        {learn}
        return {{"prediction_error": error}}
"""
USUAL = {
    "start": "pass",
    "prefer": "[self.beta * v for v in self.values]",
    "learn": "self.values[trial.choice] += self.alpha * error",
}


def write_model(folder, **parts):
    path = folder / "my model.py"
    parts = {name: textwrap.indent(text, " " * 8).lstrip() for name, text in (USUAL | parts).items()}
    path.write_text(TEMPLATE.format(**parts))
    return path


@pytest.fixture(scope="module")
def trials():
    return simulate("three-choice", people=5, miss_rate=0.03).trials


@pytest.mark.slow
def test_a_file_of_plain_python_gets_every_analysis(trials, tmp_path):
    path = write_model(tmp_path)
    fitted = fit(trials, models=f"{path},chance")
    assert compare(fitted).group_comparison.query("member == 'Mine'")["exceedance"].min() > 0.9
    assert hierarchy(trials, models=path, phase="all", evidence=False).diagnostics["converged"].tolist() == [
        True
    ]
    assert regressors(trials, model=path, parameters="own").trialwise["prediction_error"].abs().max() <= 1
    recovery = recover("three-choice", models=path, people=30, jobs=2).parameter_recovery
    assert recovery["correlation"].min() > 0.5


@pytest.mark.parametrize(
    ("parts", "jumps"),
    [
        (
            {
                "prefer": "[self.beta * math.tanh(v) + exp(-v) + np.log(1 + v) + math.sqrt(v + 1) for v in self.values]"
            },
            False,
        ),
        (
            {
                "prefer": "[(v + 0.1) ** self.beta - v**2 + 2**v + math.log1p(v) / self.alpha for v in self.values]"
            },
            False,
        ),
        (
            {
                "prefer": "[self.beta * (v - sum(self.values) / len(self.values)) + abs(v - 0.45) for v in self.values]"
            },
            False,
        ),
        ({"learn": "self.values[trial.choice] += self.alpha * max(min(error, 0.4), -0.3)"}, False),
        (
            {
                "learn": "if error > 0.3 and trial.choice != 1:\n    self.values[trial.choice] += self.alpha * error"
            },
            True,
        ),
        (
            {
                "start": "self.t = 0",
                "learn": "self.t += 1\nself.values[trial.choice] += self.alpha * error / self.t",
            },
            False,
        ),
        (
            {
                "start": "self.last = -1",
                "learn": "self.values[self.last] += self.alpha * error\nself.last = trial.choice",
            },
            False,
        ),
        (
            {
                "start": "self.n = 3",
                "learn": "self.values = [self.values[i] + self.alpha * error * (i == trial.choice) for i in range(self.n)]",
            },
            False,
        ),
        (
            {
                "start": "self.k = self.alpha if self.beta > 1 else 0.5",
                "learn": "self.values[trial.choice] += self.k * error",
            },
            True,
        ),
        (
            {
                "start": "self.seen = [[1, 1] for _ in range(3)]",
                "learn": "self.seen[trial.choice][trial.win] += self.alpha\nself.values = [b / (a + b) for a, b in self.seen]",
            },
            False,
        ),
    ],
)
def test_what_people_write_compiles_to_the_same_numbers(trials, tmp_path, parts, jumps):
    model, data = (
        paradigm_of("three-choice").models.choose(write_model(tmp_path, **parts))[0],
        code_trials(load(trials)),
    )
    likelihood = Likelihood(model, data, linked=False)

    def plain(**values):
        return sum(row["log_probability"] for row in replay(model, values, data, 2))

    for alpha, beta in ((0.27, 2.3), (0.61, 0.7)):
        value, gradient = likelihood.at(2, {"alpha": alpha, "beta": beta})
        assert value == pytest.approx(plain(alpha=alpha, beta=beta), rel=1e-9)
        moved = np.array([plain(alpha=alpha + 1e-7, beta=beta), plain(alpha=alpha, beta=beta + 1e-7)])
        assert gradient == pytest.approx((moved - plain(alpha=alpha, beta=beta)) / 1e-7, rel=1e-4, abs=1e-4)
    assert likelihood.jumps == jumps
    assert type(model).learn.__globals__["math"] is math


@pytest.mark.parametrize(
    ("parts", "line", "cause"),
    [
        ({"learn": "self.values[trial.choice] += self.alfa * error"}, 20, "self.alfa"),
        ({"learn": "self.values[trial.choise] += 1"}, 20, "choise"),
        ({"learn": "self.values[trial.choice] += (error"}, 20, "never closed|invalid syntax"),
        ({"learn": "self.values[trial.choice] += math.sin(error)"}, 20, "cannot be compiled"),
        ({"learn": "while error > 0.1:\n    error *= self.alpha"}, 20, "loop's length"),
        ({"learn": "self.values.append(error)"}, 18, "same length"),
        ({"learn": "self.values[trial.choice] += random.random() * error"}, 18, "random numbers"),
        ({"start": "self.values = [0.5, 0.5]", "prefer": "[0, 0, 0]"}, 19, "only 2 entries"),
        ({"start": "self.last = None"}, 11, "`self.last` is None"),
        ({"start": "self.values = np.zeros(3)"}, 11, "list of numbers"),
        ({"prefer": "self.values[:2]"}, 15, "list of 3 numbers"),
        ({"prefer": "[math.log(v - 0.6) for v in self.values]"}, 16, "expected a positive input"),
    ],
)
def test_a_mistake_points_at_its_line(trials, tmp_path, parts, line, cause):
    with pytest.raises(InputError, match=rf"my model\.py, line {line}: .*({cause})"):
        fit(trials, models=write_model(tmp_path, **parts))


def test_an_edited_model_is_never_served_from_a_cache(trials, tmp_path):
    before = fit(trials, models=write_model(tmp_path)).evidence["log_likelihood"]
    after = fit(trials, models=write_model(tmp_path, prefer="[-self.beta * v for v in self.values]")).evidence
    assert (after["log_likelihood"] < before - 1).all()


def test_experience_weighted_attraction_follows_its_equations():
    model = paradigm_of("three-choice").models.choose("ewa")[0]
    table = simulate("three-choice", people=1).trials.head(3).assign(choice=list("AAB"), outcome=[1, 0, 1])
    rows = replay(
        model,
        {"phi": 0.8, "rho": 0.5, "beta": 2},
        code_trials(load(table.drop(columns="role"), options=3)),
        0,
    )
    first = 1 / 1.5
    second = (first * 0.8 * 1.5 - 1) / 1.75
    expected = [1 / 3, math.exp(2 * first) / (math.exp(2 * first) + 2), 1 / (math.exp(2 * second) + 2)]
    assert [math.exp(row["log_probability"]) for row in rows] == pytest.approx(expected)
