"""Which of a table's columns is which, and which of its rows are trials."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from ....config.errors import InputError
from ...common.wording import listing
from .cells import labels, lookup, optional_label
from .reading import Table, plain, read_columns
from .rows import Source

PARTICIPANT_HEADINGS = ["participant", "participantid", "subjid", "subject", "subjectid", "subj", "sub", "id"]
# Our name for each column, and the `plain` headings that mean it, best first.
_HEADINGS = {
    "participant": PARTICIPANT_HEADINGS,
    "session": ["session", "sessionid", "ses"],
    "trial": ["trial", "trialnumber", "trialnum", "trialno", "trialnr", "trialindex"],
    "response_time": ["responsetime", "reactiontime", "rt"],
    **{name: [name] for name in ("choice", "outcome")},
}
_OTHERS = ("run", "block", "condition", "group", "origin", "complete", "closed")
_LOOP_COUNTER = re.compile(r".+\.thisN", re.IGNORECASE)
MISS_MARK = "marked_as_miss"


def as_list(option: object) -> list[str]:
    """An option given as text with commas, or as several such texts."""
    items = option if isinstance(option, Iterable) and not isinstance(option, str) else [option]
    return [
        part.strip() for item in items if item is not None for part in str(item).split(",") if part.strip()
    ]


def one_of(value: str | None, allowed: list[str], option: str) -> str | None:
    match = next((name for name in allowed if plain(name) == plain(value)), None)
    if value is not None and match is None:
        raise InputError(f"{option} is {value!r}, but must be one of: {', '.join(allowed)}.")
    return match


class Layout:
    """What the user said about their columns and their mark for a miss."""

    def __init__(
        self, columns: str | Iterable[str] | Mapping[str, str] | None, miss: object, of_tasks: Iterable[str]
    ) -> None:
        self._usual = _HEADINGS | {name: [plain(name)] for name in (*of_tasks, *_OTHERS)}
        self.named: dict[str, str] = {}
        pairs = columns.items() if isinstance(columns, Mapping) else map(self._pair, as_list(columns))
        for ours, theirs in pairs:
            name = next((name for name in self._usual if plain(name) == plain(ours)), None)
            if name is None:
                raise InputError(
                    f"--columns: {ours!r} is not one of {', '.join(self._usual)}. Write ours=yours."
                )
            if name in self.named:
                raise InputError(f"--columns names {name} twice.")
            self.named[name] = (theirs or "").strip()
        marks = [mark.rpartition("=") for mark in as_list(miss)]
        self.miss_labels = {self.miss_label(label) for column, _, label in marks if not column}
        self.miss_columns = [(column, self.miss_label(label)) for column, _, label in marks if column]
        self.expected = {
            *(heading for headings in self._usual.values() for heading in headings),
            *(plain(heading) for heading in self.named.values() if heading),
            *(plain(column) for column, _ in self.miss_columns),
        }

    @staticmethod
    def _pair(text: str) -> tuple[str, str]:
        ours, equals, theirs = text.partition("=")
        if not equals:
            raise InputError(f"--columns: {text!r} has no '='. Write ours=yours, as in choice=A,outcome=R.")
        return ours, theirs

    @staticmethod
    def miss_label(cell: object) -> str:
        return (optional_label(cell) or "").casefold()

    def wants(self, heading: str) -> bool:
        return plain(heading) in self.expected or bool(_LOOP_COUNTER.fullmatch(heading))

    def read(self, path: Path) -> Table:
        return read_columns(path, self.expected, self.wants)

    def _headings(self, table: Table) -> dict[str, str]:
        found = {ours: _named_heading(table, theirs) for ours, theirs in self.named.items() if theirs}
        free = [heading for heading in table.columns if heading not in found.values()]
        spellings = {plain(heading) for heading in free}
        # Builder copies columns from a conditions file, whose trial numbers it may have shuffled.
        from_builder = any(map(_LOOP_COUNTER.fullmatch, table.columns))
        for ours, usual in self._usual.items():
            best = next((heading for heading in usual if heading in spellings), None)
            if best and ours not in self.named and not (from_builder and ours == "trial"):
                found[ours] = _named_heading(table, best, exact=False)
        for ours in ("choice", "outcome"):
            if ours not in found:
                raise InputError(
                    f"{table.name} has no {ours} column. Name it with --columns {ours}=NAME. "
                    f"Its columns are: {listing(filter(None, table.headings), 30)}."
                )
        return found

    def source(self, table: Table, path: Path | None) -> Source:
        headings = self._headings(table)
        columns = {ours: table.columns[theirs] for ours, theirs in headings.items()}
        source = Source(table.name, columns, table.lines, "line" if table.delimiter else "row")
        for ours, theirs in headings.items():
            if plain(ours) != plain(theirs):
                source.notes.append(f"The column {theirs!r} is read as {ours}.")
        restarts = "block" in self.named or plain(headings.get("participant")) == "subjid"
        if "block" in columns and restarts:
            columns["restart_block"] = columns["block"]
            source.notes.append("Learning restarts with each block, as in hBayesDM.")
        elif "block" in columns:
            source.notes.append(
                "Learning carries on across blocks. To restart it, give --columns block=block."
            )
        for column, label in self.miss_columns:
            cells = labels(table.columns[_named_heading(table, column)], self.miss_label)
            marked = lookup(cells, (cell == label for cell in cells.categories), label == "")
            columns[MISS_MARK] = marked | columns.get(MISS_MARK, False)
        _keep_trials(source, table, headings)
        for name, value in _file_entities(path).items():
            if name not in columns or (name == "participant" and pd.isna(columns[name]).all()):
                columns[name] = np.full(len(source.lines), value, object)
        return source


def _named_heading(table: Table, name: str, exact: bool = True) -> str:
    if exact and name in table.columns:
        return name
    matches = [heading for heading in table.columns if plain(heading) == plain(name)]
    if len(matches) > 1:
        raise InputError(f"{table.name} has the columns {listing(matches)}. Choose one with --columns.")
    if not matches:
        others = listing(filter(None, table.headings), 30)
        raise InputError(f"{table.name} has no column {name!r}. Its columns are: {others}.")
    return matches[0]


def _file_entities(path: Path | None) -> dict[str, str]:
    """What a file's name says: BIDS entities, or else the participant alone."""
    if path is None:
        return {"participant": "1"}
    stem = Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem
    entities = dict(re.findall(r"(?:^|_)(sub|ses|run)-([^_]+)", stem))
    if "sub" not in entities:
        return {"participant": stem}
    ours = {"sub": "participant", "ses": "session", "run": "run"}
    return {ours[name]: value for name, value in entities.items()}


