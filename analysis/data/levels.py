"""The order of a study's groups and conditions, which sets the sign of every effect."""

import re
from collections.abc import Iterable

from ...config.errors import InputError

Reference = str | Iterable[str] | None

_USUAL_REFERENCES = [
    "placebo|plac|pla|pbo|pl|saline|vehicle|sham",
    r"(healthy[ _-]?)?controls?|ctrl|ctl|con|hc\d*|healthy|hv",
    "baseline|pre|before|off|none",
]


def natural_order(name: str) -> tuple[list[str | float], str]:
    parts = re.split(r"([0-9]+(?:\.[0-9]+)?)", name.casefold())
    return [float(part) if place % 2 else part for place, part in enumerate(parts)], name


def _named(reference: Reference) -> list[str]:
    if isinstance(reference, str):
        return [reference, *(name.strip() for name in reference.split(","))]
    return [name for item in reference or () for name in _named(str(item))]


def ordered_levels(values: Iterable[str], reference: Reference = None) -> list[str]:
    """The distinct values in natural order, but with the reference first.

    `reference` may name a level of each factor, as in "placebo,HC". Where it names none of these values,
    a usual name for a control comes first. `check_reference` catches a name that fits no factor.
    """
    levels = sorted({str(value) for value in values}, key=natural_order)
    for pattern in [*map(re.escape, _named(reference)), *_USUAL_REFERENCES]:
        for level in levels:
            if re.fullmatch(pattern, level, re.IGNORECASE):
                return [level, *(other for other in levels if other != level)]
    return levels


def check_reference(reference: Reference, *factors: Iterable[str]) -> None:
    """Refuse a reference that is a level of none of the factors, such as the groups and the conditions."""
    levels = sorted({str(value) for factor in factors for value in factor})
    known = {level.casefold() for level in levels}
    for item in [reference] if isinstance(reference, str) else reference or ():
        whole, *parts = (name.casefold() for name in _named(str(item)))
        if whole not in known and not known.issuperset(parts):
            raise InputError(
                f"--reference {item!r} is no group or condition. The data have: {', '.join(levels)}."
            )
