"""The rows of `tests.tsv`."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from ..common.wording import listing

ALPHA = 0.05


class Untestable(Exception):
    """These data cannot give this test. The message says why."""


@dataclass
class Finding:
    analysis: str = "behaviour"
    measure: str = ""
    effect: str = ""
    among: str = "all"
    test: str = ""
    post_hoc: bool = False
    level: str | None = None
    reference: str | None = None
    n: int = 0
    estimate: float = math.nan
    low_95: float = math.nan
    high_95: float = math.nan
    statistic_name: str = ""
    statistic: float = math.nan
    df1: float = math.nan
    df2: float = math.nan
    epsilon: float = math.nan
    p: float = math.nan
    p_adjusted: float = math.nan
    correction: str | None = None
    effect_size_name: str = ""
    effect_size: float = math.nan
    detail: str | None = None


def holm(findings: list[Finding], across: str) -> None:
    """Hold the chance of any false positive among these findings at its nominal rate."""
    # statsmodels' multipletests collects garbage on each call, which takes 87 ms for every family.
    ordered = sorted(findings, key=lambda finding: finding.p)
    scaled = [finding.p * (len(ordered) - rank) for rank, finding in enumerate(ordered)]
    for finding, p in zip(ordered, np.maximum.accumulate(scaled), strict=True):
        finding.p_adjusted, finding.correction = min(float(p), 1.0), f"Holm across {len(ordered)} {across}"


@dataclass
class Findings:
    """Collects tests, and the reasons for those that could not be run."""

    rows: list[Finding] = field(default_factory=list)
    untested: dict[str, dict[str, None]] = field(default_factory=dict)

    def add(self, test: Callable[..., Iterable[Finding]], *arguments: Any, **labels: Any) -> list[Finding]:
        try:
            found = [replace(finding, **labels) for finding in test(*arguments)]
        except Untestable as reason:
            context = [labels[key] for key in ("effect", "among") if labels.get(key, "all") != "all"]
            name = labels["measure"] + (f" ({'; '.join(context)})" if context else "")
            self.untested.setdefault(str(reason), {})[name] = None
            return []
        self.rows += found
        return found

    def notes(self) -> list[str]:
        return [f"No test, as {reason}: {listing(names, 6)}." for reason, names in self.untested.items()]

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(map(vars, self.rows), columns=[item.name for item in fields(Finding)])
