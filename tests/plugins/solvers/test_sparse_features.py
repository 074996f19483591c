import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone

from ordbench_plugins.baselines.frank_hall import FrankHall
from ordbench_plugins.solvers import OCVM, SVOR, SphereSVOR
from support.ordinal import ordinal_problem

X, y = ordinal_problem(0, n=80, d=6)
X[np.abs(X) < 0.7] = 0
WEIGHT = np.arange(80) % 4


@pytest.mark.parametrize("kernel", ["linear", "normalized_linear", "rbf", "laplacian", "poly"])
@pytest.mark.parametrize("model", [SVOR(), SphereSVOR(), OCVM(s=2), OCVM(algorithm="basis")])
def test_sparse_rows_give_the_model_of_dense_ones(model, kernel):
    model = clone(model).set_params(kernel=kernel, tol=1e-6)
    dense, thin = (clone(model).fit(rows, y, WEIGHT) for rows in (X, sparse.csc_matrix(X)))
    assert thin.converged_
    assert thin.objective_ == pytest.approx(dense.objective_, rel=1e-5)
    expected = pytest.approx(dense.predict_projection(X), abs=5e-3)
    assert thin.predict_projection(X) == expected
    assert thin.predict_projection(sparse.coo_array(X)) == expected
    assert dense.predict_projection(sparse.csr_matrix(X)) == expected


def test_entries_that_repeat_a_cell_add_up_and_are_left_as_they_were():
    whole = sparse.csr_array(X)
    halves = sparse.csr_array((whole.data.repeat(2) / 2, whole.indices.repeat(2), 2 * whole.indptr))
    assert OCVM().fit(halves, y).objective_ == pytest.approx(OCVM().fit(X, y).objective_)
    assert halves.nnz == 2 * whole.nnz


@pytest.mark.parametrize(
    "model",
    [
        SVOR(),
        SVOR(kernel="linear", probability=True),
        OCVM(),
        OCVM(algorithm="basis"),
        OCVM(kernel="linear", probability=True),
        FrankHall(),
    ],
)
def test_wide_rows_are_never_made_dense(model):
    rng = np.random.default_rng(0)
    ranks = np.arange(400) % 4
    rare = sparse.random_array((400, 50_000), density=1e-4, rng=rng)
    wide = sparse.hstack([rare, sparse.csr_array(3 * np.eye(4)[ranks])], format="csr")
    model.fit(wide[:40], ranks[:40])  # loads the compiled loops
    tracemalloc.start()
    accuracy = model.fit(wide[:300], ranks[:300]).score(wide[300:], ranks[300:])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert accuracy > 0.9
    assert peak < 25 * 8 * 50_000  # the size of 25 dense rows


@pytest.mark.parametrize("rows", [X, sparse.csr_array(X), np.tile(X, 20)])
@pytest.mark.parametrize("estimator", [SVOR, OCVM])
def test_a_linear_model_has_coefficients(estimator, rows):
    model = estimator(kernel="linear")
    assert not hasattr(model, "coef_")
    assert rows @ model.fit(rows, y).coef_ == pytest.approx(model.predict_projection(rows))
    assert not hasattr(estimator().fit(rows, y), "coef_")
