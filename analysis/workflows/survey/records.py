"""What the journals add: each run's timing, and the truth behind simulated sessions."""

import pandas as pd

from ...common.keys import SESSION_KEYS
from ...data.cohort import Cohort
from .analyses import Analyses


def timing_table(cohort: Cohort) -> pd.DataFrame:
    """A row for each run. A simulated session was never shown, so it has no timing."""
    rows = []
    for session, record in cohort.records.items() if cohort.origin != "simulated" else ():
        for run in record.runs:
            rows.append(
                {
                    **cohort.sessions.loc[session, SESSION_KEYS],
                    **run.timing,
                    "flags": " ".join(run.timing["flags"]) or None,
                    "on_screen": "pixels" in run.sitting["display"],
                }
            )
            run.forget()
    return pd.DataFrame(rows)


def simulated_model(cohort: Cohort) -> str | None:
    """The one model that played every session, if the journals say so."""
    names = [(record.simulation or {}).get("model") for record in cohort.records.values()]
    return names[0] if len(names) == len(cohort.sessions) and len(set(names)) == 1 else None


def truth_table(done: Analyses) -> pd.DataFrame:
    """The means that played, beside those recovered by the converged fits of the same model."""
    model = simulated_model(done.cohort)
    if model is None or done.hierarchy is None or done.hierarchy.group_parameters.empty:
        return pd.DataFrame()
    sessions, keys = done.cohort.sessions, ["group", "condition", "parameter"]
    true = pd.DataFrame(
        [
            (sessions.at[row, "group"], sessions.at[row, "condition"], name, mean)
            for row, record in done.cohort.records.items()
            for name, mean in record.simulation.get("means", {}).items()
        ],
        columns=[*keys, "true"],
    )
    # A cell that merges two simulations has no one true mean.
    true = true.drop_duplicates().drop_duplicates(keys, keep=False)
    fits = done.hierarchy.group_parameters
    fits = fits[(fits["model"] == model) & (fits["phase"] == "all") & fits["converged"]]
    table = fits[["hierarchy", "model", *keys, "mean", "hdi_95_low", "hdi_95_high"]].merge(true)
    return table.assign(covered=table["true"].between(table["hdi_95_low"], table["hdi_95_high"]))


def are_published_means(done: Analyses, truth: pd.DataFrame) -> bool:
    published = done.cohort.paradigm.published_means
    return all(published.get(row.condition, {}).get(row.parameter) == row.true for row in truth.itertuples())
