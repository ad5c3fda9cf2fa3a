"""Measures and parameters in plain words."""

import textwrap

_MEASURES = {
    "win_stay": "staying after a win",
    "lose_stay": "staying after a loss",
    "correct_acquisition": "correct choices in acquisition",
    "correct_reversal": "correct choices in reversal",
    "perseverative_errors": "perseverative errors",
    "perseveration_slope": "slope of perseveration on acquisition",
    "accuracy": "accuracy",
    "risky_proportion": "share of risky choices",
    "win_proportion": "share of wins",
    "shift_desirable": "shifts after a desirable outcome",
    "shift_undesirable": "shifts after an undesirable outcome",
    **{
        f"shift_{made}_{felt}": f"shifts after {made} choice, {felt} outcome"
        for made in ("correct", "incorrect")
        for felt in ("desirable", "undesirable")
    },
    "median_response_time": "median response time",
    "choices": "choices of each stimulus",
    "stay": "staying",
    "win": "winning",
    "desirable": "desirable outcomes",
    "rewarded": "rewarded, then punished",
    "neutral": "neutral",
    "punished": "punished, then rewarded",
}
_PARAMETERS = {
    "alpha": "learning rate",
    "alpha_reward": "reward learning rate",
    "alpha_punishment": "punishment learning rate",
    "alpha_reward - alpha_punishment": "reward minus punishment rate",
    "tau_reinforcement": "reinforcement sensitivity",
    "tau_stimulus": "stimulus stickiness",
    "alpha0": "baseline learning rate α₀",
    "beta0": "choice temperature β₀",
    "gamma": "confidence learning rate γ",
    "kappa_a": "confidence weight on learning κA",
    "kappa_b": "confidence weight on temperature κB",
    "kappa": "confidence weight κ",
}


def measure_label(name: str) -> str:
    stem = name.removesuffix("_per_trial")
    return _MEASURES[stem] + " per trial" * (stem != name) if stem in _MEASURES else name


def parameter_label(model: str, name: str) -> str:
    """A user's model may mean anything by `gamma`, so only the papers' parameters are translated."""
    return _PARAMETERS.get(name, name) if model.isdecimal() else name


def wrapped(text: str, width: int = 26) -> str:
    """At most three lines, and no control character, which would break an SVG."""
    shown = "".join(char if char.isprintable() else " " for char in text)
    return textwrap.fill(shown, width, max_lines=3, placeholder="…")
