"""Model-free measures of each session. "Next" and "before" skip misses, and stop at a restart."""

import numpy as np
import pandas as pd

from ....config.errors import InputError
from ...common.keys import SESSION_KEYS
from ...data.cohort import Cohort
from ...data.loading.sessions import PHASES
from ...data.loading.trials import ROLES

SHIFTS = [
    f"shift_{made}_{felt}" for made in ("correct", "incorrect") for felt in ("desirable", "undesirable")
]
PERSEVERATION_RULES = ("repeats", "whole-runs")


class _Played:
    """The played trials, and sums over them for each session."""

    def __init__(self, cohort: Cohort) -> None:
        self.trials = cohort.trials
        self.rows = self.trials["played"].to_numpy(bool)
        self.n_sessions = len(cohort.sessions)
        self.session = self.trials["session_index"].to_numpy()[self.rows]
        self.win = self.trials["win"].to_numpy()[self.rows] == 1
        stretch = np.cumsum(self.trials["restart"].to_numpy())[self.rows]
        self.has_next = np.diff(stretch, append=-1) == 0

    def equals(self, column: str, value: object) -> np.ndarray:
        return (self.trials[column] == value).to_numpy(bool, na_value=False)[self.rows]

    def next_is_same(self, column: str) -> np.ndarray:
        codes = pd.factorize(self.trials[column])[0][self.rows]
        return codes == np.roll(codes, -1)

    def count(self, which: np.ndarray) -> np.ndarray:
        return np.bincount(self.session[which], minlength=self.n_sessions).astype(float)

    def rate(self, which: np.ndarray, among: np.ndarray | None = None) -> np.ndarray:
        among = np.ones_like(which) if among is None else among
        with np.errstate(invalid="ignore"):
            return self.count(which & among) / self.count(among)

    def have(self, column: str) -> np.ndarray:
        """Which sessions have this column filled in."""
        if column not in self.trials:
            return np.zeros(self.n_sessions, bool)
        return self.count(self.trials[column].notna().to_numpy()[self.rows]) > 0


def _three_choice(played: _Played, perseveration: str) -> dict[str, np.ndarray]:
    stay = played.next_is_same("choice")
    measures = {
        "win_stay": played.rate(stay, played.has_next & played.win),
        "lose_stay": played.rate(stay, played.has_next & ~played.win),
    }
    known = played.have("phase") & played.have("role")
    if not known.any():
        return measures | {"perseverative_errors": np.full(played.n_sessions, np.nan)}
    trials = played.trials
    roles = {role: played.equals("role", role) for role in ROLES}
    phases = {phase: played.equals("phase", phase) for phase in PHASES}
    # A phase that was never played has no count, which is not a count of zero.
    reached = {phase: np.where(known & (played.count(phases[phase]) > 0), 1, np.nan) for phase in PHASES}
    for phase, best in zip(PHASES, ("rewarded", "punished"), strict=True):
        in_phase = (trials["phase"] == phase).to_numpy(bool, na_value=False)
        measures[f"trials_{phase}"] = (
            np.bincount(trials["session_index"], in_phase, played.n_sessions) * reached[phase]
        )
        for role in ROLES:
            measures[f"{phase}_{role}"] = played.count(phases[phase] & roles[role]) * reached[phase]
        measures[f"correct_{phase}"] = measures[f"{phase}_{best}"]

    # Nothing can have shown the change before the reversal's first trial is over.
    reversal = (trials["phase"] == "reversal").to_numpy(bool, na_value=False)
    forewarned = (reversal & np.roll(reversal, 1) & ~trials["restart"].to_numpy(bool))[played.rows]
    repeated_next = roles["rewarded"] & np.roll(roles["rewarded"], -1) & played.has_next
    errors = np.roll(repeated_next, 1)
    if perseveration == "whole-runs":
        errors = errors | repeated_next
    measures["perseverative_errors"] = played.count(errors & forewarned) * reached["reversal"]
    return measures


def _wager(played: _Played) -> dict[str, np.ndarray]:
    risky = played.equals("choice", "risky")
    measures = {"risky_proportion": played.rate(risky)}
    # "The other cue" and "the bad cue" have a meaning only where there are two.
    cues = played.trials.groupby("session_index")["cue"].nunique().reindex(range(played.n_sessions))
    two_cues = np.where(cues.to_numpy() <= 2, 1, np.nan)
    shift = played.next_is_same("cue") != played.next_is_same("choice")
    desirable = risky == played.win
    feelings = {"desirable": desirable, "undesirable": ~desirable}
    for felt, after in feelings.items():
        measures[f"shift_{felt}"] = played.rate(shift, played.has_next & after) * two_cues
    if "good_cue" in played.trials:
        known = np.where(played.have("good_cue"), two_cues, np.nan)
        correct = risky == played.equals("cue", played.trials["good_cue"])
        measures["accuracy"] = played.rate(correct) * known
        for made, chosen in (("correct", correct), ("incorrect", ~correct)):
            for felt, after in feelings.items():
                measures[f"shift_{made}_{felt}"] = (
                    played.rate(shift, played.has_next & chosen & after) * known
                )
    return measures


def session_measures(cohort: Cohort, perseveration: str = "repeats") -> pd.DataFrame:
    """A row for each row of `cohort.sessions`. A measure that a session cannot give is NaN."""
    if perseveration not in PERSEVERATION_RULES:
        raise InputError(
            f"--perseveration is {perseveration!r}, but must be {' or '.join(PERSEVERATION_RULES)}."
        )
    played = _Played(cohort)
    columns = {
        name: cohort.sessions[name].array for name in [*SESSION_KEYS, "n_trials", "n_missed", "complete"]
    }
    columns["win_proportion"] = played.rate(played.win)
    columns |= _wager(played) if cohort.task == "wager" else _three_choice(played, perseveration)
    if "response_time" in cohort.trials:
        times = cohort.trials["response_time"][played.rows].groupby(played.session).median()
        columns["median_response_time"] = times.reindex(range(played.n_sessions)).to_numpy()
    return pd.DataFrame(columns | {"origin": cohort.origin})
