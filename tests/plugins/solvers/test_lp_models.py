"""The LP family against its problems stated whole, and what is particular to each model."""

import tracemalloc
from functools import cache

import cvxpy
import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import laplacian_kernel, polynomial_kernel, rbf_kernel

from ordbench import InputError
from ordbench_plugins.datasets.nonflat import CURVES, bumps
from ordbench_plugins.numerics.lp import dictionary, pivots, simplex, solve
from ordbench_plugins.solvers import LPSVR, MSLPSVC, MSLPSVR, MultiKernelLPSVR
from support.lp import curve, stiff_fit, whole_lp, whole_stages

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture(params=["pivots", "pivots on a few edges", "interior points"])
def route(request, monkeypatch):
    """Send small problems down each of the roads that larger ones take."""
    if request.param == "pivots on a few edges":
        monkeypatch.setattr(pivots, "_ENTRIES_IN_CACHE", 0)
        monkeypatch.setattr(pivots, "_EDGES_AT_A_TIME", 4)
    if request.param == "interior points":
        monkeypatch.setattr(solve, "_MOST_BASIC", 0)
        monkeypatch.setattr(solve, "_MOST_BASIC_ENTRIES", 0)


def gaussians(X, gammas):
    return [rbf_kernel(X, gamma=gamma) for gamma in gammas]


def tube_loss(model, X, y):
    return np.maximum(np.abs(y - model.predict(X)) - model.epsilon, 0)


@pytest.mark.filterwarnings("ignore:.*so narrow")
@pytest.mark.parametrize("seed", range(8))
def test_lp_svr_reaches_the_optimum_at_a_vertex(seed, route):
    rng = np.random.default_rng(seed)
    X, y = curve(seed, n=int(rng.integers(5, 60)), d=int(rng.choice([1, 2, 6])))
    C, gamma = 10 ** rng.uniform(-1.5, 2.5), 10 ** rng.uniform(-1.5, 1.5)
    epsilon, weight = rng.choice([0, 0.05, 0.3]), rng.lognormal(size=len(y))
    model = LPSVR(C, epsilon, gamma=gamma).fit(X, y, weight)
    objective, beta = whole_lp(rbf_kernel(X, gamma=gamma), y, C, epsilon, weight=weight)
    assert model.objective_ == pytest.approx(objective, rel=1e-6)
    assert model.model_size_ <= np.count_nonzero(beta)
    attained = np.abs(model.dual_coef_).sum() / 2 + C * weight @ tube_loss(model, X, y)
    assert attained == pytest.approx(objective, rel=1e-6)


@cache
def joint_optimum(d, gammas):
    X, y = curve(1, n=120, d=d)
    return X, y, *whole_lp(np.hstack(gaussians(X, gammas)), y, 2, 0.1)


@pytest.mark.parametrize(("d", "gammas"), [(1, (0.5, 5, 50)), (5, (0.05, 0.2, 0.8))])
@pytest.mark.parametrize("stored_bytes", [0, 10**8])
def test_the_joint_lp_on_a_working_set_is_the_whole_lp(d, gammas, stored_bytes, route, monkeypatch):
    monkeypatch.setattr(dictionary, "STORED_BYTES", stored_bytes)
    X, y, objective, beta = joint_optimum(d, gammas)
    model = MultiKernelLPSVR(gammas, C=2).fit(X, y)
    assert model.objective_ == pytest.approx(objective, rel=1e-6)
    for support, part in zip(model.stage_support_, np.split(beta, 3), strict=True):
        assert support.tolist() == np.flatnonzero(part).tolist()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("theta_penalty", [0.0, 0.05])
