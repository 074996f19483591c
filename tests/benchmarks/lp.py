"""Times the LP family against the whole dual LP in cvxpy with HiGHS's interior point.

    whole [ROWS ...]       that comparison, which is the default
    sizes                  how time and memory grow
    many [FEATURES ...]    fits to 100,000 rows beside scikit-learn's SVR, two at a time
    stiff [COUNT]          how many random fits at C from 100 to 10,000 are certified

Times are processor seconds on one thread, and include building the kernels on both sides.
"""

import multiprocessing
import resource
import sys
import time
from itertools import product
from pathlib import Path

import cvxpy as cp
import numpy as np
from sklearn.datasets import make_friedman1
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import scale
from sklearn.svm import SVR
from threadpoolctl import threadpool_limits

from ordbench_plugins.datasets.nonflat import chirp
from ordbench_plugins.solvers import LPSVR, MSLPSVR, MultiKernelLPSVR

C, EPSILON = 1.0, 0.1
GAMMAS = {1: [1.0, 100.0], 10: [0.02, 0.2]}
SIZES = [(100, 2), (100, 200), (3000, 2), (3000, 200), (10_000, 1)]
MANY, TEST_ROWS = 100_000, 2000


def sample(n, d):
    rng = np.random.default_rng(1)
    if d >= 5:
        X, y = make_friedman1(n, d, noise=1, random_state=1)
    else:
        X = rng.random((n, d))
        y = chirp(X).sum(axis=1) + rng.normal(0, 0.1, n)
    return scale(X), scale(y)


def whole_dual(X, y, gammas):
    """The optimum and the number of non-zeros. Bounded prices beat two-sided inequalities."""
    columns = np.vstack([rbf_kernel(X, gamma=gamma) for gamma in gammas])
    u = cp.Variable(len(y), bounds=[-C, C])
    prices = columns @ u == cp.Variable(len(columns), bounds=[-0.5, 0.5])
    problem = cp.Problem(cp.Maximize(y @ u - EPSILON * cp.norm1(u)), [prices, cp.sum(u) == 0])
    problem.solve(solver="HIGHS", highs_options={"solver": "ipm"})
    return problem.value, np.count_nonzero(np.abs(prices.dual_value) > 1e-9)


def timed(function, *arguments):
    with threadpool_limits(1):
        start = time.process_time()
        result = function(*arguments)
        return result, time.process_time() - start


def against_the_whole_lp(*rows):
    print("| Rows | Features | Whole LP | Ours | Ratio | Objectives differ by | Non-zeros |")
    print("|---|---|---|---|---|---|---|")
    ratios = []
    for n, d in product(map(int, rows or (1000, 2000)), GAMMAS):
        X, y = sample(n, d)
        model, ours = timed(MultiKernelLPSVR(GAMMAS[d], C, EPSILON).fit, X, y)
        (objective, size), theirs = timed(whole_dual, X, y, GAMMAS[d])
        ratios.append(theirs / ours)
        print(
            f"| {n} | {d} | {theirs:.1f} s | {ours:.2f} s | {ratios[-1]:.0f}x "
            f"| {abs(model.objective_ / objective - 1):.0e} | {size} and {model.model_size_} |",
            flush=True,
        )
    print(f"\nGeometric mean: {np.exp(np.log(ratios).mean()):.0f}x")


def cell(estimator, n, d):
    model, seconds = timed(estimator().fit, *sample(n, d))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    mark = "" if model.converged_ else ", not converged"
    return f"{seconds:.2f} s, {peak:.1f} GB, {model.model_size_} kept{mark}"


def sizes():
    estimators = LPSVR, MultiKernelLPSVR, MSLPSVR
    print("| Rows | Features |", " | ".join(estimator.__name__ for estimator in estimators), "|")
    print("|---|---|---|---|---|")
    # A process for each fit, so that the peak is its own.
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        for n, d in SIZES:
            cells = [pool.apply(cell, (estimator, n, d)) for estimator in estimators]
            print(f"| {n} | {d} |", " | ".join(cells), "|", flush=True)


def row(fit):
    model, d = fit
    X, y = sample(MANY + TEST_ROWS, d)
    model, seconds = timed(model.fit, X[:MANY], y[:MANY])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    error = np.sqrt(np.mean((model.predict(X[MANY:]) - y[MANY:]) ** 2))
    gap = f"{model.gap_:.0e}" if hasattr(model, "gap_") else ""
    return (
        f"| {d} | `{type(model).__name__}` | {seconds:.1f} s | {peak:.1f} GB "
        f"| {len(model.support_):,} | {error:.4f} | {gap} |"
    )


def many(*features):
    print("| Features | Model | Time | Memory | Functions | Test RMSE | Gap |")
    print("|--:|---|--:|--:|--:|--:|--:|")
    gammas = {d: 10.0 if d == 1 else 1 / d for d in map(int, features or (1, 5))}
    fits = [(kind(gamma=gamma), d) for kind in (SVR, LPSVR) for d, gamma in gammas.items()]
    with multiprocessing.get_context("fork").Pool(2, maxtasksperchild=1) as pool:
        for line in pool.imap_unordered(row, fits + [(MSLPSVR(), d) for d in gammas]):
            print(line, flush=True)


def stiff(count=400):
    sys.path.append(str(Path(__file__).parents[1]))
    from support.lp import stiff_fit

    with threadpool_limits(1):
        certified = sum(stiff_fit(seed).converged_ for seed in range(int(count)))
    print(f"{certified} of {count} certified")


if __name__ == "__main__":
    timed(LPSVR().fit, *sample(50, 1))  # loads the back end
    name, *arguments = sys.argv[1:] or ["whole"]
    {"whole": against_the_whole_lp, "sizes": sizes, "many": many, "stiff": stiff}[name](*arguments)
