"""Sharing out work, and saying how far it has got."""

import os
from collections.abc import Callable

# Called with the steps done, the steps in all, and what comes next.
Progress = Callable[[int, int, str], None]


def quiet(done: int, total: int, label: str) -> None:
    """The progress of a caller that wants none."""


def count_cores(jobs: int | None) -> int:
    return max(jobs or os.process_cpu_count() or 1, 1)
