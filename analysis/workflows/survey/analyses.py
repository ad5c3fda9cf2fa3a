"""Running each analysis that applies, and choosing the model that the report is about."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from ....config import InputError, Study
from ....experiment.tasks import create_task
from ...common.wording import counted, listing, sentence
from ...common.workers import Progress
from ...data.cells import Cells
from ...data.cohort import Cohort
from ...data.levels import Reference
from ...models import Model
from ...models.catalogue import ModelChoices
from ..behavioural import Behaviour, behaviour
from ..comparison import Comparison, compare
from ..comparison.verdict import remains
from ..fitting import Fit, fit
from ..fmri import Regressors, regressors
from ..planning import Recovery, recover
from ..planning.recovery import MOST_PEOPLE
from ..pooling import Hierarchy, Posterior, hierarchy
from ..simulation import StudyChoice, as_study

# Each player is fitted by every model, so the cost grows with the square of their number.
_PLAYERS, _PLAYERS_OF_MANY_MODELS, _MANY_MODELS = 100, 50, 10
_FEWEST_PEOPLE = 10


@dataclass(frozen=True)
class Settings:
    models: ModelChoices
    model: ModelChoices
    reference: Reference
    study: StudyChoice | None
    players: int | None
    # Keywords of `behaviour`.
    tests: dict[str, Any]
    seed: int
    jobs: int | None


@dataclass(frozen=True)
class Ranking:
    basis: Literal["only", "evidence", "random effects", "marginal likelihood"]
    # The models that cannot be ruled out, best first, with the probability that the basis gives each.
    remaining: dict[str, float]
    # Models that could not be scored, as their fit failed.
    unscored: tuple[str, ...] = ()

    def choice(self, winner: str) -> str:
        return winner if winner in self.remaining else next(iter(self.remaining))


@dataclass
class Analyses:
    cohort: Cohort
    settings: Settings
    study: Study | None
    models: dict[str, Model]
    fit: Fit
    ranking: Ranking
    model: Model
    behaviour: Behaviour
    comparison: Comparison | None
    hierarchy: Hierarchy | None
    recovery: Recovery | None = None
    regressors: Regressors | None = None
    # Each part that did not run, and why.
    left_out: dict[str, str] = field(default_factory=dict)

    @cached_property
    def cells(self) -> Cells:
        return Cells(self.cohort, self.settings.reference)

    @property
    def posterior(self) -> Posterior | None:
        """The fit that claims rest on, if it converged."""
        found = self.hierarchy and self.hierarchy.draws.get(("multilevel", self.model.name, "all"))
        return found if found and found.report.converged and found.parameters else None

    def label(self, parameter: str) -> str:
        return self.model.parameter_labels.get(parameter, parameter)

    def measure(self, name: str) -> str:
        return self.cohort.paradigm.label(name)

    def title(self, parameter: str) -> str:
        """A label that starts a line. A user's own name for a parameter keeps its case."""
        label = self.label(parameter)
        return label if label == parameter else sentence(label)

    def pooled(self, table: str) -> pd.DataFrame:
        """The rows of one of the hierarchy's tables that come from the reported model's converged fits."""
        rows = getattr(self.hierarchy, table, pd.DataFrame())
        return rows[(rows["model"] == self.model.name) & rows["converged"]] if len(rows) else rows

    @cached_property
    def estimates(self) -> pd.DataFrame:
        """The reported model's rows of `parameters.tsv`."""
        rows = self.fit.parameters
        return rows[rows["model"] == self.model.name] if len(rows) else rows

    @cached_property
    def unrecoverable(self) -> dict[str, float]:
        """The reported model's parameters that the design does not give back, with their correlations."""
        if self.recovery is None or not self.model.parameters:
            return {}
        rows = self.recovery.parameter_recovery
        rows = rows[(rows["model"] == self.model.name) & ~rows["recoverable"]]
        return dict(zip(rows["parameter"], rows["correlation"], strict=True))

    @cached_property
    def mostly_prior(self) -> list[str]:
        """The parameters that most sessions, fitted alone, say little about."""
        if not self.model.parameters:
            return []
        shares = self.estimates.groupby("parameter", sort=False)["mostly_prior"].mean()
        return list(shares.index[shares > 0.5])

    def few_people(self) -> list[str]:
        """A reservation about any claim, if a cell is small."""
        fewest = min(self.cells.sizes)
        where = "in the smallest group or condition" if len(self.cells.sizes) > 1 else "in all"
        return [f"It rests on only {counted(fewest, 'person')} {where}."] * (fewest < _FEWEST_PEOPLE)

    @cached_property
    def above_chance(self) -> pd.DataFrame:
        """Sessions by models: the log evidence, less that of choosing at random."""
        rows = self.fit.evidence
        gain = rows["log_evidence"] + rows["n_trials"] * np.log(self.cohort.n_options)
        return pd.DataFrame(gain.to_numpy().reshape(-1, len(self.models)), columns=list(self.models))

    def confusions(self, partition: str) -> pd.DataFrame:
        """How often each member of a partition was picked when it had played, by member."""
        if self.recovery is None:
            return pd.DataFrame(columns=["share", "recoverable"]).astype({"recoverable": bool})
        rows = self.recovery.confusion
        return rows[(rows["partition"] == partition) & (rows["member"] == rows["chosen"])].set_index("member")


