"""Choices by role and phase, and perseveration."""

import numpy as np
import pandas as pd

from ...data.played import Played
from ..paradigm import PER_TRIAL

PHASES = ("acquisition", "reversal")
ROLES = ("rewarded", "neutral", "punished")
# Each count that is tested on its own, and the phase that it is of.
COUNTS = {
    "correct_acquisition": "acquisition",
    "correct_reversal": "reversal",
    "perseverative_errors": "reversal",
}


def counts(played: Played, perseveration: str) -> dict[str, np.ndarray]:
    known = played.have("phase") & played.have("role")
    if not known.any():
        return {"perseverative_errors": np.full(played.n_sessions, np.nan)}
    trials, measures = played.trials, {}
    roles = {role: played.equals("role", role) for role in ROLES}
    phases = {phase: played.equals("phase", phase) for phase in PHASES}
    # A phase that was never played has no count, which is not a count of zero.
    reached = {phase: np.where(known & (played.count(phases[phase]) > 0), 1, np.nan) for phase in PHASES}
    for phase, best in zip(PHASES, ("rewarded", "punished"), strict=True):
        in_phase = (trials["phase"] == phase).to_numpy(bool, na_value=False)
        measures[f"trials_{phase}"] = (
            np.bincount(trials["session_index"], in_phase, played.n_sessions) * reached[phase]
        )
        for role in ROLES:
            measures[f"{phase}_{role}"] = played.count(phases[phase] & roles[role]) * reached[phase]
        measures[f"correct_{phase}"] = measures[f"{phase}_{best}"]

    # Nothing can have shown the change before the reversal's first trial is over.
    reversal = (trials["phase"] == "reversal").to_numpy(bool, na_value=False)
    forewarned = (reversal & np.roll(reversal, 1) & ~trials["restart"].to_numpy(bool))[played.rows]
    repeated_next = roles["rewarded"] & np.roll(roles["rewarded"], -1) & played.has_next
    errors = np.roll(repeated_next, 1)
    if perseveration == "whole-runs":
        errors = errors | repeated_next
    measures["perseverative_errors"] = played.count(errors & forewarned) * reached["reversal"]
    return measures


def comparable_counts(measures: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """The measures with counts that can be set side by side."""
    phases = {f"{phase}_{role}": phase for phase in PHASES for role in ROLES} | COUNTS
    counts = [name for name in phases if name in measures]
    if not counts:
        return measures
    table = measures.copy()
    if not table["complete"].all():
        table.loc[~table["complete"], counts] = float("nan")
        notes.append("Incomplete sessions are left out of the tests of counts.")
    lengths = table.loc[table["complete"]].filter(regex="^trials_")
    if (lengths.nunique() > 1).any():
        notes.append(
            "Phases differ in length between sessions, so counts are tested per trial of their phase."
        )
        for name in counts:
            table[name + PER_TRIAL] = table.pop(name) / table[f"trials_{phases[name]}"]
    return table
