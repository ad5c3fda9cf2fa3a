"""A run's events table: a row per screen and per press."""

from bisect import bisect_right
from typing import TYPE_CHECKING

from ..tasks import Row
from .entries import Entry

if TYPE_CHECKING:
    from .run import RunRecord

EVENT_COLUMNS = ("onset", "duration", "trial_type", "trial", "planned_onset", "shown", "button")
# Copied from the trial's row to each of its events, as are the task's own columns.
TRIAL_COLUMNS = ("choice", "outcome", "response_time")
_BEFORE_TIME_ZERO = ("waiting", "armed")


def event_rows(run: RunRecord) -> list[Row]:
    zero = run.zero or 0.0
    screens = [screen for screen in run.of_type("screen") if screen["name"] not in _BEFORE_TIME_ZERO]
    starts = [screen["time"] for screen in screens]
    end = next((entry["time"] for entry in run.of_type("run_end")), None)
    windows = {entry["row"]["trial"]: entry for entry in run.of_type("trial")}
    copied = [column for column in (*TRIAL_COLUMNS, *run.columns) if column in run.trials[0]]
    details = {row["trial"]: {column: row[column] for column in copied} for row in run.trials}
    no_details = dict.fromkeys(copied)

    def row(*values: object) -> Row:
        cells: Row = dict(zip(EVENT_COLUMNS, values, strict=True))
        return cells | details.get(cells["trial"], no_details)

    rows = []
    for screen, offset in zip(screens, [*starts[1:], end], strict=False):
        duration = None if offset is None else round(max(offset - screen["time"], 0.0), 6)
        planned = None if screen["planned"] is None else run.onset(screen["planned"])
        onset = run.onset(screen["time"])
        rows.append(row(onset, duration, screen["name"], screen["trial"], planned, screen.get("shown"), None))
    unclaimed = set(windows)
    for press in run.of_type("press"):
        if press["time"] < zero or (end is not None and press["time"] > end):
            continue
        showing = bisect_right(starts, press["time"]) - 1
        trial = screens[showing]["trial"] if showing >= 0 else None
        kind = _press_type(press, windows.get(trial), trial in unclaimed)
        if kind == "response":
            unclaimed.remove(trial)
        rows.append(row(run.onset(press["time"]), 0.0, kind, trial, None, None, press["button"]))
    return sorted(rows, key=lambda event: event["onset"])


def _press_type(press: Entry, window: Entry | None, unclaimed: bool) -> str:
    if window is None:
        return "ignored_press"
    if press["time"] < window["opened"]:
        return "early_press"
    if window["pressed"] is None:
        return "late_press" if press["time"] > window["closed"] else "ignored_press"
    if unclaimed and (press["time"], press["button"]) == (window["pressed"], window["button"]):
        return "response"
    return "extra_press" if press["time"] >= window["pressed"] else "ignored_press"
