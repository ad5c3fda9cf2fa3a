"""`demo`: each paper's study simulated at its size, and their reports."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..common.folders import ResultFolder
from ..common.tables import read_result, table_text
from ..common.workers import Progress, quiet
from ..tasks import PARADIGMS
from ..workflows.simulation import simulate
from .workflow import Report, report


def _dataset(folder: Path, task: str, seed: int, **settings: Any) -> Path:
    """It gets its name once it is whole, so that a demo that was stopped can carry on."""
    data = folder / f"simulated_seed_{seed}"
    if not data.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder) as scratch:
            simulate(task, Path(scratch) / "data", seed=seed, **settings)
            (Path(scratch) / "data").rename(data)
    return data


def demo(
    out: str | Path, *, seed: int = 0, jobs: int | None = None, progress: Progress = quiet
) -> dict[str, Report]:
    """Simulate each study into `out`, and give each task's report."""
    reports = {}
    for task, paradigm in PARADIGMS.items():
        if (study := paradigm.demonstration) is None:
            continue
        folder, scores = Path(out) / task, None
        data = _dataset(folder, task, seed, **study.settings, progress=progress)
        if study.participants:
            truth = read_result(data / "sourcedata" / "simulated_parameters.tsv")
            scores = folder / "simulated_clinical_scores.tsv"
            ResultFolder(folder).write_text(scores.name, table_text(study.participants(truth, seed)))
        reports[task] = report(
            data,
            folder / "results",
            participants=scores,
            preface=study.preface,
            seed=seed,
            jobs=jobs,
            progress=progress,
        )
    return reports
