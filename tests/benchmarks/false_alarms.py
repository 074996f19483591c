"""How often the report's tests call equal solvers different.

Each made-up data set has six features that tell equally much about five ranks, and solver j learns
from feature j alone. So the solvers are exactly equal, while each has its own luck with a data set.
"""

import numpy as np
import pandas as pd

from ordbench.report import significance, within
from ordbench.report.across import Ranking

DATASETS, STUDIES, ROWS, SOLVERS, MOST_SPLITS = 5000, 4000, 100, 6, 30


def least_squares(x, y, new):
    centre = x.mean(axis=-1, keepdims=True)
    slope = ((x - centre) * y).mean(axis=-1, keepdims=True) / x.var(axis=-1, keepdims=True)
    return (y.mean(axis=-1, keepdims=True) + slope * (new - centre)).round().clip(0, 4)


def nearest_neighbour(x, y, new):
    return np.take_along_axis(y, abs(new[..., None] - x[..., None, :]).argmin(axis=-1), -1)


def errors(learner, rng, test_rows):
    """One data set's MAE, solvers by splits."""
    x = rng.normal(size=(SOLVERS, ROWS)).astype(np.float32)
    y = np.digitize(x.sum(axis=0), [-2, -0.6, 0.6, 2])
    order = rng.random((MOST_SPLITS, ROWS)).argsort(axis=1)
    test, train = order[:, :test_rows], order[:, test_rows:]
    return abs(learner(x[:, train], y[None, train], x[:, test]) - y[test]).mean(axis=-1)


def on_one_dataset(losses, test_rows):
    ratio = test_rows / (ROWS - test_rows)
    _, published, of_two = within.against_best(losses[:2], ratio)
    of_all = within.against_best(losses, ratio)[2], within.against_one(losses, 0, ratio)
    return [(p < significance.ALPHA).any() for p in (of_two, *of_all, published)]


def across_datasets(means):
    p = significance.wilcoxon_test(significance.differences_of(means.T[1:], means.T[0]))[1]
    every_pair = Ranking(pd.DataFrame(means)).pairs["significant"].any()
    return p[0] < significance.ALPHA, every_pair, significance.holm(p).min() < significance.ALPHA


def show(what, outcomes):
    print(f"| {what} |", *(f"{rate:.1%} |" for rate in np.mean(outcomes, axis=0)), flush=True)


def main():
    rng = np.random.default_rng(0)
    print("| Test | 2 solvers | 6 solvers | 6, with `--against` | 2, by the published t-test |")
    print("|---|--:|--:|--:|--:|")
    for learner, test_rows in [
        (nearest_neighbour, 25),
        *((least_squares, rows) for rows in (75, 50, 10, 25)),
    ]:
        losses = np.array([errors(learner, rng, test_rows) for _ in range(DATASETS)])
        name = learner.__name__.replace("_", " ").capitalize()
        for splits in (3, 5, MOST_SPLITS):
            outcomes = [on_one_dataset(own[:, :splits], test_rows) for own in losses]
            show(f"{name}, {test_rows}% tested, {splits} splits", outcomes)
    means = losses[..., :5].mean(axis=-1)
    for count in (10, 30):
        # Shuffled solvers, so that drawing from one stock of data sets favours none of them.
        studies = rng.permuted(rng.choice(means, (STUDIES, count)), axis=-1)
        show(f"Across {count} data sets", [across_datasets(own) for own in studies])


if __name__ == "__main__":
    main()
