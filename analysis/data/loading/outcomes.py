"""Wins, losses and amounts."""

import numpy as np
import pandas as pd

from ...common.wording import listing
from .cells import as_number, as_text, labels, lookup, maybe_thousands, optional_label
from .reading import plain
from .rows import Rows

_WORDS = {
    **dict.fromkeys(["win", "won", "reward", "rewarded", "gain", "true", "yes", "wahr", "vrai"], 1.0),
    **dict.fromkeys(
        ["loss", "lose", "lost", "punishment", "punished", "noreward", "false", "no", "falsch", "faux"], 0.0
    ),
}


def read_outcomes(rows: Rows, played: np.ndarray, win_label: object) -> np.ndarray:
    """Each played trial's outcome as a number that is positive for a win."""
    cells = labels(rows.columns["outcome"], optional_label)
    rows.refuse_any(
        played & (cells.codes < 0),
        lambda row: (
            f"the choice {rows.columns['choice'][row]!r} has no outcome. If the trial was missed, "
            f"name what marks that, as in --miss {rows.columns['choice'][row]} or --miss outcome=n/a."
        ),
    )
    cells = pd.Categorical.from_codes(
        np.where(played, cells.codes, -1), cells.categories
    ).remove_unused_categories()
    if win_label is not None:
        return _by_label(rows, cells, str(as_text(win_label)))
    values = rows.coded(
        cells,
        lambda name: _WORDS.get(plain(name), as_number(name)),
        "is no outcome. Use 1 and 0, or give --win LABEL.",
    )
    # 1,000 is a thousand here: nobody's stake is one and three decimals.
    thousands = maybe_thousands(cells.categories)
    values = np.where(cells.isin(thousands), values * 1000, values)
    width = len(cells.categories)
    _, first = np.unique(rows.source[played] * width + cells.codes[played], return_index=True)
    examples = np.flatnonzero(played)[first]
    for theirs in np.split(examples, np.flatnonzero(np.diff(rows.source[examples])) + 1):
        _check_coding(rows, values, theirs)
    return values


def _by_label(rows: Rows, cells: pd.Categorical, label: str) -> np.ndarray:
    names = list(dict.fromkeys(name.casefold() for name in cells.categories))
    if label.casefold() not in names or len(names) > 2:
        cause = f"--win {label} must be one of two outcomes, but they are {listing(cells.categories)}."
        rows.refuse(int(cells.codes.argmax()), cause)
    return lookup(cells, (float(name.casefold() == label.casefold()) for name in cells.categories), np.nan)


def _check_coding(rows: Rows, values: np.ndarray, examples: np.ndarray) -> None:
    """One file's outcomes are 0 and one positive value, or have signs. `examples` has a row for each."""
    own = values[examples]
    distinct = np.unique(own)
    n_positive, n_negative = (distinct > 0).sum(), (distinct < 0).sum()
    shown = listing(f"{value:g}" for value in distinct)
    if n_negative and 0 in distinct:
        remedy = "If it marks a miss, give --miss outcome=0" if n_positive else "Name the better with --win"
        cause = f"the outcomes are {shown}, so 0 could be a win, a loss or a miss. {remedy}."
        rows.refuse(int(examples[own == 0][0]), cause)
    # A short run of wagers can hold two stakes, and no loss.
    is_wager = "risky" in rows.columns["choice"].categories
    lucky = (
        is_wager
        and distinct[0] > 0
        and (np.nanmin(values) < 0 or rows.sources[rows.source[examples[0]]].record)
    )
    if n_positive > 1 and not n_negative and not lucky:
        cause = f"the outcomes are coded {shown}, which does not say what is a win. "
        rows.refuse(int(examples[own.argmax()]), cause + "Use 1 and 0, or signs, or give --win.")
    if n_negative > 1 and not n_positive and not is_wager:
        rows.refuse(int(examples[0]), f"the outcomes are {shown}, with no win. Name the better with --win.")
    odd = np.isin(own, [-9, -99, -999, 99, 999, 9999])
    if len(distinct) == 3 and odd.any() and not is_wager:
        cause = f"the outcome {own[odd][0]:g} looks like a miss. If so, give --miss outcome={own[odd][0]:g}."
        rows.refuse(int(examples[odd][0]), cause)


def stake_fractions(rows: Rows, index: np.ndarray, values: np.ndarray, notes: list[str]) -> np.ndarray | None:
    """Signed amounts as fractions of the risky stake, or None where the outcomes are only wins and losses."""
    n_sessions = int(index[-1]) + 1
    choice, size = rows.columns["choice"], np.abs(values)
    no_amounts = np.bincount(index, values == 0, n_sessions) > 0
    stakes = {}
    for name in ("risky", "less_risky"):
        chosen = np.asarray(choice == name) & ~no_amounts[index]
        stake = (
            pd.Series(size[chosen])
            .groupby(index[chosen])
            .quantile(0.5, interpolation="lower")
            .reindex(range(n_sessions))
            .to_numpy(copy=True)
        )
        if (odd := chosen & ~np.isclose(size, stake[index], rtol=1e-6, atol=0)).any():
            row = int(odd.argmax())
            cause = f"this {name} choice has the outcome {values[row]:g}, "
            rows.refuse(row, cause + f"but that stake is {stake[index[row]]:g} elsewhere in the session.")
        stakes[name] = stake
    risky, less_risky = stakes["risky"], stakes["less_risky"]
    rows.refuse_any(
        (less_risky > risky)[index],
        lambda row: (
            f"this session's less_risky stake ({less_risky[index[row]]:g}) is above its risky one "
            f"({risky[index[row]]:g}). Are the choices swapped, or the amounts in different units?"
        ),
    )
    no_amounts |= risky == less_risky
    shows_both = less_risky < risky
    first = np.searchsorted(index, np.arange(n_sessions))
    for session in np.flatnonzero(np.isnan(risky) & ~no_amounts):
        # This person never chose the risky stake, so the journal or other people must show it.
        record = rows.sources[rows.source[first[session]]].record
        shown = (
            [record.risky_stake]
            if record
            else np.unique(risky[shows_both & (less_risky == less_risky[session])])
        )
        no_amounts[session] = len(shown) != 1
        risky[session] = shown[0] if len(shown) == 1 else np.nan
    if no_amounts.any():
        if shows_both.any():
            place = rows.place(first[no_amounts.argmax()])
            notes.append(f"Amounts are not used: the session at {place} does not show its stakes.")
        return None
    return values / risky[index]