def _study(cohort: Cohort, given: StudyChoice | None) -> Study | None:
    """The one design that every session followed, where that is known."""
    recorded = [record.study for record in cohort.records.values()]
    if given is None:
        alike = len(recorded) == len(cohort.sessions) and all(
            s.design == recorded[0].design for s in recorded
        )
        return recorded[0] if alike else None
    study, longest = as_study(given), cohort.sessions["n_trials"].max()
    task, trials = create_task(study, 0), cohort.trials
    options = len(task.options)
    conflicts = {
        f"it is of the {study.task} task, and the data are of {cohort.task}": study.task != cohort.task,
        f"it has {options} options, and the data have {cohort.n_options}": options != cohort.n_options,
        f"it has {study.n_trials} trials, and the longest session has {longest}": longest > study.n_trials
        or (longest < study.n_trials and not recorded),
        "the journals record another design": any(other.design != study.design for other in recorded),
        "learning restarts within the data's sessions": trials["restart"].sum() > len(cohort.sessions),
        f"the data have over {len(task.cues)} cues": "cue" in trials
        and trials.groupby("session_index")["cue"].nunique().max() > len(task.cues),
    }
    if conflict := next((text for text, holds in conflicts.items() if holds), None):
        raise InputError(f"--study does not describe these data: {conflict}.")
    return study


def _remaining(probabilities: pd.Series) -> dict[str, float]:
    return probabilities[remains(probabilities.to_numpy())].sort_values(ascending=False).to_dict()


def _rank(fitted: Fit, comparison: Comparison | None, pooled: Hierarchy | None = None) -> Ranking:
    totals = fitted.evidence.groupby("model", sort=False)["log_evidence"].sum()
    if len(totals) == 1:
        return Ranking("only", {totals.index[0]: 1.0})
    if pooled is not None:
        fits = pooled.model_comparison.query("hierarchy == 'multilevel' and phase == 'all'")
        scores = fits.set_index("model")["posterior_probability"]
        if scores.count() > 1:
            unscored = tuple(scores.index[scores.isna()])
            return Ranking("marginal likelihood", _remaining(scores.dropna()), unscored)
    if comparison is None:
        return Ranking("evidence", _remaining(np.exp(totals - np.logaddexp.reduce(totals.to_numpy()))))
    rows = comparison.group_comparison.query("method == 'exact' and partition == 'model'").set_index("member")
    return Ranking("random effects", rows.loc[list(comparison.remaining), "protected_exceedance"].to_dict())


