import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from ordbench import InputError
from ordbench_plugins.datasets.own import load_file
from support.tables import GRADES, assert_is_loans, loans

X = np.c_[np.arange(24), np.arange(24) % 5]
RANKS = np.arange(24) % 3


def test_every_column_of_an_array_is_a_feature():
    dataset = load_file(X, y=RANKS[:, None])
    assert dataset.X.to_dict("list") == {"x0": list(X[:, 0]), "x1": list(X[:, 1])}
    assert (dataset.target, list(dataset.y)) == ("y", list(RANKS))


def test_a_series_names_the_target_and_keeps_its_order():
    frame = loans().astype({"grade": pd.CategoricalDtype(GRADES, ordered=True)})
    assert_is_loans(load_file(frame.drop(columns="grade"), y=frame.grade))


@pytest.mark.parametrize(
    "kind", [sparse.csr_matrix, sparse.coo_array, lambda X: pd.DataFrame(X).astype("Sparse[int]")]
)
def test_a_sparse_matrix_stays_sparse(kind):
    dataset = load_file(kind(X), y=[None, *RANKS[1:]], group=np.arange(24) // 4)
    assert isinstance(dataset.X, sparse.csr_array)
    np.testing.assert_array_equal(dataset.X.toarray(), X[1:])
    assert list(dataset.groups) == list(np.arange(1, 24) // 4)


@pytest.mark.parametrize(
    ("data", "keys", "message"),
    [
        (X, {}, "Give the targets"),
        (sparse.csr_array(X), {}, "Give the targets"),
        (X, {"y": [1, 2]}, "24 rows, and y has 2"),
        (X, {"y": X}, "one value a row"),
        (X[:, 0], {"y": RANKS}, "2-d array"),
        ([[1, 2], [3]], {"y": [1, 2]}, "differ in length"),
        (loans(), {"y": loans().grade}, "Drop it from X"),
        (sparse.csr_array([[0, 1], [0, np.nan]]), {"y": [1, 2]}, "row 2, column 'x1'"),
    ],
)
def test_bad_arrays(data, keys, message):
    with pytest.raises(InputError, match=message):
        load_file(data, **keys)
