"""The findings that open the report, each with how far it can be trusted."""

import math
from collections.abc import Iterator

import pandas as pd

from ...common.wording import counted, sentence
from ...data.loading.sessions import session_name
from ..comparison.verdict import CONFIDENCE
from .analyses import Analyses
from .behaviour_findings import behaviour_findings
from .effect_findings import effect_findings
from .predictive import Predictive
from .records import are_published_means, simulated_model
from .trust import Finding, weighed
from .wording import equals, fit_name, fixed, interval, models_named, number, probability, series

# A Bayes factor of 3 is the usual floor for evidence worth the name.
CLEAR_EVIDENCE = math.log(3)
_BASES = {
    "evidence": "posterior probability",
    "random effects": "protected exceedance probability",
    "marginal likelihood": "posterior probability under the multilevel hierarchy",
}


def describe_model(done: Analyses, name: str) -> str:
    description = done.models[name].description.replace("_", " ")
    return f"model {name}" + (f" ({description})" if description else "")


def _one_person(done: Analyses) -> Iterator[Finding]:
    why = "One person: this describes their play, and supports no claim about a group or a condition."
    for _, row in done.behaviour.measures.iterrows():
        values = row.reindex(list(done.cohort.paradigm.headline)).dropna()
        facts = "; ".join(f"{done.measure(name)}: {round(value, 2):g}" for name, value in values.items())
        won = f"won on {row['win_proportion']:.0%} of {row['n_trials'] - row['n_missed']} played trials"
        yield Finding("Behaviour", "note", f"{sentence(session_name(row))}: {won}.\n{sentence(facts)}.", why)


def _learning(done: Analyses) -> Finding:
    gains = done.above_chance[done.model.name]
    better, name = int((gains > CLEAR_EVIDENCE).sum()), done.model.name
    text = (
        f"Model {name} explains the choices better than chance in {better} of "
        f"{counted(len(gains), 'session')}."
    )
    why = "Better means a Bayes factor above 3 against choosing at random."
    if better < len(gains):
        why += " The other sessions are kept, but their parameters say little about learning."
    return Finding("Models", "note" if 2 * better > len(gains) else "caution", text, why)


def _second_opinions(done: Analyses, best: str) -> Iterator[str]:
    """A marginal likelihood can be won by a few people. The other two comparisons show when it is."""
    assert done.hierarchy is not None and done.comparison is not None
    fits = done.hierarchy.model_comparison.query("hierarchy == 'multilevel' and phase == 'all'")
    close = fits[(fits["model"] != best) & (fits["elpd_diff"] >= -2 * fits["elpd_diff_se"])]
    if len(close):
        yield f"For predicting a new person, it is not clearly ahead of {models_named(close['model'])}."
    alone = done.comparison.group_comparison.query("method == 'exact' and partition == 'model'")
    for row in alone[(alone["member"] != best) & (alone["protected_exceedance"] > 0.5)].itertuples():
        yield f"With sessions fitted alone, model {row.member} is more likely to be the most frequent."


def _model_doubts(done: Analyses, best: str) -> Iterator[str]:
    right = done.confusions("model")
    if best in right.index and not right.at[best, "recoverable"]:
        yield (
            f"From one session of this design, only {right.at[best, 'share']:.0%} of its simulated players "
            "are identified."
        )
    if done.ranking.unscored:
        yield f"The fit of {models_named(done.ranking.unscored)} failed, and was not compared."
    if done.ranking.basis == "marginal likelihood":
        yield from _second_opinions(done, best)
    yield from done.few_people()