def test_stages_run_wide_to_narrow_and_refit_what_was_kept(seed, theta_penalty):
    X, y = curve(seed, d=1 + seed)
    gammas = [8.0, 0.7]
    model = MSLPSVR(gammas, C=2, theta_penalty=theta_penalty, prune=0, max_overshoot=None).fit(X, y)
    objective, selected = whole_stages(gaussians(X, gammas[::-1]), y, 2, 0.1, None, theta_penalty)
    assert model.objective_ == pytest.approx(objective, rel=1e-6)
    assert model.stage_support_[1].tolist() == selected[1].tolist()
    assert set(model.stage_support_[0]) <= set(selected[0])


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(("C", "gamma"), [(0.55, 1e5), (1, 3e4), (5, 1e5)])
def test_the_working_set_does_not_cycle_on_isolated_peaks(seed, C, gamma, route):
    rng = np.random.default_rng(seed)
    x = rng.random(200)
    model = LPSVR(C, 0.03, gamma=gamma).fit(x[:, None], bumps(x) + rng.normal(0, 0.1, 200))
    assert model.converged_
    assert model.n_iter_ < (100 if solve._MOST_BASIC == 0 else 1000)


@pytest.mark.filterwarnings("ignore:LPSVR")
def test_ties_between_all_columns_and_the_loss_still_end_at_a_vertex(route):
    X, y = curve(0, n=200, d=20)
    model = LPSVR(C=0.5, gamma=2).fit(X, y)
    assert model.converged_
    assert model.objective_ == pytest.approx(whole_lp(np.eye(200), y, 0.5, 0.1)[0], rel=1e-6)


def test_any_number_of_stages_and_the_attributes_give_the_prediction():
    X, y = curve(3, d=2)
    gammas = [0.3, 1, 3, 10, 30]
    model = MSLPSVR(gammas, prune=0, max_overshoot=None).fit(X, y)
    objective, selected = whole_stages(gaussians(X, gammas), y, 1, 0.1)
    assert model.objective_ == pytest.approx(objective, rel=1e-6)
    assert [rows.tolist() for rows in model.stage_support_] == [rows.tolist() for rows in selected]
    K = np.hstack([K[:, rows] for K, rows in zip(gaussians(X, gammas), selected, strict=True)])
    assert model.predict(X) == pytest.approx(K @ model.dual_coef_ + model.intercept_)


@pytest.mark.parametrize("seed", range(4))
def test_the_classifier_reaches_the_optimum(seed, route):
    X, y = curve(seed, n=50, d=2, noise=0.8)
    side = np.where(y > 0.3, 1, -1)
    gammas, C = [0.3, 3.0], [0.4, 0.9][seed % 2]
    model = MSLPSVC(gammas, C).fit(X, side)
    objective, _ = whole_stages(gaussians(X, gammas), side, C)
    assert model.objective_ == pytest.approx(objective, rel=1e-6)
    assert np.array_equal(model.predict(X), np.sign(model.decision_function(X)))


def test_separated_classes_keep_the_first_stage():
    X = np.random.default_rng(0).normal(size=(60, 2)) + np.repeat([[0], [8]], 30, axis=0)
    y = np.repeat([0, 1], 30)
    first, both = (MSLPSVC(gammas, C=10).fit(X, y) for gammas in ([0.05], [0.05, 2]))
    assert both.decision_function(X + 1) == pytest.approx(first.decision_function(X + 1))
    assert len(both.stage_support_[1]) == 0


@pytest.mark.parametrize(
    ("parameters", "kernel"),
    [
        ({"kernel": "linear"}, lambda A, B: A @ B.T),
        ({"kernel": "poly", "gamma": 0.5}, lambda A, B: polynomial_kernel(A, B, 3, 0.5, 1)),
        ({"kernel": "laplacian", "gamma": 2}, lambda A, B: laplacian_kernel(A, B, 2)),
    ],
)
def test_named_callable_and_precomputed_kernels(parameters, kernel):
    (X, y), (new, _) = curve(0, d=3), curve(1, d=3)
    named = LPSVR(**parameters).fit(X, y)
    assert named.objective_ == pytest.approx(whole_lp(kernel(X, X), y, 1, 0.1)[0], rel=1e-6)
    expected = pytest.approx(named.predict(new), abs=1e-6)
    assert LPSVR(kernel=kernel).fit(X, y).predict(new) == expected
    unbounded = MSLPSVR(kernel="precomputed", max_overshoot=None)
    assert unbounded.fit(kernel(X, X), y).predict(kernel(new, X)) == expected


