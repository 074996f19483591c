import os
import signal
import threading
import time
import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel
from threadpoolctl import threadpool_limits

from ordbench_plugins.solvers import SVOR, SphereSVOR
from support.ordinal import ordinal_problem, pairs, sphere_optimum, svor_optimum

BOTH = pytest.mark.parametrize("constraints", ["explicit", "implicit"])


def random_case(seed):
    rng = np.random.default_rng(seed)
    q = int(rng.integers(2, 7))
    X, y = ordinal_problem(seed, n=int(rng.integers(20, 70)), q=q, noise=rng.choice([0.1, 1, 9]))
    return X, y, q, 10 ** rng.uniform(-0.4, 3), 10 ** rng.uniform(-2, 0.5)


def true_gap(model, X, y):
    """The primal value in float64 and, for two classes, its relative distance from the dual's."""
    rows, cuts, t = pairs(y, y.max() + 1, 1 if model.constraints == "explicit" else y.max() + 1)
    f = rbf_kernel(X, X[model.support_], gamma=model.gamma_) @ model.dual_coef_
    half_norm = model.dual_coef_ @ f[model.support_] / 2
    loss = np.maximum(1 - t * (f[rows] - model.thresholds_[cuts]), 0).sum()
    primal = half_norm + model.C * loss
    return primal, 1 - (np.abs(model.dual_coef_).sum() - half_norm) / primal


@BOTH
@pytest.mark.parametrize("seed", range(10))
def test_svor_solves_its_problem(seed, constraints):
    X, y, q, C, gamma = random_case(seed)
    weight = np.random.default_rng(seed).uniform(0.2, 3, len(y))
    model = SVOR(constraints, C, gamma=gamma, tol=1e-6).fit(X, y, weight)
    optimum, f = svor_optimum(rbf_kernel(X, gamma=gamma), y, q, constraints, C, weight)
    assert model.converged_
    assert model.objective_ == pytest.approx(optimum, rel=2e-6)
    assert model.predict_projection(X) == pytest.approx(f, abs=5e-3)


@BOTH
@pytest.mark.parametrize("seed", range(10))
def test_spheres_solve_their_problem(seed, constraints):
    X, y, q, C, gamma = random_case(seed)
    kernel, K = ("linear", X @ X.T) if seed % 2 else ("rbf", rbf_kernel(X, gamma=gamma))
    margin = seed % 3 / 2
    model = SphereSVOR(constraints, C, margin, kernel, gamma, tol=1e-6).fit(X, y)
    optimum, distance = sphere_optimum(K, y, q, constraints, C, margin)
    assert model.objective_ == pytest.approx(optimum, rel=2e-6, abs=1e-6)
    assert model.predict_projection(X) == pytest.approx(distance, rel=1e-3, abs=5e-3)


@BOTH
@pytest.mark.parametrize("C", [0.5, 100, 1e4])
def test_default_tolerance_reports_the_true_objective_and_gap(constraints, C):
    X, y = ordinal_problem(1, n=170, d=2, q=5)
    model = SVOR(constraints, C, gamma=0.3).fit(X, y)
    K = rbf_kernel(X, gamma=0.3)
    rows, cuts, t = pairs(y, 5, 1 if constraints == "explicit" else 5)
    loss = np.maximum(1 - t * (model.predict_projection(X)[rows] - model.thresholds_[cuts]), 0)
    norm = model.dual_coef_ @ K[np.ix_(model.support_, model.support_)] @ model.dual_coef_
    assert model.objective_ == pytest.approx(norm / 2 + C * loss.sum(), rel=1e-5)
    optimum, _ = svor_optimum(K, y, 5, constraints, C)
    assert 1 - optimum / model.objective_ - 1e-5 <= model.gap_ <= 1e-3


@pytest.mark.parametrize("C", [1, 300])
@pytest.mark.parametrize("seed", range(4))
def test_explicit_constraints_bind_around_tiny_and_empty_classes(seed, C):
    X = np.random.default_rng(seed).normal(size=(43, 2))
    y = np.repeat([0, 1, 4, 5, 6], [20, 1, 1, 1, 20])
    K = rbf_kernel(X, gamma=0.2)
    settings = {"C": C, "gamma": 0.2, "tol": 1e-6, "classes": range(7)}
    model = SVOR("explicit", **settings).fit(X, y)
    assert model.objective_ == pytest.approx(svor_optimum(K, y, 7, "explicit", C)[0], rel=1e-5)
    model = SphereSVOR("explicit", **settings).fit(X, y)
    assert model.objective_ == pytest.approx(sphere_optimum(K, y, 7, "explicit", C, 1)[0], rel=1e-5)