def _model(done: Analyses, predictive: Predictive) -> Finding:
    ranking, name = done.ranking, done.model.name
    if ranking.basis == "only":
        return Finding(
            "Models", "note", f"Only {describe_model(done, name)} was fitted.", "Nothing was compared."
        )
    best, basis = next(iter(ranking.remaining)), _BASES[ranking.basis]
    reason = (
        "as asked" if done.settings.model is not None else "the likeliest" if name == best else "the paper's"
    )
    shown = f"This page's parameters are those of {describe_model(done, name)}, {reason}."
    if len(ranking.remaining) == 1:
        text = f"Of the {len(done.models)} models, {describe_model(done, best)} fits best."
        why = f"Its {basis} is {probability(ranking.remaining[best])}." + f" {shown}" * (name != best)
        why += " Recovery was not checked." * (done.recovery is None)
        misses = name == best and bool(predictive.checks["far_outside"].any())
        doubts = [
            *_model_doubts(done, best),
            *["Best as it is, it clearly misses some of the data."] * misses,
        ]
        return weighed("Models", text, why, doubts)
    chances = series(f"{fixed(chance)} for model {model}" for model, chance in ranking.remaining.items())
    text = f"The data cannot choose between {models_named(ranking.remaining)}."
    return Finding("Models", "unresolved", text, f"The {basis} is {chances}. {shown}")


def _families(done: Analyses) -> Iterator[Finding]:
    if done.comparison is None or done.ranking.basis != "random effects":
        return
    table = done.comparison.group_comparison
    exact = table[table["method"] == "exact"]
    for partition, rows in exact[exact["partition"] != "model"].groupby("partition", sort=False):
        left = rows[rows["remains"]].sort_values("protected_exceedance", ascending=False)
        names, title = [name.replace("_", " ") for name in left["member"]], partition.replace("_", " ")
        chances = series(map(probability, left["protected_exceedance"]))
        right = done.confusions(partition)
        lost = [f"“{name.replace('_', ' ')}”" for name in right.index[~right["recoverable"]]]
        doubts = [f"In this design, players of {series(lost)} are often taken for another family."] * bool(
            lost
        )
        why = f"Protected exceedance {chances}."
        if len(left) == 1:
            text = f"For {title}, the “{names[0]}” family of models is the most frequent."
            yield weighed("Models", text, why, doubts + done.few_people())
        else:
            text = f"For {title}, the data cannot choose between {series(f'“{name}”' for name in names)}."
            yield Finding("Models", "unresolved", text, " ".join([why, *doubts]))
    both = table[table["method"] != "exact"].merge(exact, on=["partition", "member"], suffixes=("", "_exact"))
    overstated = both[(both["exceedance"] >= CONFIDENCE) & (both["exceedance_exact"] < CONFIDENCE)]
    if len(overstated):
        names = [
            f"model {row.member}"
            if row.partition == "model"
            else f"the {row.partition} family “{row.member}”".replace("_", " ")
            for row in overstated.itertuples()
        ]
        why = (
            f"It gives exceedances of {series(map(probability, overstated['exceedance']))}, where the exact "
            f"figures are {series(map(probability, overstated['exceedance_exact']))}."
        )
        yield Finding(
            "Models", "caution", f"The published variational method overstates {series(names)}.", why
        )
    for row in done.comparison.shared_frequencies.query(
        "method == 'exact' and partition == 'model'"
    ).itertuples():
        if row.probability_same <= 1 - CONFIDENCE:
            why = (
                f"{equals('Probability that they are shared', row.probability_same)}. One model may not "
                "suit all."
            )
            yield Finding("Models", "caution", "The groups differ in which models fit them.", why)


def _predictions(done: Analyses, predictive: Predictive) -> Iterator[Finding]:
    checks, name = predictive.checks, done.model.name
    if checks.empty:
        return
    inside = f"{(~checks['outside']).sum()} of {counted(len(checks), 'observed measure')}"
    why = f"{inside} fall within the model's 95% range."
    if predictive.method == "one step":
        why += " These are predictions one trial ahead, a weaker check than playing the task."
    if (far := checks[checks["far_outside"]]).empty:
        yield Finding(
            "Checks", "note", f"Model {name} comes close to the data, on every measure checked.", why
        )
        return
    misses = series(
        (
            f"{done.measure(row.statistic)}{f' in {row.cell}' * (len(done.cells.names) > 1)} "
            f"({number(row.observed)} observed, {interval(row.low_95, row.high_95)} predicted)"
            for row in far.itertuples()
        ),
        3,
    )
    why += " A parameter can take up what its model lacks."
    yield Finding("Checks", "caution", f"Model {name} does not reproduce {misses}.", why)