@pytest.mark.parametrize("backend", ["clarabel", "SCIPY"])
def test_other_back_ends_give_the_same_sparse_model(backend):
    X, y = curve(2, d=2)
    other, highs = MSLPSVR(backend=backend).fit(X, y), MSLPSVR().fit(X, y)
    assert other.support_.tolist() == highs.support_.tolist()
    assert other.predict(X) == pytest.approx(highs.predict(X), abs=1e-6)


def test_an_unknown_back_end_is_named():
    with pytest.raises(InputError, match=r"'simplex' is not one of.*HIGHS"):
        LPSVR(backend="simplex").fit(*curve(0))


def test_a_back_end_that_fails_does_not_pass_for_convergence(monkeypatch):
    def fail(*args, **kwargs):
        raise cvxpy.SolverError

    monkeypatch.setattr(cvxpy.Problem, "solve", fail)
    monkeypatch.setattr(simplex, "_MOST_ROUNDS", 0)
    with pytest.warns(ConvergenceWarning, match="no sparse solution was found"):
        assert not LPSVR().fit(*curve(0)).converged_


def test_a_fit_states_each_lp_in_cvxpy_and_a_path_does_not(monkeypatch):
    stated, solve_in_cvxpy = [], cvxpy.Problem.solve

    def record(problem, **options):
        stated.append(problem.is_lp())
        return solve_in_cvxpy(problem, **options)

    monkeypatch.setattr(cvxpy.Problem, "solve", record)
    MSLPSVR(prune=0).fit_path(*curve(0))()
    assert not stated
    MSLPSVR(prune=0, max_overshoot=None).fit(*curve(0))
    assert stated == [True] * 3


@pytest.mark.parametrize("seed", range(16))
def test_fits_at_a_large_c_converge(seed):
    assert stiff_fit(seed, most_rows=80).converged_


@pytest.mark.parametrize("seed", [58, 242, 270, 334, 362])
def test_pruning_converges_after_stages_with_huge_coefficients(seed):
    assert stiff_fit(seed).converged_


def test_admissible_functions_carry_the_fit_beyond_the_data():
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 10, (80, 1))
    y = np.sin(X[:, 0]) + np.sinc(2 * (X[:, 0] - 5)) + rng.normal(0, 0.05, 80)
    model = MSLPSVR([2, 10], admissible=[np.sin, np.cos]).fit(X, y)
    U = np.hstack([np.sin(X), np.cos(X)])
    objective, _ = whole_stages(gaussians(X, [2, 10]), y, 1, 0.1, U)
    assert model.objective_ == pytest.approx(objective, rel=1e-6)
    assert model.admissible_coef_ == pytest.approx([1, 0], abs=0.1)
    far = np.linspace(20, 30, 50)
    assert model.predict(far[:, None]) == pytest.approx(np.sin(far), abs=0.15)


def test_dependent_admissible_functions_change_nothing():
    X, y = curve(0)
    repeated = [np.sin, lambda X: 1e6 * np.sin(X) + 3, np.ones_like, np.zeros_like]
    expected = MSLPSVR(admissible=np.sin).fit(X, y).predict(X)
    assert MSLPSVR(admissible=repeated).fit(X, y).predict(X) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"admissible": [np.sum]}, "sum must give a value"),
        ({"admissible": [lambda X: X * np.nan]}, "NaN or infinity"),
        ({"admissible": ["sin"]}, "must hold functions"),
        *(({"gammas": bad}, "positive numbers") for bad in ([], [1, 0], [np.nan], ["a"], [[1]])),
    ],
)
def test_bad_parameters_are_named(parameters, message):
    with pytest.raises(InputError, match=message):
        MSLPSVR(**parameters).fit(*curve(0))


def test_default_widths_follow_the_units_of_the_data():
    X, y = curve(0, n=200)
    model, scaled = MSLPSVR(n_kernels=4).fit(X, y), MSLPSVR(n_kernels=4).fit(1000 * X, y)
    assert len(model.gammas_) == 4
    assert np.all(np.diff(model.gammas_) > 0)
    assert scaled.gammas_ == pytest.approx(model.gammas_ / 1e6)
    grid, truth = curve(1, n=500, noise=0)
    assert np.sqrt(np.mean((model.predict(grid) - truth) ** 2)) < 0.06
    assert MSLPSVR(7.0).fit(X, y).gammas_[-1] == pytest.approx(7)


