"""Runs many independent jobs, here or on a Dask cluster, and keeps each one's table as it finishes."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import joblib
import pandas as pd

from ....config import InputError, Study
from ....experiment.tasks import create_task
from ...common.build import build_stamp
from ...common.tables import read_result, write_table
from ...common.workers import Progress, count_cores
from ...kernels.programs import fingerprint
from ...models import Model

# What its result depends on, as plain data, and the call that gives it.
Job = tuple[object, partial[pd.DataFrame]]


def identity(study: Study, model: Model) -> object:
    """What a model does in a study, so that a kept result is not reused once either has changed."""
    task = create_task(study, 0)
    arithmetic = fingerprint(model, len(task.options), len(task.cues) or 1)
    return study.design.model_dump_json(), model.name, model.parameters, arithmetic


@contextmanager
def _workers(jobs: int | None, scheduler: str | None) -> Iterator[None]:
    if scheduler is None:
        with joblib.parallel_config("loky", n_jobs=count_cores(jobs), inner_max_num_threads=1):
            yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask. Install Volteface with its `cluster` extra.") from None
    try:
        client = Client(scheduler, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}: {error}") from None
    with client, joblib.parallel_config("dask", n_jobs=-1):
        yield


def _numbered(index: int, call: Callable[[], pd.DataFrame]) -> tuple[int, pd.DataFrame]:
    return index, call()


def run_jobs(
    work: Sequence[Job], out: str | Path | None, jobs: int | None, scheduler: str | None, progress: Progress
) -> pd.DataFrame:
    """The jobs' tables, joined in order. Each job carries its own seed, so workers make no difference."""
    names = [hashlib.sha256(repr((key, build_stamp())).encode()).hexdigest()[:32] for key, _ in work]
    paths = [Path(out) / "finished_jobs" / f"{name}.tsv" for name in names] if out is not None else []
    tables = {index: read_result(path) for index, path in enumerate(paths) if path.exists()}
    left = [index for index in range(len(work)) if index not in tables]

    def keep(index: int, table: pd.DataFrame) -> None:
        tables[index] = table
        if paths:
            write_table(table, paths[index])
        progress(len(tables), len(work), "Simulating and fitting")

    progress(len(tables), len(work), "Simulating and fitting")
    with _workers(jobs, scheduler):
        # The first runs here, so that the workers find the kernels compiled and a mistake shows at once.
        for index in left[:1]:
            keep(index, work[index][1]())
        if left[1:]:
            calls = (joblib.delayed(_numbered)(index, work[index][1]) for index in left[1:])
            for finished in joblib.Parallel(return_as="generator_unordered", batch_size=1)(calls):
                keep(*finished)
    return pd.concat([tables[index] for index in range(len(work))], ignore_index=True)
