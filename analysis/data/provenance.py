"""What a result was made from: a fingerprint of the data, and the options."""

from collections.abc import Iterable, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...config.writing import digest
from ..common.folders import Provenance
from ..common.keys import SESSION_KEYS
from .cohort import Cohort


def session_fingerprints(cohort: Cohort) -> list[str]:
    """Of each session's played trials."""
    played = cohort.trials[cohort.trials["played"]]
    columns = [played[name].to_numpy(object) for name in ("choice", "win", "cue") if name in played]
    edges = np.searchsorted(played["session_index"].to_numpy(), np.arange(len(cohort.sessions) + 1))
    # The letter keeps a spreadsheet from taking one for a number.
    return [
        "t" + digest(repr([column[start:end].tolist() for column in columns]).encode())[:16]
        for start, end in pairwise(edges)
    ]


def data_fingerprint(cohort: Cohort) -> str:
    names = cohort.sessions[SESSION_KEYS].to_numpy().tolist()
    return digest(repr((cohort.task, cohort.origin, names, session_fingerprints(cohort))).encode())


def provenance(cohort: Cohort | None, **options: Any) -> Provenance:
    about = {"data": data_fingerprint(cohort), "reading": _plain(cohort.reading)} if cohort else {}
    return about | {"options": _plain(options)}


def _plain(value: Any) -> Any:
    """As JSON can hold it. A table goes by its fingerprint, and a model by its name."""
    match value:
        case None | bool() | int() | float() | str():
            return value
        case pd.DataFrame():
            return f"a table with the fingerprint {digest(value.to_csv().encode())}"
        case Path() | np.generic():
            return str(value)
        case Mapping():
            return {str(key): _plain(item) for key, item in value.items() if item is not None}
        case _ if hasattr(value, "model_dump"):
            return value.model_dump(mode="json")
        case Iterable():
            return list(map(_plain, value))
    return getattr(value, "name", None) or str(value)