def swing(model, x, y):
    """How far the fit leaves the range of y, in ranges, near the data and far from it."""
    beyond = np.ptp(x) * np.geomspace(1e-3, 1e6, 200)
    grid = np.r_[np.linspace(x.min(), x.max(), 1000), x.min() - beyond, x.max() + beyond]
    f = model.fit(x[:, None], y).predict(grid[:, None])
    return max(f.max() - y.max(), y.min() - f.min()) / np.ptp(y)


@pytest.mark.parametrize("shape", CURVES, ids=lambda shape: shape.function.__name__)
@pytest.mark.parametrize(("n", "C"), [(30, 1), (100, 100)])
def test_predictions_stay_near_the_targets_in_a_gap_and_far_outside(shape, n, C):
    rng = np.random.default_rng(n)
    x = shape.interval[0] + np.ptp(shape.interval) * (rng.uniform(0.55, 1.3, n) % 1)
    y = shape.function(x) + rng.normal(0, shape.noise, n)
    assert swing(MSLPSVR(C=C), x, y) < 0.2


@pytest.mark.parametrize("kernel", ["poly", "perceptron", "matern", polynomial_kernel])
def test_other_kernels_are_bounded_too(kernel):
    X, y = curve(0)
    assert swing(MSLPSVR(C=100, kernel=kernel), X[:, 0], y) < 0.3


def test_a_precomputed_kernel_is_cut_off():
    X, y = curve(0)
    model = MSLPSVR(C=100, kernel="precomputed").fit(polynomial_kernel(X), y)
    assert np.abs(model.predict(polynomial_kernel(100 * X, X))).max() < 1.3 * np.abs(y).max()


def test_beyond_the_data_the_fit_stays_where_it_ends():
    X, y = curve(0, n=100, d=2)
    model, end = MSLPSVR(C=10).fit(X, y), X[X[:, 0].argmax()]
    far = np.array([[end[0] + 0.5, end[1]], [1e300, end[1]]])
    assert model.predict(far) == pytest.approx(np.repeat(model.predict([end]), 2))


def test_a_linear_kernel_is_not_held_back():
    X = curve(0, d=2)[0]
    model = MSLPSVR(kernel="linear", epsilon=0, C=100).fit(X, X @ [2, -1])
    assert model.predict([[100, 0]]) == pytest.approx(200)


def test_the_guard_acts_only_on_a_fit_that_swings():
    X, y = curve(0, n=100)
    assert MSLPSVR().fit(X, y).theta_penalty_ == 0
    X, y = X[abs(X[:, 0] - 1) > 0.7], y[abs(X[:, 0] - 1) > 0.7]
    guarded, plain = (MSLPSVR([0.5, 2, 20], C=100, max_overshoot=most) for most in (0.1, None))
    assert swing(plain, X[:, 0], y) > 3
    assert swing(guarded, X[:, 0], y) < 0.15
    assert guarded.theta_penalty_ > 0
    assert "theta_penalty" in guarded.summary_


@pytest.mark.parametrize(("d", "n_tubes"), [(1, 2), (4, 1)])
def test_pruning_solves_the_documented_lp(d, n_tubes):
    X, y = curve(0, n=80, d=d)
    staged, pruned = (MSLPSVR(C=3, prune=p, max_overshoot=None).fit(X, y) for p in (0, 1))
    residuals = np.abs(y - staged.predict(X))
    residuals = residuals.clip(max=3 * np.quantile(residuals, 0.9, method="lower"))
    noise = 1.25 * residuals.mean() / np.sqrt(1 - staged.model_size_ / len(y))
    widths = zip(gaussians(X, staged.gammas_), staged.stage_support_, strict=True)
    K = np.hstack([K[:, rows] for K, rows in widths])
    scales = np.abs(staged.dual_coef_) / (2 * noise)
    assert (3 * staged.model_size_ <= len(y)) == (n_tubes == 2)
    tubes = [min(0.1, 0.3 * noise), noise] if n_tubes == 2 else [min(0.1, 0.6 * noise)]
    copies = np.tile(K * scales, (n_tubes, 1)), np.tile(y, n_tubes)
    _, beta = whole_lp(*copies, 1 / n_tubes, np.repeat(tubes, len(y)))
    assert pruned.support_.tolist() == staged.support_[beta != 0].tolist()
    assert pruned.dual_coef_ == pytest.approx((beta * scales)[beta != 0], rel=1e-5)
    assert pruned.objective_ == staged.objective_


