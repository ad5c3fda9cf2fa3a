"""The design matrix, and the form in which the samplers take it."""

import numpy as np
import pytest

from volteface.analysis.data.design import CELL_MEANS, Design
from volteface.analysis.inference.hierarchy.density import sparse_rows


def design(groups, conditions, missing=()):
    cells = [(g, c) for g in groups for c in conditions if (g, c) not in missing]
    cell = np.append(np.arange(len(cells))[::-1], 0)
    return Design(groups, conditions, cells, cell, np.arange(len(cell)))


@pytest.mark.parametrize(
    "study",
    [
        design(["n/a"], ["n/a"]),
        design(["young", "old"], ["n/a"]),
        design(["n/a"], ["placebo", "10 mg [oral]", "a:b"]),
        design(["c", "a", "b"], ["y", "x"]),
        design(["c", "a", "b"], ["y", "x"], missing=[("c", "y"), ("b", "x")]),
    ],
)
def test_by_default_each_coefficient_is_one_cells_mean(study):
    matrix, indicators = study.matrix(), np.eye(len(study.cells))
    assert len(matrix.columns) == len(study.cells)
    assert np.array_equal(matrix.cells, indicators)
    assert np.array_equal(matrix.sessions, indicators[study.cell])


def test_cells_are_predicted_at_a_covariates_mean():
    matrix = design(["a", "b"], ["n/a"]).matrix(f"{CELL_MEANS} + age", age=np.array([20.0, 30, 70]))
    assert matrix.sessions[:, matrix.columns.index("age")].tolist() == [20, 30, 70]
    assert matrix.cells[:, matrix.columns.index("age")].tolist() == [40, 40]


def test_sparse_rows_hold_the_whole_matrix_and_one_hot_rows_have_one_term():
    matrix = np.array([[0, 0, 0, 0], [0, 0, 2, 0], [1, 0, -3, 0.5]])
    columns, weights = sparse_rows(matrix)
    coefficients = np.array([1, 10, 100, 1000])
    assert (weights * coefficients[columns]).sum(axis=1).tolist() == (matrix @ coefficients).tolist()
    assert set(columns[1]) == {2}
    assert sparse_rows(np.eye(4))[0].shape == (4, 1)
