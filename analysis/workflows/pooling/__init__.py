"""`hierarchy`: all sessions fitted together, with the effects of group and condition inside the model."""

from .posterior import Posterior
from .workflow import FIT_KEYS, Hierarchy, hierarchy

__all__ = ["FIT_KEYS", "Hierarchy", "Posterior", "hierarchy"]
