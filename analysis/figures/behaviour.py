"""Figures of what people did."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..common.wording import sentence
from ..statistics.regression import regression
from .parts import cell_panels, colour, curve_panels, legend, mark_task, marker, wrapped
from .style import GREY, panels, styled

_LINES = ("-", "--", "-.")
_LOG_RANGE = 30
FEWEST_FOR_A_BOX = 5


class Scatter(NamedTuple):
    title: str
    # A row per person, of x and y.
    points: np.ndarray
    x_label: str
    y_label: str
    # The cell whose colour it takes.
    cell: int


@styled()
def curves_figure(
    curves: pd.DataFrame, reversals: Sequence[float], chance: float | None, label: Callable[[str], str]
) -> Figure:
    """A panel for each cell of `learning_curves.tsv`."""
    cells = list(curves.groupby("cell", sort=False))
    figure, axes = curve_panels(len(cells))
    for ax, (cell, rows) in zip(axes, cells, strict=True):
        lines = {}
        for at, (name, own) in enumerate(rows.groupby("curve", sort=False)):
            band = own["mean"] - own["se"], own["mean"] + own["se"]
            ax.fill_between(own["trial"], *band, color=colour(at), alpha=0.2, lw=0)
            (line,) = ax.plot(own["trial"], own["mean"], _LINES[at], color=colour(at), lw=1.4)
            lines[sentence(label(name))] = line
        mark_task(ax, reversals, chance)
        ax.set_title(f"{wrapped(cell, 34)} (n = {rows['people'].max()})")
    legend(figure, lines)
    return figure


def _box(ax: Axes, at: int, values: pd.Series) -> None:
    ax.boxplot(
        values,
        positions=[at],
        widths=0.6,
        showfliers=False,
        manage_ticks=False,
        medianprops={"color": "black", "lw": 1.6},
        boxprops={"lw": 0.8},
        whiskerprops={"lw": 0.8},
        showcaps=False,
    )


def _draw_cells(ax: Axes, table: pd.DataFrame, boxes: bool) -> None:
    """`table` has a row per person and a column per cell."""
    spread = np.random.default_rng(0).uniform(-0.17, 0.17, len(table)) * (len(table) > 1)
    if (table.count(axis=1) > 1).any():
        places = np.add.outer(np.arange(table.shape[1]), spread)
        ax.plot(places, table.to_numpy().T, color=GREY, lw=0.4, alpha=0.35)
    for at, (_, values) in enumerate(table.items()):
        ax.plot(at + spread, values, marker(at), ms=3.5, color=colour(at), alpha=0.65, mew=0)
        if boxes and values.count() >= FEWEST_FOR_A_BOX:
            _box(ax, at, values.dropna())
        elif values.count() > 1:
            ax.errorbar(
                at + 0.3, values.mean(), values.sem(), fmt="o", color="black", ms=3.5, capsize=2, lw=1
            )


@styled()
def distribution_figure(
    cells: Mapping[str, pd.DataFrame],
    titles: Mapping[str, str],
    y_label: str,
    *,
    boxes: bool,
    chance: Mapping[str, float] | None = None,
    shared: bool = False,
) -> Figure:
    """A panel for each column in `titles`, and in it a dot for each person of each cell."""
    figure, axes = cell_panels(len(titles), list(cells))
    for ax, (name, title) in zip(axes, titles.items(), strict=True):
        table = pd.DataFrame({cell: people[name] for cell, people in cells.items()})
        _draw_cells(ax, table, boxes)
        if chance and name in chance:
            ax.axhline(chance[name], color=GREY, ls=":", lw=1)
        ax.set(title=wrapped(title, 30), ylabel=y_label)
        if shared:
            ax.set_ylim(-0.03, 1.03)
        elif 0 < _LOG_RANGE * table.min(axis=None) < table.max(axis=None) > 1:
            ax.set_yscale("log")
            ax.yaxis.set_major_formatter("{x:g}")
    return figure


def _draw_line(ax: Axes, x: np.ndarray, y: np.ndarray, shade: str) -> None:
    line = regression(x, y)
    if np.isnan(line.slope):
        return
    grid = np.linspace(x.min(), x.max(), 40)
    fitted = line.intercept + line.slope * grid
    error = line.se * np.sqrt(x.var() + (grid - x.mean()) ** 2)
    ax.fill_between(grid, fitted - error, fitted + error, color=shade, alpha=0.2, lw=0)
    ax.plot(grid, fitted, color=shade, lw=1.4)


@styled()
def scatter_figure(scatters: Sequence[Scatter]) -> Figure:
    """Each panel has its least-squares line, give or take a standard error."""
    figure, axes = panels(len(scatters), 2 if len(scatters) == 4 else 3, (2.9, 2.6))
    first_with: dict[tuple[str, str], Axes] = {}
    for ax, each in zip(axes, scatters, strict=True):
        # Slopes can be compared by eye only on the same scales.
        for axis, label, share in (("x", each.x_label, ax.sharex), ("y", each.y_label, ax.sharey)):
            if (first := first_with.setdefault((axis, label), ax)) is not ax:
                share(first)
        x, y = each.points[np.isfinite(each.points).all(axis=1)].T
        ax.plot(x, y, marker(each.cell), ms=4, color=colour(each.cell), alpha=0.7, mew=0)
        _draw_line(ax, x, y, colour(each.cell))
        ax.set(
            title=wrapped(each.title, 34), xlabel=wrapped(each.x_label, 34), ylabel=wrapped(each.y_label, 24)
        )
    return figure


@styled()
def correlation_figure(rho: pd.DataFrame, passes: pd.DataFrame) -> Figure:
    """Both tables have the same labels. Correlations that pass the correction are starred."""
    size = (0.5 * rho.shape[1] + 4.2, 0.27 * len(rho) + 1.3)
    figure, (ax,) = panels(1, 1, size)
    mesh = ax.pcolormesh(rho.to_numpy(float), cmap="RdBu_r", vmin=-1, vmax=1, ec="white", lw=0.5)
    for (row, column), value in np.ndenumerate(rho.to_numpy(float)):
        if np.isfinite(value):
            starred = bool(passes.iat[row, column])
            text = f"{value:.2f}".replace("-", "−") + "*" * starred
            style = {"color": "white" if abs(value) > 0.6 else "black", "weight": "bold" if starred else None}
            ax.text(column + 0.5, row + 0.5, text, ha="center", va="center", size=7, **style)
    columns = [wrapped(name, 30) for name in rho.columns]
    ax.set_xticks(np.arange(len(columns)) + 0.5, columns, rotation=40, ha="right", rotation_mode="anchor")
    ax.set_yticks(np.arange(len(rho)) + 0.5, [wrapped(name, 60) for name in rho.index])
    ax.invert_yaxis()
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0, labelsize=8)
    figure.colorbar(mesh, label="Spearman's ρ", aspect=25)
    return figure
