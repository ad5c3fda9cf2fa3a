"""Models built on other models."""

import math

import pytest

from volteface.analysis import InputError, fit, load, simulate
from volteface.analysis.kernels.binding import bind
from volteface.analysis.models import Wrapper, probabilities, rate
from volteface.analysis.models.coding import code_trials
from volteface.analysis.tasks import paradigm_of


class Lapsing(Wrapper):
    name = "lapsing"
    parameters = {"lapse": rate()}

    def prefer(self, cue):
        chances = probabilities(self.inner.prefer(cue))
        return [math.log((1 - self.lapse) * chance + self.lapse / self.n_options) for chance in chances]


class Unchanged(Wrapper):
    name = "unchanged"


def plain_lapsing(trials, alpha, tau, stickiness, lapse):
    values, last, total = dict.fromkeys("ABC", 0.5), None, 0.0
    for choice, outcome in zip(trials["choice"], trials["outcome"], strict=True):
        odds = {
            option: math.exp(tau * value + stickiness * (option == last)) for option, value in values.items()
        }
        total += math.log((1 - lapse) * odds[choice] / sum(odds.values()) + lapse / 3)
        values[choice] += alpha * (outcome - values[choice])
        last = choice
    return total


def test_a_wrappers_likelihood_and_gradient_are_those_of_a_plain_loop():
    trials = simulate("three-choice", people=1).trials
    model = Lapsing(Unchanged(paradigm_of("three-choice").models.one(2)))
    (likelihood,), _ = bind([model], code_trials(load(trials)))
    point = {"alpha": -0.4, "tau_reinforcement": 1.3, "tau_stimulus": 0.3, "lapse": -1.5}

    def plain(**moved):
        at = point | moved
        return plain_lapsing(
            trials, *(each.link.natural(at[name]) for name, each in model.parameters.items())
        )

    value, gradient = likelihood.at(0, point)
    assert value == pytest.approx(plain(), abs=1e-9)
    slopes = [(plain(**{name: x + 1e-6}) - plain(**{name: x - 1e-6})) / 2e-6 for name, x in point.items()]
    assert gradient == pytest.approx(slopes, abs=1e-5)


def test_a_wrapper_that_changes_nothing_plays_and_fits_as_its_base_does():
    base = paradigm_of("wager").models.one(26)
    means = {name: base.typical_values[name] for name in base.parameters}
    played = [
        simulate("wager", model=model, people=2, means=means).trials for model in (base, Unchanged(base))
    ]
    assert played[0].equals(played[1])
    evidence = fit(played[0], models=[base, Unchanged(base)]).evidence["log_likelihood"].to_numpy()
    assert evidence[::2] == pytest.approx(evidence[1::2], abs=1e-6)


def test_even_a_published_model_is_checked_against_its_plain_python(monkeypatch):
    model, calls = paradigm_of("three-choice").models.one(1), []

    def prefer(self, cue):
        calls.append(cue)
        return [self.tau_reinforcement * value * len(calls) for value in self.values]

    trials = simulate("three-choice", people=1).trials
    monkeypatch.setattr(type(model), "prefer", prefer)
    with pytest.raises(InputError, match="same result each time"):
        fit(trials, models=1)
