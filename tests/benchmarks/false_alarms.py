"""How often the report's tests call equal solvers different.

Each made-up data set has six features that tell equally much about five ranks, and solver j learns
from feature j alone. So the solvers are exactly equal, while each has its own luck with a data set.
"""

import numpy as np
import pandas as pd

from ordbench.report import significance, within
from ordbench.report.across import Ranking

DATASETS, ROWS, TEST_ROWS, SOLVERS, MOST_SPLITS = 10_000, 100, 30, 6, 30
RATIO = TEST_ROWS / (ROWS - TEST_ROWS)
STUDIES = 2000


def least_squares(x, y, new):
    centre = x.mean(axis=-1, keepdims=True)
    slope = ((x - centre) * y).mean(axis=-1, keepdims=True) / x.var(axis=-1, keepdims=True)
    return (y.mean(axis=-1, keepdims=True) + slope * (new - centre)).round().clip(0, 4)


def nearest_neighbour(x, y, new):
    return np.take_along_axis(y, abs(new[..., None] - x[..., None, :]).argmin(axis=-1), -1)


def errors(learner, rng):
    """One data set's MAE, solvers by splits."""
    x = rng.normal(size=(SOLVERS, ROWS)).astype(np.float32)
    y = np.digitize(x.sum(axis=0), [-2, -0.6, 0.6, 2])
    order = rng.random((MOST_SPLITS, ROWS)).argsort(axis=1)
    test, train = order[:, :TEST_ROWS], order[:, TEST_ROWS:]
    return abs(learner(x[:, train], y[None, train], x[:, test]) - y[test]).mean(axis=-1)


def on_one_dataset(losses):
    adjusted = within.against_best(losses, RATIO)[2], within.against_one(losses, 0, RATIO)
    return [(p < significance.ALPHA).any() for p in adjusted]


def across_datasets(means):
    p = significance.wilcoxon_test(significance.differences_of(means.T[1:], means.T[0]))[1]
    every_pair = Ranking(pd.DataFrame(means)).pairs["significant"].any()
    return every_pair, significance.holm(p).min() < significance.ALPHA


def show(what, outcomes):
    rates = [f"{rate:.1%}" for own in outcomes for rate in np.mean(own, axis=0)]
    print("|", " | ".join([what, *rates]), "|", flush=True)


def main():
    rng = np.random.default_rng(0)
    print("| Test | 2 solvers | with `--against` | 6 solvers | with `--against` |")
    print("|---|--:|--:|--:|--:|")
    for learner in (least_squares, nearest_neighbour):
        losses = np.array([errors(learner, rng) for _ in range(DATASETS)])
        name = learner.__name__.replace("_", " ")
        for splits in (3, 5, 10, MOST_SPLITS):
            outcomes = [[on_one_dataset(own[:k, :splits]) for own in losses] for k in (2, SOLVERS)]
            show(f"One data set, {splits} splits, {name}", outcomes)
        if learner is least_squares:
            means = losses[..., :5].mean(axis=-1)
    for count in (10, 30):
        # Shuffled solvers, so that drawing from one stock of data sets favours none of them.
        studies = rng.permuted(rng.choice(means, (STUDIES, count)), axis=-1)
        outcomes = [[across_datasets(own[:, :k]) for own in studies] for k in (2, SOLVERS)]
        show(f"Across {count} data sets", outcomes)


if __name__ == "__main__":
    main()
