from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from volteface.analysis.common.tables import Result, read_result, write_table
from volteface.config.errors import InputError


@dataclass(frozen=True)
class Example(Result):
    values: pd.DataFrame


def test_a_table_comes_back_exactly(tmp_path):
    table = pd.DataFrame(
        {
            "participant": ["007", "1e3", "12"],
            "group": ["=1+1", "n/a", "'@x"],
            "model": ["3", "26", "1"],
            "estimate": [-1 / 3, 1e-300, np.nan],
            "n": [1, -2, 3],
            "converged": [True, False, True],
            "note": ['tab\t"quote"\nline', None, "-é"],
        }
    )
    write_table(table, tmp_path / "new" / "t.tsv")
    pd.testing.assert_frame_equal(
        read_result(tmp_path / "new" / "t.tsv").fillna(np.nan), table.fillna(np.nan), check_exact=True
    )
    assert [path.name for path in (tmp_path / "new").iterdir()] == ["t.tsv"]


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    write_table(pd.DataFrame({"=x": ["=1+1", "@a", None], "value": [-0.5, np.nan, 2]}), tmp_path / "t.tsv")
    assert (tmp_path / "t.tsv").read_text() == "'=x\tvalue\n'=1+1\t-0.5\n'@a\tn/a\nn/a\t2.0\n"


@settings(max_examples=100, deadline=None, derandomize=True, database=None)
@given(st.text("=+-@'\"\t\r\n 01.eé", min_size=1), st.floats(allow_nan=False))
def test_any_name_and_number_come_back(tmp_path_factory, name, number):
    path = tmp_path_factory.getbasetemp() / "any.tsv"
    write_table(pd.DataFrame({"group": [name], "value": [number]}), path)
    assert read_result(path).iloc[0].tolist() == [name, number]


def test_a_result_replaces_only_an_earlier_result(tmp_path):
    table = pd.DataFrame({"value": [1], "origin": "people"})
    for _ in range(2):
        Example(table, notes=("one", "two")).save(tmp_path)
    assert (tmp_path / "example_notes.txt").read_text() == "one\ntwo\n"
    with pytest.raises(InputError, match="is an input"):
        Example(table, inputs=(tmp_path / "values.tsv",)).save(tmp_path)
    (tmp_path / "values.tsv").write_text("choice\toutcome\n")
    with pytest.raises(InputError, match="not an earlier result"):
        Example(table).save(tmp_path)
    assert (tmp_path / "values.tsv").read_text() == "choice\toutcome\n"
    with pytest.raises(InputError, match="Cannot write"):
        Example(table).save(tmp_path / "values.tsv")
