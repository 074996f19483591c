import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal, rankdata, zscore
from sklearn.gaussian_process.kernels import Matern
from sklearn.metrics.pairwise import laplacian_kernel

from ordbench_plugins.numerics.kernels import Kernel
from ordbench_plugins.numerics.metric import likelihood
from ordbench_plugins.numerics.metric.space import describe, views

rng = np.random.default_rng(0)
X = np.column_stack([rng.lognormal(sigma=0.5, size=30), rng.integers(0, 3, 30)])
VIEWS = views(describe(X, np.ones(30)), X)
KERNELS = [
    (Kernel("rbf"), Matern(0.5**0.5, nu=np.inf)),
    (Kernel("laplacian"), lambda points: laplacian_kernel(points, gamma=1)),
    *((Kernel("matern", nu=nu), Matern(0.5**0.5, nu=nu)) for nu in (0.5, 1.5, 2.5)),
]


def test_the_views_are_the_standard_scores_of_values_and_of_ranks():
    assert VIEWS[0] == pytest.approx(zscore(X))
    assert VIEWS[1] == pytest.approx(zscore(rankdata(X, axis=0)))


def test_a_wild_cell_leaves_the_other_rows_their_spread():
    wild = np.vstack([X, [1e300, -1e9]])
    assert views(describe(wild, np.ones(31)), X)[0].std(axis=0).min() > 0.6


@pytest.mark.parametrize(("kernel", "reference"), KERNELS)
def test_the_gradient_is_that_of_a_gaussian_likelihood(kernel, reference):
    target, weight = np.sin(X[:, 0]), np.linspace(0.5, 1.5, 30)
    theta, whitening = np.linspace(-0.6, 0.4, 9), np.array([[1.3, -0.4], [-0.4, 1.1]])
    gradient, signal = likelihood._gradient(kernel, theta, whitening, VIEWS, target, weight)

    def negative_log_likelihood(theta):
        points = likelihood._unpack(theta, whitening)(*VIEWS)
        covariance = reference(points) + 1 + np.diag(np.exp(theta[0]) / weight)
        return -multivariate_normal(cov=signal * covariance).logpdf(target)

    assert gradient == pytest.approx(approx_fprime(theta, negative_log_likelihood, 1e-6), abs=2e-3)
