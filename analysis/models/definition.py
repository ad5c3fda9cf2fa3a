"""What a model is. The likelihood, gradient, simulation and regressors all derive from this."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from .priors import Link, Prior, beta, normal


@dataclass(frozen=True)
class Parameter:
    link: Link
    prior: Prior

    def __post_init__(self) -> None:
        if not self.prior.suits(self.link):
            low, high = self.link.bounds
            raise ValueError(f"{self.prior} is no prior for a parameter that runs from {low:g} to {high:g}")


def rate(prior: Prior | None = None) -> Parameter:
    """A parameter between 0 and 1."""
    return Parameter(Link.LOGIT, prior or beta(1.2, 1.2))


def positive(prior: Prior | None = None) -> Parameter:
    """A parameter above 0."""
    return Parameter(Link.LOG, prior or normal(1, 1))


def real(prior: Prior | None = None) -> Parameter:
    """A parameter of either sign."""
    return Parameter(Link.IDENTITY, prior or normal(0, 1))


class Trial(NamedTuple):
    """A played trial. Models never see a miss."""

    choice: int  # from 0; in the wager task 1 is risky
    win: int  # 1 or 0
    amount: float  # signed, as a fraction of the risky stake
    cue: int  # from 0; always 0 in the three-choice task


class Model:
    """Subclass this, and write `start`, `prefer` and `learn` in plain Python.

    Each parameter is an attribute of `self` in those methods, as are `n_options` and `n_cues`.
    """

    name: str = ""
    task: str = ""
    parameters: Mapping[str, Parameter] = {}
    description: str = ""
    citation: str = ""
    # Set where the model is defined for only this number of cues.
    needs_cues: int | None = None
    # A paper's own hierarchy, if it has one: the prior on each parameter's SD between people.
    published_sds: Mapping[str, Prior] = {}
    # Pairs of parameters whose difference is reported.
    differences: tuple[tuple[str, str], ...] = ()
    n_options: int
    n_cues: int

    def start(self) -> None:
        """Set what the learner knows before the first trial: numbers, or lists of numbers."""

    def prefer(self, cue: int) -> Sequence[float]:
        """One number per option. Their softmax gives the choice probabilities."""
        raise NotImplementedError("a model needs a `prefer` method")

    def learn(self, trial: Trial) -> Mapping[str, float] | None:
        """Update from a trial, and return any trial-wise variables that should become regressors."""
        return None

    def learner(self, values: Mapping[str, Any], n_options: int, n_cues: int) -> Self:
        """A copy with these parameter values, ready for its first trial."""
        learner = copy.copy(self)
        vars(learner).update(values, n_options=n_options, n_cues=n_cues)
        learner.start()
        return learner

    # Parameters are attributes that type checkers cannot see.
    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"`self.{name}` is neither a parameter nor set in `start`")
