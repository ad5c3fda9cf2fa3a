"""Rows in order become the cohort's table of trials."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ...common.keys import SESSION_KEYS
from .cells import as_number, as_texts, labels_in_any_case, lookup, optional_label
from .choices import refuse_doubled_sessions
from .outcomes import read_outcomes
from .rows import Rows
from .sessions import starts

if TYPE_CHECKING:
    from ...tasks import Paradigm


def build_trials(
    rows: Rows,
    index: np.ndarray,
    sessions: pd.DataFrame,
    paradigm: Paradigm,
    options: int | None,
    win_label: object,
    notes: list[str],
) -> tuple[pd.DataFrame, int]:
    """The trials, and the number of options."""
    rows.columns["choice"] = paradigm.read_choices(rows)
    played = rows.played
    values = read_outcomes(rows, win_label, paradigm.outcome_is_money)
    win = np.where(played, values > 0, np.nan)
    refuse_doubled_sessions(rows, index, win)
    restart = starts(index)
    if "restart_block" in rows.columns:
        block = labels_in_any_case(rows.columns["restart_block"], optional_label)
        rows.refuse_gaps(index, block, np.ones(len(rows), bool), "block")
        restart |= starts(block.codes)
    columns = {key: sessions[key].array.take(index) for key in SESSION_KEYS}
    columns |= {"session_index": index, "trial": rows.columns["trial"], "played": played}
    columns |= {"choice": as_texts(rows.columns["choice"]), "win": win, "restart": restart}
    n_options = paradigm.count_options(rows, index, win, options)
    columns |= paradigm.read_columns(rows, index, values, notes)
    if rows.has("run"):
        run = labels_in_any_case(rows.columns["run"], optional_label)
        numbered = (run.codes >= 0).all() and all(
            name.isascii() and name.isdigit() and len(name) < 9 for name in run.categories
        )
        columns["run"] = lookup(run, map(int, run.categories), 0) if numbered else as_texts(run)
    if rows.has("response_time"):
        # No analysis rests on it, so whatever a miss holds there is no reason to stop.
        times = np.full(len(rows), np.nan)
        timed = replace(rows, columns={"response_time": rows.columns["response_time"]})
        times[played] = timed.take(played).numbers("response_time")
        columns["response_time"] = times
        if 0 < (untimed := int(np.isnan(times[played]).sum())) < played.sum() / 2:
            notes.append(
                f"{untimed:,} of the choices have no response time. If they are misses, "
                "give --miss COLUMN=n/a with that column's name."
            )
    if n_won := sum((as_number(cell) or 0) > 0 for cell in rows.columns["outcome"][~played]):
        notes.append(f"The outcomes of misses are not used, though {n_won:,} of them are above 0.")
    return pd.DataFrame(columns), n_options
