"""The methods, written from what really ran."""

import platform
from collections.abc import Iterator
from importlib.metadata import version

from ...config import Study
from ...config.tasks.wager import WagerDesign
from ..common.keys import ABSENT
from ..common.wording import counted
from ..workflows.pooling.sampling import (
    CHAINS,
    LEAPING,
    MEAN_LIMITS,
    MOST_DIVERGENT_SHARE,
    SD_LIMITS,
    SESSION_R_HAT,
)
from ..workflows.survey.analyses import Analyses
from ..workflows.survey.behaviour_findings import of_covariates
from ..workflows.survey.findings import describe_model
from ..workflows.survey.predictive import Predictive
from .check_section import prediction_sentence, regressor_sentence
from .page import Page
from .references import cited_in
from .wording import models_named, series

_PAPERS = {"three-choice": "Kanen et al., 2022", "wager": "Griffin et al., 2024"}
_SAMPLERS = {
    "NUTS": "the No-U-Turn sampler (Hoffman and Gelman, 2014)",
    "Metropolis": "Metropolis sampling",
    LEAPING: "Metropolis sampling with conditional sequential Monte Carlo moves",
}
_LIBRARIES = ("numpy", "scipy", "pandas", "statsmodels", "numba", "nutpie", "matplotlib")


def _design(study: Study) -> str:
    design = study.design
    if isinstance(design, WagerDesign):
        swaps = (
            f"swapped every {design.reversal_every} trials"
            if design.reversal_every < design.trials
            else "never swapped"
        )
        text = (
            f"On each of {design.trials} trials one of two cues was shown, and the stake chosen was "
            f"{design.risky_stake:g} or {design.less_risky_stake:g}. The cues won with probabilities "
            f"{design.p_good:g} and {design.p_bad:g}, which {swaps}."
        )
    else:
        text = (
            f"Three stimuli won with probabilities {design.p_rewarded:g}, {design.p_neutral:g} and "
            f"{design.p_punished:g} for {design.acquisition_trials} trials"
        )
        more = f", and then the best and the worst swapped for {design.reversal_trials} more"
        text += more * bool(design.reversal_trials) + "."
    drawn = (
        f"balanced in blocks of {design.block_size}"
        if design.schedule == "balanced"
        else "drawn independently"
    )
    return f"The task was based on a published one ({_PAPERS[study.task]}). {text} Outcomes were {drawn}."


def _data(done: Analyses) -> Iterator[str]:
    cohort, design = done.cohort, done.cells.design
    players = "person" if cohort.origin == "people" else f"{cohort.origin} player"
    sizes = cohort.sessions.drop_duplicates("participant")["group"].value_counts()
    groups = "; ".join(f"{name}, n = {sizes[name]}" for name in design.groups if name != ABSENT)
    conditions = series((name for name in design.conditions if name != ABSENT), 30)
    yield (
        f"We analysed {counted(len(cohort.sessions), 'session')} from "
        f"{counted(len(cohort.participants), players)}"
        + f" ({groups})" * bool(groups)
        + f", under {conditions}" * bool(conditions)
        + "."
    )
    if done.study is not None:
        yield _design(done.study)
    else:
        yield f"Each trial offered {cohort.n_options} options."
    if len(cohort.exclusions):
        reasons = series(cohort.exclusions["reason"].unique())
        yield f"We left out {counted(len(cohort.exclusions), 'further session')} ({reasons})."
    if incomplete := (~cohort.sessions["complete"]).sum():
        yield f"We kept {counted(incomplete, 'incomplete session')}."
    if missed := cohort.sessions["n_missed"].sum():
        yield (
            f"Missed trials ({missed:,} of {len(cohort.trials):,}) entered no likelihood and changed no "
            "value."
        )


def _behaviour(done: Analyses) -> Iterator[str]:
    if "perseverative_errors" in done.behaviour.measures:
        rule = (
            "a choice of the formerly rewarded stimulus that followed another"
            if done.settings.tests["perseveration"] == "repeats"
            else "any choice in a run of two or more of the formerly rewarded stimulus"
        )
        yield (
            f"A perseverative error was {rule}, from the second reversal trial on (after den Ouden et al., "
            "2013)."
        )
    tests = done.behaviour.tests
    if tests.empty:
        return
    yield f"Tests were two-tailed, with the person as the unit: {series(tests['test'].unique(), 30)}."
    if tests["detail"].astype(str).str.startswith("KS p").any():
        yield (
            "Tests between people were chosen by Lilliefors' test of normality and an F test of equal "
            "variances."
        )
    if tests["epsilon"].notna().any():
        yield "Degrees of freedom had the Greenhouse-Geisser correction."
    families = {
        "the tests of a model's parameters": (tests["analysis"] != "behaviour") & ~of_covariates(tests),
        "the tests on the participants table": of_covariates(tests),
    }
    if corrected := [name for name, rows in families.items() if rows.any()]:
        yield f"Holm's correction was applied within {series(corrected)}."


