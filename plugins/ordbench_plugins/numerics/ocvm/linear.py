"""OCVM's problem for a linear kernel, solved for w itself."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from ordbench_plugins.numerics.kernels import Kernel
from ordbench_plugins.numerics.ocvm.loss import Loss, Solution
from ordbench_plugins.numerics.ocvm.restricted import Point, Restricted
from ordbench_plugins.numerics.progress import Trace
from ordbench_plugins.numerics.rows import Rows

_MOST_PRODUCTS = 200
_RESIDUAL_REDUCTION = 0.1


def solve_linear(
    kernel: Kernel, X: Rows, loss: Loss, tol: float, most_steps: int, trace: Trace
) -> Solution:
    """The unit vectors are a complete basis for a linear kernel, so the problem is whole."""
    d = X.shape[1]
    if sparse.issparse(X):
        point, gap, steps = _truncated_newton(kernel.features(X), loss, tol, most_steps, trace)
    else:
        problem = Restricted(kernel.columns(np.eye(d)), np.eye(d), X, None, loss, np.float64)
        point, gap = problem.minimise(np.zeros(d + loss.n_thresholds), tol, most_steps, True, trace)
        steps = problem.steps
    columns = kernel.columns(sparse.eye_array(d, format="csr"))
    summary = f"solved the whole problem for w, to a relative gap of {gap:.1e}"
    w, b, objective = point.x[:d], point.x[d:], point.objective
    return Solution(columns, w, b, objective, gap, steps, summary, 1 / objective)


def _truncated_newton(
    X: sparse.csr_array, loss: Loss, tol: float, most_steps: int, trace: Trace
) -> tuple[Point, float, int]:
    """Forms no matrix, so that time and memory are linear in the entries of X."""
    x, f, squares = np.zeros(X.shape[1] + loss.n_thresholds), np.zeros(X.shape[0]), X.power(2)
    w, b = np.split(x, [X.shape[1]])
    steps, step = 0, 1.0
    while True:
        value, by_f, by_b = loss(f, b)
        point = Point(x, f, x @ x + value, x + np.concatenate([by_f @ X, by_b]))
        # The slacks give a dual point, whose gap is the squared norm of half the gradient.
        gap = min(point.gradient @ point.gradient / point.objective, 1.0)
        trace.record(point.objective, gap)
        if gap <= tol or steps >= most_steps or step == 0:
            return point, gap, steps
        change = _newton_step(X, squares, loss.curvature(f, b), point.gradient)
        dw, db = np.split(change, [len(w)])
        df = X @ dw
        step = loss.best_step((f, b), (df, db), w @ dw, dw @ dw)
        x += step * change
        f += step * df
        steps += 1


def _newton_step(
    X: sparse.csr_array, squares: sparse.csr_array, curvature: np.ndarray, gradient: np.ndarray
) -> np.ndarray:
    by_row, by_threshold = curvature.sum(axis=1), curvature.sum(axis=0)

    def multiply(change: np.ndarray) -> np.ndarray:
        df, db = X @ change[: X.shape[1]], change[X.shape[1] :]
        pull = by_row * df - curvature @ db
        return change + np.concatenate([pull @ X, by_threshold * db - df @ curvature])

    # Only a share of the diagonal: all of it would spread out the many eigenvalues near one.
    scaling = sparse.diags_array(1 / (1 + 0.01 * np.concatenate([by_row @ squares, by_threshold])))
    hessian = LinearOperator(scaling.shape, multiply, dtype=float)
    return cg(hessian, -gradient, rtol=_RESIDUAL_REDUCTION, maxiter=_MOST_PRODUCTS, M=scaling)[0]
