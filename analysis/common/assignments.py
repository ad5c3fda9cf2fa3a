"""The NAME=VALUE pairs that users give for parameters and priors."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

from ...config.errors import InputError

Assignments = str | float | Iterable[str] | Mapping[str, Any] | None


def assignments(given: Assignments, option: str) -> dict[str, Any]:
    """From a mapping, or from text such as `a=1,b=beta(2, 2)`. A value with no name goes under ""."""
    if given is None or isinstance(given, Mapping):
        return dict(given or {})
    found: dict[str, Any] = {}
    for item in [given] if isinstance(given, str | float | int) else given:
        if re.search(r"\d,\d+(,|$)", str(item)):
            raise InputError(f"{option} {item}: a comma separates values. Write decimals as 0.5.")
        for part in filter(str.strip, re.split(r",(?![^(]*\))", str(item))):
            name, _, value = (piece.strip() for piece in part.rpartition("="))
            if name in found:
                raise InputError(f"{option} gives {name or 'a value with no name'} twice.")
            found[name] = value
    return found


def number(value: Any, what: str) -> float:
    try:
        if math.isfinite(result := float(value)):
            return result
    except TypeError, ValueError:
        pass
    raise InputError(f"{what} is {value!r}, which is not a number.")


def require_known(names: Iterable[str], known: Iterable[str], option: str) -> None:
    known = list(dict.fromkeys(known))
    for name in names:
        if name not in known:
            raise InputError(f"{option} names {name!r}, which is none of: {', '.join(filter(None, known))}.")
