"""Data for the LP family, and its problems stated whole with none of the product's code."""

import warnings

import cvxpy as cp
import numpy as np
from sklearn.preprocessing import scale

from ordbench_plugins.datasets.nonflat import CURVES
from ordbench_plugins.solvers import LPSVR, MSLPSVC, MSLPSVR, MultiKernelLPSVR


def curve(seed, n=60, d=1, noise=0.1):
    """A slow wave with one sharp peak."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-2, 2, (n, d))
    y = np.sin(2 * X[:, 0]) + 2 * np.exp(-30 * X[:, -1] ** 2) + rng.normal(0, noise, n)
    return X, y


def stiff_fit(seed, most_rows=300):
    """A fit at C from 100 to 10,000, with any width, on exact or noisy values."""
    rng, shape = np.random.default_rng(seed), CURVES[seed % len(CURVES)]
    n, d = int(rng.integers(20, most_rows)), int(rng.choice([1, 1, 2, 5]))
    X = rng.random((n, d))
    y = shape.function(shape.interval[0] + np.ptp(shape.interval) * X[:, 0])
    X, y = scale(X), scale(y + rng.normal(0, shape.noise * rng.choice([0, 1, 1]), n))
    C, gamma = 10 ** rng.uniform(2, 4), 10 ** rng.uniform(-2, 3) / d
    epsilon = rng.choice([0, 1e-3, 0.01, 0.1, 0.5])
    model, y = [
        (LPSVR(C, epsilon, gamma=gamma), y),
        (MultiKernelLPSVR(gamma, C, epsilon), y),
        (MSLPSVR(gamma, C, epsilon), y),
        (MSLPSVC(gamma, C), y > 0),
    ][seed % 4]
    with warnings.catch_warnings(action="ignore"):
        return model.fit(X, y)


def whole_lp(K, y, C, epsilon=None, U=None, theta_penalty=0.0, weight=1.0):
    """The optimum and its beta. With no `epsilon` the loss is the hinge, and y is -1 or 1."""
    beta = cp.Variable(K.shape[1])
    f, penalty = K @ beta + cp.Variable(), cp.norm1(beta) / 2
    if U is not None and U.size:
        theta = cp.Variable(U.shape[1])
        f, penalty = f + U @ theta, penalty + theta_penalty * cp.norm1(theta)
    fitted = cp.Variable(len(y))
    misses = 1 - cp.multiply(y, fitted) if epsilon is None else cp.abs(y - fitted) - epsilon
    loss = cp.sum(cp.multiply(weight, cp.pos(misses)))
    problem = cp.Problem(cp.Minimize(penalty + C * loss), [fitted == f])
    problem.solve(solver="HIGHS", small_matrix_value=1e-12)
    return problem.value, beta.value


def whole_stages(kernels, y, C, epsilon=None, U=None, theta_penalty=0.0):
    """The last stage's optimum, and the columns that each stage selects."""
    U = np.empty((len(y), 0)) if U is None else U
    selected = []
    for K in kernels:
        objective, beta = whole_lp(K, y, C, epsilon, U, theta_penalty)
        selected.append(np.flatnonzero(np.abs(beta) > 1e-8))
        U = np.hstack([U, K[:, selected[-1]]])
    return objective, selected
