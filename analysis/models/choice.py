"""The choice rule: a softmax of a model's preferences, for numbers and for symbols alike."""

import math
from collections.abc import Callable, Sequence
from typing import Any


def weights(
    preferences: Sequence[Any], exp: Callable[[Any], Any] = math.exp, largest: Callable[[Any], Any] = max
) -> tuple[Any, list[Any]]:
    """The top preference, and each option's odds against the top one, which cannot overflow."""
    top = largest(preferences)
    return top, [exp(preference - top) for preference in preferences]


def probabilities(preferences: Sequence[float]) -> list[float]:
    """For a model that builds on another's choices."""
    # Named here, so that tracing can stand in for them.
    _, odds = weights(preferences, math.exp, max)
    return [each / sum(odds) for each in odds]
