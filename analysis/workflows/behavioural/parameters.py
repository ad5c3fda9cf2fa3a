"""A fitted model's parameters, as one more table of per-session values."""

from pathlib import Path
from typing import Any

import pandas as pd

from ....config.errors import InputError
from ...common.keys import SESSION_KEYS
from ...common.tables import read_result
from ...common.wording import listing
from ...data.cohort import Cohort
from ...data.loading.sessions import session_name
from ...data.provenance import session_fingerprints

# The group is left out, since it may have come from a participants table that the fit did not have.
_MATCH_ON = ["participant", "session", "condition"]


def _fit_table(fit: Any, name: str, columns: list[str]) -> pd.DataFrame:
    from_disk = isinstance(fit, str | Path)
    table = read_result(Path(fit) / f"{name}.tsv") if from_disk else getattr(fit, name)
    if lacking := [column for column in [*_MATCH_ON, "model", *columns] if column not in table]:
        raise InputError(f"--fit: the table of {name} has no column {listing(lacking)}.")
    return table


def _winner(evidence: pd.DataFrame, seed: int, notes: list[str]) -> str:
    if evidence["model"].nunique() == 1:
        return str(evidence["model"].iloc[0])
    from ..comparison import compare

    comparison = compare(evidence.drop(columns="group", errors="ignore"), seed=seed)
    if len(comparison.remaining) > 1:
        notes.append(
            f"No model clearly wins: {listing(comparison.remaining)} remain. The parameters tested are "
            f"those of the likeliest, {comparison.best}. Name another with --model."
        )
    return comparison.best


def parameter_table(
    cohort: Cohort, fit: Any, model: str | int | None, seed: int, notes: list[str]
) -> tuple[str, pd.DataFrame, list[str]]:
    """The model's name, the cohort's sessions with a column for each parameter, and those columns."""
    sessions = cohort.sessions[SESSION_KEYS]
    fitted = _fit_table(fit, "parameters", ["parameter", "estimate"])
    if "origin" in fitted and set(fitted["origin"]) - {cohort.origin}:
        raise InputError(
            f"--fit is of {listing(fitted['origin'].unique())} data, but the input is of {cohort.origin}."
        )
    evidence = _fit_table(fit, "evidence", ["log_evidence"]).merge(cohort.sessions[_MATCH_ON])
    if evidence.empty:
        raise InputError(
            "--fit holds none of these sessions. Give it the same input and --key as the fit had."
        )
    _refuse_other_data(cohort, evidence, fitted, notes)
    name = _winner(evidence, seed, notes) if model is None else str(model)
    rows = fitted[fitted["model"].astype(str) == name].merge(sessions[_MATCH_ON])
    if rows.empty and model is not None:
        raise InputError(
            f"--fit has no parameters of model {name}, only of {listing(fitted['model'].unique(), 30)}."
        )
    if rows.empty:
        notes.append(f"Model {name} has no parameters to test.")
        return name, sessions, []
    if rows.duplicated([*_MATCH_ON, "parameter"]).any():
        raise InputError(f"--fit holds a session's parameters of model {name} twice.")
    names = list(rows["parameter"].unique())
    estimates = rows.pivot(index=_MATCH_ON, columns="parameter", values="estimate")
    table = sessions.join(estimates, on=_MATCH_ON)
    if (unfitted := table[names].isna().all(axis=1)).any():
        missing = (f"({session_name(row)})" for _, row in table[unfitted].iterrows())
        notes.append(f"Not in the fit, so left out of the tests of parameters: {listing(missing)}.")
    if "mostly_prior" in rows:
        shares = rows["mostly_prior"].astype(float).groupby(rows["parameter"]).mean()
        if weak := list(shares.index[shares > 0.5]):
            notes.append(
                f"Most estimates of {listing(weak)} are mostly their prior: their tests have little power."
            )
    return name, table, names


def _refuse_other_data(
    cohort: Cohort, evidence: pd.DataFrame, fitted: pd.DataFrame, notes: list[str]
) -> None:
    """IDs such as 001 recur from study to study, so each session's trials must be those that were fitted."""
    if "task" in evidence and set(evidence["task"]) != {cohort.task}:
        raise InputError(
            f"--fit is of the {listing(evidence['task'].unique())} task, but the input is of {cohort.task}."
        )
    sessions = cohort.sessions[_MATCH_ON].assign(own=session_fingerprints(cohort), row=cohort.sessions.index)
    if "fingerprint" in evidence and "fingerprint" in fitted:
        both = pd.concat([evidence, fitted]).merge(sessions)
        other = both[both["fingerprint"] != both["own"]]
    elif "map" in fitted and "log_likelihood" in evidence:
        other = _other_likelihoods(cohort, evidence.merge(sessions), fitted)
    else:
        notes.append("--fit was not made by `fit`, so only its sessions' lengths could be checked.")
        both = (
            evidence.reindex(columns=[*_MATCH_ON, "n_trials"])
            .dropna()
            .merge(cohort.sessions, on=_MATCH_ON, suffixes=("_fitted", ""))
        )
        length = both["n_trials_fitted"]
        other = both[(length != both["n_trials"]) & (length != both["n_trials"] - both["n_missed"])]
    if len(other):
        raise InputError(
            f"--fit is of other data: {session_name(other.iloc[0])} had other trials there. Run `fit` again."
        )


def _other_likelihoods(cohort: Cohort, evidence: pd.DataFrame, fitted: pd.DataFrame) -> pd.DataFrame:
    """Version 0.1 saved no fingerprints. Its likelihood at each peak shows which trials it fitted."""
    from ...models.coding import code_trials
    from ...models.playing import replay

    names = [name for name in fitted["model"].astype(str).unique() if name in cohort.paradigm.models.numbered]
    if not names:
        raise InputError("--fit does not say which trials it was fitted to. Run `fit` again.")
    model, coded = cohort.paradigm.models.one(names[0]), code_trials(cohort)
    peaks = fitted[fitted["model"].astype(str) == model.name].pivot(
        index=_MATCH_ON, columns="parameter", values="map"
    )
    rows = evidence[evidence["model"].astype(str) == model.name].join(peaks, on=_MATCH_ON)
    replayed = [
        sum(
            trial["log_probability"]
            for trial in replay(model, {name: row[name] for name in model.parameters}, coded, row["row"])
        )
        for _, row in rows.iterrows()
    ]
    return rows[~((rows["log_likelihood"] - replayed).abs() < 1e-3)]
