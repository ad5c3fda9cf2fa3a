"""From what the user pointed at to the tables and journals in it."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from ....config.errors import InputError
from ....config.writing import is_blank
from ...common.wording import listing
from ..cohort import damage_notes
from . import limits
from .columns import Layout, frame_table
from .datasets import is_dataset, read_sessions, refuse_twins
from .reading import plain
from .rows import Source

type Inputs = str | Path | pd.DataFrame | Iterable[str | Path | pd.DataFrame]

_TABLE = re.compile(r".*\.((csv|tsv|txt|dat|tab)(\.gz)?|xlsx?|ods)", re.IGNORECASE)
_NEVER_TRIALS = re.compile(
    r"(readme|licen[sc]e|changes|changelog)\b.*|.*_(notes\.txt|(scans|sessions)\.tsv)", re.I
)


@dataclass
class Found:
    sources: list[Source] = field(default_factory=list)
    participant_tables: list[Path] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    datasets: list[Path] = field(default_factory=list)
    # The keys of each session that was started but holds no trial, and the reason.
    absent: list[tuple[Any, ...]] = field(default_factory=list)


def _walk(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Files, and datasets of ours as wholes."""
    if is_dataset(folder):
        yield folder
        return
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}.") from error
    above = (*above, folder.resolve())
    for path in entries:
        if path.name.startswith((".", "~$", "__MACOSX")):
            continue
        if not path.is_dir():
            yield path
        elif path.resolve() not in above:
            yield from _walk(path, above)


def _is_participant_table(path: Path) -> bool:
    return path.name.lower().startswith("participants.") and bool(_TABLE.fullmatch(path.name))


def _list(given: list[Path], found: Found, side_tables: set[Path]) -> dict[Path, bool]:
    """Each table or dataset, and whether the user named it."""
    paths: dict[Path, bool] = {}
    seen: dict[Path, Path] = {}
    passed_over = []
    for item in given:
        before = len(paths)
        inside = list(islice(_walk(item), 20 * limits.FILES + 1)) if item.is_dir() else [item]
        limits.check(len(inside), 20 * limits.FILES, "files of any kind", item)
        # In BIDS, a run's table of trials says all that its table of events does.
        events = {path.name.replace("_beh.tsv", "_events.tsv") for path in inside if "_beh.tsv" in path.name}
        for path in inside:
            real = path.resolve()
            if path != item and (real in side_tables or path.name in events or path.suffix == ".json"):
                continue
            if _is_participant_table(path) and (path != item or len(given) > 1):
                found.participant_tables.append(path)
            elif (
                path != item
                and not path.is_dir()
                and (not _TABLE.fullmatch(path.name) or _NEVER_TRIALS.fullmatch(path.name))
            ):
                passed_over.append(path.name)
            elif real in seen:
                raise InputError(
                    f"{path} is given twice" + ("." if seen[real] == path else f", also as {seen[real]}.")
                )
            else:
                seen[real], paths[path] = path, path == item
            limits.check(len(paths), limits.FILES, "files", item)
        if item.is_dir() and len(paths) == before:
            raise InputError(f"{item} holds no dataset and no table (.csv, .tsv, .txt, .dat or .xlsx).")
    if passed_over:
        found.notes.append(f"Not read, as they are no trial tables: {listing(passed_over)}.")
    return paths


def _add_dataset(folder: Path, task: str | None, found: Found) -> None:
    sources, absent, notes = read_sessions(folder, task)
    found.sources += sources
    found.absent += absent
    found.notes[:0] = notes
    found.datasets.append(folder)
    if not is_blank(folder / "participants.tsv"):
        found.participant_tables.append(folder / "participants.tsv")


def gather(inputs: Inputs, layout: Layout, task: str | None, side_tables: list[Path]) -> Found:
    found = Found(files=list(side_tables))
    items = [inputs] if isinstance(inputs, str | Path | pd.DataFrame) else list(inputs)
    frames = [item for item in items if isinstance(item, pd.DataFrame)]
    found.sources += [layout.source(frame_table(frame, layout), None) for frame in frames]
    given = [Path(item).expanduser() for item in items if not isinstance(item, pd.DataFrame)]
    contents: dict[bytes, Path] = {}
    n_rows = 0
    for path, named in _list(given, found, {path.resolve() for path in side_tables}).items():
        if path.is_dir():
            _add_dataset(path, task, found)
            continue
        table = layout.read(path)
        headings = {plain(heading) for heading in table.headings}
        if (
            not named
            and "origin" in headings
            and not headings & {"choice", plain(layout.named.get("choice"))}
        ):
            continue  # An earlier result, saved beside the data.
        found.sources.append(layout.source(table, path))
        found.files.append(path)
        n_rows += len(table.lines)
        limits.check(n_rows, limits.ROWS, "trials", "The input")
        with path.open("rb") as file:
            twin = contents.setdefault(hashlib.file_digest(file, "sha256").digest(), path)
        # Two people can give the same few answers.
        if twin != path and len(table.lines) >= 20:
            raise InputError(f"{path} is a copy of {twin}: the same file is given twice.")
    if not found.sources:
        names = listing(given) or "The input"
        cause = f"{names}: there are no trials" + (f" of the {task} task." if task else ".")
        raise InputError("\n".join([cause, *damage_notes(found.notes)]))
    refuse_twins(found.sources)
    found.files += found.participant_tables
    return found
