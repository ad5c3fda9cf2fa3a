"""`hierarchy`: which fits to run, and their tables."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ....config.errors import InputError
from ...common.assignments import Assignments, require_known
from ...common.build import build_stamp
from ...common.keys import ABSENT
from ...common.tables import Result
from ...common.wording import listing, sentence
from ...common.workers import Progress, count_cores, quiet
from ...data.cohort import Cohort
from ...data.design import design_of
from ...data.levels import Reference
from ...data.loading import Inputs
from ...data.provenance import provenance
from ...kernels.binding import bind
from ...kernels.likelihood import Likelihood
from ...models.catalogue import ModelChoices
from ...models.coding import code_trials
from ...tasks import PARADIGMS
from ..behavioural import session_measures
from ..fitting import estimate
from ..loading import as_cohort
from . import summaries
from .evidence import add_evidence
from .posterior import Posterior, Report, read_posterior, write_posterior
from .relation import regression_rows
from .sampling import LEAPING, sample
from .specification import HIERARCHIES, Specification, chosen_priors

FIT_KEYS = ["hierarchy", "model", "phase"]
Fits = list[tuple[Specification, Posterior]]


@dataclass(frozen=True)
class Hierarchy(Result):
    group_parameters: pd.DataFrame
    contrasts: pd.DataFrame
    model_comparison: pd.DataFrame
    session_parameters: pd.DataFrame
    diagnostics: pd.DataFrame
    regressions: pd.DataFrame
    # By hierarchy, model and phase.
    draws: dict[tuple[str, str, str], Posterior] = field(repr=False)

    def summary(self) -> str:
        """Each fit's verdict, and the effects that may be claimed for all trials' best multilevel model."""
        fits = self.model_comparison.assign(verdict=self.diagnostics["verdict"])
        lines = [
            f"{fit.hierarchy} model {fit.model}, {fit.phase}: {fit.verdict}"
            + (
                f"; model probability {fit.posterior_probability:.2f}"
                if pd.notna(fit.posterior_probability)
                else ""
            )
            for fit in fits.itertuples()
        ]
        usable = fits[(fits["hierarchy"] == "multilevel") & fits["converged"]]
        if len(self.contrasts) and usable.empty:
            lines.append("No effect can be claimed without a converged multilevel fit.")
        elif len(self.contrasts):
            first = usable[usable["phase"] == usable["phase"].iloc[0]]
            best = first.sort_values("log_marginal_likelihood", ascending=False).iloc[0]
            rows = self.contrasts[
                (self.contrasts[FIT_KEYS] == best[FIT_KEYS]).all(axis=1) & self.contrasts["claimed"]
            ]
            lines.append(
                f"Effects whose 95% HDI excludes zero, in multilevel model {best['model']} ({best['phase']}):"
            )
            lines += [f"  {summaries.describe_contrast(row)}" for row in rows.itertuples()] or ["  none"]
        return "\n".join(lines)


def _listed(given: str | Sequence[str], known: Sequence[str], option: str) -> list[str]:
    names = [name.strip().lower() for name in (given.split(",") if isinstance(given, str) else given)]
    require_known(names, known, option)
    return list(dict.fromkeys(names))


def _phases(cohort: Cohort, asked: str | Sequence[str] | None, notes: list[str]) -> list[str]:
    labelled = "phase" in cohort.trials and cohort.trials["phase"][cohort.trials["played"]].notna().all()
    known = ["all", *cohort.paradigm.phases]
    present = ["all", *(name for name in known[1:] if labelled and (cohort.trials["phase"] == name).any())]
    if asked is None:
        if known[1:] and not labelled:
            notes.append("No phase was fitted alone, as the input does not give every trial a `phase`.")
        return present if present == known else ["all"]
    phases = _listed(asked, known, "--phase")
    if missing := set(phases) - set(present):
        raise InputError(f"--phase {missing.pop()} needs trials with that value in a `phase` column.")
    return phases


def _plan(
    cohort: Cohort,
    models: ModelChoices,
    hierarchies: str | Sequence[str] | None,
    phases: list[str],
    reference: Reference,
    priors: Assignments,
    notes: list[str],
) -> list[Specification]:
    design = design_of(cohort, reference)
    if design.n_people < 2:
        raise InputError("A hierarchy needs at least two people. For one, use `fit`.")
    default = None if cohort.paradigm.pools_every_model else cohort.paradigm.models.winner
    chosen = cohort.paradigm.models.choose(default if models is None else models)
    published = any(model.published_sds for model in chosen)
    wanted = _listed(hierarchies or HIERARCHIES[not published :], HIERARCHIES, "--hierarchy")
    if "published" in wanted and not published:
        spans = (
            f"{task} models {own[0]} to {own[-1]}"
            for task, paradigm in PARADIGMS.items()
            if (own := [model.name for model in paradigm.models.published if model.published_sds])
        )
        raise InputError(f"The published hierarchy exists only for {listing(spans)}. Use multilevel.")
    own_priors, plan = chosen_priors(priors, wanted), []
    for phase in phases:
        likelihoods, left_out = bind(chosen, code_trials(cohort, phase))
        notes += left_out
        for name in wanted:
            plan += [
                Specification(
                    name, phase, Likelihood(each.model, each.data, name != "published"), design, own_priors
                )
                for each in likelihoods
                if name != "published" or each.model.published_sds
            ]
    for name in wanted:
        known = [key for each in plan if each.hierarchy == name for key in each.priors]
        require_known((key for hierarchy, key in own_priors if hierarchy == name), known, "--prior")
    return plan


def _without_parameters(specification: Specification) -> Posterior:
    """Nothing to sample, and the evidence is the likelihood."""
    design = specification.design
    people = np.bincount(design.person, estimate(specification.likelihood, 0).log_likelihood)
    report = Report("none", 0, True, "exact: the model has no parameters", evidence_method="exact")
    report.log_marginal_likelihood, report.log_marginal_likelihood_se = people.sum(), 0.0
    report.elpd_loo, report.pareto_k = people.tolist(), [0.0] * len(people)
    means, sds, sessions = (np.empty((0, 0, size, 0)) for size in (len(design.cells), 0, len(design.cell)))
    return Posterior([], means, sds, sessions, np.empty((0, 0), bool), report)


def _labels(rows: Iterable[Iterable[str]]) -> list[str]:
    return [" ".join(name for name in row if name != ABSENT) or "all" for row in rows]


def _fit(
    specification: Specification,
    cohort: Cohort,
    out: str | Path | None,
    seed: int,
    cores: int,
    evidence: bool,
    effort: int,
) -> Posterior:
    if not specification.model.parameters:
        return _without_parameters(specification)
    if out is not None:
        sessions = cohort.sessions[["participant", "session", "condition"]].itertuples(index=False)
        labels = {"cell": _labels(specification.design.cells), "session": _labels(sessions)}
        path = Path(out) / "draws" / f"{'_'.join(specification.key)}.nc"
        fingerprint = specification.fingerprint(seed, evidence, effort, labels, cohort.origin, build_stamp())
        if kept := read_posterior(path, specification, fingerprint):
            return kept
    posterior, attempt = sample(specification, seed, cores, effort)
    if evidence and posterior.report.converged:
        add_evidence(posterior.report, specification, attempt, seed, cores)
    if out is not None:
        write_posterior(posterior, path, labels, fingerprint, cohort.origin)
    return posterior


def _tables(cohort: Cohort, fits: Fits, notes: list[str]) -> dict[str, pd.DataFrame]:
    def table(rows_of: Any, which: Fits) -> pd.DataFrame:
        parts = [pd.DataFrame(columns=[*FIT_KEYS, "converged", "origin"])]
        for specification, posterior in which:
            if len(part := pd.DataFrame(rows_of(specification, posterior))):
                for at, name in enumerate(FIT_KEYS):
                    part.insert(at, name, specification.key[at])
                parts.append(part.assign(converged=posterior.report.converged, origin=cohort.origin))
        return pd.concat(parts[1:] or parts, ignore_index=True)

    def rivals(one: Specification) -> list[Posterior]:
        return [each for other, each in fits if (other.hierarchy, other.phase) == (one.hierarchy, one.phase)]

    sampled = [fit for fit in fits if fit[1].parameters]
    relation, measured = cohort.paradigm.relation, None
    by_phase = [fit for fit in sampled if relation and fit[0].phase in relation.parameters]
    if relation and by_phase:
        measured = session_measures(cohort)[relation.measure].to_numpy(float)
        if np.isnan(measured).all():
            notes.append(
                f"{sentence(relation.topic)} was not regressed on the parameters: the input cannot give it."
            )

    def regressions(specification: Specification, posterior: Posterior) -> Any:
        assert relation is not None and measured is not None
        return regression_rows(specification, posterior, relation, measured)

    return {
        "group_parameters": table(summaries.group_rows, sampled),
        "contrasts": table(summaries.contrast_rows, sampled),
        "model_comparison": table(lambda one, draws: [summaries.comparison_row(draws, rivals(one))], fits),
        "session_parameters": table(lambda _, draws: summaries.session_table(cohort, draws), sampled),
        "diagnostics": table(lambda _, draws: [summaries.diagnostic_row(draws)], fits),
        "regressions": table(regressions, by_phase),
    }


def hierarchy(
    data: Cohort | Inputs,
    out: str | Path | None = None,
    *,
    models: ModelChoices = None,
    hierarchy: str | Sequence[str] | None = None,
    phase: str | Sequence[str] | None = None,
    reference: Reference = None,
    priors: Assignments = None,
    evidence: bool = True,
    effort: int = 1,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress = quiet,
    **load_options: Any,
) -> Hierarchy:
    """Fit all sessions together. Each finished fit is kept in `out`, and reused while nothing has changed.

    By default: the models that the task's paper pools, under each hierarchy that applies, for all trials
    and each phase. Without `evidence`, models are not scored, which is quicker.
    `effort` multiplies the length of the chains.
    """
    cohort = as_cohort(data, **load_options)
    notes = list(cohort.notes)
    plan = _plan(cohort, models, hierarchy, _phases(cohort, phase, notes), reference, priors, notes)
    fits = []
    for done, specification in enumerate(plan):
        progress(done, len(plan), f"Sampling {specification.title}")
        posterior = _fit(specification, cohort, out, seed, count_cores(jobs), evidence, max(effort, 1))
        fits.append((specification, posterior))
        if not posterior.report.converged:
            notes.append(f"Do not use {specification.title}: it did not converge (see diagnostics.tsv).")
    if (
        evidence
        and len({one.model.name for one in plan}) > 1
        and not all(p.report.converged for _, p in fits)
    ):
        notes.append(
            "Model probabilities cover only the fits that converged. A failed model may be the best."
        )
    if evidence and any(posterior.report.sampler == LEAPING for _, posterior in fits):
        notes.append(
            "Some people's likelihoods have several narrow peaks. A missed one lowers a log marginal "
            "likelihood by more than its error shows: confirm a lead of under 10 with another --seed."
        )
    result = Hierarchy(
        **_tables(cohort, fits, notes),
        draws={specification.key: posterior for specification, posterior in fits},
        notes=tuple(dict.fromkeys(notes)),
        inputs=cohort.files,
        provenance=provenance(
            cohort,
            fits=[each.title for each in plan],
            reference=reference,
            priors=priors,
            evidence=evidence,
            effort=effort,
            seed=seed,
        ),
    )
    result.save(out)
    return result
