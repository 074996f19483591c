import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.gaussian_process.kernels import Matern
from sklearn.metrics import pairwise
from threadpoolctl import ThreadpoolController, threadpool_limits

from ordbench_plugins.numerics import blocks
from ordbench_plugins.numerics.kernel_loops import exponentiate
from ordbench_plugins.numerics.kernels import Kernel

A, B = np.random.default_rng(0).normal(size=(2, 70, 4))
GAMMA = 0.3


def polynomial(A, B):
    return pairwise.polynomial_kernel(A, B, degree=3, gamma=GAMMA, coef0=1)


def normalized_polynomial(A, B):
    return polynomial(A, B) / np.sqrt(
        np.outer(np.diag(polynomial(A, A)), np.diag(polynomial(B, B)))
    )


REFERENCES = {
    Kernel("rbf", GAMMA): lambda A, B: pairwise.rbf_kernel(A, B, GAMMA),
    Kernel("laplacian", GAMMA): lambda A, B: pairwise.laplacian_kernel(A, B, GAMMA),
    Kernel("linear"): pairwise.linear_kernel,
    Kernel("poly", GAMMA): polynomial,
    Kernel("perceptron"): lambda A, B: -cdist(A, B),
    Kernel("normalized_linear"): pairwise.cosine_similarity,
    Kernel("normalized_poly", GAMMA): normalized_polynomial,
    Kernel(polynomial): polynomial,
    **{
        Kernel("matern", GAMMA, nu=nu): Matern((2 * GAMMA) ** -0.5, nu=nu) for nu in (0.5, 1.5, 2.5)
    },
}


@pytest.mark.parametrize("kernel", REFERENCES, ids=lambda kernel: f"{kernel.name}"[:17])
def test_kernels_match_their_definitions(kernel):
    expected, columns = REFERENCES[kernel](A, B), kernel.columns(B)
    assert columns(A) == pytest.approx(expected)
    assert columns.apply(A, B[:, 0]) == pytest.approx(expected @ B[:, 0])
    assert kernel.diagonal(A) == pytest.approx(np.diag(REFERENCES[kernel](A, A)))


@pytest.mark.parametrize("threads", [1, 2])
def test_blocks_and_threads_cover_every_row(threads):
    many = np.random.default_rng(1).normal(size=(2100, 3))
    with threadpool_limits(threads):
        sums = Kernel().columns(many).apply(many, np.ones(2100))
    assert sums == pytest.approx(pairwise.rbf_kernel(many, gamma=1).sum(axis=1))


@pytest.mark.parametrize("kernel", REFERENCES, ids=lambda kernel: f"{kernel.name}"[:17])
@pytest.mark.parametrize("forms", ["ss", "sd", "ds"])
def test_sparse_rows_give_the_same_kernels(kernel, forms):
    thin = [np.column_stack([M * (M > 0.5), M[:, 0] + 50]) for M in (A, B)]
    thin[0][0] = 0
    rows, points = (
        sparse.csr_array(M) if f == "s" else M for M, f in zip(thin, forms, strict=True)
    )
    expected, columns = kernel.columns(thin[1])(thin[0]), kernel.columns(points)
    assert sparse.issparse(columns.points) == sparse.issparse(points)
    assert columns(rows) == pytest.approx(expected)
    assert columns.apply(rows, B[:, 0]) == pytest.approx(expected @ B[:, 0])
    assert kernel.diagonal(rows) == pytest.approx(kernel.diagonal(thin[0]))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("cell", [1e4, 1e9, 3e38, -1e300])
@pytest.mark.parametrize("kernel", [Kernel("rbf"), Kernel("matern", nu=2.5), Kernel("laplacian")])
def test_a_wild_cell_changes_no_other_value(kernel, cell, store, dtype):
    wild, expected = A.copy(), kernel.columns(A)(A)
    wild[0, 1] = cell
    expected[0] = expected[:, 0] = np.arange(len(A)) == 0
    with np.errstate(over="ignore"):
        values = kernel.columns(store(wild)).fill(store(wild), np.empty((70, 70), dtype))
    np.testing.assert_allclose(values, expected, atol=2e-5)


def test_threads_are_as_asked_where_no_blas_is_visible(monkeypatch):
    pools, nothing = blocks._pools, ThreadpoolController().select(user_api="none")
    monkeypatch.delenv("VECLIB_MAXIMUM_THREADS", raising=False)
    monkeypatch.setattr(blocks, "_pools", lambda api: nothing if api == "blas" else pools(api))
    with threadpool_limits(2), blocks.serial_blas():
        assert blocks.thread_count() == 2
    monkeypatch.setattr(blocks, "_pools", lambda api: nothing)
    for threads, variable in enumerate(["OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], 3):
        monkeypatch.setenv(variable, str(threads))
        assert blocks.thread_count() == threads


@pytest.mark.parametrize(("dtype", "error"), [(np.float32, 4e-7), (np.float64, 4e-15)])
def test_the_compiled_exponential_is_as_exact_as_its_precision(dtype, error):
    exponents = np.append(np.linspace(-45, 0.1, 9999), -np.inf).astype(dtype)
    values = exponents.copy()
    exponentiate(values, -40.0)
    assert np.abs(values / np.exp(exponents.astype(float).clip(-40, 0)) - 1).max() < error


@pytest.mark.parametrize("kernel", REFERENCES, ids=lambda kernel: f"{kernel.name}"[:17])
def test_values_stored_in_float32_keep_their_digits_far_from_the_origin(kernel):
    X = np.vstack([A, 300 + B[:9] / 10])
    columns = kernel.columns(X)
    stored = columns.store(X, np.empty((len(X), len(X)), np.float32))
    assert stored == pytest.approx(columns(X), rel=1e-6, abs=2e-6)
