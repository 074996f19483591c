"""A plugin file for tests of the harness. Its solvers misbehave on request, and log each fit."""

import ctypes
import os
import subprocess
import time
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from threadpoolctl import threadpool_info

import ordbench


class Line(RegressorMixin, BaseEstimator):
    """Least squares. `fault` happens in every fit, or only while the file `when` exists."""

    def __init__(
        self, shift=0.0, seconds=0.0, fault=None, when=None, random_state=None, trace=True
    ):
        self.shift = shift
        self.seconds = seconds
        self.fault = fault
        self.when = when
        self.trace = trace
        self.random_state = random_state

    def fit(self, X, y):
        warming_up = len(y) <= 40
        if self.fault and (self.when is None or Path(self.when).exists()):
            FAULTS[self.fault]()
        if self.shift == 13:
            raise ValueError("unlucky shift")
        if not warming_up:
            time.sleep(self.seconds)
            threads = max(pool["num_threads"] for pool in threadpool_info())
            with Path("fits.log").open("a") as log:
                print(self.random_state, os.getpid(), threads, file=log)
        self.coef_ = np.linalg.lstsq(np.c_[X, np.ones(len(X))], y, rcond=None)[0]
        self.model_size_ = len(self.coef_)
        self.converged_ = True
        self.trace_ = [(0.1, 9.0, 0.5), (0.2, 4.0, 0.01)] * self.trace
        return self

    def predict(self, X):
        return X @ self.coef_[:-1] + self.coef_[-1] + self.shift


def complain():
    print("about to raise")
    raise RuntimeError("half written")


def hang():
    subprocess.Popen(["sleep", "600"])
    Path("hanging").touch()
    ctypes.PyDLL(None).sleep(600)  # keeps the interpreter lock, as a native loop may


def hoard():
    kept = np.ones(100_000_000)
    time.sleep(30)
    return kept


def pause():
    if not Path("paused").exists():
        Path("paused").touch()
        Path("pausing").touch()
        while Path("pausing").exists():
            time.sleep(0.01)


def complain_once():
    """On the first split: its warm-up fit and its own."""
    with Path("complaints").open("a") as log:
        log.write("x")
    if Path("complaints").stat().st_size <= 2:
        complain()


FAULTS = {
    "pauses": pause,
    "raises_once": complain_once,
    "raises": complain,
    "exits": lambda: os._exit(3),
    "crashes": lambda: ctypes.string_at(0),
    "hangs": hang,
    "hoards": hoard,
}


def toy(n=120, bins=4):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, 3))
    y = X @ [1.0, -0.5, 0.2] + rng.normal(scale=0.5, size=n)
    if bins is None:
        return ordbench.Dataset(X, y)
    return ordbench.Dataset(X, y.argsort().argsort() * bins // n, classes=list(range(bins)))


@ordbench.hookimpl
def ordbench_solvers():
    yield ordbench.SolverSpec("line", Line)
    yield ordbench.SolverSpec("line_huge", Line, memory=lambda rows, _: 1e11 * rows**2 / 90**2)
    for fault in FAULTS:
        yield ordbench.SolverSpec(fault, Line, params={"fault": fault})


@ordbench.hookimpl
def ordbench_datasets():
    yield ordbench.DatasetSpec("toy", toy)
