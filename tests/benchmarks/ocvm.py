"""OCVM at scale: python tests/benchmarks/ocvm.py million|memmap|peer|shapes|changeover|carry"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import psutil
from measuring import (
    LARGE_SETS,
    equal_frequency,
    first_split,
    header,
    measure,
    measure_capped,
    peak_gigabytes,
    row,
)
from sklearn.datasets import make_friedman1

from ordbench_plugins.solvers import OCVM, SVOR
from ordbench_plugins.solvers.ordinal_specs import narrow_with_more_rows

TEST_ROWS = 100_000


def friedman(n):
    X, target = make_friedman1(n + TEST_ROWS, noise=1, random_state=0)
    return hold_out(X.astype(np.float32), equal_frequency(target), TEST_ROWS)


def hold_out(X, y, count):
    return X[count:], y[count:], X[:count], y[:count]


def boosted_trees():
    from lightgbm import LGBMRegressor

    return LGBMRegressor(n_estimators=500, num_leaves=63, n_jobs=2, verbose=-1)


def million():
    header("model", "rows", "fit s", "test MAE", "basis", "peak GB so far")
    for make, n in ((OCVM, 10**5), (OCVM, 10**6), (boosted_trees, 10**6)):
        result = measure(make(), friedman(n), threads=2)
        basis = getattr(result.model, "model_size_", "")
        name, peak = type(result.model).__name__, f"{peak_gigabytes():.2f}"
        row(name, f"{n:,}", f"{result.fit:.1f}", f"{result.mae:.4f}", basis, peak)


def memmap():
    with tempfile.TemporaryDirectory() as folder:
        X = np.memmap(Path(folder, "X"), np.float32, "w+", shape=(10**7 + TEST_ROWS, 10))
        target = np.empty(len(X), np.float32)
        for start in range(0, len(X), TEST_ROWS):
            part = slice(start, start + TEST_ROWS)
            X[part], target[part] = make_friedman1(TEST_ROWS, noise=1, random_state=start)
        result = measure(OCVM(), hold_out(X, equal_frequency(target), TEST_ROWS), threads=2)
        mapped = psutil.Process().memory_info().shared / 1e9
    header("rows", "fit s", "test MAE", "peak GB", "of which mapped files")
    row("10,000,000", *(f"{v:.4g}" for v in (result.fit, result.mae, peak_gigabytes(), mapped)))


def peer():
    from skordinal.classifiers import SVOR

    header("set", "skordinal SVOR s", "OCVM s", "1 thread", "2 threads", "gap")
    for name in LARGE_SETS:
        data = first_split(name, test_size=1000)
        params = {"C": 10, "gamma": 1 / data[0].shape[1]}
        theirs = measure_capped(SVOR(constraints="implicit", **params), data, cap=40)
        one, two = (measure(OCVM(**params), data, threads, 3) for threads in (1, 2))
        row(
            *(name, f"{'>' * int(theirs.capped)}{theirs.fit:.1f}", f"{one.fit:.2f}"),
            *(f"{theirs.fit / ours.fit:.0f}x" for ours in (one, two)),
            f"{one.model.gap_:.0e}",
        )


def unlike_friedman(n):
    rng = np.random.default_rng(0)

    def latent(X):
        directions = rng.normal(size=(X.shape[1], 3)) / np.sqrt(X.shape[1])
        u, v, w = (X @ directions).T
        return u + np.sin(v) + np.tanh(u * w) + 0.3 * rng.normal(size=len(X))

    X = rng.normal(size=(n, 200))
    yield "200 features", X, equal_frequency(latent(X))
    X = rng.standard_t(2, size=(n, 10))
    yield "heavy tails", X, equal_frequency(latent(X))
    X = rng.normal(size=(n, 10))
    target = latent(X)
    yield "rare classes", X, np.searchsorted(np.quantile(target, [0.001, 0.9, 0.99, 0.999]), target)
    y = equal_frequency(target)
    yield "shuffled rows", X, y
    order = np.concatenate([np.arange(20_000), 20_000 + np.argsort(y[20_000:])])
    yield "the same, sorted by label", X[order], y[order]


def shapes():
    header("200,000 rows", "fit s", "MAE", "basis", "gap", "LightGBM s", "MAE")
    for name, X, y in unlike_friedman(220_000):
        ours, trees = (measure(m, hold_out(X, y, 20_000), 2) for m in (OCVM(), boosted_trees()))
        row(
            *(name, f"{ours.fit:.1f}", f"{ours.mae:.4f}", ours.model.model_size_),
            *(f"{ours.model.gap_:.0e}", f"{trees.fit:.1f}", f"{trees.mae:.4f}"),
        )


def changeover():
    header("set", "rows", "algorithm", "fit s", "MAE", "model size")
    for name in ("california", "census"):
        for n in (8100, 8300):
            ours = measure(OCVM(), first_split(name, train_size=n, test_size=10_000), 2, 3)
            model = ours.model
            row(name, n, model.algorithm_, f"{ours.fit:.2f}", f"{ours.mae:.4f}", model.model_size_)


def carry(sample=1000, rows=8000):
    def error(model, X, y):
        return np.abs(model.predict(X) - y).mean()

    header("set", "solver", f"C / {rows // sample}", "as tuned", "carried over")
    for name in ("california", "census", "diamonds"):
        X, y, X_test, y_test = first_split(name, train_size=rows)
        order = np.random.default_rng(0).permutation(len(y))
        tuning, held = order[:sample], order[sample : 3 * sample]
        grid = [
            {"gamma": gamma / X.shape[1], "C": C}
            for gamma in (0.03, 0.1, 0.3, 1, 3)
            for C in (0.3, 1, 3, 10, 30, 100)
        ]
        for model in (OCVM(), SVOR()):
            fit = model.fit_path(X[tuning], y[tuning])
            best = min(grid, key=lambda params: error(fit(**params), X[held], y[held]))
            fit = model.fit_path(X, y)
            rules = {**best, "C": best["C"] * sample / len(y)}, best
            rules += (narrow_with_more_rows(best, sample, len(y)),)
            errors = (error(fit(**params), X_test[:8000], y_test[:8000]) for params in rules)
            row(name, type(model).__name__, *(f"{value:.3f}" for value in errors))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (million, memmap, peer, shapes, changeover, carry)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parts[parser.parse_args().part]()
