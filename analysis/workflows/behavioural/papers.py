"""Which tests each paper runs on its raw data."""

from itertools import combinations

import pandas as pd

from ...data.loading.sessions import PHASES
from ...data.loading.trials import ROLES
from ...statistics.findings import Findings
from ...statistics.group_tests import add_anova, add_measure
from ...statistics.layout import Design, describe_cell
from ...statistics.samples import linear_regression, mean_is_zero
from .measures import SHIFTS

_CHOICES = [f"{phase}_{role}" for phase in PHASES for role in ROLES]
_COUNTS = {
    "correct_acquisition": "acquisition",
    "correct_reversal": "reversal",
    "perseverative_errors": "reversal",
}
PER_TRIAL = "_per_trial"


def comparable_counts(measures: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """The measures with counts that can be set side by side."""
    phases = {name: name.partition("_")[0] for name in _CHOICES} | _COUNTS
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


def add_kanen(findings: Findings, design: Design) -> list[str]:
    """Add the tests, and give the measures that were tested one by one."""
    columns = design.table.columns
    suffix = PER_TRIAL if any(name.endswith(PER_TRIAL) for name in columns) else ""
    choices = [name + suffix for name in _CHOICES]
    if set(choices) <= set(columns):
        # A task with two options has no neutral stimulus.
        roles = [
            role for role in ROLES if design.table[[f"{p}_{role}{suffix}" for p in PHASES]].any(axis=None)
        ]
        cells = [f"{phase}_{role}{suffix}" for phase in PHASES for role in roles]
        if len(roles) > 1:
            add_anova(
                findings, design, "choices" + suffix, cells, {"phase": len(PHASES), "stimulus": len(roles)}
            )
            # Summed over the stimuli, choices count only the trials that were not missed.
            findings.rows = [
                row for row in findings.rows if row.measure != "choices" + suffix or "stimulus" in row.effect
            ]
    if {"win_stay", "lose_stay"} <= set(columns):
        add_anova(findings, design, "stay", ["win_stay", "lose_stay"], {"valence": 2})
    singles = [
        name for name in [*(name + suffix for name in _COUNTS), "win_stay", "lose_stay"] if name in columns
    ]
    for measure in singles:
        add_measure(findings, design, measure)
    predictor, outcome = "correct_acquisition" + suffix, "perseverative_errors" + suffix
    if predictor in columns and outcome in columns:
        _add_regressions(findings, design, predictor, outcome)
    return singles


def _add_regressions(findings: Findings, design: Design, predictor: str, outcome: str) -> None:
    x, y = design.wide(predictor), design.wide(outcome)
    for cell, members in design.cells():
        for occasion, column in design.occasions():
            among = describe_cell(cell | occasion)
            findings.add(
                linear_regression,
                x[members, column],
                y[members, column],
                measure=outcome,
                effect=predictor,
                among=among,
            )
        for first, second in combinations(range(len(design.levels)), 2):
            findings.add(
                linear_regression,
                (x[:, second] - x[:, first])[members],
                (y[:, second] - y[:, first])[members],
                measure=outcome,
                effect=predictor,
                among=describe_cell(cell),
                level=design.levels[second],
                reference=design.levels[first],
                detail="difference on difference",
            )


def add_griffin(findings: Findings, design: Design) -> list[str]:
    """Add the tests, and give the measures that were tested."""
    columns = design.table.columns
    shifts = SHIFTS if "accuracy" in columns else ["shift_desirable", "shift_undesirable"]
    measures = [name for name in ["accuracy", "risky_proportion", *shifts] if name in columns]
    for measure in measures:
        add_measure(findings, design, measure)
    if "accuracy" in columns:
        above_chance = design.wide("accuracy") - 0.5
        for cell, members in design.cells():
            for occasion, column in design.occasions():
                findings.add(
                    mean_is_zero,
                    above_chance[members, column],
                    "one-sample t test",
                    measure="accuracy",
                    effect="above chance",
                    among=describe_cell(cell | occasion),
                )
    return measures
