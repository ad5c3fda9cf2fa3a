"""The second copy: a whole dataset, from which a study can go on. Its sessions are matched by identity."""

from contextlib import suppress
from pathlib import Path

from ...config import InputError
from ...config.writing import content_of, digest, write_whole
from ..records import SessionRecord
from ..records.copies import merged_corrections
from ..records.dataset import Dataset, survey
from ..records.journal import read_journal, without_corrections
from ..records.layout import (
    dataset_lock,
    receipts_folder,
    session_lock,
    shifts_path,
)
from ..records.participants import KEY, participants_path
from .mirroring import Mirror, would_change, write_verified
from .settling import Outcome, settle, spare_path
from .sheet import Sheet, sheet_path

_PLAIN_FILES = ("dataset_description.json", "README*", "participants.json", "sourcedata/pictures/*.png")


def _whereabouts(data_dir: Path) -> Path:
    return receipts_folder(data_dir) / "second_copy.txt"


def second_copy(dataset: Dataset) -> Path | None:
    """The folder that was last copied to, or was meant to be."""
    named = (content_of(_whereabouts(dataset.folder)) or b"").decode(errors="replace").strip("\0\r\n")
    if not named:
        sittings = [sitting for record in dataset.records for sitting in record.sittings]
        named = max(sittings, key=lambda sitting: sitting["date"])["site"].get("copy_to") if sittings else ""
    return Path(named) if named and Path(named).resolve() != dataset.folder.resolve() else None


def _lacks(copy: SessionRecord | None, record: SessionRecord) -> bool:
    if copy is None:
        return True
    ours, theirs = (each.filing.extent.size if each.filing.extent else 0 for each in (record, copy))
    return (
        len(copy.trials) < len(record.trials)
        or theirs < ours
        or (record.filing.sound and not copy.filing.sound)
        or any(entry not in copy.corrections for entry in record.corrections)
        or not record.shifts.items() <= copy.shifts.items()
    )


def restoring(data_dir: Path, destination: Path) -> str:
    return f'export --data "{destination}" --copy-to "{data_dir}"'


def copy_state(dataset: Dataset) -> list[str]:
    """Warnings, if the second copy lacks anything, or holds what the first folder lacks."""
    if not (destination := second_copy(dataset)):
        return []
    data_dir = dataset.folder
    if not destination.is_dir():
        return [f"The second copy in {destination} cannot be reached, and may be behind."]
    copies = survey(destination).by_uid()
    behind = [record.title for record in dataset.records if _lacks(copies.get(record.uid), record)]
    for path, key in ((sheet_path, "participant"), (participants_path, KEY)):
        with suppress(InputError):
            behind += [path(data_dir).name] * would_change(path(data_dir), path(destination), key)
    lines = [
        f"The second copy in {destination} is BEHIND: {'; '.join(behind)}. "
        f'To catch up: export --data "{data_dir}" --copy-to "{destination}"'
    ] * bool(behind)
    ahead = [
        r.title for r in dataset.records if r.uid in copies and len(copies[r.uid].trials) > len(r.trials)
    ]
    ahead += [r.title for r in dataset.records if r.faults and r.uid in copies and not copies[r.uid].faults]
    if ahead:
        titles = "; ".join(dict.fromkeys(ahead))
        lines.append(
            f"The second copy holds more of {titles}. To restore: {restoring(data_dir, destination)}"
        )
    return lines


def copy_dataset(dataset: Dataset, destination: Path, outcome: Outcome, *, every_table: bool = False) -> None:
    """Raises InputError or OSError if nothing can be copied. Whatever else fails is in `outcome`."""
    data_dir = dataset.folder
    if destination.resolve().is_relative_to(data_dir.resolve()):
        raise InputError(f"{destination} is within the data folder.")
    with suppress(OSError):
        write_whole(_whereabouts(data_dir), f"{destination.resolve()}\n".encode())
    if not destination.is_dir():
        raise InputError(f"{destination} is not a folder. Is its drive connected?")
    with dataset_lock(destination):
        mirror = Mirror(data_dir, destination, outcome)
        for path in (path for pattern in _PLAIN_FILES for path in data_dir.glob(pattern)):
            with outcome.attempt(f"copy {path}"):
                mirror.file(path)
        there = settle(destination, outcome, lambda copy: not copy.filing.receipt)
        # Corrections go first, as they may free a name that a new session has taken.
        for known in (True, False):
            copies = there.by_uid()
            due = [r for r in dataset.records if (r.uid in copies) == known and _lacks(copies.get(r.uid), r)]
            for record in due:
                with outcome.attempt(f"copy {record.title}"):
                    _bring(dataset, record, there, copies.get(record.uid))
            there = settle(destination, outcome) if due else there
        _bring_the_rest(dataset, there, mirror, outcome)
        if every_table:
            settle(destination, outcome, lambda _: True)


