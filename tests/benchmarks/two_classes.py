"""Two-class SVOR beside oneDAL's SVC, which needs `pip install scikit-learn-intelex`.

python tests/benchmarks/two_classes.py [--cases 0 1 ...] [--threads 2]
"""

import argparse

import numpy as np
from measuring import Result, equal_frequency, header, measure, random_network, row
from sklearn.datasets import make_classification, make_friedman1
from sklearn.preprocessing import scale
from sklearnex.svm import SVC

from ordbench.registry import discover
from ordbench_plugins.solvers import SVOR

TEST_ROWS = 2000
CASES = [  # data, rows, features, C
    ("computer", 6000, 21, 1),
    ("bank", 6000, 32, 100),
    ("census", 20_000, 16, 10),
    ("friedman", 20_000, 10, 100),
    ("friedman", 60_000, 10, 1),
    ("clusters", 30_000, 50, 10),
    ("clusters", 10_000, 400, 100),
    ("network", 5000, 800, 1),
    ("network", 20_000, 200, 1),
    ("network", 20_000, 200, 30),
    # These played no part in tuning the solver.
    ("mq2008", 10_000, 46, 10),
    ("ohsumed", 12_000, 25, 1),
    ("friedman", 10_000, 100, 10),
    ("clusters", 8000, 800, 10),
    ("network", 40_000, 30, 3),
]


def make_data(name, n, d):
    if name == "network":
        X, y = random_network(n + TEST_ROWS, d, ranks=2)
    elif name == "clusters":
        X, y = make_classification(n + TEST_ROWS, d, n_informative=20, flip_y=0.05, random_state=0)
    elif name == "friedman":
        X, target = make_friedman1(n + TEST_ROWS, d, noise=1, random_state=0)
        y = equal_frequency(target, 2)
    else:
        dataset = discover().datasets[name].load()
        rows = np.unique(np.asarray(dataset.X), axis=0, return_index=True)[1]
        rows = np.random.default_rng(0).permutation(rows)[: n + TEST_ROWS]
        X, y = np.asarray(dataset.X)[rows], np.asarray(dataset.y)[rows]
        y = (y > np.median(y)).astype(int)
    X = np.ascontiguousarray(scale(X))
    return X[:n], y[:n], X[n:], y[n:]


def best_of(results):
    fit, predict = np.min([(result.fit, result.predict) for result in results], axis=0)
    return Result(fit, predict, results[0].mae)


def main(cases, threads):
    header(
        *("Data", "Rows x features", "C", "oneDAL, s", "Ours, s", "Ratio", "Predicting"),
        *("Test error", "oneDAL's"),
    )
    ratios = []
    for name, n, d, C in cases:
        data, params = make_data(name, n, d), {"C": C, "gamma": 1 / d, "cache_size": 1024}
        # In turns, since whoever comes first pays more for memory that has never been used.
        models = SVOR(**params), SVC(**params, n_jobs=threads)
        turns = [[measure(model, data, threads) for model in models] for _ in range(2)]
        ours, peer = (best_of(results) for results in zip(*turns, strict=True))
        ratios.append((peer.fit / ours.fit, peer.predict / ours.predict))
        row(
            *(name, f"{n:,} x {d}", C, f"{peer.fit:.2f}", f"{ours.fit:.2f}"),
            *(f"{ratio:.1f}x" for ratio in ratios[-1]),
            *(f"{ours.mae:.4f}", f"{peer.mae:.4f}"),
        )
    row("median", *[""] * 4, *(f"**{ratio:.1f}x**" for ratio in np.median(ratios, axis=0)), "", "")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, nargs="+", default=range(len(CASES)))
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    main([CASES[index] for index in arguments.cases], arguments.threads)