def _keep_trials(source: Source, table: Table, headings: dict[str, str]) -> None:
    """Drop the rows that PsychoPy Builder writes for instructions and breaks."""
    columns = source.columns
    loops = {name: pd.notna(cells) for name, cells in table.columns.items() if _LOOP_COUNTER.fullmatch(name)}
    if loops:
        answered = labels(columns["choice"], optional_label).codes >= 0
        shared = [inside for inside in loops.values() if inside[answered].all()]
        if "trial" in columns:
            keep = pd.notna(columns["trial"]) & np.all(shared, axis=0)
        elif shared:
            keep = np.all(shared, axis=0)
            counters = (table.columns[name] for name, inside in loops.items() if inside[keep].all())
            if (counter := next((c for c in counters if pd.Index(c[keep]).is_unique), None)) is not None:
                columns["trial"] = counter
        else:
            raise InputError(
                f"{table.name} has choices in more than one loop, or outside its loops ({listing(loops)}). "
                "To leave out practice, name the task's own counter, as in --columns trial=trials.thisN."
            )
    elif "trial" in columns and not (numbered := pd.notna(columns["trial"])).all() and numbered.any():
        keep = numbered | pd.notna(columns["choice"]) | pd.notna(columns["outcome"])
    else:
        keep = np.ones(len(source.lines), bool)
    if not keep.any():
        raise InputError(f"{table.name} has no trials.")
    if not keep.all():
        outside = f"have no {headings['trial']!r}" if "trial" in headings else "lie outside the task's loop"
        source.notes.append(f"Rows that {outside} are not trials, and are left out.")
        source.lines = source.lines[keep]
        columns.update({name: column[keep] for name, column in columns.items()})


def frame_table(frame: pd.DataFrame, layout: Layout) -> Table:
    if any(name is not None and layout.wants(str(name)) and name not in frame for name in frame.index.names):
        frame = frame.reset_index()
    headings = [str(name) for name in frame.columns]
    columns = {}
    for place, heading in enumerate(headings):
        if heading in columns:
            raise InputError(f"The data frame has two columns named {heading!r}.")
        if layout.wants(heading):
            column = frame.iloc[:, place]
            columns[heading] = column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array
    return Table("The data frame", columns, np.arange(1, len(frame) + 1), headings)
