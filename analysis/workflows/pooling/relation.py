"""Regressions of a measure on each session's parameters."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...common.arrays import Array
from ...statistics.regression import regression
from ...tasks.paradigm import Relation
from .posterior import Posterior
from .specification import Specification


def regression_rows(
    specification: Specification, posterior: Posterior, relation: Relation, measured: Array
) -> Iterator[dict[str, Any]]:
    """Within each group and condition. The person is the unit, so repeated sessions are averaged."""
    design = specification.design
    for at, name in enumerate(posterior.parameters):
        if name not in relation.parameters.get(specification.phase, ()):
            continue
        estimates = posterior.sessions[..., at].mean(axis=(0, 1), dtype=float)
        for cell, (group, condition) in enumerate(design.cells):
            chosen = (design.cell == cell) & np.isfinite(measured)
            _, people, counts = np.unique(design.person[chosen], return_inverse=True, return_counts=True)
            line = regression(
                *(np.bincount(people, values[chosen]) / counts for values in (estimates, measured))
            )
            labels = {
                "group": group,
                "condition": condition,
                "measure": relation.measure,
                "parameter": name,
            }
            yield labels | line._asdict()
