"""The look that all figures share, and how they are saved."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from ..common.folders import ResultFolder

# Okabe and Ito's palette. Markers differ too, so that nothing rests on colour alone.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
GREY = "#777777"
_STYLE = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=COLOURS),
    "legend.frameon": False,
    "svg.hashsalt": "volteface",
    # Users' labels stay text, dollar signs and all.
    "text.parse_math": False,
}


@contextmanager
def styled() -> Iterator[None]:
    """Draw and save figures inside this. It also serves as a decorator."""
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        yield


def panels(count: int, columns: int, size: tuple[float, float] = (2.4, 2.3)) -> tuple[Figure, np.ndarray]:
    """A figure with `count` axes of `size` inches each."""
    columns = min(count, columns)
    rows = -(-count // columns)
    figure = Figure(figsize=(size[0] * columns, size[1] * rows + 0.3), layout="constrained")
    axes = figure.subplots(rows, columns, squeeze=False).ravel()
    for unused in axes[count:]:
        unused.remove()
    return figure, axes[:count]


def save_figure(figure: Figure, out: Path, stem: str, formats: tuple[str, ...] = ("svg", "png")) -> None:
    for kind in formats:
        with styled(), ResultFolder(out).replacing(f"{stem}.{kind}") as partial:
            figure.savefig(partial, format=kind, dpi=150, metadata={"Date": None} if kind == "svg" else None)
