import tracemalloc

import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import cosine_similarity, rbf_kernel
from threadpoolctl import threadpool_limits

from ordbench_plugins.numerics.ocvm import basis
from ordbench_plugins.solvers import OCVM
from ordbench_plugins.solvers.ordinal_specs import ordbench_solvers
from support.ordinal import feature_vectors, ocvm_optimum, ordinal_problem, pairs


def smooth_optimum(features, y, q, C):
    """P by a general optimiser, for sizes at which cvxpy is slow."""
    rows, cuts, t = pairs(y, q, q)
    design = t[:, None] * np.hstack([features[rows], -np.eye(q - 1)[cuts]])

    def value(x):
        slack = np.maximum(1 - design @ x, 0)
        return x @ x + C * slack @ slack, 2 * x - 2 * C * slack @ design

    return minimize(value, np.zeros(design.shape[1]), jac=True, method="L-BFGS-B", tol=1e-11).fun


@pytest.mark.parametrize(
    "settings", [{}, {"algorithm": "coreset", "eps": 1e-11}], ids=["exact", "coreset"]
)
@pytest.mark.parametrize("seed", range(8))
def test_it_solves_the_papers_problem(seed, settings):
    rng = np.random.default_rng(seed)
    q = int(rng.integers(2, 6))
    s, C, gamma = int(rng.integers(1, q)), 10 ** rng.uniform(-1, 2), 10 ** rng.uniform(-1.5, 0.3)
    X, y = ordinal_problem(seed, q=q)
    kernel, K = [("rbf", rbf_kernel(X, gamma=gamma)), ("normalized_linear", cosine_similarity(X))][
        seed % 3 == 2
    ]
    model = OCVM(C, s, kernel, gamma, 1e-6, **settings).fit(X, y)
    rho, f, b = ocvm_optimum(K, y, q, s, C)
    assert model.converged_
    assert model.gap_reference_ == "problem"
    assert (model.rho_, model.objective_) == pytest.approx((rho, 1 / rho), rel=1e-5)
    assert model.predict_projection(X) == pytest.approx(f, abs=1e-3)
    assert model.thresholds_ == pytest.approx(b, abs=1e-3)


def test_conjugate_gradients_reach_the_optimum():
    X, y = ordinal_problem(0, n=700, d=2)
    model = OCVM(gamma=0.3).fit(X, y)
    optimum = smooth_optimum(feature_vectors(rbf_kernel(X, gamma=0.3)), y, 4, 1.0)
    assert -1e-7 <= 1 - optimum / model.objective_ <= model.gap_ + 1e-7 <= 1.1e-3


@pytest.mark.parametrize("growth_rows", [300, 10**5], ids=["sampled", "whole"])
def test_a_basis_solution_is_the_best_on_its_basis(growth_rows, monkeypatch):
    monkeypatch.setattr(basis, "_GROWTH_ROWS", growth_rows)
    X, y = ordinal_problem(0, n=1500, d=5)
    model = OCVM(gamma=0.2, algorithm="basis", max_basis=40, tol=1e-4).fit(X, y)
    points = X[model.support_]
    root = np.linalg.cholesky(rbf_kernel(points, gamma=0.2))
    features = np.linalg.solve(root, rbf_kernel(points, X, gamma=0.2)).T
    assert (model.model_size_, model.gap_reference_) == (40, "basis")
    assert "max_basis" in model.summary_
    assert model.objective_ == pytest.approx(smooth_optimum(features, y, 4, 1.0), rel=3e-4)


