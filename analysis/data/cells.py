"""The groups and conditions that figures and tables are split by."""

import numpy as np
import pandas as pd

from ..common.keys import ABSENT
from .cohort import Cohort
from .design import design_of
from .levels import Reference


def cell_name(group: str, condition: str) -> str:
    return ", ".join(level for level in (group, condition) if level != ABSENT) or "everyone"


class Cells:
    """In the hierarchy's order. The person is the unit, so their sessions in one cell are averaged."""

    def __init__(self, cohort: Cohort, reference: Reference) -> None:
        self.design = design_of(cohort, reference)
        self.names = [cell_name(*cell) for cell in self.design.cells]
        if len(cohort.participants) == 1 and self.design.cells == [(ABSENT, ABSENT)]:
            self.names = [f"participant {cohort.participants.index[0]}"]
        self.keys = pd.DataFrame(self.design.cells, columns=["group", "condition"])
        self.sizes = [len(set(self.design.person[self.design.cell == at])) for at in range(len(self.names))]

    def by_person(self, sessions: pd.DataFrame | np.ndarray) -> pd.DataFrame:
        """From a row per session to a row per cell and person, indexed by their numbers."""
        table = pd.DataFrame(sessions).reset_index(drop=True)
        return table.groupby([self.design.cell, self.design.person]).mean()

    def split(self, sessions: pd.DataFrame | np.ndarray) -> dict[str, pd.DataFrame]:
        """For each cell, a row per person."""
        people = self.by_person(sessions)
        return {name: people.loc[at] for at, name in enumerate(self.names)}