def test_the_stages_beat_the_joint_lp_with_fewer_functions():
    grid, truth = curve(9, n=500, noise=0)

    def error_and_size(estimator):
        fits = [estimator(30.0, C=3).fit_path(*curve(seed, n=150))() for seed in range(5)]
        return np.mean([(np.std(fit.predict(grid) - truth), fit.model_size_) for fit in fits], 0)

    assert np.all(error_and_size(MSLPSVR) < error_and_size(MultiKernelLPSVR))


def test_pruning_keeps_a_fit_to_exact_values_close():
    X, y = curve(0, n=150, noise=0)
    model = MSLPSVR([0.5, 5, 30], C=100, epsilon=1e-3).fit(X, y)
    assert np.abs(model.predict(X) - y).max() < 3e-3


def test_one_far_row_does_not_move_the_widths():
    X, y = curve(0, n=100, d=2)
    far = MSLPSVR().fit(np.vstack([X, [1e6, 0]]), np.r_[y, 0])
    assert far.gammas_ == pytest.approx(MSLPSVR().fit(X, y).gammas_)


@pytest.mark.parametrize("scale", [1e-8, 1e8])
def test_the_units_of_the_target_do_not_matter(scale):
    X, y = curve(0)
    expected = MSLPSVR().fit(X, y).predict(X)
    scaled = MSLPSVR(epsilon=0.1 * scale).fit(X, scale * (y + 1000))
    assert scaled.predict(X) / scale - 1000 == pytest.approx(expected, abs=1e-6)


def test_the_size_of_a_wild_target_does_not_matter():
    X, y = curve(0, n=100)
    mild, wild = (LPSVR(gamma=5).fit(X, np.r_[first, y[1:]]) for first in (50, 1e12))
    assert wild.predict(X) == pytest.approx(mild.predict(X), abs=1e-6)
    assert wild.objective_ == pytest.approx(mild.objective_ + 1e12 - 50, abs=1e-2)


def test_a_wild_target_is_fitted_where_that_is_optimal_and_named():
    X, y = curve(0, n=20, d=4)
    y[0] = 1e5
    with pytest.warns(UserWarning, match=r"Row 0 has a target of 1e\+05"):
        assert LPSVR(C=10, gamma=5).fit(X, y).predict(X[:1]) == pytest.approx(1e5, abs=0.11)


def test_the_trace_ends_at_the_result_and_its_gaps_are_true_bounds():
    X, y = curve(0, n=600)
    model = LPSVR(gamma=30, trace=True).fit(X, y)
    seconds, objectives, gaps = np.transpose(model.trace_)
    assert len(seconds) > 2
    assert np.all(np.diff(seconds) > 0)
    assert (objectives[-1], gaps[-1]) == (model.objective_, model.gap_)
    assert np.all(objectives * (1 - gaps) <= model.objective_ * (1 + 1e-9))
    assert not hasattr(LPSVR().fit(X, y), "trace_")


@pytest.mark.parametrize(("kernel", "stored_bytes"), [("rbf", 0), ("linear", 10**9)])
def test_no_square_matrix_is_formed_past_the_budget(kernel, stored_bytes, monkeypatch):
    monkeypatch.setattr(dictionary, "STORED_BYTES", stored_bytes)
    X, y = curve(0, n=2500)
    LPSVR().fit(X[:50], y[:50])  # what is loaded on first use does not count
    tracemalloc.start()
    LPSVR(kernel=kernel).fit(X, y).predict(X)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 8 * len(X) ** 2 / 2
