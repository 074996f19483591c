"""What the LP family does on many rows, tried on few by lowering the sizes at which it starts."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.metrics.pairwise import rbf_kernel

from ordbench import InputError
from ordbench_plugins.numerics.lp import dictionary, problem, simplex, solve
from ordbench_plugins.numerics.lp.separable import BandedGaussian, SeparableGaussian
from ordbench_plugins.solvers import LPSVR, MSLPSVC, MSLPSVR
from support.lp import curve

pytestmark = pytest.mark.filterwarnings("error")


def as_if_many(monkeypatch):
    monkeypatch.setattr(solve, "ROWS_ALWAYS_SOLVED", 0)
    monkeypatch.setattr(problem, "ROWS_ALWAYS_SOLVED", 0)
    monkeypatch.setattr(problem, "_MOST_ENTRIES", 700 * 130)
    monkeypatch.setattr(solve, "_MOST_INTERIOR_ENTRIES", 0)
    monkeypatch.setattr(simplex, "_FEWEST_SAMPLED", 150)
    monkeypatch.setattr(dictionary, "STORED_BYTES", 0)
    monkeypatch.setattr(dictionary, "_POOL", 60)


@pytest.mark.parametrize(
    ("model", "d", "rounded"),
    [
        (LPSVR(gamma=8), 1, False),
        (LPSVR(gamma=2, epsilon=0), 1, True),
        (LPSVR(kernel="linear"), 3, False),
        (MSLPSVR([0.1, 0.4]), 2, False),
        (MSLPSVC([0.1, 0.4]), 2, True),
    ],
)
def test_a_sample_of_the_rows_leads_to_the_optimum_on_all(model, d, rounded, monkeypatch):
    X, y = curve(0, n=700, d=d, noise=0.4)
    y, weight = (y > 0) * 1.0 if rounded else y, np.random.default_rng(0).lognormal(size=len(y))
    on_all = clone(model).fit(X, y, weight)
    as_if_many(monkeypatch)
    sampled = clone(model).set_params(tol=1e-8).fit(X, y, weight)
    assert sampled.converged_
    assert sampled.objective_ == pytest.approx(on_all.objective_, rel=1e-7)
    assert sampled.predict(X) == pytest.approx(on_all.predict(X), abs=1e-4)


@pytest.mark.parametrize(("d", "gamma"), [(1, 10), (2, 1), (3, 0.2), (5, 0.01)])
def test_the_separable_product_is_the_kernel_s(d, gamma):
    X, u = curve(0, n=600, d=d)
    X[0] = 50
    rows, centres = np.arange(0, 600, 2), np.arange(600)[::-1]
    product = SeparableGaussian(X, gamma).multiply(u[rows], rows, centres)
    assert product == pytest.approx(rbf_kernel(X[centres], X[rows], gamma) @ u[rows], abs=1e-10)


@pytest.mark.parametrize("gamma", [1e-4, 1, 1e4, 1e7])
def test_the_banded_product_is_the_kernel_s(gamma):
    X, u = curve(0, n=600)
    x, rows, centres = np.r_[1e12, -1e30, 1000 + X[2:, 0]], np.arange(300), np.arange(600)[::-1]
    expected = np.exp(-gamma * (x[centres, None] - x[rows]) ** 2) @ u[rows]
    product = BandedGaussian(x, gamma).multiply(u[rows], rows, centres)
    assert product == pytest.approx(expected, abs=1e-11)


def test_a_narrow_stage_on_many_rows_is_certified_and_accurate():
    model = MSLPSVR([0.5, 20, 1000]).fit(*curve(0, n=12_000))
    grid, truth = curve(1, n=500, noise=0)
    assert model.converged_
    assert np.std(model.predict(grid) - truth) < 0.015


def test_a_fit_that_outgrows_its_memory_is_refused(monkeypatch):
    monkeypatch.setattr(problem, "ROWS_ALWAYS_SOLVED", 0)
    monkeypatch.setattr(problem, "_MOST_ENTRIES", 300 * 120)
    with pytest.raises(InputError, match=r"room for about 120 kernel functions.*Lower gamma"):
        LPSVR(gamma=3, C=10).fit(*curve(0, n=300, d=3))
