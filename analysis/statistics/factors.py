"""Which of a study's factors lie within people and which between, as its tests need to know."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from ..common.keys import ABSENT, SESSION_KEYS
from ..common.wording import listing
from ..data.levels import Reference, check_reference, ordered_levels


def describe_cell(cell: dict[str, str]) -> str:
    return ", ".join(f"{factor} {level}" for factor, level in cell.items()) or "all"


class Factors:
    """The person is the unit: a factor is within people if anyone has two of its levels."""

    def __init__(self, table: pd.DataFrame, reference: Reference = None) -> None:
        keys = pd.DataFrame(
            {key: table[key].fillna(ABSENT).astype(str) if key in table else ABSENT for key in SESSION_KEYS}
        )
        self.table = table
        self.person, self.people = pd.factorize(keys["participant"])
        levels = {
            key: ordered_levels(keys[key].unique(), reference) for key in ("group", "condition", "session")
        }
        repeated = keys.groupby("participant")[["condition", "session"]].nunique().max() > 1
        self.within = next((key for key in ("condition", "session") if repeated[key]), None)
        self.levels = levels[self.within] if self.within else [ABSENT]
        self.between = {
            key: levels[key] for key in ("group", "condition") if len(levels[key]) > 1 and key != self.within
        }
        check_reference(reference, levels["group"], levels["condition"], self.levels)
        self.level = (
            pd.Index(self.levels).get_indexer(keys[self.within]) if self.within else np.zeros(len(keys), int)
        )
        first = np.unique(self.person, return_index=True)[1]
        self.membership = {key: keys[key].to_numpy(object)[first] for key in self.between}

    def wide(self, measure: str) -> np.ndarray:
        """People by levels of the within factor. A person's sessions at one level are averaged."""
        values = self.table[measure].to_numpy(float)
        known = ~np.isnan(values)
        cell = (self.person * len(self.levels) + self.level)[known]
        size = len(self.people) * len(self.levels)
        with np.errstate(invalid="ignore"):
            means = np.bincount(cell, values[known], size) / np.bincount(cell, minlength=size)
        return means.reshape(len(self.people), -1)

    def cells(self, without: str | None = None) -> Iterator[tuple[dict[str, str], np.ndarray]]:
        """Each combination of the between factors but one, with who is in it."""
        factors = {name: levels for name, levels in self.between.items() if name != without}
        for levels in product(*factors.values()):
            cell = dict(zip(factors, levels, strict=True))
            members = np.ones(len(self.people), bool)
            for name, level in cell.items():
                members &= self.membership[name] == level
            yield cell, members

    def occasions(self) -> Iterator[tuple[dict[str, str], int]]:
        """Each level of the within factor, with its column of `wide`."""
        for column, level in enumerate(self.levels):
            yield ({self.within: level} if self.within else {}), column

    def notes(self) -> list[str]:
        counts = np.zeros((len(self.people), len(self.levels)), int)
        np.add.at(counts, (self.person, self.level), 1)
        notes = []
        if (lacking := (counts == 0).any(axis=1)).any():
            notes.append(
                f"Not in every {self.within}, so left out of the ANOVAs and of the paired tests "
                f"that need the missing one: {listing(self.people[lacking])}."
            )
        if (repeating := (counts > 1).any(axis=1)).any():
            notes.append(
                f"Several sessions in one condition are averaged for: {listing(self.people[repeating])}."
            )
        return notes