def test_perceptron_kernel_equals_its_positive_definite_form():
    X, y = ordinal_problem(0)
    lengths = np.linalg.norm(X, axis=1)
    optimum, _ = svor_optimum(lengths[:, None] + lengths - cdist(X, X), y, 4, "implicit", 30)
    model = SVOR(C=30, kernel="perceptron", tol=1e-5).fit(X, y)
    assert model.objective_ == pytest.approx(optimum, rel=1e-4)


@BOTH
@pytest.mark.parametrize("model", [SVOR, SphereSVOR])
def test_a_cache_too_small_for_the_free_rows_gives_the_same_model(model, constraints):
    X, y = ordinal_problem(0, n=600, d=8)
    whole, in_parts = (model(constraints, 5, cache_size=size).fit(X, y) for size in (100, 0.5))
    assert in_parts.converged_
    assert in_parts.objective_ == pytest.approx(whole.objective_, rel=1e-3)
    assert in_parts.predict_projection(X) == pytest.approx(whole.predict_projection(X), abs=0.02)


@pytest.mark.parametrize(
    ("shape", "noise", "settings"),
    [
        pytest.param((2200, 50), 9, {}, id="half of the kernel"),
        pytest.param((2200, 50), 9, {"C": 9, "cache_size": 6}, id="parts that keep their rows"),
        pytest.param(
            (3000, 41), 0, {"C": 3, "gamma": 0.003}, id="too few support vectors for half"
        ),
        pytest.param((2900, 30), 9, {"C": 30, "gamma": 0.1}, id="free variables that take turns"),
        pytest.param((1100, 4), 1, {"C": 500, "tol": 1e-5}, id="a correction of float32"),
    ],
)
def test_large_fits_are_optimal_by_their_own_duality_gap(shape, noise, settings):
    X = np.random.default_rng(0).normal(size=shape)
    X[:5] *= 30  # rows too far out for float32
    y = (X[:, 0] + noise * np.random.default_rng(1).normal(size=len(X)) > 0).astype(int)
    model = SVOR(**settings).fit(X, y)
    primal, gap = true_gap(model, X, y)
    assert model.converged_
    assert abs(model.dual_coef_.sum()) < 1e-8 * model.C
    assert np.abs(model.dual_coef_).max() <= model.C * (1 + model.tol)
    assert model.objective_ == pytest.approx(primal, rel=model.tol / 10)
    assert gap <= model.tol


@pytest.mark.parametrize("kind", ["weights", "copies", "sparse", "scales", "tiny cache"])
def test_a_float32_fit_meets_the_optimality_conditions_in_float64_on_every_row(kind):
    X, y = ordinal_problem(0, n=1300, d=6, q=2)
    rng, C, tol = np.random.default_rng(0), 100, 1e-5
    weight = 10 ** rng.uniform(-1, 1, len(y)) if kind == "weights" else np.ones(len(y))
    if kind == "copies":  # not quite, so that float32 errs alike on them
        X[:500] = X[:5].repeat(100, axis=0) + 1e-6 * X[500:1000]
    if kind == "scales":
        X = X * np.logspace(-3, 1, 6) + 1e4
    model = SVOR(C=C, gamma=0.3, tol=tol, cache_size=0.01 if kind == "tiny cache" else 99)
    model.fit(sparse.csr_array(X) if kind == "sparse" else X, y, weight)
    alpha = np.bincount(model.support_, np.abs(model.dual_coef_), len(y)) / (C * weight)
    f = np.exp(-0.3 * cdist(X, X[model.support_], "sqeuclidean")) @ model.dual_coef_
    slack = 1 - (2 * y - 1) * (f - model.thresholds_[0])
    assert model.converged_
    assert slack[alpha < 1 - 1e-9].max() <= tol / 2
    assert slack[alpha > 0].min() >= -tol / 2


