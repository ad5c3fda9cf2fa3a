"""`regressors`: a fitted model's trial-wise variables, at each run's recorded onsets."""

from .workflow import Regressors, regressors

__all__ = ["Regressors", "regressors"]
