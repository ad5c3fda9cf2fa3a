"""The reported model's parameters: effects, means, and each session's own."""

import pandas as pd

from ..data.cells import cell_name
from ..figures.behaviour import distribution_figure
from ..figures.modelling import effects_figure, means_figure
from ..statistics.findings import ALPHA
from ..tasks.three_choice.models import RATE_GAP
from ..workflows.pooling.summaries import HDI_MASSES
from ..workflows.survey.analyses import Analyses
from ..workflows.survey.behaviour_findings import of_covariates
from ..workflows.survey.findings import describe_model
from ..workflows.survey.records import are_kanens_means
from .behaviour_section import dots_note
from .data_section import session_keys
from .page import Page
from .tabulation import add_main_and_post_hoc
from .wording import NOTHING, contrast_name, fit_name, interval, number, phase_name, probability, series

_MOST_DRAWN_CONTRASTS = 24
_KANEN_PANELS = {"all": "a", "acquisition": "b", "reversal": "c"}
_DAGGER = " † The design does not recover it from one session, or the estimate is mostly its prior."


def session_estimates(done: Analyses) -> pd.DataFrame:
    """Sessions by parameters, each session fitted alone."""
    values = done.estimates["estimate"].to_numpy().reshape(len(done.cohort.sessions), -1)
    return pd.DataFrame(values, columns=list(done.model.parameters))


def _titles(done: Analyses, names: list[str], weak: list[str]) -> tuple[dict[str, str], str]:
    """Each parameter's title, and the footnote if any needs it."""
    marked = {*done.unrecoverable, *weak}
    marked |= {RATE_GAP} if marked.intersection(RATE_GAP.split(" - ")) else set()
    titles = {name: done.title(name) + " †" * (name in marked) for name in names}
    return titles, _DAGGER * bool(marked.intersection(names))


def _pooled_titles(done: Analyses, rows: pd.DataFrame) -> tuple[dict[str, str], str]:
    return _titles(done, list(rows["parameter"].unique()), list(rows.loc[rows["mostly_prior"], "parameter"]))


def _widest_excluding_zero(row: pd.Series) -> str:
    clear = [
        mass for name, mass in HDI_MASSES.items() if row[f"hdi_{name}_low"] * row[f"hdi_{name}_high"] > 0
    ]
    return f"{max(clear) * 100:g}%" if clear else NOTHING


def _effects(page: Page, done: Analyses) -> None:
    contrasts = done.pooled("contrasts")
    if contrasts.empty:
        return
    page.heading("Effects")
    contrasts = contrasts.assign(name=[contrast_name(done, row) for row in contrasts.itertuples()])
    for phase, rows in contrasts.groupby("phase", sort=False):
        names, (titles, footnote) = rows["name"].unique(), _pooled_titles(done, rows)
        note = f"Model {done.model.name}: posterior means, with 90% (thick) and 95% (thin) HDIs."
        if len(names) > _MOST_DRAWN_CONTRASTS:
            note += f" These are the first {_MOST_DRAWN_CONTRASTS} of {len(names)} contrasts."
        if set(rows["hierarchy"]) == {"published"}:
            note += (
                " The multilevel fit failed, so these are the published hierarchy's, and support no claim."
            )
        elif "published" in set(rows["hierarchy"]):
            note += " Only the multilevel fit supports a claim."
        figure = effects_figure(rows[rows["name"].isin(names[:_MOST_DRAWN_CONTRASTS])], titles)
        like = f"Kanen et al., Fig. 2{_KANEN_PANELS[phase]}" * (done.cohort.task == "three-choice")
        page.figure(
            f"effects_{phase}",
            figure,
            f"Effects on parameters, {phase_name(phase)}",
            note + footnote,
            like=like,
        )
    for whole, rows in contrasts.sort_values("hierarchy", kind="stable").groupby(
        contrasts["phase"] == "all", sort=False
    ):
        table = [
            {
                "Hierarchy": row["hierarchy"],
                "Trials": "" if whole else row["phase"],
                "Parameter": row["parameter"],
                "Contrast": row["name"],
                "Mean": number(row["mean"]),
                "95% HDI": interval(row["hdi_95_low"], row["hdi_95_high"]),
                "Widest HDI without 0": _widest_excluding_zero(row),
                "P(above 0)": probability(row["probability_positive"]),
                "Note": ", ".join(
                    ["mostly prior"] * row["mostly_prior"]
                    + ["not recoverable"] * (row["parameter"] in done.unrecoverable)
                ),
            }
            for _, row in rows.iterrows()
        ]
        note = "In shaded rows the multilevel 95% HDI excludes zero, with no allowance for the other rows."
        title = "Effects" + " in each phase" * (not whole)
        page.table(title, table, note, file="contrasts.tsv", marked=rows["claimed"], folded=not whole)


