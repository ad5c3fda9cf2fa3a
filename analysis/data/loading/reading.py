"""The one reader of a user's table: a file in, trimmed text out."""

import csv
import gzip
import io
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes

from ....config.errors import InputError
from . import limits

MISSING = {"", "n/a", "na", "nan", "null", "#n/a", "<na>"}
_HEADER_WITHIN = 50
_CHUNK_CELLS = 100_000
_LINE_END = re.compile(r"\r\n?|\n")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")

Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Table:
    """Columns by their headings, with each row's line in the file."""

    name: str
    columns: dict[str, np.ndarray]
    lines: np.ndarray
    headings: list[str]
    # What separated the cells, which tells whether a comma in a number can be a decimal one.
    delimiter: str = ""


@lru_cache(maxsize=4096, typed=True)
def plain(name: Hashable) -> str:
    """A name without its case, spaces and punctuation."""
    return _NOT_ALPHANUMERIC.sub("", str(name)).casefold()


def tidy(cell: str) -> str | None:
    cell = cell.strip()
    if cell.lower() in MISSING:
        return None
    return cell if cell.isascii() else unicodedata.normalize("NFC", cell.replace("\xa0", " "))


def _text(path: Path) -> str:
    limits.check(path.stat().st_size, limits.FILE_BYTES, "bytes in a file", path)
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        content = bytearray()
        while block := file.read(1 << 20):
            content += block
            limits.check(len(content), limits.FILE_BYTES, "bytes in a file", path)
    limits.check(content.count(b"\n"), limits.ROWS, "rows", path)
    match = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=100).best()
    if match is None or "\0" in str(match):
        raise InputError(f"{path} is not a text table. Save it as CSV (UTF-8) or as .xlsx.")
    return str(match).lstrip("\ufeff")


