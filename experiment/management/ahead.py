"""`allocate`: rows of the sheet for people who have yet to come."""

import re
from collections.abc import Sequence
from pathlib import Path

from ...config import InputError
from ...config.study import Allocation
from ..records.layout import check_label, dataset_lock
from .allocation import assign
from .plans import checked_sheet
from .settling import Outcome, open_dataset
from .sheet import MAX_PEOPLE, Sheet
from .slips import settle_group


def allocate_ahead(
    settings: Allocation,
    data_dir: Path,
    groups: Sequence[str],
    participants: Sequence[str],
    count: int,
    prefix: str,
) -> Sheet:
    """Add the named participants, or `count` numbered ones to each group. Earlier rows never change."""
    if bool(participants) == bool(count):
        raise InputError("Give either --count or --participants.")
    wanted: Sequence[str | None] = list(groups or settings.groups) or [None]
    if participants and len(wanted) > 1:
        raise InputError("With --participants, give their one --group.")
    with dataset_lock(data_dir):
        sheet = checked_sheet(open_dataset(data_dir, Outcome()))
        rows = sheet.assignments
        if len(rows) + len(participants) + count * len(wanted) > MAX_PEOPLE:
            raise InputError(f"{sheet.path}: would pass the limit of {MAX_PEOPLE} people.")
        numbers = (re.fullmatch(rf"{re.escape(prefix)}(\d+)", row.participant, re.IGNORECASE) for row in rows)
        last = max((int(number[1]) for number in numbers if number), default=0)
        for index, given in enumerate(wanted):
            group = settle_group(settings, given, None, (row.group for row in rows))
            numbered = (f"{prefix}{last + index * count + n + 1:03}" for n in range(count))
            for name in (check_label("participant", name) for name in participants or numbered):
                if known := sheet.find(name):
                    settle_group(settings, group, known, ())
                else:
                    rows.append(assign(settings, rows, name, group, "ahead"))
        sheet.save(rows)
    return sheet
