"""What the commands print, wherever it goes."""

import io
import sys


def print_any_character() -> None:
    """On Windows a file or a pipe would take the system's code page, which lacks most characters."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
