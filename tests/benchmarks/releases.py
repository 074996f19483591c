"""SVOR on one core and on two, beside another release that is installed for another Python.

python tests/benchmarks/releases.py hard|usual --against OTHER/bin/python
"""

import argparse
import json
import pickle
import subprocess
import sys
from itertools import product
from pathlib import Path

from measuring import LARGE_SETS, equal_frequency, first_split, header, random_network, row
from scipy.stats import gmean
from sklearn.datasets import make_friedman1

GRID = [{"gamma": 10.0**g, "C": 10.0**c} for g in range(-3, 2) for c in range(-1, 4)]
START_UP = 5  # seconds, which a cap does not count


def stopwatch(python, jobs, cap=None):
    """Each job's figures, or None if they took more than `cap` seconds."""
    command = [python, Path(__file__).with_name("stopwatch.py")]
    try:
        output = subprocess.check_output(
            command, input=pickle.dumps(jobs), timeout=cap and cap + START_UP
        )
    except subprocess.TimeoutExpired:
        return None
    return [json.loads(line) for line in output.splitlines()]


def hard(arguments):
    def held_out(X, y):
        return X[:-4000], y[:-4000], X[-4000:], y[-4000:]

    def california(n):
        return first_split("california", train_size=n, test_size=n // 4)

    X, target = make_friedman1(54_000, noise=1, random_state=0)
    long, wide = held_out(X, equal_frequency(target)), held_out(*random_network(34_000, 200))
    rough = {"C": 1000, "kernel": "matern", "nu": 0.5}
    problems = [  # the last number caps the other release
        ("IMC, tanh network, 30,000 x 200", {}, wide, 100),
        ("EXC, the same", {"constraints": "explicit"}, wide, 100),
        ("IMC, Friedman 1, 50,000 x 10", {}, long, 30),
        ("IMC, Matérn 0.5, C = 1000, California, 10,000 x 8", rough, california(10_000), 20),
        ("IMC, 5 x 5 grid, California, 1,600 x 8", GRID, california(1600), 20),
        ("The same on 5,000 rows", GRID, california(5000), 30),
    ]
    header(
        *("Problem", "1 thread, s", "2 threads, s", "Second core", "Other, s", "Ratio"),
        *("Peak, GB", "Other's", "Test MAE", "Other's"),
    )
    for name, settings, data, cap in problems:
        one, two = stopwatch(sys.executable, [(settings, data, 1, 6), (settings, data, 2, 4)])
        [other] = stopwatch(arguments.against, [(settings, data, 2, 4)], cap) or [None]
        bound, seconds = ("", other["fit"]) if other else (">", cap)
        row(
            *(name, f"{one['fit']:.2f}", f"{two['fit']:.2f}", f"{one['fit'] / two['fit']:.2f}x"),
            *(f"{bound}{seconds:.1f}", f"{bound}{seconds / two['fit']:.1f}x"),
            *(f"{side['peak']:.1f}" if side else "" for side in (two, other)),
            *(f"{side['mae']:.4f}" if side else "" for side in (two, other)),
        )


def usual(arguments):
    def fits(sets, values_of_C):
        return [
            ({"constraints": constraints, "C": C, "gamma": 1 / data[0].shape[1]}, data)
            for data, constraints, C in product(sets, ("implicit", "explicit"), values_of_C)
        ]

    small = [first_split(name) for name in ("pyrimidines", "machine_cpu", "boston")]
    large = [first_split(name, test_size=4000) for name in LARGE_SETS]
    ohsumed = first_split("ohsumed", train_size=15_000, grouped=False)
    groups = [
        ("50 to 300 rows, C of 1, 10 and 100", fits(small, (1, 10, 100)), 0.05),
        ("3,000 to 6,000 rows, C of 1 and 100", fits(large, (1, 100)), 0.4),
        ("Linear kernel, 15,000 rows of OHSUMED", [({"kernel": "linear"}, ohsumed)], 1),
    ]
    header("Fits", "Fitting", "Least", "Predicting", "Least")
    for name, problems, seconds in groups:
        jobs = [(*problem, 1, seconds) for problem in problems]
        sides = [stopwatch(python, jobs) for python in (sys.executable, arguments.against)]
        ratios = (
            [other[key] / ours[key] for ours, other in zip(*sides, strict=True)]
            for key in ("fit", "predict")
        )
        row(name, *(f"{summary(each):.2f}x" for each in ratios for summary in (gmean, min)))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (hard, usual)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--against", required=True, help="the Python that has the other release")
    arguments = parser.parse_args()
    parts[arguments.part](arguments)