def _bring(dataset: Dataset, record: SessionRecord, there: Dataset, copy: SessionRecord | None) -> None:
    destination = there.folder
    if copy is None and any(other.stem.casefold() == record.stem.casefold() for other in there.records):
        raise InputError(f"{destination} holds a different session of that name, which was left as it is.")
    named = copy or record
    target = named.home(destination)
    with session_lock(destination, named.stem):
        receipt = named.receipt()
        corrections = [entry for entry in record.corrections if entry not in receipt.entries]
        receipt.but(changing=True).save(destination)
        if record.path.exists():
            journal = record.path.read_bytes()
            held = [
                without_corrections(read_journal(path))
                for path in (target, *(copy.filing.spares if copy else ()))
                if path.exists()
            ]
            played = without_corrections(journal.replace(b"\r\n", b"\n"))
            if not target.exists() or (copy and not copy.corrections and played.startswith(held[0])):
                write_verified(target, journal)
            elif not any(other.startswith(played) for other in held):
                write_verified(spare_path(target), journal)
        # Those that the journal lacks, or that were made to one that the copy has outgrown.
        if corrections:
            entries = [receipt.entries[0], *merged_corrections([receipt.entries[1:], record.corrections])]
            receipt.but(entries=entries, changing=True).save(destination)
    if not record.filing.sound and (copy is None or len(copy.trials) < len(record.trials)):
        for path in (*record.filing.derived, *record.filing.spares):
            _bring_as_spare(dataset.folder, path, destination)


def _bring_as_spare(data_dir: Path, path: Path, destination: Path) -> None:
    """A file that may hold the only record of some trials."""
    content, target = path.read_bytes(), destination / path.relative_to(data_dir)
    theirs = content_of(target)
    if theirs is not None and not theirs.startswith(content):
        target = target.with_name(f"{target.stem}.copy-{digest(content)[:8]}{target.suffix}")
    if not target.exists():
        write_verified(target, content)


def _bring_the_rest(dataset: Dataset, there: Dataset, mirror: Mirror, outcome: Outcome) -> None:
    data_dir, copies, shifted = dataset.folder, there.by_uid(), set()
    for left in dataset.remains:
        if not any(
            left.stem.casefold() in copy.stems and len(copy.trials) >= len(left.trials)
            for copy in there.records
        ):
            with outcome.attempt(f"copy what is left of {left.title}"):
                for path in left.files:
                    _bring_as_spare(data_dir, path, there.folder)
    for record in dataset.records:
        if (copy := copies.get(record.uid)) and copy.stem == record.stem and record.shifts:
            with outcome.attempt(f"copy the time zero of {record.title}"):
                mirror.file(shifts_path(record.path))
                if copy.shifts != record.shifts:
                    shifted.add(record.uid)
    if shifted:
        settle(there.folder, outcome, lambda copy: copy.uid in shifted)
    # People whom the copy knows by another ID, or whose ID is someone else's there.
    staying = {
        r.participant
        for r in dataset.records
        if r.uid in copies and copies[r.uid].participant == r.participant
    }
    departed = {record.participant for record in dataset.records} - staying
    with outcome.attempt("copy the list of participants"):
        mirror.table(participants_path(data_dir), KEY, departed)
    with outcome.attempt("copy the allocation sheet"):
        mirror.table(sheet_path(data_dir), "participant", departed)
        Sheet(there.folder).remember()
    if staying or not departed:
        mirror.remember()
