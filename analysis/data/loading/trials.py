"""Rows in order become the cohort's table of trials."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...common.keys import SESSION_KEYS
from ...common.wording import listing
from ..cohort import TaskName
from .cells import as_number, labels, labels_in_any_case, lookup, optional_label
from .choices import as_wagers, count_options, refuse_doubled_sessions
from .outcomes import read_outcomes, stake_fractions
from .reading import plain
from .rows import Rows
from .sessions import PHASES, combine, starts

ROLES = ("rewarded", "neutral", "punished")


def _text(column: pd.Categorical) -> Any:
    return pd.Index(column.categories.tolist()).array.take(column.codes.astype(np.intp), allow_fill=True)


def _place(allowed: tuple[str, ...], label: str) -> int | None:
    return allowed.index(plain(label)) if plain(label) in allowed else None


def _has(rows: Rows, name: str) -> bool:
    return name in rows.columns and bool(pd.notna(rows.columns[name]).any())


def _refuse_gaps(
    rows: Rows, index: np.ndarray, column: pd.Categorical, needed: np.ndarray, name: str
) -> None:
    blank = column.codes < 0
    if (blank & needed).any():
        rows.refuse_any(blank & needed & np.isin(index, index[~blank]), f"the {name} is empty.")


def _wager_columns(rows: Rows, index: np.ndarray, played: np.ndarray) -> dict[str, Any]:
    if not _has(rows, "cue"):
        rows.refuse(0, "the wager task needs a cue column. Name it with --columns cue=NAME.")
    cue = labels_in_any_case(rows.columns["cue"], optional_label)
    rows.refuse_any(played & (cue.codes < 0), "the cue is empty.")
    pair = combine(index, cue.codes)
    rare = (np.bincount(pair)[pair] <= 2) & (np.bincount(index)[index] >= 40) & (cue.codes >= 0)
    rows.refuse_any(rare, lambda row: f"the cue {cue[row]!r} looks stray: this session hardly ever shows it.")
    if not _has(rows, "good_cue"):
        return {"cue": _text(cue)}
    spelling = {name.casefold(): name for name in cue.categories}
    good = labels(
        labels(rows.columns["good_cue"], optional_label), lambda name: spelling.get(name.casefold(), name)
    )
    _refuse_gaps(rows, index, good, played, "good_cue")
    width = len(cue.categories) + 1
    as_cue = lookup(good, cue.categories.get_indexer(good.categories), -1)
    shown = np.isin(index * width + as_cue + 1, (index * width + cue.codes + 1)[cue.codes >= 0])
    rows.refuse_any(
        (good.codes >= 0) & ~shown & (np.bincount(index, cue.codes >= 0)[index] >= 20),
        lambda row: (
            f"the good_cue {good[row]!r} is none of this session's cues. "
            "It must name the cue that now wins more."
        ),
    )
    return {"cue": _text(cue), "good_cue": _text(good)}


def _three_choice_columns(rows: Rows, index: np.ndarray, played: np.ndarray) -> dict[str, Any]:
    columns = {}
    for name, allowed in (("phase", PHASES), ("role", ROLES)):
        if not _has(rows, name):
            continue
        column = labels(rows.columns[name], optional_label)
        code = rows.coded(
            column,
            partial(_place, allowed),
            f"is no {name}: use {listing(allowed)}, or ignore the column with --columns {name}=.",
        )
        _refuse_gaps(rows, index, column, played, name)
        if name == "role":
            code[~played] = np.nan
            stimulus = combine(index, rows.columns["choice"].codes)
            usual = pd.Series(code).groupby(stimulus).transform("first").to_numpy()
            rows.refuse_any(
                ~np.isnan(code) & (code != usual),
                "this stimulus had another role earlier in the session. "
                "A role stays with its stimulus through the reversal.",
            )
        columns[name] = _text(pd.Categorical.from_codes(np.nan_to_num(code, nan=-1).astype(int), allowed))
    return columns


def build_trials(
    rows: Rows,
    index: np.ndarray,
    sessions: pd.DataFrame,
    task: TaskName,
    options: int | None,
    win_label: object,
    notes: list[str],
) -> tuple[pd.DataFrame, int]:
    """The trials, and the number of options."""
    if task == "wager":
        rows.columns["choice"] = as_wagers(rows)
    played = rows.columns["choice"].codes >= 0
    values = read_outcomes(rows, played, win_label)
    win = np.where(played, values > 0, np.nan)
    refuse_doubled_sessions(rows, index, win)
    restart = starts(index)
    if "restart_block" in rows.columns:
        block = labels_in_any_case(rows.columns["restart_block"], optional_label)
        _refuse_gaps(rows, index, block, np.ones(len(rows), bool), "block")
        restart |= starts(block.codes)
    columns = {key: sessions[key].array.take(index) for key in SESSION_KEYS}
    columns |= {"session_index": index, "trial": rows.columns["trial"], "played": played}
    columns |= {"choice": _text(rows.columns["choice"]), "win": win, "restart": restart}
    if task == "wager":
        n_options = 2
        columns |= _wager_columns(rows, index, played)
        if (amount := stake_fractions(rows, index, values, notes)) is not None:
            columns["amount"] = amount
    else:
        n_options = count_options(rows, index, win, options)
        columns |= _three_choice_columns(rows, index, played)
        if len(np.unique(np.abs(values[played & (values != 0)]))) > 1:
            notes.append("Outcomes count as wins or losses by their sign. Their sizes are not used.")
    if _has(rows, "run"):
        run = labels_in_any_case(rows.columns["run"], optional_label)
        numbered = (run.codes >= 0).all() and all(
            name.isascii() and name.isdigit() and len(name) < 9 for name in run.categories
        )
        columns["run"] = lookup(run, map(int, run.categories), 0) if numbered else _text(run)
    if _has(rows, "response_time"):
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
