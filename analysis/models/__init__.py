"""All that is needed to write a model."""

from .choice import probabilities
from .definition import Model, Parameter, Trial, Wrapper, positive, rate, real
from .priors import beta, gamma, normal

__all__ = [
    "Model",
    "Parameter",
    "Trial",
    "Wrapper",
    "beta",
    "gamma",
    "normal",
    "positive",
    "probabilities",
    "rate",
    "real",
]
