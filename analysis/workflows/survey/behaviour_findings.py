"""What may be said from the tests that need no model, and from the participants table."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from ...common.wording import counted, sentence
from ...statistics.findings import ALPHA
from .analyses import Analyses
from .trust import Finding, lines, weighed
from .wording import among, effect_of, effect_size, equals, fixed, measure_of, series, statistic

_FACTORS = {"group", "condition", "session"}


def of_covariates(tests: pd.DataFrame) -> pd.Series:
    """Which rows of `tests.tsv` concern a column of the participants table, with their post-hoc pairs."""
    corrected = tests["correction"].astype(str).str.endswith("correlations and splits")
    return tests["effect"].isin(tests.loc[corrected, "effect"]) & (corrected | tests["post_hoc"].astype(bool))


def _test_words(done: Analyses, row: Any) -> str:
    measure = done.measure(row.measure)
    if row.test == "linear regression":
        changes = f", as changes from {row.reference} to {row.level}" if pd.notna(row.level) else ""
        way = "more" if row.estimate > 0 else "fewer"
        claim = f"more {done.measure(row.effect)} go with {way} {measure}{among(row)}{changes}"
    elif pd.notna(row.level) and row.estimate != 0 and pd.notna(row.estimate):
        way = "higher" if row.estimate > 0 else "lower"
        claim = f"{measure}: {way} in {row.level} than in {row.reference}{among(row)}"
    elif row.effect in _FACTORS:
        claim = f"{row.effect}s differ in {measure}{among(row)}"
    else:
        claim = f"{measure}: an interaction of {row.effect}{among(row)}"
    return f"{sentence(claim)} ({statistic(row)}, {equals('p', row.p)})."


def _design_findings(done: Analyses, tests: pd.DataFrame) -> Iterator[Finding]:
    of_design = tests["effect"].map(lambda effect: not _FACTORS.isdisjoint(effect.split(" × "))).astype(bool)
    tests = tests[(tests["test"] == "linear regression") | of_design].sort_values("p")
    if tests.empty:
        return
    count = counted(len(tests), "test")
    strong, passed = tests["p"] * len(tests) < ALPHA, tests["p"] < ALPHA
    if strong.any():
        text = lines([_test_words(done, row) for row in tests[strong].itertuples()])
        why = f"Needs no model, and holds after a Bonferroni correction for the {count} of behaviour."
        yield weighed("Behaviour", text, why, done.few_people())
    if (weak := passed & ~strong).any():
        text = lines([_test_words(done, row) for row in tests[weak].itertuples()])
        why = f"Uncorrected, as in the paper. It does not survive a correction for the {count} of behaviour."
        yield Finding("Behaviour", "tentative", text, why)
    if not passed.any():
        why = f"Of {count}, none has p < {ALPHA}. That does not show that there is no effect."
        yield Finding("Behaviour", "unresolved", "The paper's tests of raw behaviour find no effect.", why)


def _covariate_words(done: Analyses, row: Any) -> str:
    way = "higher" if row.effect_size > 0 else "lower"
    link = f"{way} with higher" if row.test == "Spearman correlation" else "a difference by"
    return (
        f"{measure_of(done, row)}: {link} {effect_of(done, row)}{among(row)} "
        f"({effect_size(row)}, n = {row.n}, {equals('corrected p', row.p_adjusted)})."
    )


def _covariate_findings(done: Analyses, tests: pd.DataFrame) -> Iterator[Finding]:
    if tests.empty:
        return
    passed, count = tests[tests["p_adjusted"] < ALPHA].sort_values("p"), counted(len(tests), "test")
    if passed.empty:
        why = (
            f"Of {count}, none survives Holm's correction. Uncorrected, p < {ALPHA} in "
            f"{(tests['p'] < ALPHA).sum()}, where chance alone gives about {ALPHA * len(tests):.1f}."
        )
        columns = series(tests["effect"].unique())
        yield Finding(
            "Individual differences", "unresolved", f"Nothing is clearly related to {columns}.", why
        )
        return
    why = f"Exploratory: {len(passed)} of {count} on the participants table pass Holm's correction."
    for name in passed.loc[passed["analysis"] != "behaviour", "measure"].unique():
        if name in done.unrecoverable:
            why += (
                f" This design does not recover {done.label(name)} (r = {fixed(done.unrecoverable[name])})."
            )
        elif name in done.mostly_prior:
            why += f" Most estimates of {done.label(name)} are mostly their prior."
    text = lines([_covariate_words(done, row) for row in passed.itertuples()])
    yield Finding("Individual differences", "tentative", text, why)


def behaviour_findings(done: Analyses) -> Iterator[Finding]:
    tests = done.behaviour.tests
    if tests.empty:
        return
    main, covariate = ~tests["post_hoc"].astype(bool), of_covariates(tests)
    yield from _design_findings(done, tests[main & ~covariate & (tests["analysis"] == "behaviour")])
    yield from _covariate_findings(done, tests[main & covariate])
