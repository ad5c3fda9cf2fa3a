"""Limits on input, far above any real study. docs/tables.md states them."""

from ....config.errors import InputError

FILE_BYTES = 200_000_000
WORKBOOK_BYTES = 100_000_000
LINE_CHARACTERS = 1_000_000
ROWS = 3_000_000
COLUMNS = 2_000
CELLS = 40_000_000
FILES = 50_000
SESSIONS = 50_000
OPTIONS = 20


def check(count: int, limit: int, what: str, source: object) -> None:
    if count > limit:
        raise InputError(f"{source}: more than the limit of {limit:,} {what}.")
