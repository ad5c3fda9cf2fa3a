"""Files as people really save them give the clean file's result."""

import gzip
import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest

from tests.analysis.loading_samples import assert_same, csv, three_choice_table, wager_table, write
from volteface.analysis.data.loading import describe, read_table
from volteface.analysis.workflows.loading import as_cohort, load
from volteface.config.errors import InputError

TABLE = three_choice_table()


def r_row_names(table):
    return csv(
        table.set_axis(range(1, len(table) + 1)),
        index=True,
        index_label=False,
        sep=" ",
        na_rep="NA",
        quoting=2,
    )


SAVED_AS = {
    "tabs": lambda t: csv(t, sep="\t", na_rep="n/a"),
    "semicolons and decimal commas": lambda t: csv(t, sep=";", decimal=","),
    "quoted decimal commas": lambda t: csv(t, decimal=","),
    "BOM and CRLF": lambda t: csv(t, lineterminator="\r\n").encode("utf-8-sig"),
    "CR": lambda t: csv(t, lineterminator="\r"),
    "UTF-16": lambda t: csv(t, sep="\t").encode("utf-16"),
    "Windows-1252": lambda t: csv(t).encode("cp1252"),
    "decomposed accents": lambda t: csv(t).replace("é", "e\u0301"),
    "capital headings": lambda t: csv(t.rename(columns=lambda name: f" {name.replace('_', ' ').upper()} ")),
    "spaces": lambda t: csv(t).replace(",", " , "),
    "empty rows": lambda t: "\n,,\n" + csv(t).replace("\n", "\n\n,,,,,,,\n"),
    "title": lambda t: "Reversal study; wave 2, final, checked\n\n" + csv(t),
    "Excel's separator line": lambda t: "sep=;\n" + csv(t, sep=";"),
    "None": lambda t: csv(t, na_rep="None"),
    "NaN": lambda t: csv(t, na_rep="NaN"),
    "shuffled": lambda t: csv(t.sample(frac=1, random_state=1)),
    "trailing column": lambda t: csv(t).replace("\n", ",\n"),
    "pandas index": lambda t: csv(t, index=True),
    "R's write.table": r_row_names,
    "joined files": lambda t: csv(t[:50]) + csv(t[50:]),
    "trials from zero": lambda t: csv(t.assign(trial=t["trial"] - 1)),
    "mixed case": lambda t: csv(t.assign(choice=t["choice"].mask(t.index % 9 == 0, t["choice"].str.lower()))),
    "notes over two lines": lambda t: csv(t.assign(comment="sneezed,\ntwice")),
}


@pytest.mark.parametrize("form", SAVED_AS)
@pytest.mark.parametrize("table", [TABLE, wager_table()], ids=["three-choice", "wager"])
def test_each_way_of_saving_gives_the_same_cohort(tmp_path, table, form):
    assert_same(load(write(tmp_path / "données", SAVED_AS[form](table))), load(table))


def test_a_cohort_holds_what_the_table_says():
    cohort = load(TABLE)
    both = cohort.trials.merge(TABLE, on=["participant", "condition", "trial"], suffixes=("", "_given"))
    assert len(both) == len(TABLE) == cohort.sessions["n_trials"].sum()
    assert both["choice"].fillna("").tolist() == both["choice_given"].fillna("").tolist()
    np.testing.assert_array_equal(both["win"], both["outcome"])
    assert cohort.sessions["n_missed"].sum() == TABLE["choice"].isna().sum() == (~both["played"]).sum()
    assert both["restart"].tolist() == (both["trial"] == 1).tolist()
    assert list(cohort.participants.index) == ["007", "012", "José"]
    assert "3 people, 6 sessions of 40 trials" in describe(cohort)
    assert f"Missed: {TABLE['choice'].isna().sum()} of 240" in describe(cohort)


def test_workbooks_and_gzip(tmp_path):
    TABLE.to_excel(tmp_path / "trials.xlsx", index=False, startrow=2, startcol=1)
    assert_same(load(tmp_path / "trials.xlsx"), load(TABLE))
    assert_same(load(write(tmp_path, gzip.compress(csv(TABLE).encode()), "t.csv.gz")), load(TABLE))


