"""The paper's ANOVA of choices, and its regressions."""

from itertools import combinations

from ...statistics.factors import Factors, describe_cell
from ...statistics.findings import Findings
from ...statistics.group_tests import add_anova
from ...statistics.samples import linear_regression
from .measures import PHASES, ROLES


def add_choices(findings: Findings, design: Factors, suffix: str) -> None:
    by_role = {role: [f"{phase}_{role}{suffix}" for phase in PHASES] for role in ROLES}
    if any(name not in design.table for names in by_role.values() for name in names):
        return
    # A task with two options has no neutral stimulus.
    roles = [role for role, names in by_role.items() if design.table[names].any(axis=None)]
    if len(roles) > 1:
        name, cells = "choices" + suffix, [f"{phase}_{role}{suffix}" for phase in PHASES for role in roles]
        add_anova(findings, design, name, cells, {"phase": len(PHASES), "stimulus": len(roles)})
        # Summed over the stimuli, choices count only the trials that were not missed.
        findings.rows = [row for row in findings.rows if row.measure != name or "stimulus" in row.effect]


def add_regressions(findings: Findings, design: Factors, predictor: str, outcome: str) -> None:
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
