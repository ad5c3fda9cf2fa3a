"""The effects that a design lets us ask about, as weights on its cells."""

from collections.abc import Iterator
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from ...common.arrays import Array
from ...data.design import Design

EVERY = "all"


class Contrast(NamedTuple):
    effect: str
    name: str
    group: str
    condition: str
    weights: Array


def _weights(design: Design, groups: dict[str, float], conditions: dict[str, float]) -> Array | None:
    """None where a cell that it needs has no session."""
    if any(cell not in design.cells for cell in product(groups, conditions)):
        return None
    return np.array(
        [groups.get(group, 0) * conditions.get(condition, 0) for group, condition in design.cells]
    )


def _differences(levels: list[str]) -> dict[str, dict[str, float]]:
    return {f"{second} - {first}": {second: 1, first: -1} for first, second in combinations(levels, 2)}


def _within(levels: list[str]) -> list[tuple[str, dict[str, float]]]:
    """Each level, and where there are several, their unweighted mean."""
    each = [(level, {level: 1.0}) for level in levels]
    return each + [(EVERY, dict.fromkeys(levels, 1 / len(levels)))] * (len(levels) > 1)


def contrasts(design: Design) -> Iterator[Contrast]:
    by_group, by_condition = _differences(design.groups), _differences(design.conditions)
    asked = [
        *(
            ("condition", name, group, EVERY, g, c)
            for name, c in by_condition.items()
            for group, g in _within(design.groups)
        ),
        *(
            ("group", name, EVERY, level, g, c)
            for name, g in by_group.items()
            for level, c in _within(design.conditions)
        ),
        *(
            ("group x condition", f"({first}) x ({second})", EVERY, EVERY, g, c)
            for (first, g), (second, c) in product(by_group.items(), by_condition.items())
        ),
    ]
    for effect, name, group, condition, groups, conditions in asked:
        if (weights := _weights(design, groups, conditions)) is not None:
            yield Contrast(effect, name, group, condition, weights)
