"""Model-free measures of each session."""

import pandas as pd

from ....config.errors import InputError
from ...common.keys import SESSION_KEYS
from ...data.cohort import Cohort
from ...data.played import Played

PERSEVERATION_RULES = ("repeats", "whole-runs")


def session_measures(cohort: Cohort, perseveration: str = "repeats") -> pd.DataFrame:
    """A row for each row of `cohort.sessions`. A measure that a session cannot give is NaN."""
    if perseveration not in PERSEVERATION_RULES:
        raise InputError(
            f"--perseveration is {perseveration!r}, but must be {' or '.join(PERSEVERATION_RULES)}."
        )
    played = Played(cohort)
    columns = {
        name: cohort.sessions[name].array for name in [*SESSION_KEYS, "n_trials", "n_missed", "complete"]
    }
    columns["win_proportion"] = played.rate(played.win)
    columns |= cohort.paradigm.measures(played, perseveration)
    if "response_time" in cohort.trials:
        times = cohort.trials["response_time"][played.rows].groupby(played.session).median()
        columns["median_response_time"] = times.reindex(range(played.n_sessions)).to_numpy()
    return pd.DataFrame(columns | {"origin": cohort.origin})
