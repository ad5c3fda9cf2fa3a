"""One definition per model, and all that is needed to write another."""

from .catalogue import PAPERS_WINNER, ModelChoices, choose_models, families
from .definition import Model, Parameter, Trial, positive, rate, real
from .priors import beta, gamma, normal

__all__ = [
    "PAPERS_WINNER",
    "Model",
    "ModelChoices",
    "Parameter",
    "Trial",
    "beta",
    "choose_models",
    "families",
    "gamma",
    "normal",
    "positive",
    "rate",
    "real",
]
