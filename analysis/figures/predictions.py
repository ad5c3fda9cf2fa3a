"""Figures of posterior predictive checks."""

from collections.abc import Callable, Sequence

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ..common.wording import sentence
from .parts import cell_panels, colour, curve_panels, legend, mark_task, wrapped
from .style import COLOURS, GREY, styled

_RANGE = "Model: 95% range"
_INSIDE, _OUTSIDE = {"marker": "o", "color": "black"}, {"marker": "X", "color": COLOURS[1], "ms": 8}


@styled()
def predicted_curves_figure(
    curves: pd.DataFrame, reversals: Sequence[float], label: Callable[[str], str]
) -> Figure:
    """A panel for each cell and curve, since the bands would hide each other."""
    kinds, parts = list(curves["curve"].unique()), list(curves.groupby(["cell", "curve"], sort=False))
    figure, axes = curve_panels(len(parts))
    for ax, ((cell, name), own) in zip(axes, parts, strict=True):
        shade = colour(kinds.index(name))
        ax.fill_between(own["trial"], own["low_95"], own["high_95"], color=shade, alpha=0.3, lw=0)
        (line,) = ax.plot(own["trial"], own["observed"], color="black", lw=1)
        mark_task(ax, reversals, None)
        ax.set_title(f"{wrapped(cell, 34)}\n{sentence(label(name))}")
    band = Patch(color=colour(0) if len(kinds) == 1 else GREY, alpha=0.3, lw=0)
    legend(figure, {_RANGE: band, "Observed": line})
    return figure


@styled()
def predicted_measures_figure(checks: pd.DataFrame, label: Callable[[str], str]) -> Figure:
    names, statistics = list(checks["cell"].unique()), list(checks.groupby("statistic", sort=False))
    figure, axes = cell_panels(len(statistics), names)
    for ax, (statistic, rows) in zip(axes, statistics, strict=True):
        for row in rows.itertuples():
            at = names.index(row.cell)
            ax.fill_between([at - 0.2, at + 0.2], row.low_95, row.high_95, color=colour(0), alpha=0.3, lw=0)
            ax.plot([at - 0.2, at + 0.2], [row.predicted] * 2, color=colour(0), lw=1)
            ax.plot(at, row.observed, **(_OUTSIDE if row.outside else _INSIDE), mew=0)
        ax.margins(y=0.1)
        ax.set_title(wrapped(sentence(label(statistic)), 30))
    keys = {
        _RANGE: Patch(color=colour(0), alpha=0.3, lw=0),
        "Observed": Line2D([], [], ls="", mew=0, **_INSIDE),  # type: ignore[arg-type]
    }
    if checks["outside"].any():
        keys["Observed, outside it"] = Line2D([], [], ls="", mew=0, **_OUTSIDE)  # type: ignore[arg-type]
    legend(figure, keys)
    return figure
