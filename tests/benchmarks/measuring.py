"""What the solver benchmarks share: their data, their clocks and their tables."""

import functools
import multiprocessing
import resource
import time
from dataclasses import dataclass

import numpy as np
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from ordbench.protocol.preprocessing import Preprocessor, take
from ordbench.protocol.splits import Splitting
from ordbench.registry import discover
from ordbench_plugins.solvers import SVOR

LARGE_SETS = ("bank", "computer", "california", "census")


@dataclass(frozen=True)
class Result:
    fit: float
    predict: float = np.nan
    mae: float = np.nan
    model: object = None

    @property
    def capped(self):
        return np.isnan(self.mae)


def first_split(name, grouped=True, **protocol):
    """Standardised (X, y, X_test, y_test), as a study would make them."""
    registry = discover()
    dataset = registry.datasets[name].load()
    splitting = Splitting(registry.splitters["auto"], {"repeats": 1, **protocol}, grouped)
    [split] = splitting.splits(dataset, seed=0)
    scaler = Preprocessor().fit(take(dataset.X, split.train))
    X, X_test = (scaler.transform(take(dataset.X, rows)) for rows in (split.train, split.test))
    return X, dataset.y[split.train], X_test, dataset.y[split.test]


def equal_frequency(target, bins=10):
    return np.searchsorted(np.quantile(target, np.arange(1, bins) / bins), target)


def random_network(n, d, ranks=5):
    """Correlated features, a small random tanh network of them, noise, and its ranks."""
    rng = np.random.default_rng(d)
    X = rng.normal(size=(n, d)) + rng.normal(size=(n, 2)) @ rng.normal(size=(2, d)) / 2
    X /= X.std(axis=0)
    latent = np.tanh(X @ rng.normal(size=(d, 6)) / np.sqrt(d)) @ rng.normal(size=6)
    return X, equal_frequency(latent / latent.std() + 0.4 * rng.normal(size=n), ranks)


def timed(action):
    start = time.perf_counter()
    value = action()
    return time.perf_counter() - start, value


@functools.cache
def load_large_loops():
    """Some compiled loops serve only large fits, which a warm-up on a few rows never reaches."""
    X, y = random_network(2500, 50)
    model = SVOR().fit(X, y)
    model.predict(X)
    model.predict_projection(X)


def measure(model, data, threads=1, repeats=1):
    """The median of `repeats` fits and the fastest of three predictions, once warmed up."""
    X, y, X_test, y_test = data
    load_large_loops()
    with threadpool_limits(threads):
        clone(model).fit(X[:: len(X) // 40], y[:: len(X) // 40])
        model = clone(model)
        seconds = np.median([timed(lambda: model.fit(X, y))[0] for _ in range(repeats)])
        predict_seconds, predicted = min(
            (timed(lambda: model.predict(X_test)) for _ in range(3)), key=lambda run: run[0]
        )
    ranks = np.clip(np.round(predicted), y.min(), y.max())
    return Result(seconds, predict_seconds, np.abs(ranks - y_test).mean(), model)


def measure_capped(model, data, cap):
    """In a child process, since the C codes ignore signals. A fit past `cap` counts as `cap`."""
    X, y, X_test, y_test = data
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def work():
        sender.send(timed(lambda: model.fit(X, y))[0])
        sender.send(timed(lambda: model.predict(X_test)))

    child = context.Process(target=work)
    child.start()
    try:
        if not receiver.poll(cap):
            return Result(cap)
        seconds, (predict_seconds, predicted) = receiver.recv(), receiver.recv()
        return Result(seconds, predict_seconds, np.abs(predicted - y_test).mean())
    finally:
        child.kill()
        child.join()


def peak_gigabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def header(*names):
    print()
    row(*names)
    row(*["---"] * len(names))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
