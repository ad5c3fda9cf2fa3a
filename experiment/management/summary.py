"""What the operator is told when a sitting ends: the payment due, and how good the data look."""

from collections import Counter
from statistics import median

from ..records import SessionRecord

_MOST_MISSED = 0.1
_MOST_ON_ONE_BUTTON = 0.9
_FAST_SECONDS = 0.15
_TRIALS_TO_JUDGE = 20


def winnings(record: SessionRecord) -> float:
    """The money won in the game, which may be less than nothing."""
    if not record.study.design.amounts:
        return 0.0
    return round(sum(row["outcome"] or 0 for row in record.trials), 6)


def payment_due(record: SessionRecord) -> float:
    settings = record.study.payment
    wins = sum((row["outcome"] or 0) > 0 for row in record.trials)
    bonus = max(winnings(record) * settings.share_of_winnings + wins * settings.per_win, 0.0)
    if settings.max_bonus is not None:
        bonus = min(bonus, settings.max_bonus)
    return round(settings.base + bonus, settings.decimals)


def summarise(record: SessionRecord) -> tuple[list[str], list[str]]:
    """Lines of fact, and warnings."""
    task, settings = record.description.rules, record.study.payment
    played = [row for row in record.trials if row["choice"] is not None]
    missed = len(record.trials) - len(played)
    state = "Complete" if record.complete else "INCOMPLETE"
    facts = [f"{state}: {len(record.trials)} of {record.study.n_trials} trials, {missed} missed."]
    if played:
        best = sum(map(task.is_correct, played)) / len(played)
        typical = median(row["response_time"] for row in played)
        facts.append(f"Best choice on {best:.0%} of trials played; median response time {typical:.2f} s.")
    if record.study.design.amounts:
        facts.append(f"Winnings in the game: {winnings(record):+.{settings.decimals}f}")
    facts.append(f"Payment due: {settings.currency}{payment_due(record):.{settings.decimals}f}")

    warnings = [f"Run {run.number}: {flag}" for run in record.runs for flag in run.timing["flags"]]
    if missed > _MOST_MISSED * len(record.trials):
        warnings.append(f"{missed / len(record.trials):.0%} of trials were missed.")
    if len(played) >= _TRIALS_TO_JUDGE:
        buttons = Counter(
            entry["button"] for run in record.runs for entry in run.of_type("trial") if entry["button"]
        )
        if (share := max(buttons.values()) / len(played)) > _MOST_ON_ONE_BUTTON:
            warnings.append(f"One button took {share:.0%} of the choices.")
        fast = sum(row["response_time"] < _FAST_SECONDS for row in played)
        if fast > _MOST_MISSED * len(played) and not task.chosen_ahead:
            warnings.append(f"{fast} responses were faster than {_FAST_SECONDS * 1000:.0f} ms.")
    if any(check["result"] == "overridden" for check in record.checks):
        warnings.append("The comprehension check was overridden.")
    return facts, warnings
