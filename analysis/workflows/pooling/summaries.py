"""The rows of each result table."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ...common.arrays import Array
from ...common.keys import ABSENT, SESSION_KEYS
from ...data.cohort import Cohort
from ...inference.scoring.diagnostics import hdi
from ...models.priors import mostly_prior
from .contrasts import EVERY, contrasts
from .evidence import LOO_DRAWS
from .posterior import Posterior
from .specification import SD_PREFIXES, Specification

Row = dict[str, Any]
HDI_MASSES = {"90": 0.9, "95": 0.95, "99": 0.99, "99_9": 0.999}
_HIGH_PARETO_K = 1 - 1 / math.log10(LOO_DRAWS)


def _summary(draws: Array, masses: tuple[str, ...] = ("95",)) -> Row:
    row = {"mean": draws.mean(), "sd": draws.std(ddof=1)}
    for name in masses:
        row[f"hdi_{name}_low"], row[f"hdi_{name}_high"] = hdi(draws, HDI_MASSES[name])
    return row


def _mostly_prior_means(specification: Specification, posterior: Posterior) -> Array:
    """By cell and parameter."""
    return np.array(
        [
            mostly_prior(
                parameter.link.linked(posterior.means[..., at]).std(axis=(0, 1)), specification.priors[name]
            )
            for at, (name, parameter) in enumerate(specification.model.parameters.items())
        ]
    ).T


def group_rows(specification: Specification, posterior: Posterior) -> Iterator[Row]:
    cells, report = specification.design.cells, posterior.report
    draws, weak = (
        np.concatenate([posterior.means, posterior.sds], axis=2),
        _mostly_prior_means(specification, posterior),
    )
    for row, at in np.ndindex(draws.shape[2:]):
        is_mean, flat = row < len(cells), row * len(posterior.parameters) + at
        name = ("" if is_mean else SD_PREFIXES[row - len(cells)]) + posterior.parameters[at]
        own, prior = draws[:, :, row, at], specification.priors[name]
        yield {
            **dict(zip(("group", "condition"), cells[row] if is_mean else (ABSENT, ABSENT), strict=True)),
            "parameter": name,
            **_summary(own),
            "scale": "natural" if is_mean or specification.published else "link",
            "ess_bulk": report.ess_bulk[flat],
            "ess_tail": report.ess_tail[flat],
            "r_hat": report.r_hat[flat],
            "mostly_prior": bool(weak[row, at] if is_mean else prior.still_describes(own)),
            "prior": str(prior),
        }


def contrast_rows(specification: Specification, posterior: Posterior) -> Iterator[Row]:
    names, weak = posterior.parameters, _mostly_prior_means(specification, posterior)
    quantities = {name: np.eye(len(names))[at] for at, name in enumerate(names)}
    for first, second in specification.model.differences:
        quantities[f"{first} - {second}"] = quantities[first] - quantities[second]
    for contrast in contrasts(specification.design):
        for name, mix in quantities.items():
            draws = posterior.means @ mix @ contrast.weights
            summary = _summary(draws, tuple(HDI_MASSES))
            excludes_zero = summary["hdi_95_low"] > 0 or summary["hdi_95_high"] < 0
            yield {
                "parameter": name,
                "effect": contrast.effect,
                "contrast": contrast.name,
                "group": contrast.group,
                "condition": contrast.condition,
                **summary,
                "probability_positive": (draws > 0).mean(),
                "excludes_zero": excludes_zero,
                "claimed": excludes_zero and posterior.report.converged and not specification.published,
                "mostly_prior": bool(weak[np.ix_(contrast.weights != 0, mix != 0)].any()),
            }


def describe_contrast(row: Any) -> str:
    """A row of `contrasts.tsv` in words."""
    within = "".join(f" in {level}" for level in (row.group, row.condition) if level not in (EVERY, ABSENT))
    interval = f"{row.mean:+.3g} [{row.hdi_95_low:+.3g}, {row.hdi_95_high:+.3g}]"
    return f"{row.parameter}, {row.contrast}{within}: {interval}" + " (mostly prior)" * row.mostly_prior


def session_table(cohort: Cohort, posterior: Posterior) -> pd.DataFrame:
    draws = posterior.sessions.reshape(-1, posterior.sessions[0, 0].size)
    low, high = np.quantile(draws[:: max(len(draws) // 2000, 1)].astype(float), [0.025, 0.975], axis=0)
    sessions = np.repeat(np.arange(len(cohort.sessions)), len(posterior.parameters))
    return (
        cohort.sessions[SESSION_KEYS]
        .take(sessions)
        .assign(
            parameter=posterior.parameters * len(cohort.sessions),
            estimate=draws.mean(axis=0, dtype=float),
            sd=draws.std(axis=0, dtype=float),
            low_95=low,
            high_95=high,
        )
    )


def diagnostic_row(posterior: Posterior) -> Row:
    report = posterior.report
    return {
        "sampler": report.sampler,
        "attempts": report.attempts,
        "draws": posterior.diverging.size,
        "r_hat": max(report.r_hat, default=math.nan),
        "ess_bulk": min(report.ess_bulk, default=math.nan),
        "ess_tail": min(report.ess_tail, default=math.nan),
        "divergences": report.divergences,
        "verdict": report.verdict,
    }


def comparison_row(posterior: Posterior, rivals: list[Posterior]) -> Row:
    """`rivals` are all the fits of one hierarchy to one phase. A failed fit has no evidence to compare."""
    report, scored = posterior.report, [rival.report for rival in rivals if rival.report.elpd_loo]
    row: Row = {
        "log_marginal_likelihood": report.log_marginal_likelihood,
        "log_marginal_likelihood_se": report.log_marginal_likelihood_se,
        "method": report.evidence_method,
        **dict.fromkeys(
            (
                "posterior_probability",
                "elpd_loo",
                "elpd_loo_se",
                "elpd_diff",
                "elpd_diff_se",
                "n_high_pareto_k",
            ),
            math.nan,
        ),
        "loo_unit": "participant",
    }
    if report.elpd_loo:
        total = np.logaddexp.reduce([rival.log_marginal_likelihood for rival in scored])
        row["posterior_probability"] = math.exp(report.log_marginal_likelihood - total)
        best = max(scored, key=lambda rival: sum(rival.elpd_loo))
        own = np.array(report.elpd_loo)
        for name, values in (("elpd_loo", own), ("elpd_diff", own - best.elpd_loo)):
            row[name], row[f"{name}_se"] = values.sum(), values.std() * math.sqrt(len(values))
        row["n_high_pareto_k"] = int((np.array(report.pareto_k) > _HIGH_PARETO_K).sum())
    return row
