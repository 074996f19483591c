"""Growing a bounded basis until it stops paying, for data too large to solve exactly."""

from dataclasses import replace

import numpy as np
from scipy.linalg import solve_triangular

from ordbench_plugins.numerics.kernels import Kernel
from ordbench_plugins.numerics.lowrank import pivoted_cholesky
from ordbench_plugins.numerics.ocvm.loss import Loss, Solution
from ordbench_plugins.numerics.ocvm.restricted import Point, Restricted, draw_by_class
from ordbench_plugins.numerics.progress import Trace

_FIRST_SIZE = 128
_GROWTH_ROWS = 100_000
_GAIN_PER_BASIS_ROW = 1e-5
_DEAR_SIZE = 2048
_GROWTH_TOL = 4e-3
_LEAST_PIVOT = 1e-9
_LEAST_FLOAT32_PIVOT = 1e-5


def solve_on_basis(
    kernel: Kernel,
    X: np.ndarray,
    loss: Loss,
    most_rows: int,
    tol: float,
    most_steps: int,
    trace: Trace,
) -> Solution:
    """Choose the basis on a sample of the rows, then solve on all of them."""
    rows, boost = draw_by_class(loss, _GROWTH_ROWS)
    sample = replace(loss.on(rows), weight=loss.weight[rows] * boost)
    whole = bool(np.all(boost == 1))
    basis, root = np.empty(0, dtype=int), np.empty((0, 0))
    point = Point(np.zeros(loss.n_thresholds), np.zeros(len(rows)), np.inf, np.empty(0))
    rng, steps, reason = np.random.default_rng(0), 0, ""
    while not reason:
        size = len(basis)
        wanted = max(size, _FIRST_SIZE)
        if size + 1.5 * wanted > most_rows:  # no last growth too small to judge
            wanted = most_rows - size
        candidates = rows[_candidates(sample, point, size, wanted * 5 // 4 + 8, rng)]
        basis, root = _extend(kernel, X, basis, root, candidates, wanted)
        if not len(basis):
            raise ValueError("The kernel is zero on these rows, so there is nothing to fit.")
        dtype = _precision(root, tol)
        problem = Restricted(kernel.columns(X, basis), root, X, rows, sample, dtype)
        start, before = np.insert(point.x, size, np.zeros(len(basis) - size)), point.objective
        point, _ = problem.minimise(start, _GROWTH_TOL, most_steps, False, trace if whole else None)
        steps += problem.steps
        gain = 1 - point.objective / before
        if len(basis) == len(rows):
            reason = "that is all of them"
        elif len(basis) - size < wanted / 8:
            reason = "further rows add nothing new"
        elif gain < _worthwhile_gain(len(basis), len(rows)) and size + wanted < most_rows:
            reason = f"the last growth gained only {max(gain, 0):.1%}"
        elif size + wanted == most_rows:
            reason = "that is max_basis" + (f"; the last growth gained {gain:.1%}" if size else "")
    if not whole:
        hessian, problem = problem.hessian, Restricted(problem.columns, root, X, None, loss, dtype)
        problem.hessian = hessian
    problem.steps = 0
    point, gap = problem.minimise(point.x, tol, most_steps, False, trace)
    steps += problem.steps
    summary = (
        f"used a basis of {len(basis)} rows ({reason}), and came within an estimated {gap:.1e} "
        "of the best model on that basis"
    )
    coefficients, b = problem.coefficients(point.x), point.x[len(basis) :]
    objective = point.objective
    return Solution(problem.columns, coefficients, b, objective, gap, steps, summary, 1 / objective)


def _worthwhile_gain(size: int, n_rows: int) -> float:
    """The share of P that doubling the basis to `size` must have gained, to earn another doubling.

    Test error falls by about as much as P does, and a small basis is cheap to double. A dear one
    must have gained twice as much, and more than its new half could by fitting noise.
    """
    gain = _GAIN_PER_BASIS_ROW * size
    return gain if size < _DEAR_SIZE else max(2 * gain, size / 2 / n_rows)


def _precision(root: np.ndarray, tol: float) -> type[np.floating]:
    """float32 doubles the speed, but a nearly dependent basis magnifies its errors."""
    pivots = root.diagonal() ** 2
    return (
        np.float32
        if pivots.min() > _LEAST_FLOAT32_PIVOT * pivots.max() and tol >= 1e-4
        else np.float64
    )


def _candidates(
    loss: Loss, point: Point, size: int, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Random rows, favouring those that the model gets wrong, as a core set does."""
    pull = np.abs(loss(point.f, point.x[size:])[1])
    chance = pull + pull.mean() + 1e-300
    return rng.choice(len(pull), min(count, len(pull)), replace=False, p=chance / chance.sum())


def _extend(
    kernel: Kernel,
    X: np.ndarray,
    basis: np.ndarray,
    root: np.ndarray,
    candidates: np.ndarray,
    wanted: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Add the candidates that lie farthest from the basis's span, and extend its factor."""
    columns = kernel.columns(X, candidates)
    rest = columns(X[candidates])
    floor = _LEAST_PIVOT * np.median(rest.diagonal())
    known = solve_triangular(root, columns(X[basis]), lower=True, check_finite=False)
    rest -= known.T @ known
    pivots, corner = pivoted_cholesky(rest, floor)
    pivots, corner = pivots[:wanted], corner[:wanted, :wanted]
    root = np.block([[root, np.zeros((len(basis), len(pivots)))], [known.T[pivots], corner]])
    return np.concatenate([basis, candidates[pivots]]), root
