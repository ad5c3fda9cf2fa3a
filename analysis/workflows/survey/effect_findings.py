"""What may be said about the effects of group and condition on a model's parameters."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from ...common.wording import counted, sentence
from ...reporting.wording import (
    contrast_name,
    contrast_scope,
    fixed,
    interval,
    models_named,
    number,
    series,
    sides,
)
from ...statistics.findings import ALPHA
from ...tasks.three_choice.models import RATE_GAP
from ..pooling.summaries import HDI_MASSES
from .analyses import Analyses
from .predictive import Predictive
from .trust import Finding, lines, weighed

_SAME_CONTRAST = ["parameter", "effect", "contrast", "group", "condition"]
TOPIC = "Parameters"


def strict_mass(count: int) -> str:
    """The narrowest HDI that keeps to 5% over `count` contrasts, as Bonferroni would; else the widest."""
    wide_enough = (name for name, mass in HDI_MASSES.items() if (1 - mass) * count <= ALPHA + 1e-9)
    return next(wide_enough, list(HDI_MASSES)[-1])


def _main(done: Analyses) -> pd.DataFrame:
    return done.pooled("contrasts").query("hierarchy == 'multilevel' and phase == 'all'")


def _words(done: Analyses, row: Any) -> str:
    pair = sides(done, row)
    if pair is None:
        return f"shows the interaction {row.contrast}, of {number(row.mean)} ({_hdi(row)})"
    direction = "higher" if row.mean > 0 else "lower"
    scope = contrast_scope(done, row)
    return (
        f"is {direction} in {pair[0]} than in {pair[1]}{scope}, by {number(abs(row.mean))} "
        f"({_hdi(row, True)})"
    )


def _hdi(row: Any, unsigned: bool = False) -> str:
    ends = (row.hdi_95_low, row.hdi_95_high)
    return f"95% HDI {interval(*(sorted(map(abs, ends)) if unsigned else ends))}"


def _rivals_that_disagree(done: Analyses, rows: pd.DataFrame) -> list[str]:
    assert done.hierarchy is not None
    others = done.hierarchy.contrasts.query("hierarchy == 'multilevel' and phase == 'all' and converged")
    others = others[others["model"].isin(list(done.ranking.remaining))].merge(rows[_SAME_CONTRAST])
    return list(others.loc[~others["claimed"], "model"].unique())


def _doubts(done: Analyses, predictive: Predictive, name: str, rows: pd.DataFrame) -> Iterator[str]:
    if rows["mostly_prior"].any():
        yield "A mean behind it is mostly its prior."
    parts = name.split(" - ") if name == RATE_GAP else [name]
    for part in parts:
        if part in done.unrecoverable:
            r = fixed(done.unrecoverable[part])
            yield f"This design does not recover one session's {done.label(part)} (r = {r})."
    yield from done.few_people()
    if done.model.name not in done.ranking.remaining:
        yield "The comparison prefers another model."
    if done.ranking.unscored:
        yield f"The fit of {models_named(done.ranking.unscored)} failed, so a better model may be missed."
    if lacking := [
        model for model in done.ranking.remaining if not set(parts) <= set(done.models[model].parameters)
    ]:
        yield f"There is no such parameter in {models_named(lacking)}, which may fit as well."
    if rivals := _rivals_that_disagree(done, rows):
        yield f"It is not found by {models_named(rivals)}, which may fit as well."
    if predictive.checks["far_outside"].any():
        yield "The model clearly misses some of what people did."


def _claims(done: Analyses, predictive: Predictive) -> Iterator[Finding]:
    assert done.hierarchy is not None
    main, pooled = _main(done), set(done.hierarchy.diagnostics["model"])
    mass = strict_mass(len(main))
    strict = f"{HDI_MASSES[mass] * 100:g}% HDI"
    allows = f"the {counted(len(main), 'contrast')} examined"
    enough = (1 - HDI_MASSES[mass]) * len(main) <= ALPHA + 1e-9
    survives = (main[f"hdi_{mass}_low"] > 0) | (main[f"hdi_{mass}_high"] < 0)
    claimed = main.assign(fragile=~survives)[main["claimed"]]
    for (fragile, name), rows in claimed.groupby(["fragile", "parameter"]):
        text = lines([f"{done.title(name)} {_words(done, row)}." for row in rows.itertuples()])
        support = f"From the converged multilevel fit of model {done.model.name}."
        doubts = list(_doubts(done, predictive, name, rows))
        if fragile:
            doubts.insert(0, f"Among {allows} this could be chance: the {strict} includes zero.")
        elif len(main) > 1:
            which = f"which allows for {allows}" if enough else f"the widest computed for {allows}"
            support += f" The {strict}, {which}, also excludes zero."
        if done.recovery is None:
            support += " Recovery was not checked."
        if unpooled := [model for model in done.ranking.remaining if model not in pooled]:
            support += f" It was not checked under {models_named(unpooled)}, which may fit as well."
        yield weighed(TOPIC, text, support, doubts)


def _unclear(done: Analyses) -> Iterator[Finding]:
    claimed = _main(done).groupby("parameter", sort=False)["claimed"].any()
    if names := [done.label(name) for name in claimed.index[~claimed]]:
        why = "Each 95% HDI includes zero. That does not show that there is none: read the intervals' width."
        yield Finding(TOPIC, "unresolved", f"No clear difference in {series(names)}.", why)


def _by_phase(done: Analyses) -> Iterator[Finding]:
    rows = done.pooled("contrasts").query("hierarchy == 'multilevel' and phase != 'all'")
    parts = [
        f"{sentence(phase)} alone shows differences in "
        + series(
            f"{done.label(row.parameter)} ({contrast_name(done, row)}: {number(row.mean)})"
            for row in own.itertuples()
        )
        + "."
        for phase, own in rows[rows["claimed"]].groupby("phase", sort=False)
    ]
    if parts:
        why = (
            f"These are {rows['claimed'].sum()} of {len(rows)} further contrasts, uncorrected, each from "
            "part of the trials. An effect in one phase and not the other does not show that the phases "
            "differ."
        )
        yield Finding(TOPIC, "tentative", lines(parts), why)


def _unconfirmed(done: Analyses) -> Iterator[Finding]:
    """Effects that the papers' own methods would have reported."""
    rows, main = done.pooled("contrasts"), _main(done)
    published = rows.query("hierarchy == 'published' and phase == 'all' and excludes_zero")
    alone = published.merge(main.loc[~main["claimed"], _SAME_CONTRAST])
    if len(alone):
        names = series(
            f"{done.label(row.parameter)} ({contrast_name(done, row)})" for row in alone.itertuples()
        )
        why = "It allows little spread between people and none between sessions, so it can overstate effects."
        yield Finding(TOPIC, "caution", f"Only the published hierarchy finds a difference in {names}.", why)
    tests = done.behaviour.tests
    tests = tests[(tests["analysis"] != "behaviour") & tests["effect"].isin(["group", "condition"])]
    passed = tests[~tests["post_hoc"].astype(bool) & (tests["p_adjusted"] < ALPHA)]
    confirmed = set(main.loc[main["claimed"], ["parameter", "effect"]].itertuples(index=False, name=None))
    lone = [row.measure for row in passed.itertuples() if (row.measure, row.effect) not in confirmed]
    if lone:
        names = series(map(done.label, dict.fromkeys(lone)))
        why = (
            "The multilevel fit does not confirm it. Estimates from one session lean on their prior, and "
            "can take up a difference that belongs to another parameter."
        )
        yield Finding(
            TOPIC, "caution", f"Only tests on sessions fitted alone find a difference in {names}.", why
        )


