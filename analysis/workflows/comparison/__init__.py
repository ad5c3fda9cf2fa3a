"""Random-effects comparison of models, and of their families, across people and groups."""

from .workflow import Comparison, compare

__all__ = ["Comparison", "compare"]
