"""Finds the session that a command is about."""

from pathlib import Path
from typing import NamedTuple

from ...config import InputError
from ..records import SessionRecord
from ..records.dataset import Dataset
from .slips import refuse_lookalike


class Which(NamedTuple):
    participant: str
    session: str | None = None
    task: str | None = None

    def fits(self, participant: str, session: str, task: str) -> bool:
        return (
            participant == self.participant and self.session in (None, session) and self.task in (None, task)
        )

    def not_in(self, data_dir: Path) -> InputError:
        task, session = f"{self.task} " if self.task else "", f" {self.session}" if self.session else ""
        return InputError(f"{data_dir} holds no {task}session{session} of participant {self.participant}.")

    def require_folder(self, data_dir: Path) -> None:
        """Taking a lock would make a mistyped folder."""
        if not data_dir.is_dir():
            raise self.not_in(data_dir)


def matching(dataset: Dataset, which: Which) -> list[SessionRecord]:
    refuse_lookalike(
        "participant", which.participant, (r.participant for r in dataset.records), dataset.folder
    )
    found = [r for r in dataset.records if which.fits(r.participant, r.session, r.task)]
    if found:
        return found
    for left in dataset.remains:
        if which.fits(left.participant, left.session, left.task):
            raise InputError(f"Restore the journal of {left.title} first. {left.cause}")
    raise which.not_in(dataset.folder)


def only_one(records: list[SessionRecord]) -> SessionRecord:
    if len(records) > 1:
        titles = "; ".join(record.title for record in records)
        raise InputError(f"Say which with --session or --task: {titles}.")
    return records[0]
