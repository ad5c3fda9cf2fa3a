"""What a task is handed to draw its figures of behaviour, and what it hands back."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from ..common.wording import sentence
from ..data.cells import Cells
from .behaviour import FEWEST_FOR_A_BOX, distribution_figure


class Panel(NamedTuple):
    name: str
    figure: Figure
    title: str
    note: str


def dots_note(cells: Cells, boxes: bool) -> str:
    """How to read a `distribution_figure`."""
    sizes = cells.sizes
    paired = ", and grey lines join a person's sessions" * (sum(sizes) > cells.design.n_people)
    note = f"Each dot is a person{paired}."
    if boxes and max(sizes) >= FEWEST_FOR_A_BOX:
        note += (
            " Boxes give the median and quartiles, and whiskers the last value within 1.5 interquartile "
            "ranges."
        )
    if max(sizes) > 1 and (not boxes or min(sizes) < FEWEST_FOR_A_BOX):
        note += " Black dots with bars give the mean ± 1 SE."
    return note


@dataclass(frozen=True)
class Sample:
    cells: Cells
    n_options: int
    # A row per session: as measured, and as they can be set side by side.
    measures: pd.DataFrame
    comparable: pd.DataFrame
    label: Callable[[str], str]

    def titles(self, names: Iterable[str]) -> dict[str, str]:
        return {name: sentence(self.label(name)) for name in names if name in self.comparable}

    def against_chance(
        self, name: str, title: str, shares: pd.DataFrame, titles: Mapping[str, str], axis: str
    ) -> Panel:
        """Shares that would be one in `n_options` for someone who chose at random."""
        chance, cells = dict.fromkeys(titles, 1 / self.n_options), self.cells.split(shares[list(titles)])
        figure = distribution_figure(cells, titles, axis, boxes=False, chance=chance, shared=True)
        return Panel(name, figure, title, f"{dots_note(self.cells, False)} The dotted line is chance.")
