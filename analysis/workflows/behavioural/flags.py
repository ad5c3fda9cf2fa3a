"""Signs that someone did not do the task. They are shown, and never acted on."""

from collections import Counter

from ...data.cohort import Cohort

MANY_MISSES = 0.2
ONE_RESPONSE = 0.95
_FEWEST_TO_JUDGE = 20


def flags(cohort: Cohort) -> list[str | None]:
    """For each session, what is wrong with it, or None."""
    picks = cohort.trials.groupby(["session_index", "choice"]).size().groupby(level=0).max()
    found = []
    for row, session in enumerate(cohort.sessions.itertuples()):
        played = session.n_trials - session.n_missed
        signs = [] if session.complete else ["incomplete"]
        if session.n_missed > MANY_MISSES * session.n_trials:
            signs.append(f"many misses ({session.n_missed / session.n_trials:.0%})")
        shares = {"choice": picks.get(row, 0)}
        if not cohort.paradigm.named_options and cohort.origin == "people" and row in cohort.records:
            # Stimuli move, so one button throughout looks like varied choices.
            entries = (entry for run in cohort.records[row].runs for entry in run.of_type("trial"))
            buttons = Counter(entry["button"] for entry in entries if entry["pressed"] is not None)
            shares["button"] = max(buttons.values(), default=0)
        for what, most in shares.items():
            if played >= _FEWEST_TO_JUDGE and most >= ONE_RESPONSE * played:
                signs.append(f"one {what} throughout ({most / played:.0%})")
        found.append("; ".join(signs) or None)
    return found