def test_an_id_keeps_the_zeros_that_excel_shows(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Participant", "age"])
    book.active.append([7, 30])
    book.active["A2"].number_format = "000"
    book.save(tmp_path / "people.xlsx")
    assert read_table(tmp_path / "people.xlsx", ["participant"]).loc[2].to_dict() == {
        "participant": "007",
        "age": "30",
    }


@pytest.mark.parametrize(
    "win, loss", [(1, -1), (25, -25), (10, 0), ("Win", "loss"), (True, False), ("+1", "−1")]
)
def test_codings_of_the_outcome(tmp_path, win, loss):
    coded = TABLE.assign(outcome=TABLE["outcome"].map({1: win, 0: loss}))
    assert_same(load(write(tmp_path, csv(coded))), load(TABLE))


def test_named_labels_for_a_win_and_a_miss():
    coded = TABLE.assign(outcome=(2 - TABLE["outcome"]).fillna(0), choice=TABLE["choice"].fillna("slow"))
    assert_same(load(coded, win=1, miss="SLOW"), load(TABLE))
    filled = TABLE.assign(
        key=TABLE["choice"], choice=TABLE["choice"].fillna("A"), outcome=TABLE["outcome"].fillna(0)
    )
    assert_same(load(filled, miss="key=NaN"), load(TABLE))


def test_hbayesdm_blocks_restart_learning(tmp_path):
    rows = [
        f"{s}\t{b}\t{t}\t{1 + t % 2}\t{25 if t % 3 else -25}"
        for s in (1, 2)
        for b in (2, 10)
        for t in range(1, 6)
    ]
    text = "subjID\tblock\ttrial\tchoice\toutcome\n" + "\n".join(reversed(rows))
    cohort = load(write(tmp_path, text, "prl.txt"))
    assert (cohort.task, cohort.n_options) == ("three-choice", 2)
    assert cohort.trials["trial"].tolist() == [*range(1, 11)] * 2
    assert cohort.trials["restart"].tolist() == [True, False, False, False, False] * 4
    assert cohort.trials["win"].tolist() == [1, 1, 0, 1, 1] * 4
    other = write(tmp_path, text.replace("subjID", "participant"))
    assert load(other).trials["restart"].sum() == 2
    assert load(other, columns="block=block").trials["restart"].sum() == 4


BUILDER = """\ufefftrials.thisRepN,trials.thisN,intro.keys,resp.keys,resp.rt,won,participant,session,date,
,,space,,,,007,001,2026-01-01,
0,0,,left,0.5,1,007,001,2026-01-01,
0,1,,None,,0,007,001,2026-01-01,
0,2,,right,0.7,0,007,001,2026-01-01,
,,space,,,,007,001,2026-01-01,
0,3,,,,,007,001,2026-01-01,
0,4,,left,0.4,1,007,001,2026-01-01,
,,,,,,007,001,2026-01-01,
"""


@pytest.mark.parametrize("counter", ["", ",trial=trials.thisN"])
def test_builder_instruction_rows_are_neither_trials_nor_misses(tmp_path, counter):
    trials = load(write(tmp_path, BUILDER), columns="choice=resp.keys,outcome=won" + counter).trials
    assert trials["choice"].fillna("miss").tolist() == ["left", "miss", "right", "miss", "left"]
    assert trials["trial"].tolist() == [1, 2, 3, 4, 5]


def test_builder_trials_go_in_the_order_that_they_were_played(tmp_path):
    path = write(tmp_path, "trial,trials.thisN,choice,outcome\n2,0,a,1\n1,2,b,0\n3,1,b,1\n")
    assert load(path).trials["win"].tolist() == [1, 1, 0]


def test_builder_practice_is_never_taken_for_the_task(tmp_path):
    path = write(tmp_path, "practice.thisN,trials.thisN,choice,outcome\n0,,a,1\n1,,b,1\n,0,a,0\n,1,b,1\n")
    with pytest.raises(InputError, match="more than one loop"):
        load(path)
    assert load(path, columns={"trial": "trials.thisN"}).trials["win"].tolist() == [0, 1]


def test_a_folder_with_a_file_for_each_person(tmp_path):
    for name in ("Subject02.dat", "Subject10.dat", "sub-03_ses-2_task-x_events.tsv"):
        write(tmp_path, "S,A,R\n1,1,-1\n1,NaN,NaN\n1,2,1\n", name)
    write(tmp_path, "MIT License", "LICENSE")
    write(tmp_path, "Notes", "README.txt")
    cohort = load(tmp_path, columns=["choice=A", "outcome=R"])
    assert cohort.sessions[["participant", "session", "n_missed"]].to_numpy().tolist() == [
        ["03", "2", 1],
        ["Subject02", "n/a", 1],
        ["Subject10", "n/a", 1],
    ]


@pytest.mark.parametrize("part", ["run", "phase"])
def test_trial_numbers_may_start_again(part):
    table = TABLE.assign(trial=(TABLE["trial"] - 1) % 20 + 1)
    if part == "run":
        table = table.assign(run=np.where(table["phase"] == "reversal", "run10", "run9")).drop(
            columns="phase"
        )
    columns = ["trial", "choice", "win", "restart"]
    pd.testing.assert_frame_equal(load(table[::-1]).trials[columns], load(TABLE).trials[columns])


def test_amounts_are_fractions_of_the_risky_stake_in_any_currency(tmp_path):
    table = wager_table()
    table.loc[(table["participant"] == "002") & (table["choice"] == "risky"), ["choice", "outcome"]] = None
    for scale, form in ((100, "{:.0f}"), (5, "£{:.2f}"), (1000, "{:,.0f}")):
        priced = table.assign(outcome=(table["outcome"] * scale).map(form.format, na_action="ignore"))
        np.testing.assert_allclose(load(write(tmp_path, csv(priced))).trials["amount"], table["outcome"])
    for signs in (np.sign(table["outcome"]), np.sign(table["outcome"]).clip(0)):
        assert "amount" not in load(table.assign(outcome=signs)).trials


def test_options_are_counted_within_sessions():
    own_stimuli = TABLE.assign(choice=TABLE["choice"] + TABLE["condition"])
    assert load(own_stimuli).n_options == 3
    assert load(TABLE, options=4).n_options == 4


def test_a_cohort_passes_through_but_takes_no_loading_options():
    cohort = load(TABLE)
    assert as_cohort(cohort, task="three-choice", miss=None) is cohort
    with pytest.raises(InputError, match="exclude cannot apply"):
        as_cohort(cohort, exclude="007")


def test_loading_measures_and_options_import_nothing_heavy():
    code = (
        "import sys, volteface.analysis.cli.describing; assert 'pandas' not in sys.modules;"
        "import volteface.analysis.workflows.behavioural;"
        "print([m for m in ('scipy', 'numba', 'statsmodels', 'openpyxl', 'pydantic') if m in sys.modules])"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"
