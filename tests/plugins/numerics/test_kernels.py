import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.gaussian_process.kernels import Matern
from sklearn.metrics import pairwise
from threadpoolctl import threadpool_limits

from ordbench_plugins.numerics.kernels import Kernel
from ordbench_plugins.numerics.typical import scale_gamma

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


def test_scale_is_one_over_the_total_variance_whatever_the_offset():
    assert scale_gamma(A + 1e9 * np.eye(4)[0], np.ones(70)) == pytest.approx(
        1 / A.var(axis=0).sum()
    )
