"""A study's design: each session's person, group and condition, and the design matrix."""

from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..common.arrays import Array
from .cohort import Cohort
from .levels import Reference, check_reference, ordered_levels

# The model `group * condition`, coded with a column for each cell. Equal, independent priors on these favour
# no level, and stay the same when a cell is missing.
CELL_MEANS = "0 + condition:group"


class Matrix(NamedTuple):
    """Rows that turn the columns' coefficients into means."""

    columns: list[str]
    sessions: Array
    cells: Array  # with any covariates at their means


@dataclass(frozen=True)
class Design:
    """Levels begin with the reference. A cell is a group and a condition that some session has."""

    groups: list[str]
    conditions: list[str]
    cells: list[tuple[str, str]]
    cell: Array
    person: Array

    @property
    def n_people(self) -> int:
        return int(self.person.max()) + 1

    def one_hot(self) -> Matrix:
        cells = np.eye(len(self.cells))
        return Matrix([":".join(cell) for cell in self.cells], cells[self.cell], cells)

    def matrix(self, formula: str = CELL_MEANS, **covariates: Array) -> Matrix:
        """Covariates have a number for each session. A column that no session uses is left out."""
        from formulaic import model_matrix

        groups, conditions = zip(*self.cells, strict=True)
        cells = pd.DataFrame(
            {
                "group": pd.Categorical(groups, self.groups),
                "condition": pd.Categorical(conditions, self.conditions),
            }
        )
        sessions = model_matrix(
            formula, cells.take(self.cell).assign(**covariates), output="numpy", na_action="raise", context={}
        )
        typical = cells.assign(**{name: values.mean() for name, values in covariates.items()})
        spec, used = sessions.model_spec, np.any(np.asarray(sessions), axis=0)
        rows = (np.asarray(each, float)[:, used] for each in (sessions, spec.get_model_matrix(typical)))
        return Matrix(list(compress(spec.column_names, used)), *rows)


def design_of(cohort: Cohort, reference: Reference) -> Design:
    sessions = cohort.sessions
    check_reference(reference, sessions["group"], sessions["condition"])
    groups, conditions = (ordered_levels(sessions[name], reference) for name in ("group", "condition"))
    labels = list(zip(sessions["group"], sessions["condition"], strict=True))
    cells = [
        (group, condition) for group in groups for condition in conditions if (group, condition) in labels
    ]
    cell = np.array([cells.index(label) for label in labels], dtype=np.int64)
    return Design(groups, conditions, cells, cell, pd.factorize(sessions["participant"])[0].astype(np.int64))