def _blocks_of_lines(text: str, path: Path) -> Iterator[list[str]]:
    """Lines with their endings, split a block at a time so that a large file is never held twice."""
    start = 0
    while start < len(text):
        line_end = _LINE_END.search(text, start + limits.LINE_CHARACTERS)
        end = line_end.end() if line_end else len(text)
        limits.check((end - start - 1) // 2, limits.LINE_CHARACTERS, "characters in a line", path)
        lines = io.StringIO(text[start:end], newline="").readlines()
        limits.check(max(map(len, lines)), limits.LINE_CHARACTERS, "characters in a line", path)
        yield lines
        start = end


def _split(lines: Iterable[str], delimiter: str, path: Path) -> Iterator[Row]:
    if delimiter == " ":
        lines = (line.strip() for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t")
    try:
        for cells in reader:
            yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}. Is a quotation mark open?") from error


def _workbook_rows(path: Path) -> Iterator[Row]:
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(item.file_size for item in archive.infolist())
        limits.check(unpacked, limits.WORKBOOK_BYTES, "bytes in an unpacked workbook", path)
        book = load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
        for sheet in book.worksheets:
            sheet.reset_dimensions()
        filled = [
            sheet
            for sheet in book.worksheets
            if any(any(row) for row in islice(sheet.values, _HEADER_WITHIN))
        ]
        if len(filled) > 1:
            names = ", ".join(sheet.title for sheet in filled)
            raise InputError(f"{path} has several filled sheets ({names}). Save each table as its own file.")
        for sheet in filled:
            for line, row in enumerate(sheet.iter_rows(), 1):
                yield line, [_shown(cell.value, cell.number_format) for cell in row]
    except InputError, OSError:
        raise
    except Exception as error:  # openpyxl has no one error for a damaged workbook.
        raise InputError(f"{path} is not a readable .xlsx workbook ({error}).") from error


def _shown(value: object, number_format: str | None) -> str:
    if isinstance(value, int) and number_format and set(number_format) == {"0"}:
        return f"{value:0{len(number_format)}d}"  # Excel shows the ID 007, but stores 7.
    return "" if value is None else str(value)


def _header(rows: Iterable[Row], expected: Collection[str]) -> tuple[tuple[int, int], int]:
    """How well the likeliest header fits, and its place: most expected names, then widest, then first."""
    scores = []
    for _, cells in rows:
        filled = [cell for cell in cells[: limits.COLUMNS + 1] if cell.strip()]
        scores.append((len({plain(cell) for cell in filled}.intersection(expected)), len(filled)))
        if scores[-1][0] >= 3:
            break
    best = max(scores, default=(0, 0))
    if best[0] == 0:
        # With no name to go by, a header may lack one heading: that of R's and pandas' row names.
        least = max(best[1] - 1, min(best[1], 2))
        return best, next((place for place, score in enumerate(scores) if score[1] >= least), 0)
    return best, scores.index(best)


def _delimiter(top: list[str], expected: Collection[str], path: Path) -> str:
    """The one that gives the best header."""

    def fit(mark: str) -> tuple[int, int]:
        return _header(_split(top, mark, path), expected)[0]

    fits = {mark: fit(mark) for mark in "\t;,|" if any(mark in line for line in top)}
    best = max(fits, key=fits.__getitem__, default="\t")
    names, width = fits.get(best) or fit(best)
    # Spaces also come inside cells, so they separate only where nothing else does.
    if names == 0 and (fit(" ")[0] > 1 or (width < 2 and fit(" ")[0])):
        return " "
    return best


def _rows_from_header(path: Path, expected: Collection[str]) -> tuple[Iterator[Row], str]:
    if path.suffix.lower() == ".xlsx":
        rows, delimiter = _workbook_rows(path), ""
    else:
        lines = chain.from_iterable(_blocks_of_lines(_text(path), path))
        top = list(islice(lines, _HEADER_WITHIN))
        delimiter = _delimiter(top, expected, path)
        rows = _split(chain(top, lines), delimiter, path)
    first = list(islice(rows, _HEADER_WITHIN))
    return chain(first[_header(first, expected)[1] :], rows), delimiter


def _fit_row(row: Row, width: int, path: Path, delimiter: str) -> list[str]:
    line, cells = row
    filled = any(cell.strip() for cell in cells)
    cut_short = delimiter and filled and len(cells) < width
    if cut_short or any(cell.strip() for cell in cells[width:]):
        raise InputError(
            f"{path}, line {line}: {len(cells)} cells under {width} headings. "
            + (
                "Is it cut short, or are empty cells left off?"
                if cut_short
                else "Does a cell hold the separator, unquoted?"
            )
        )
    return (cells + [""] * width)[:width]


def _read(path: Path, expected: Collection[str], wanted: Callable[[str], bool]) -> Table:
    rows, delimiter = _rows_from_header(path, expected)
    headings = [unicodedata.normalize("NFC", cell.strip()) for cell in next(rows, (0, []))[1]]
    if not any(headings):
        raise InputError(f"{path} is empty.")
    named = max(place for place, heading in enumerate(headings, 1) if heading)
    limits.check(named, limits.COLUMNS, "columns", path)
    headings = headings[:named]
    top = list(islice(rows, _HEADER_WITHIN))
    if top and all(len(c) == named + 1 and c[0] == str(n) and c[-1] for n, (_, c) in enumerate(top, 1)):
        headings, named = ["", *headings], named + 1  # R's write.table gives row names no heading.
    rows = chain(top, rows)
    kept = [place for place, heading in enumerate(headings) if heading and wanted(heading)]
    names = [headings[place] for place in kept]
    if len(set(names)) < len(names):
        raise InputError(f"{path} has two columns named {max(names, key=names.count)!r}.")

    blocks, lines, count = [np.empty((0, len(kept)), object)], [np.empty(0, int)], 0
    while True:
        # Rows are flattened as they come: holding them as lists keeps the garbage collector busy.
        flat: list[str] = []
        numbers = []
        for row in islice(rows, _CHUNK_CELLS // named):
            flat += row[1] if len(row[1]) == named else _fit_row(row, named, path, delimiter)
            numbers.append(row[0])
        if not numbers:
            break
        count += len(numbers)
        limits.check(count, limits.ROWS, "rows", path)
        limits.check(count * len(kept), limits.CELLS, "cells", path)
        codes, cells = pd.factorize(np.array(flat, object))
        codes = codes.reshape(-1, named)
        _check_quotes(cells, codes, numbers, path, delimiter)
        filled = np.array([bool(cell.strip()) for cell in cells])[codes].any(axis=1)
        used = np.flatnonzero(np.bincount(codes[:, kept].ravel()))
        cells[used] = [tidy(cell) for cell in cells[used]]
        block = cells[codes[:, kept]]
        if len(kept) > 1:  # Files that were joined end to end repeat the header.
            repeats = np.flatnonzero(block[:, 0] == names[0])
            filled[repeats[(block[repeats] == np.array(names, object)).all(axis=1)]] = False
        blocks.append(block[filled])
        lines.append(np.array(numbers)[filled])
    grid = np.concatenate(blocks)
    return Table(str(path), dict(zip(names, grid.T, strict=True)), np.concatenate(lines), headings, delimiter)


def _check_quotes(cells: np.ndarray, codes: np.ndarray, lines: list[int], path: Path, delimiter: str) -> None:
    """A quotation mark left open in the last column swallows the rows below it without a ragged row."""
    if delimiter in ("", " ") or (lines[-1] - lines[0] < len(lines) and "\n" not in cells[codes[0, -1]]):
        return
    for code, cell in enumerate(cells):
        if "\n" in cell and cell.split("\n")[1].count(delimiter) >= max(codes.shape[1] - 1, 1):
            line = lines[int((codes == code).any(axis=1).argmax())] - cell.rstrip("\r\n").count("\n")
            raise InputError(f"{path}, line {line}: a quotation mark is left open, and hides later rows.")


def read_columns(
    path: Path, expected: Collection[str] = (), wanted: Callable[[str], bool] = lambda heading: True
) -> Table:
    """Read the `wanted` columns. `expected` holds `plain` headings, which tell the header from a title."""
    if path.suffix.lower() in (".xls", ".ods", ".numbers", ".mat", ".sav", ".psydat"):
        raise InputError(f"{path}: {path.suffix} files cannot be read. Save the table as CSV or as .xlsx.")
    if not path.is_file():
        raise InputError(f"{path} is not a file." if path.exists() else f"{path} does not exist.")
    try:
        return _read(path, expected, wanted)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error


def read_table(path: str | Path, expected: Iterable[str] = ()) -> pd.DataFrame:
    """Read any user's table as trimmed text, indexed by line number, with empty and `n/a` cells missing.

    `expected` names columns that the table may have: they help to find the header under a title, and
    they come back spelled as given, whatever their case and spacing in the file.
    """
    spelling = {plain(name): name for name in expected}
    table = read_columns(Path(path), spelling)
    frame = pd.DataFrame(table.columns, index=pd.Index(table.lines, name="line"), dtype=object)
    frame.columns = pd.Index([spelling.get(plain(name), name) for name in frame.columns])
    if frame.columns.has_duplicates:
        raise InputError(f"{path} has two columns named {frame.columns[frame.columns.duplicated()][0]!r}.")
    return frame