def _fitting(done: Analyses) -> Iterator[str]:
    published = [name for name in done.models if name.isdecimal()]
    if len(published) > 3 and published == [str(n) for n in range(int(published[0]), int(published[-1]) + 1)]:
        names = [f"models {published[0]} to {published[-1]} ({_PAPERS[done.cohort.task]})"]
    else:
        names = [f"{models_named(published)} ({_PAPERS[done.cohort.task]})"] * bool(published)
    for name, model in done.models.items():
        if name not in published:
            about = model.citation or model.description
            names.append(f"the model {name}" + f" ({about})" * bool(about))
    yield (
        f"We fitted {series(names, 30)} to each session alone, with posterior and evidence by importance "
        "sampling."
    )
    if done.comparison is not None:
        yield (
            "Models were compared as random effects (Stephan et al., 2009; Rigoux et al., 2014), with one "
            "prior count in all, by sequential Monte Carlo and also by the variational approximation."
        )


def _how_many_converged(converged: int, count: int) -> str:
    if count == 1:
        return "The fit converged." if converged else "The fit did not converge."
    return (
        f"All {count} fits converged."
        if converged == count
        else f"Of {count} fits, {count - converged} did not converge."
    )


def _pooling(done: Analyses) -> Iterator[str]:
    if done.hierarchy is None or (fits := done.hierarchy.diagnostics.query("sampler != 'none'")).empty:
        return
    design = done.cells.design
    factors = [
        name
        for name, levels in (("group", design.groups), ("condition", design.conditions))
        if len(levels) > 1
    ]
    terms = [
        f"a mean for each {' and '.join(factors)}" if factors else "a mean",
        "a normal effect for each person",
    ]
    terms += ["one for each session"] * (design.n_people < len(design.person))
    phases = ", and to each phase alone" * (fits["phase"].nunique() > 1)
    yield (
        f"We fitted {models_named(fits['model'].unique())} hierarchically to all trials{phases}. In the "
        f"multilevel hierarchy each parameter had, on its link scale, {series(terms)}."
    )
    if (fits["hierarchy"] == "published").any():
        yield (
            "The published hierarchy (Kanen et al., 2022), with no effect of session, was fitted for "
            "comparison."
        )
    counts = sorted({int(count) // CHAINS for count in fits["draws"]})
    yield (
        f"We kept {' to '.join(f'{n:,}' for n in dict.fromkeys((counts[0], counts[-1])))} draws from each "
        f"of {CHAINS} chains of "
        f"{' or '.join(_SAMPLERS.get(name, name) for name in fits['sampler'].unique())}. A fit counted as "
        f"converged with R-hat (Vehtari et al., 2021) at most {MEAN_LIMITS['r_hat']} and bulk ESS at least "
        f"{MEAN_LIMITS['ess']} for every mean, {SD_LIMITS['r_hat']} and {SD_LIMITS['ess']} for every SD, "
        f"R-hat at most {SESSION_R_HAT} for every session's parameters"
        + f", and at most {MOST_DIVERGENT_SHARE:.1%} divergent steps"
        * bool((fits["sampler"] == "NUTS").any())
        + f". {_how_many_converged(int(fits['converged'].sum()), len(fits))}"
    )
    scored = done.hierarchy.model_comparison.dropna(subset="log_marginal_likelihood").query(
        "method != 'exact'"
    )
    if len(scored):
        methods = [
            f"{method} ({hierarchy}{'; Gronau et al., 2017' * (method == 'bridge sampling')})"
            for hierarchy, method in scored[["hierarchy", "method"]].drop_duplicates().itertuples(index=False)
        ]
        yield (
            f"Marginal likelihoods came from {series(methods)}, and predictive accuracy from PSIS-LOO with "
            "one person left out (Vehtari et al., 2017)."
        )
    if len(done.hierarchy.contrasts):
        yield (
            "An effect was a difference between back-transformed means. It was claimed only where its 95% "
            "highest density interval (HDI) excluded zero in a converged multilevel fit."
        )


def _choice(done: Analyses) -> Iterator[str]:
    basis = {
        "evidence": "log evidence",
        "random effects": "the sampled random-effects comparison",
        "marginal likelihood": "the multilevel marginal likelihood",
    }.get(done.ranking.basis)
    name, remaining = done.model.name, list(done.ranking.remaining)
    model = describe_model(done, name)
    if done.settings.model is not None:
        yield f"We chose to report {model}."
    elif basis and len(remaining) == 1:
        yield f"We report {model}, the best by {basis}."
    elif basis:
        which = "the likeliest" if name == remaining[0] else "the original paper's choice"
        yield f"We report {model}, {which} among the {len(remaining)} that {basis} could not separate."


def _checks(done: Analyses, predictive: Predictive) -> Iterator[str]:
    yield f"As a predictive check, m{prediction_sentence(done, predictive)[1:]}"
    if done.recovery is not None:
        players = done.recovery.confusion["people"].iloc[0]
        yield f"Recovery was assessed on {players} simulated players of each model, drawn from the priors."
    if done.regressors is not None:
        yield regressor_sentence(done)
    yield f"The analysis used Volteface {version('volteface')} with seed {done.settings.seed}."


def _priors(page: Page, done: Analyses) -> None:
    priors = {name: {"Sessions alone": str(each.prior)} for name, each in done.model.parameters.items()}
    if done.hierarchy is not None and len(pooled := done.hierarchy.group_parameters):
        for row in pooled[pooled["model"] == done.model.name].itertuples():
            priors.setdefault(row.parameter, {})[row.hierarchy.title()] = row.prior
    links = {name: each.link.name.lower() for name, each in done.model.parameters.items()}
    rows = [{"Parameter": name, "Link": links.get(name, ""), **own} for name, own in priors.items()]
    note = (
        "A normal prior is on the link scale, and takes a mean and an SD. Beta and gamma (shape, rate) "
        "priors are on the natural scale. A prior on an SD is on the link scale if multilevel, and the "
        "natural scale if published."
    )
    like = "Kanen et al., Table 1" * (done.cohort.task == "three-choice")
    page.table(f"Priors of model {done.model.name}", rows, note, like=like)


def _settings(page: Page, done: Analyses) -> None:
    design, records = done.cells.design, done.cohort.records.values()
    rows = {"Seed": done.settings.seed, "Models": ", ".join(done.models), "Options": done.cohort.n_options}
    for factor, levels in (("group", design.groups), ("condition", design.conditions)):
        rows |= {f"Reference {factor}": levels[0]} if len(levels) > 1 else {}
    for name in ("correlate", "split", "subset"):
        if given := done.settings.tests[name]:
            rows[f"--{name}"] = given if isinstance(given, str) else ", ".join(given)
    for part in ("design", "timing"):
        kinds = dict.fromkeys(
            getattr(study, part) for study in [r.study for r in records] or [done.study] if study
        )
        for at, kind in enumerate(kinds, 1):
            settings = ", ".join(f"{key} = {value}" for key, value in kind if value is not None)
            rows[f"Task {part}" + f" {at}" * (len(kinds) > 1)] = settings
    libraries = [f"{name} {version(name)}" for name in ("volteface", *_LIBRARIES)]
    rows["Analysed with"] = ", ".join([*libraries, f"python {platform.python_version()}"])
    used = {f"{name} {each}": None for r in records for name, each in r.software.items() if name != "system"}
    if used and done.cohort.origin != "simulated":
        rows["Recorded with"] = ", ".join(sorted(used))
    page.table("Settings and versions", [{"Setting": name, "Value": value} for name, value in rows.items()])


def add_methods(page: Page, done: Analyses, predictive: Predictive) -> None:
    page.section("Methods")
    parts = (
        _data(done),
        _behaviour(done),
        _fitting(done),
        _pooling(done),
        _choice(done),
        _checks(done, predictive),
    )
    paragraph = " ".join(text for part in parts for text in part)
    page.text(paragraph)
    _priors(page, done)
    _settings(page, done)
    page.heading("References")
    page.items(cited_in(paragraph))