def _means(page: Page, done: Analyses, truth: pd.DataFrame) -> None:
    table = done.pooled("group_parameters")
    if table.empty:
        return
    page.heading("Means")
    table = table.assign(cell=[cell_name(row.group, row.condition) for row in table.itertuples()])
    is_mean = table["parameter"].isin(list(done.model.parameters))
    if len(means := table[is_mean & (table["phase"] == "all")]):
        titles, footnote = _pooled_titles(done, means)
        keys = ["hierarchy", "model", "group", "condition", "parameter"]
        means = (
            means.merge(truth[[*keys, "true"]], how="left") if len(truth) else means.assign(true=float("nan"))
        )
        note = (
            f"Model {done.model.name}, all trials: posterior means with 95% HDIs. A multilevel mean is "
            f"taken on the link scale and transformed back, so it is the typical person's value.{footnote}"
        )
        page.figure("means", means_figure(means, titles), "Each parameter's mean", note)
    table = table.assign(cell=table["cell"].where(is_mean, "")).sort_values("hierarchy", kind="stable")
    rows = [
        {
            "Hierarchy": row.hierarchy,
            "Trials": phase_name(row.phase),
            "Parameter": row.parameter,
            "Sample": row.cell,
            "Mean": number(row.mean),
            "95% HDI": interval(row.hdi_95_low, row.hdi_95_high),
            "Scale": row.scale,
            "R-hat": f"{row.r_hat:.3f}",
            "Bulk ESS": f"{row.ess_bulk:.0f}",
            "Note": "mostly prior" * row.mostly_prior,
        }
        for row in table.itertuples()
    ]
    note = "sd_ is the spread between people, and sd_session_ between a person's sessions."
    page.table("Means and SDs", rows, note, file="group_parameters.tsv", marked=table["mostly_prior"])


def _truth(page: Page, truth: pd.DataFrame) -> None:
    if truth.empty:
        return
    published, rows, missed = are_kanens_means(truth), [], []
    for (name, group, condition), own in truth.groupby(["parameter", "group", "condition"], sort=False):
        row = {"Parameter": name, "Sample": cell_name(group, condition)}
        row["Kanen et al.'s mean" if published else "True mean"] = number(own["true"].iloc[0])
        for fit in own.sort_values("hierarchy").itertuples():
            row[f"Recovered, {fit.hierarchy}"] = number(fit.mean)
            row[f"95% HDI, {fit.hierarchy}"] = interval(fit.hdi_95_low, fit.hdi_95_high)
        rows.append(row)
        missed.append(not own["covered"].all())
    note = (
        f"Model {truth['model'].iloc[0]}, all trials. In shaded rows an HDI misses the mean that was "
        "simulated."
    )
    page.table("Simulated and recovered means", rows, note, file="simulated_truth.tsv", marked=missed)


def _each_session(page: Page, done: Analyses) -> None:
    page.heading("Each session fitted alone")
    if len(done.cohort.participants) == 1:
        rows = [
            session_keys(row)
            | {
                "Parameter": row["parameter"],
                "Meaning": done.label(row["parameter"]).removeprefix(row["parameter"]),
                "Estimate": number(row["estimate"]),
                "95% interval": interval(row["low_95"], row["high_95"]),
                "Note": "mostly prior" * row["mostly_prior"],
            }
            for _, row in done.estimates.iterrows()
        ]
        note = (
            "Posterior means. “Mostly prior” means that the data took away under half of the prior's "
            "variance."
        )
        page.table("Parameters", rows, note, file="parameters.tsv", marked=done.estimates["mostly_prior"])
        return
    titles, footnote = _titles(done, list(done.model.parameters), done.mostly_prior)
    figure = distribution_figure(done.cells.split(session_estimates(done)), titles, "Estimate", boxes=True)
    like = "Griffin et al., Figs. 2 and 4" * (done.cohort.task == "wager")
    note = f"Posterior means under model {done.model.name}. {dots_note(done, True)}{footnote}"
    page.figure("parameters", figure, "Each person's parameters", note, like=like)
    if len(tests := done.behaviour.tests):
        own = tests[(tests["analysis"] != "behaviour") & ~of_covariates(tests)]
        note = (
            "Tests on these estimates, as Griffin et al. made them, with Holm's correction across "
            f"parameters. They ignore each estimate's uncertainty, so p < {ALPHA} here is no claim."
        )
        add_main_and_post_hoc(page, done, own, "parameters", note)


def add_parameters(page: Page, done: Analyses, truth: pd.DataFrame) -> None:
    page.section("Parameters")
    if not done.model.parameters:
        page.text(f"The reported model, {done.model.name}, has no parameters.")
        return
    page.text(f"These are the parameters of {describe_model(done, done.model.name)}.")
    if done.hierarchy is not None:
        failed = done.hierarchy.diagnostics.query("not converged")
        if names := [fit_name(row) for row in failed.itertuples() if row.model == done.model.name]:
            page.warning(f"Did not converge, and so not shown: {series(names)}. See the diagnostics.")
    _effects(page, done)
    _means(page, done, truth)
    _truth(page, truth)
    _each_session(page, done)