def test_a_small_basis_grows_on_after_a_small_gain():
    X, y = ordinal_problem(0, n=4000, d=4, noise=1)
    model = OCVM(gamma=0.4, algorithm="basis").fit(X, y)
    smaller = OCVM(gamma=0.4, algorithm="basis", max_basis=model.model_size_ // 2).fit(X, y)
    assert 256 < model.model_size_ < 2048
    assert model.objective_ > 0.99 * smaller.objective_


def test_a_heavy_row_is_never_left_out_of_a_sample(monkeypatch):
    monkeypatch.setattr(basis, "_GROWTH_ROWS", 100)
    (X, y), weight = ordinal_problem(0, n=1000), np.r_[1e4, np.ones(999)]
    exact, bounded = (OCVM().fit_path(X, y, weight)(algorithm=way) for way in ("exact", "basis"))
    assert bounded.converged_ and bounded.n_iter_ < 40
    assert bounded.objective_ == pytest.approx(exact.objective_, rel=0.02)


def test_more_rows_narrow_a_tuned_kernel_and_keep_C():
    for spec in ordbench_solvers():
        if spec.name != "ocvm_coreset":
            assert spec.carry_over({"gamma": 0.5, "C": 3}, 100, 25_600) == {"gamma": 1, "C": 3}
            assert spec.carry_over({"C": 3}, 100, 25_600) == {"C": 3}


def test_nothing_jumps_where_the_default_changes_over():
    X, y = ordinal_problem(0, n=3000)
    exact, bounded = (OCVM(cache_size=size).fit(X[:1200], y[:1200]) for size in (23, 21))
    assert (exact.algorithm_, bounded.algorithm_) == ("exact", "basis")
    assert bounded.objective_ == pytest.approx(exact.objective_, rel=0.01)
    assert np.mean(exact.predict(X[1200:]) == bounded.predict(X[1200:])) > 0.98
    with pytest.raises(ValueError, match="Raise cache_size"):
        OCVM(algorithm="exact", cache_size=1).fit(X, y)


def test_a_float32_memory_map_is_neither_copied_nor_expanded(tmp_path):
    X, y = ordinal_problem(0, n=150_000, d=100)
    np.save(tmp_path / "X.npy", X.astype(np.float32))
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    OCVM().fit(X[:50], y[:50])
    tracemalloc.start()
    with threadpool_limits(1):  # each thread holds a block of its own
        model = OCVM(max_basis=200, gamma=1e-3).fit(mapped, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < mapped.nbytes
    assert np.abs(model.predict(mapped[:5000]) - y[:5000]).mean() < 0.7


@pytest.mark.parametrize("n_candidates", [None, 59])
@pytest.mark.parametrize("eps", [0.3, 0.05, 0.005])
def test_the_core_set_keeps_its_bound_and_owns_up_to_its_gap(eps, n_candidates):
    X, y = ordinal_problem(0, n=400, noise=1)
    with pytest.warns(ConvergenceWarning, match="far from the optimum"):
        model = OCVM(10, algorithm="coreset", eps=eps, n_candidates=n_candidates).fit(X, y)
    optimum = OCVM(10).fit(X, y).objective_
    assert model.n_iter_ <= 2 / eps
    assert np.all(np.diff(model.thresholds_) >= 0)
    assert "by the paper's rule" in model.summary_
    assert 1 / model.rho_ <= optimum <= model.objective_
    assert model.gap_ >= 1 - optimum / model.objective_


def test_the_core_set_stops_when_the_enlarged_ball_covers_every_pair():
    X, y = ordinal_problem(0, n=200)
    with pytest.warns(ConvergenceWarning):
        model = OCVM(5, 2, algorithm="coreset", eps=0.01).fit(X, y)
    rows, cuts, t = pairs(y, 4, 2)
    margins = t * (model.predict_projection(X)[rows] - model.thresholds_[cuts])
    outside = ~np.isin(rows, model.support_)
    lifted, rho = 2 + 1 / 5, model.rho_
    assert np.max(lifted + rho - 2 * rho * margins[outside]) <= 1.01**2 * (lifted - rho)


def test_kernels_that_do_not_suit_are_refused():
    X, y = ordinal_problem(0)
    with pytest.raises(ValueError, match="normalized_linear"):
        OCVM(kernel="linear", algorithm="coreset").fit(X, y)
    with pytest.raises(ValueError, match="conditionally"):
        OCVM(kernel="perceptron").fit(X, y)
