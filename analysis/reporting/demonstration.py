"""`demo`: both studies simulated at the papers' sizes, and their reports."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from ..common.folders import ResultFolder
from ..common.tables import read_result, table_text
from ..common.workers import Progress, quiet
from ..workflows.population import KANEN_MEANS
from ..workflows.simulation import simulate
from .workflow import Report, report

KANEN_PEOPLE = 19
GRIFFIN_PEOPLE = {"HC1": 30, "ARMS": 29, "FEP": 24, "HC2": 29, "TRS": 31}
# Griffin et al. print no parameter means. These are ours, in the direction of their findings.
GRIFFIN_MEANS = {
    "HC1:beta0": 0.35,
    "ARMS:beta0": 0.55,
    "FEP:beta0": 0.75,
    "HC2:beta0": 0.85,
    "TRS:beta0": 0.85,
    "TRS:kappa_b": 0.3,
}
_PLANTED_CORRELATION = 0.85

_KANEN_PREFACE = (
    "The players follow model 3, around the means that Kanen et al. (2022) report for placebo and for LSD "
    "over all trials. The spread between people and between sessions is made up."
)
_GRIFFIN_PREFACE = (
    "The players follow model 26, in the five groups of Griffin et al. (2024). The parameters are made up: "
    "beta0 rises from HC1 to ARMS to FEP and is highest in HC2 and TRS, TRS has a lower kappa_b, and "
    "nothing else differs. The clinical scores are made up too. Symptoms were made to rise with a "
    "patient's beta0, which the paper did not find. Age and medication are related to nothing."
)


def _dataset(folder: Path, task: str, seed: int, **settings: Any) -> Path:
    """It gets its name once it is whole, so that a demo that was stopped can carry on."""
    data = folder / f"simulated_seed_{seed}"
    if not data.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder) as scratch:
            simulate(task, Path(scratch) / "data", seed=seed, **settings)
            (Path(scratch) / "data").rename(data)
    return data


def clinical_scores(truth: pd.DataFrame, seed: int) -> pd.DataFrame:
    """A participants table for simulated people. Controls have no symptoms and no medication."""
    people = truth[truth["parameter"] == "beta0"].reset_index(drop=True)
    rng, count = np.random.default_rng([seed, 1]), len(people)
    temperature = np.log(people["value"] / people["mean"])
    severity = _PLANTED_CORRELATION * temperature / temperature.std()
    severity += rng.normal(0, np.sqrt(1 - _PLANTED_CORRELATION**2), count)
    patient, medicated = ~people["group"].str.startswith("HC"), rng.random(count) < 0.6
    return people[["participant", "group"]].assign(
        age=rng.integers(18, 66, count),
        symptoms=(20 + 5 * severity).round().where(patient),
        medicated=pd.Series(np.where(medicated, "yes", "no")).where(patient),
        dose=pd.Series(25.0 * rng.integers(4, 25, count)).where(patient & medicated),
        origin="simulated",
    )


def demo(
    out: str | Path, *, seed: int = 0, jobs: int | None = None, progress: Progress = quiet
) -> dict[str, Report]:
    """Simulate both studies into `out`, and give each task's report."""
    running: dict[str, Any] = {"seed": seed, "jobs": jobs, "progress": progress}
    kanen, griffin = Path(out) / "three-choice", Path(out) / "wager"
    means = {f"{level}:{name}": mean for level, own in KANEN_MEANS.items() for name, mean in own.items()}
    data = _dataset(
        kanen,
        "three-choice",
        seed,
        people=KANEN_PEOPLE,
        conditions=[*KANEN_MEANS],
        means=means,
        progress=progress,
    )
    reports = {"three-choice": report(data, kanen / "results", preface=_KANEN_PREFACE, **running)}

    data = _dataset(
        griffin, "wager", seed, people=GRIFFIN_PEOPLE, means=GRIFFIN_MEANS, miss_rate=0.01, progress=progress
    )
    scores = griffin / "simulated_clinical_scores.tsv"
    truth = read_result(data / "sourcedata" / "simulated_parameters.tsv")
    ResultFolder(griffin).write_text(scores.name, table_text(clinical_scores(truth, seed)))
    reports["wager"] = report(
        data, griffin / "results", participants=scores, preface=_GRIFFIN_PREFACE, **running
    )
    return reports
