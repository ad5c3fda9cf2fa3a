"""Tests of groups and conditions on any per-session values."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd

from ..data.levels import Reference
from .anova import anova
from .factors import Factors, describe_cell
from .findings import Finding, Findings, holm
from .samples import independent_groups, mean_is_zero


def add_anova(
    findings: Findings, design: Factors, name: str, measures: list[str], factors: dict[str, int]
) -> None:
    """The design's factors crossed with `factors`, whose cells are `measures`, on complete people."""
    values = np.stack([design.wide(measure) for measure in measures], axis=2).reshape(len(design.people), -1)
    cell = np.argmax([members for _, members in design.cells()], axis=0)
    complete = ~np.isnan(values).any(axis=1)
    within = ({design.within: len(design.levels)} if design.within else {}) | factors
    between = {factor: len(levels) for factor, levels in design.between.items()}
    findings.add(anova, values[complete], within, between, cell[complete], measure=name)


def add_measure(findings: Findings, design: Factors, measure: str, post_hoc: bool = True) -> None:
    values = design.wide(measure)
    several_factors = len(design.between) + bool(design.within) > 1
    omnibus = several_factors or len(design.levels) > 2
    if omnibus:
        add_anova(findings, design, measure, [measure], {})
    if omnibus and not post_hoc:
        return
    for cell, members in design.cells():
        pairs = []
        for first, second in combinations(range(len(design.levels)), 2):
            pairs += findings.add(
                mean_is_zero,
                values[members, second] - values[members, first],
                measure=measure,
                effect=design.within,
                among=describe_cell(cell),
                post_hoc=omnibus,
                level=design.levels[second],
                reference=design.levels[first],
            )
        if len(pairs) > 1:
            holm(pairs, "pairs")
    for factor, levels in design.between.items():
        for cell, members in design.cells(without=factor):
            for occasion, column in design.occasions():
                samples = {
                    level: values[members & (design.membership[factor] == level), column] for level in levels
                }
                findings.add(
                    partial(independent_groups, post_hoc=post_hoc),
                    samples,
                    measure=measure,
                    effect=factor,
                    among=describe_cell(cell | occasion),
                    **({"post_hoc": True} if several_factors else {}),
                )


def correct_across_measures(rows: list[Finding], what: str) -> None:
    """The same question, asked of several measures, is one family."""
    families = defaultdict(list)
    for row in rows:
        # Tukey-Kramer and Games-Howell already allow for the other pairs; paired t tests do not.
        pair = None if row.test == "paired t test" or not row.post_hoc else (row.level, row.reference)
        families[row.effect, row.among, row.post_hoc, pair].append(row)
    for family in families.values():
        repeats = len(family) > len({row.measure for row in family})
        holm(family, f"tests of {what}" if repeats else what)


def group_tests(
    table: pd.DataFrame,
    measures: str | Iterable[str],
    *,
    reference: Reference = None,
    correct: bool = False,
    post_hoc: bool = True,
) -> pd.DataFrame:
    """The rows of `tests.tsv` for a table with a row per session.

    The table has `participant`, the `measures`, and any of `group`, `condition` and `session`. With
    `correct`, `p_adjusted` allows for the number of measures. Without `post_hoc`, each measure gets
    one row for each effect.
    """
    findings, design = Findings(), Factors(table, reference)
    for measure in [measures] if isinstance(measures, str) else measures:
        add_measure(findings, design, measure, post_hoc)
    if correct:
        correct_across_measures(findings.rows, "measures")
    return findings.table()
