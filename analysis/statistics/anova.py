"""ANOVA with any factors between and within people: type III sums of squares, Greenhouse-Geisser.

statsmodels' AnovaRM has neither factors between people nor the correction, and SciPy has one factor only.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import combinations

import numpy as np

from .findings import Finding, Untestable


def _terms(names: Sequence[str]) -> Iterator[tuple[str, ...]]:
    for size in range(len(names) + 1):
        yield from combinations(names, size)


def _contrasts(factors: dict[str, int], term: tuple[str, ...]) -> np.ndarray:
    """Orthonormal rows over the cells that span one term, averaging over the other factors."""
    parts = []
    for name, size in factors.items():
        basis = np.linalg.qr(np.column_stack([np.ones(size), np.eye(size)[:, 1:]]))[0].T
        parts.append(basis[1:] if name in term else basis[:1])
    return reduce(np.kron, parts, np.ones((1, 1)))


def anova(
    values: np.ndarray, within: dict[str, int], between: dict[str, int], cell: np.ndarray
) -> list[Finding]:
    """`values` has a row per person and a column per within cell; `cell` is each person's between cell.

    Factors map to their numbers of levels, and in both kinds of cell the last factor varies fastest.
    A term that is the same for everyone, as when counts add up to a fixed total, gets no test.
    """
    from scipy.special import fdtrc

    sizes = np.bincount(cell, minlength=int(np.prod([*between.values()], dtype=int)))
    residual_df = len(values) - len(sizes)
    if not sizes.all() or residual_df < 1:
        raise Untestable("too few people have a value in every cell of the design")
    kind = "mixed ANOVA" if within and between else "repeated-measures ANOVA" if within else "factorial ANOVA"
    findings = []
    for within_term in _terms(list(within)):
        scores = values @ _contrasts(within, within_term).T
        means = np.array([scores[cell == place].mean(axis=0) for place in range(len(sizes))])
        residuals = scores - means[cell]
        error = residuals.T @ residuals
        error_sum, width = np.trace(error), scores.shape[1]
        if error_sum <= 1e-20 * (values**2).sum():
            continue
        epsilon = min(error_sum**2 / (width * (error**2).sum()), 1.0)
        for between_term in _terms(list(between)):
            if not within_term and not between_term:
                continue
            contrast = _contrasts(between, between_term)
            effect = contrast @ means
            effect_sum = np.trace(effect.T @ np.linalg.solve(contrast / sizes @ contrast.T, effect))
            df1, df2 = len(contrast) * width, residual_df * width
            f = effect_sum / df1 / (error_sum / df2)
            findings.append(
                Finding(
                    test=kind,
                    effect=" × ".join([*between_term, *within_term]),
                    n=len(values),
                    statistic_name="F",
                    statistic=f,
                    df1=df1 * epsilon,
                    df2=df2 * epsilon,
                    epsilon=epsilon if width > 1 else np.nan,
                    p=fdtrc(df1 * epsilon, df2 * epsilon, f),
                    effect_size_name="partial eta squared",
                    effect_size=effect_sum / (effect_sum + error_sum),
                    detail=f"Greenhouse-Geisser; uncorrected p = {fdtrc(df1, df2, f):.3g}"
                    if width > 1
                    else None,
                )
            )
    if not findings:
        raise Untestable("the values do not vary between people")
    return findings