def _add_recovery(done: Analyses, out: Path, running: dict[str, Any]) -> None:
    players, part = done.settings.players, "Recovery"
    if players == 0:
        done.left_out[part] = "it was turned off with --players 0."
    elif done.study is None and done.cohort.records:
        done.left_out[part] = "the sessions do not all record the same design. Run `recover` on each study."
    elif done.study is None:
        done.left_out[part] = "a plain table does not say what the design was. Give it with --study."
    elif players is None and len(done.cohort.participants) == 1:
        done.left_out[part] = "it would slow down one person's page. Ask for it with --players 100."
    else:
        usual = _PLAYERS_OF_MANY_MODELS if len(done.models) > _MANY_MODELS else _PLAYERS
        done.recovery = recover(
            done.study, out, models=list(done.models.values()), people=players or usual, **running
        )


def _add_regressors(done: Analyses, out: Path, running: dict[str, Any]) -> None:
    part = "fMRI regressors"
    if not any(run.scanner for record in done.cohort.records.values() for run in record.runs):
        done.left_out[part] = "the input records no scanner run."
        return
    try:
        done.regressors = regressors(done.cohort, out, model=done.model, pooled_fit=done.hierarchy, **running)
    except InputError as error:
        done.left_out[part] = str(error)


def run_analyses(cohort: Cohort, out: Path, settings: Settings, progress: Progress) -> Analyses:
    """Each analysis saves its own tables into `out`."""
    if settings.players not in (None, 0, *range(3, MOST_PEOPLE + 1)):
        raise InputError(f"--players is {settings.players}, but must be 0, or from 3 to {MOST_PEOPLE:,}.")
    study = _study(cohort, settings.study)
    asked = {model.name: model for model in cohort.paradigm.models.choose(settings.models)}
    named = None if settings.model is None else cohort.paradigm.models.one(settings.model)
    if named is not None:
        asked.setdefault(named.name, named)
    testing = {"reference": settings.reference, "seed": settings.seed, **settings.tests}
    # A mistyped option should show now, and not after minutes of sampling.
    behaviour(cohort, **testing)

    running: dict[str, Any] = {"seed": settings.seed, "jobs": settings.jobs, "progress": progress}
    fitted = fit(cohort, out, models=list(asked.values()), **running)
    models = {name: asked[name] for name in fitted.evidence["model"].unique()}
    if named is not None and named.name not in models:
        raise InputError(
            f"--model {named.name} cannot apply to these data. These can: {listing(models, 30)}."
        )

    left_out, comparison, pooled = {}, None, None
    alone = len(cohort.participants) == 1
    if alone or len(models) == 1:
        left_out["Random-effects comparison"] = f"there is only one {'person' if alone else 'model'}."
    else:
        progress(0, 1, "Comparing models")
        comparison = compare(fitted, out, seed=settings.seed)
    pooling = {"reference": settings.reference, **running}
    if not alone and cohort.paradigm.pools_every_model:
        pooled = hierarchy(cohort, out, models=list(models.values()), evidence=len(models) > 1, **pooling)
    ranking = _rank(fitted, comparison, pooled)
    model = models[ranking.choice(cohort.paradigm.models.winner) if named is None else named.name]
    if alone:
        left_out["Hierarchical fit"] = "there is only one person."
    elif pooled is None:
        pooled = hierarchy(cohort, out, models=model, evidence=False, **pooling)

    progress(0, 1, "Testing behaviour")
    parameters: dict[str, Any] = {"fit": fitted, "model": model.name} if model.parameters else {}
    tested = behaviour(cohort, out, **testing, **parameters)
    done = Analyses(cohort, settings, study, models, fitted, ranking, model, tested, comparison, pooled)
    done.left_out = left_out
    _add_recovery(done, out, running)
    _add_regressors(done, out, running)
    return done