def _estimates(done: Analyses) -> Iterator[Finding]:
    """With nothing to contrast, the values themselves are the result."""
    name = done.model.name
    if done.posterior is not None:
        rows = done.pooled("group_parameters").query("hierarchy == 'multilevel' and phase == 'all'")
        rows = rows[rows["parameter"].isin(list(done.model.parameters))]
        values = [f"{number(row.mean)} ({_hdi(row)})" for row in rows.itertuples()]
        why = f"The sample's means, from the converged multilevel fit of model {name}."
    elif len(done.cohort.sessions) == 1:
        rows = done.estimates
        values = [
            f"{number(row.estimate)} (95% interval {interval(row.low_95, row.high_95)})"
            for row in rows.itertuples()
        ]
        why = f"This session's posterior means under model {name}."
    else:
        return
    text = [
        f"{done.title(row.parameter)}: {value}{', mostly its prior' * row.mostly_prior}."
        for row, value in zip(rows.itertuples(), values, strict=True)
    ]
    yield Finding(TOPIC, "note", lines(text), why)


def effect_findings(done: Analyses, predictive: Predictive) -> Iterator[Finding]:
    if not done.model.parameters:
        return
    if done.hierarchy is None or len(done.cells.names) == 1:
        yield from _estimates(done)
    elif done.posterior is None:
        why = (
            f"The multilevel fit of model {done.model.name} to all trials did not converge, and nothing else "
            "here can stand in for it."
        )
        yield Finding(TOPIC, "caution", "Over all trials, no effect on any parameter can be claimed.", why)
    elif len(done.pooled("contrasts")):
        yield from sorted(_claims(done, predictive), key=lambda found: found.trust != "firm")
        yield from _unclear(done)
        yield from _by_phase(done)
        yield from _unconfirmed(done)
