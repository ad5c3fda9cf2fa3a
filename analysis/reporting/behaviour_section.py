"""What people did: the counterparts of the papers' figures and tests of raw behaviour."""

from itertools import combinations

import pandas as pd

from ..common.wording import sentence
from ..data.loading.sessions import PHASES
from ..data.loading.trials import ROLES
from ..figures.behaviour import FEWEST_FOR_A_BOX, Scatter, curves_figure, distribution_figure, scatter_figure
from ..figures.labels import measure_label
from ..workflows.behavioural.measures import SHIFTS
from ..workflows.behavioural.papers import PER_TRIAL, comparable_counts
from ..workflows.survey.analyses import Analyses
from ..workflows.survey.behaviour_findings import of_covariates
from ..workflows.survey.curves import reversals, window
from .page import Page
from .tabulation import add_main_and_post_hoc, summary_rows

_COUNTS = ["correct_acquisition", "correct_reversal", "perseverative_errors"]
_WAGER = ["accuracy", "risky_proportion", *SHIFTS]
_OTHERS = [
    "win_stay",
    "lose_stay",
    "shift_desirable",
    "shift_undesirable",
    "win_proportion",
    "median_response_time",
]


def dots_note(done: Analyses, boxes: bool) -> str:
    """How to read a `distribution_figure`."""
    sizes = done.cells.sizes
    paired = ", and grey lines join a person's sessions" * (sum(sizes) > len(done.cohort.participants))
    note = f"Each dot is a person{paired}."
    if boxes and max(sizes) >= FEWEST_FOR_A_BOX:
        note += (
            " Boxes give the median and quartiles, and whiskers the last value within 1.5 interquartile "
            "ranges."
        )
    if max(sizes) > 1 and (not boxes or min(sizes) < FEWEST_FOR_A_BOX):
        note += " Black dots with bars give the mean ± 1 SE."
    return note


def _titles(names: list[str], table: pd.DataFrame) -> dict[str, str]:
    return {name: sentence(measure_label(name)) for name in names if name in table}


def _curves(page: Page, done: Analyses, curves: pd.DataFrame) -> None:
    cohort, kinds = done.cohort, set(curves["curve"])
    swaps, by_role = reversals(cohort), kinds <= set(ROLES)
    chance = 1 / cohort.n_options if by_role or cohort.task == "wager" else None
    note = f"A sliding window of {window(cohort)} trials"
    note += ", averaged over people, ± 1 SE." if max(done.cells.sizes) > 1 else "."
    note += " Dashed vertical lines mark reversals." * bool(swaps) + " The dotted line is chance." * bool(
        chance
    )
    if "stay" in kinds:
        note += " The input does not say which option was best, so wins and repeated choices stand in."
    if "desirable" in kinds:
        note += " Accuracy cannot be scored, so desirable outcomes (a large win or a small loss) stand in."
    like = "Kanen et al., Fig. 1c and 1d" * by_role
    page.figure("learning_curves", curves_figure(curves, swaps, chance), "Learning curves", note, like=like)


def _choices(page: Page, done: Analyses, measures: pd.DataFrame) -> None:
    shares, titles = {}, {}
    for phase in PHASES:
        counts = measures.filter([f"{phase}_{role}" for role in ROLES])
        for name in counts:
            shares[name] = counts[name] / counts.sum(axis=1)
            titles[name] = f"{sentence(phase)}: {measure_label(name.partition('_')[2])}"
    if shares:
        chance = dict.fromkeys(titles, 1 / done.cohort.n_options)
        cells = done.cells.split(pd.DataFrame(shares))
        figure = distribution_figure(
            cells, titles, "Share of choices", boxes=False, chance=chance, shared=True
        )
        note = f"{dots_note(done, False)} The dotted line is chance."
        page.figure("choices", figure, "Choices of each stimulus", note, like="Kanen et al., Fig. 1e")


def _stays(page: Page, done: Analyses, measures: pd.DataFrame) -> None:
    if titles := _titles(["win_stay", "lose_stay"], measures):
        chance = dict.fromkeys(titles, 1 / done.cohort.n_options)
        cells = done.cells.split(measures[list(titles)])
        figure = distribution_figure(cells, titles, "Probability", boxes=False, chance=chance, shared=True)
        note = f"{dots_note(done, False)} The dotted line is chance."
        page.figure("staying", figure, "Staying after wins and losses", note, like="Kanen et al., Fig. 1f")


def _perseveration(page: Page, done: Analyses, counts: pd.DataFrame) -> None:
    names = [name for name in counts if name.removesuffix(PER_TRIAL) in (_COUNTS[0], _COUNTS[2])]
    if len(names) < 2:
        return
    cells, (x, y) = done.cells.split(counts[names]), map(measure_label, names)
    scatters = [
        Scatter(cell, own.to_numpy(), sentence(x), sentence(y), at)
        for at, (cell, own) in enumerate(cells.items())
    ]
    for first, second in combinations(cells, 2):
        if len(change := (cells[second] - cells[first]).dropna()) > 2:
            scatters.append(
                Scatter(
                    f"{second} − {first}", change.to_numpy(), f"Change in {x}", f"Change in {y}", len(cells)
                )
            )
    note = "Each dot is a person. Lines are least-squares fits, ± 1 SE."
    title = "Initial learning and perseveration"
    page.figure("perseveration", scatter_figure(scatters), title, note, like="Kanen et al., Fig. 1b")


def _wagers(page: Page, done: Analyses, measures: pd.DataFrame) -> None:
    names = _WAGER if "accuracy" in measures else ["risky_proportion", "shift_desirable", "shift_undesirable"]
    titles = _titles(names, measures)
    cells = done.cells.split(measures[list(titles)])
    figure = distribution_figure(
        cells, titles, "Proportion", boxes=True, chance={"accuracy": 0.5}, shared=True
    )
    note = (
        f"{dots_note(done, True)} A desirable outcome is a large win or a small loss. Staying is one minus "
        "shifting."
    )
    page.figure("wagers", figure, "Accuracy, risk and shifts", note, like="Griffin et al., Figs. 1 and 3")


def add_behaviour(page: Page, done: Analyses, curves: pd.DataFrame) -> None:
    page.section("Behaviour")
    measures, tests = done.behaviour.measures, done.behaviour.tests
    alone, notes = len(done.cohort.participants) == 1, list[str]()
    counts = measures if alone else comparable_counts(measures, notes)
    _curves(page, done, curves)
    if not alone and done.cohort.task == "wager":
        _wagers(page, done, measures)
    elif not alone:
        _choices(page, done, measures)
        _stays(page, done, measures)
        _perseveration(page, done, counts)
    titles = _titles([*_COUNTS, *(name + PER_TRIAL for name in _COUNTS), *_WAGER, *_OTHERS], counts)
    rows = summary_rows(done.cells.split(counts[list(titles)]), titles)
    note = " ".join(["Mean (SD) over people."] * (not alone) + notes)
    page.table("Measures of behaviour", rows, note, file="measures.tsv")
    if len(tests):
        own = tests[(tests["analysis"] == "behaviour") & ~of_covariates(tests)]
        note = (
            "Two-tailed, and as in the paper not corrected across measures. An estimate is a difference or "
            "a slope."
        )
        add_main_and_post_hoc(page, done, own, "behaviour", note)
