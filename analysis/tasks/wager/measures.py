"""Accuracy, risk and shifts."""

import numpy as np

from ...data.played import Played

SHIFTS = [
    f"shift_{made}_{felt}" for made in ("correct", "incorrect") for felt in ("desirable", "undesirable")
]


def measures(played: Played) -> dict[str, np.ndarray]:
    risky = played.equals("choice", "risky")
    found = {"risky_proportion": played.rate(risky)}
    # "The other cue" and "the bad cue" have a meaning only where there are two.
    cues = played.trials.groupby("session_index")["cue"].nunique().reindex(range(played.n_sessions))
    two_cues = np.where(cues.to_numpy() <= 2, 1, np.nan)
    shift = played.next_is_same("cue") != played.next_is_same("choice")
    desirable = risky == played.win
    feelings = {"desirable": desirable, "undesirable": ~desirable}
    for felt, after in feelings.items():
        found[f"shift_{felt}"] = played.rate(shift, played.has_next & after) * two_cues
    if "good_cue" in played.trials:
        known = np.where(played.have("good_cue"), two_cues, np.nan)
        correct = risky == played.equals("cue", played.trials["good_cue"])
        found["accuracy"] = played.rate(correct) * known
        for made, chosen in (("correct", correct), ("incorrect", ~correct)):
            for felt, after in feelings.items():
                found[f"shift_{made}_{felt}"] = played.rate(shift, played.has_next & chosen & after) * known
    return found
