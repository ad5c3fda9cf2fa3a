"""Who has done what, and the balance so far."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ...config import InputError
from ..records import SessionRecord, read_dataset
from .sheet import Sheet
from .summary import payment_due


def aligned(rows: Sequence[Sequence[object]]) -> list[str]:
    cells = [["-" if cell is None else str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths, strict=False)).rstrip() for row in cells]


def _state(record: SessionRecord) -> str:
    notes = ["complete" if record.complete else f"INCOMPLETE ({record.ending or 'cut off, or running'})"]
    notes += [record.origin] * (record.origin != "people")
    notes += ["resumed"] * (len(record.sittings) > 1)
    notes += [f"{record.false_starts} false starts"] * bool(record.false_starts)
    notes += ["corrected"] * bool(record.corrections)
    notes += ["settings changed"] * bool(record.header.get("accepted_changes"))
    return ", ".join(notes)


def status_lines(data_dir: Path) -> list[str]:
    records, sheet = read_dataset(data_dir), Sheet(data_dir)
    if not records and not sheet.assignments:
        raise InputError(f"{data_dir} holds no sessions and no allocation sheet.")
    table: list[Sequence[object]] = [
        ("participant", "group", "session", "task", "condition", "trials", "payment", "state")
    ]
    for r in records:
        payment = f"{payment_due(r):.{r.study.payment.decimals}f}"
        trials = f"{len(r.trials)}/{r.study.n_trials}"
        table.append((r.participant, r.group, r.session, r.task, r.condition, trials, payment, _state(r)))
    lines = aligned(table) if records else []
    for origin in sorted({record.origin for record in records} - {"simulated"}):
        lines += [
            "",
            f"Balance among {origin} who have begun:" if origin == "people" else "Autopilot's balance:",
        ]
        lines += _balance([record for record in records if record.origin == origin], sheet)
    begun = {record.participant for record in records}
    if waiting := [each.participant for each in sheet.assignments if each.participant not in begun]:
        lines += ["", f"Allocated, not yet begun: {', '.join(waiting)}"]
    return lines


def _balance(records: list[SessionRecord], sheet: Sheet) -> list[str]:
    first = {record.participant: record for record in reversed(records)}
    sides = Counter((record.group, record.header["risky_button"]) for record in first.values())
    lines = [
        f"  {group or 'no group'}: risky button left {sides[group, 'left']}, right {sides[group, 'right']}"
        for group in sorted({record.group for record in first.values()}, key=str)
    ]
    orders = Counter(each.order for each in sheet.assignments if each.order and each.participant in first)
    return lines + [f"  order {', '.join(order)}: {count}" for order, count in sorted(orders.items())]
