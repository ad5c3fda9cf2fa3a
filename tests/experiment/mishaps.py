"""Kills and read-only folders, at the level of the system's file operations. They hold even for root."""

import os
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

from volteface.experiment.records.journal import Journal

_CHANGES = {"os.rename": 2, "os.remove": 1, "os.rmdir": 1, "os.mkdir": 1, "open": 1}
_guards = []


class Killed(BaseException):
    pass


def _audit(event, arguments):
    if _guards and event in _CHANGES and (event != "open" or arguments[2] & (os.O_WRONLY | os.O_RDWR)):
        for name in arguments[: _CHANGES[event]]:
            if isinstance(name, int) or "lock" in Path(name).name or "__pycache__" in Path(name).parts:
                continue
            if event != "os.mkdir" or not Path(name).exists():
                for guard in _guards:
                    guard(Path(name))


sys.addaudithook(_audit)


@contextmanager
def _guarded(guard):
    _guards.append(guard)
    try:
        yield
    finally:
        _guards.remove(guard)


class Kill:
    """The program dies at its nth write. A journal's line is torn, and nothing is cleaned up afterwards."""

    def __init__(self, nth):
        self.left = nth

    @property
    def came(self):
        return self.left < 0

    def _write(self, _path=None):
        self.left -= 1
        if self.came:
            raise Killed

    @contextmanager
    def looming(self):
        write = Journal._write

        def torn(journal, content):
            if self.left == 0:
                write(journal, content[: len(content) // 2])
            self._write()
            write(journal, content)

        with suppress(Killed), _guarded(self._write), patch.object(Journal, "_write", torn):
            yield


def read_only(folder):
    def guard(path):
        if folder in path.parents:
            raise PermissionError(13, "Permission denied", str(path))

    return _guarded(guard)
