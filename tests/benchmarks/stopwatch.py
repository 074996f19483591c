"""Times SVOR for releases.py, in a process of its own and with whichever release is installed.

It reads a pickled list of jobs, and prints a line of JSON for each.
"""

import json
import pickle
import re
import sys
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from ordbench_plugins.solvers import SVOR


def fastest(action, seconds):
    """The least time of the runs that begin within so many seconds, and the last one's result."""
    times = []
    while sum(times) < seconds:
        start = time.perf_counter()
        result = action()
        times.append(time.perf_counter() - start)
    return min(times), result


def run(settings, data, threads, seconds):
    """A list of settings is a search, which also predicts at each point."""
    X, y, X_test, y_test = data

    def fit():
        if isinstance(settings, dict):
            return SVOR(**settings).fit(X, y)
        path = SVOR().fit_path(X, y)
        models = (path(**point) for point in settings)
        return min(models, key=lambda model: np.abs(model.predict(X_test) - y_test).mean())

    with threadpool_limits(threads):
        fit_seconds, model = fastest(fit, seconds)
        predict_seconds, predicted = fastest(lambda: model.predict(X_test), 0.05)
    status = Path("/proc/self/status").read_text()  # getrusage would count the parent's peak
    return {
        "fit": fit_seconds,
        "predict": predict_seconds,
        "mae": np.abs(predicted - y_test).mean(),
        "peak": int(re.search(r"VmHWM:\s+(\d+)", status)[1]) * 1024 / 1e9,
    }


if __name__ == "__main__":
    jobs = pickle.load(sys.stdin.buffer)
    rows = np.random.default_rng(0).normal(size=(2500, 50))
    SVOR().fit(rows, rows[:, 0].round()).predict(rows)  # loads the compiled loops
    for job in jobs:
        print(json.dumps(run(*job)), flush=True)