def test_parts_widen_when_the_free_rows_outgrow_them(monkeypatch):
    X, y = ordinal_problem(0, n=1200, d=20, q=2, noise=9)
    monkeypatch.setattr("ordbench_plugins.numerics.gram._CHEAP_ROOM", 300**2)
    model = SVOR(C=30).fit(X, y)
    assert true_gap(model, X, y)[1] <= model.tol
    assert model.n_iter_ < 60


def test_wide_ranks_give_one_model_on_any_threads_and_storage():
    X, y = ordinal_problem(0, n=2100, d=45, q=4)
    models = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            models.append(SVOR("explicit", cache_size=8).fit(X, y))
    assert np.array_equal(models[0].dual_coef_, models[1].dual_coef_)
    assert models[0].objective_ == pytest.approx(true_gap(models[0], X, y)[0], rel=1e-5)
    X[np.abs(X) < 1.5] = 0
    dense, thin = (SVOR(gamma=0.02, cache_size=4).fit(A, y > 1) for A in (X, sparse.csr_array(X)))
    assert thin.objective_ == pytest.approx(dense.objective_, rel=1e-3)


def test_rows_next_to_a_threshold_get_the_class_of_their_exact_projection():
    X, y = ordinal_problem(0, n=1100, d=20, q=2)
    model = SVOR(C=10).fit(X, y)
    f = model.predict_projection(X)
    for threshold in np.concatenate([f[:3] - 1e-10, f[:3] + 1e-10]):
        model.thresholds_[0] = threshold
        assert np.array_equal(model.predict(np.vstack([X, X]))[: len(X)], f > threshold)


def test_the_kernel_stays_within_cache_size():
    X, y = ordinal_problem(0, n=4000, q=2)
    tracemalloc.start()
    SVOR(cache_size=4).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 16 * 2**20  # the whole kernel takes 61 MB


def test_ctrl_c_stops_every_thread_of_a_fit():
    X, y = ordinal_problem(0, n=30_000, d=30, noise=9)
    SVOR().fit(X[:1100], y[:1100])
    before = threading.active_count()
    (timer := threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT))).start()
    start = time.process_time()
    with threadpool_limits(2), pytest.raises(KeyboardInterrupt):
        SVOR(C=100).fit(X, y)
    timer.join()
    assert time.process_time() - start < 5  # of the minute that the fit needs
    assert threading.active_count() == before


def test_more_thresholds_than_a_working_set_can_serve(monkeypatch):
    X, y = ordinal_problem(0, n=400, q=200)
    expected = SVOR("explicit").fit(X, y).objective_
    monkeypatch.setattr("ordbench_plugins.numerics.smo.rounds.MOST_WORKING", 512)
    assert SVOR("explicit").fit(X, y).objective_ == pytest.approx(expected, rel=1e-3)


def test_every_row_may_be_a_class_of_its_own():
    X, _ = ordinal_problem(0, n=1100)
    y = (X[:, 0] + X[:, 1] / 5).argsort().argsort()
    model = SVOR("explicit").fit(X, y)
    assert model.converged_
    assert model.objective_ == pytest.approx(true_gap(model, X, y)[0], rel=1e-5)


def test_running_out_of_rounds_is_reported():
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        model = SVOR(max_iter=1).fit(*ordinal_problem(0, n=900))
    assert not model.converged_
    assert model.gap_ > 0.01


def test_spheres_refuse_a_c_that_leaves_them_unbounded():
    X, y = ordinal_problem(0)
    with pytest.raises(ValueError, match=r"at least 0\.1 "):
        SphereSVOR(C=0.09).fit(X, y)
    assert np.isfinite(SphereSVOR(C=0.1).fit(X, y).thresholds_).all()


def test_spheres_take_a_precomputed_kernel_only_with_a_constant_diagonal():
    X, y = ordinal_problem(0)
    with pytest.raises(ValueError, match="diagonal is constant"):
        SphereSVOR(kernel="precomputed").fit(X @ X.T, y)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("C", "gamma", "tol"), [(1e-3, 500, 1e-3), (1e-3, 50, 1e-3), (1, 1, 1e-14)]
)
def test_a_violation_at_the_edge_of_rounding_ends_the_fit(C, gamma, tol):
    for seed in range(10):
        X, y = ordinal_problem(seed, d=20, q=10)
        model = SVOR(C=C, gamma=gamma, tol=tol, max_iter=200).fit(X, y)
        assert model.n_iter_ < 50
        assert model.gap_ < 1e-3
