"""Who has done what, and the balance so far."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ...config import InputError
from ..console import WARNING_PREFIX
from ..records import SessionRecord
from ..records.dataset import Dataset
from ..records.entries import identity
from .allocation import Assignment
from .copying import copy_state
from .plans import checked_sheet, conflicts
from .settling import Outcome, open_dataset
from .summary import payment_due


def aligned(rows: Sequence[Sequence[object]]) -> list[str]:
    cells = [["-" if cell is None else str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths, strict=False)).rstrip() for row in cells]


def _state(record: SessionRecord) -> str:
    notes = ["complete" if record.complete else f"INCOMPLETE ({record.ending or 'cut off, or running'})"]
    if record.closed is not None:
        notes = [f"closed ({record.closed})"]
    notes += ["DAMAGED"] * bool(record.faults)
    notes += ["set aside"] * record.set_aside
    notes += [record.origin] * (record.origin != "people")
    notes += ["resumed"] * (len(record.sittings) > 1)
    notes += [f"{record.false_starts} false starts"] * bool(record.false_starts)
    notes += ["corrected"] * any(identity(entry) != identity(record.header) for entry in record.corrections)
    notes += ["settings changed"] * bool(record.header.get("accepted_changes"))
    return ", ".join(notes)


def status_lines(data_dir: Path) -> list[str]:
    outcome, assignments = Outcome(), []
    dataset = open_dataset(data_dir, outcome)
    with outcome.attempt("read the allocation sheet"):
        sheet = checked_sheet(dataset)
        assignments = sheet.assignments
        outcome.failures += [*sheet.notes, *conflicts(dataset, sheet).values()]
    with outcome.attempt("read the second copy"):
        outcome.failures += copy_state(dataset)
    warnings = [WARNING_PREFIX + line for line in (*dataset.faults(), *outcome.failures)]
    if not (dataset.records or assignments or warnings):
        raise InputError(f"{data_dir} holds no sessions and no allocation sheet.")
    spares = [path for record in dataset.records for path in record.filing.spares]
    notes = [*outcome.notes, *(f"Another copy of a journal, kept but not counted: {path}" for path in spares)]
    return [*_sessions(dataset, assignments), *[""] * bool(notes or warnings), *notes, *warnings]


def _sessions(dataset: Dataset, assignments: list[Assignment]) -> list[str]:
    records = dataset.records
    table: list[Sequence[object]] = [
        ("participant", "group", "session", "task", "condition", "trials", "payment", "state")
    ]
    for r in records:
        payment = f"{payment_due(r):.{r.study.payment.decimals}f}"
        trials = f"{len(r.trials)}/{r.study.n_trials}"
        table.append((r.participant, r.group, r.session, r.task, r.condition, trials, payment, _state(r)))
    for left in dataset.remains:
        group, condition = left.about.get("group"), left.about.get("condition")
        table.append(
            (left.participant, group, left.session, left.task, condition, len(left.trials), None, "DAMAGED")
        )
    lines = aligned(table) if table[1:] else []
    for origin in sorted({record.origin for record in records} - {"simulated"}):
        lines += [
            "",
            f"Balance among {origin} who have begun:" if origin == "people" else "Autopilot's balance:",
        ]
        lines += _balance([record for record in records if record.origin == origin], assignments)
    begun = {record.participant for record in dataset.sessions}
    if waiting := [each.participant for each in assignments if each.participant not in begun]:
        lines += ["", f"Allocated, not yet begun: {', '.join(waiting)}"]
    return lines


def _balance(records: list[SessionRecord], assignments: list[Assignment]) -> list[str]:
    first = {record.participant: record for record in reversed(records)}
    sides = Counter((record.group, record.header["risky_button"]) for record in first.values())
    lines = [
        f"  {group or 'no group'}: risky button left {sides[group, 'left']}, right {sides[group, 'right']}"
        for group in sorted({record.group for record in first.values()}, key=str)
    ]
    orders = Counter(each.order for each in assignments if each.order and each.participant in first)
    return lines + [f"  order {', '.join(order)}: {count}" for order, count in sorted(orders.items())]
