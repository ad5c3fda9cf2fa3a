"""Rebuilds a dataset's tables, and corrects a run's time zero without touching its journal."""

import json
from pathlib import Path

from ...config import InputError
from ...config.writing import write_whole
from ..records import is_dataset
from ..records.dataset import Dataset
from ..records.layout import dataset_lock, shifts_path
from .copying import copy_dataset
from .lookup import Which, matching, only_one
from .plans import checked_sheet
from .settling import Outcome, open_dataset, settle


def export_dataset(data_dir: Path, outcome: Outcome, copy_to: Path | None = None) -> Dataset:
    if not is_dataset(data_dir):
        raise InputError(f"{data_dir} holds no journals under sourcedata/.")
    dataset = None
    # A folder that is read-only can still be copied.
    with outcome.attempt(f"write to {data_dir}"), dataset_lock(data_dir):
        dataset = settle(data_dir, outcome, lambda _: True)
        with outcome.attempt("check the allocation sheet"):
            sheet = checked_sheet(dataset)
            sheet.save(sheet.assignments)
            outcome.notes += sheet.notes
    dataset = dataset or open_dataset(data_dir, Outcome())
    if copy_to:
        with outcome.attempt("make the second copy"):
            copy_dataset(dataset, copy_to, outcome, every_table=True)
    return dataset


def shift_time_zero(
    data_dir: Path, which: Which, run_number: int | None, volumes: int, outcome: Outcome
) -> None:
    """Say that `volumes` were stored before the first pulse logged. This replaces any earlier shift."""
    record = only_one(matching(open_dataset(data_dir, outcome), which))
    runs = [run for run in record.runs if run.scanner and run_number in (None, run.number)]
    if len(runs) != 1:
        numbers = ", ".join(str(run.number) for run in record.runs if run.scanner) or "none"
        raise InputError(f"Say which scanner run with --run. Those of {record.title}: {numbers}.")
    seconds = round(volumes * (runs[0].tr or 0.0), 6)
    # Tables from before there were receipts must be known as ours before they change.
    settle(data_dir, outcome, lambda each: each.uid == record.uid)
    shifts = record.shifts | {runs[0].number: seconds}
    write_whole(shifts_path(record.path), json.dumps(shifts).encode() + b"\n", durable=True)
    outcome.notes.append(f"{runs[0].stem}: every onset is moved by {seconds:+g} s.")