def _weak_parameters(done: Analyses) -> Iterator[Finding]:
    reasons = []
    if done.unrecoverable:
        each = series(f"{fixed(r)} for {name}" for name, r in done.unrecoverable.items())
        reasons.append(f"In simulated players, estimates correlate with the truth at {each}.")
    if done.mostly_prior:
        reasons.append(f"Most estimates of {series(done.mostly_prior)} are mostly their prior.")
    if weak := [name for name in done.model.parameters if name in (*done.unrecoverable, *done.mostly_prior)]:
        text = (
            f"One session says little about {series(map(done.label, weak))}. Do not rank people by these "
            "estimates."
        )
        yield Finding("Checks", "caution", text, " ".join(reasons))


def _failed_fits(done: Analyses) -> Iterator[Finding]:
    if done.hierarchy is not None and len(failed := done.hierarchy.diagnostics.query("not converged")):
        count = counted(len(done.hierarchy.diagnostics), "hierarchical fit")
        text = f"{len(failed)} of {count} did not converge: {series(map(fit_name, failed.itertuples()), 4)}."
        why = "Their estimates are kept off this page. In the tables on disk, their `converged` is False."
        yield Finding("Checks", "caution", text, why)


def _quality(done: Analyses, timing: pd.DataFrame) -> Iterator[Finding]:
    flagged, left_out = done.behaviour.measures["flag"].count(), len(done.cohort.exclusions)
    runs = timing["flags"].count() if len(timing) else 0
    problems = [
        f"{counted(flagged, 'session')} flagged and kept" * bool(flagged),
        f"{counted(left_out, 'session')} left out" * bool(left_out),
        f"{counted(runs, 'run')} with timing flags" * bool(runs),
    ]
    if any(problems):
        text = f"{sentence(series(filter(None, problems)))}."
        yield Finding(
            "Checks", "caution" if flagged or runs else "note", text, "The section on data gives each one."
        )


def _lengths(done: Analyses) -> Iterator[Finding]:
    sessions = done.cohort.sessions
    longest = sessions["n_trials"].max()
    if short := (sessions["complete"] & (sessions["n_trials"] < longest)).sum():
        text = f"Sessions differ in length: {short} of {len(sessions)} have under {longest} trials."
        yield Finding(
            "Checks", "note", text, "The input does not mark them as incomplete, and they are kept."
        )


def _collinearity(done: Analyses) -> Iterator[Finding]:
    checks = pd.DataFrame() if done.regressors is None else done.regressors.collinearity
    if len(checks) and len(names := checks.loc[checks["collinear"], "regressor"].unique()):
        why = "Their effects on the BOLD signal are hard to tell apart. Drop or merge some."
        yield Finding("Checks", "caution", f"Collinear fMRI regressors: {series(names)}.", why)


def _truth(done: Analyses, truth: pd.DataFrame) -> Iterator[Finding]:
    if (model := simulated_model(done.cohort)) is None:
        return
    text = f"The simulated players followed model {model}"
    if done.ranking.basis != "only" and model in done.models:
        text += (
            f", which the comparison {'keeps' if model in done.ranking.remaining else 'wrongly rules out'}"
        )
    why = "Only a simulation has a truth to check against."
    if len(truth) and len(own := truth[truth["hierarchy"] == "multilevel"]):
        means = "means that were taken from the paper" if are_published_means(done, own) else "true means"
        text += f". Its multilevel 95% HDIs hold {own['covered'].sum()} of the {len(own)} {means}"
    yield Finding("Checks", "note", f"{text}.", why)


def findings(
    done: Analyses, predictive: Predictive, timing: pd.DataFrame, truth: pd.DataFrame
) -> list[Finding]:
    """What a reader asks first comes first."""
    return [
        *(_one_person(done) if len(done.cohort.participants) == 1 else ()),
        *effect_findings(done, predictive),
        *behaviour_findings(done),
        _model(done, predictive),
        *_families(done),
        *([_learning(done)] if done.model.parameters else []),
        *_predictions(done, predictive),
        *_weak_parameters(done),
        *_failed_fits(done),
        *_quality(done, timing),
        *_lengths(done),
        *_collinearity(done),
        *_truth(done, truth),
    ]
