"""Every built-in solver with default parameters, as an estimator and through `ordbench run`.

python tests/benchmarks/every_solver.py [--rows 100 3000 30000] [--solvers ...] [--commands]
"""

import argparse
import subprocess
import sys
import tempfile
import warnings
from itertools import product

import pandas as pd
from measuring import header, load_large_loops, random_network, row, timed
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from ordbench.protocol.estimators import make_estimator
from ordbench.registry import discover

SOLVERS = ["svor_exc", "svor_imc", "sphere_exc", "sphere_imc", "ocvm", "ocvm_coreset"]
SOLVERS += ["svor_adaptive", "lp_svr", "mk_lp_svr", "mslp_svr", "mslp_svc"]
TEST_ROWS = 1000


def estimator_seconds(model, X, y):
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        clone(model).fit(X[:40], y[:40])
        try:
            return f"{timed(lambda: model.fit(X, y))[0]:.2g}"
        except ValueError:
            return "refuses"


def command_seconds(name, n, folder):
    command = [sys.executable, "-m", "ordbench", "run", f"solver={name}", "tuning=none"]
    command += ["dataset=file", "dataset.path=rows.parquet", "dataset.task=ordinal"]
    command += ["protocol.repeats=1", f"protocol.train_size={n}"]
    seconds, done = timed(lambda: subprocess.run(command, cwd=folder, capture_output=True))
    return f"{seconds:.1f}" + " (refuses)" * bool(done.returncode)


def main(sizes, solvers, commands):
    load_large_loops()
    cells = {name: [] for name in solvers}
    shapes = list(product(sizes, (2, 200)))
    with tempfile.TemporaryDirectory() as folder:
        for n, d in shapes:
            X, y = random_network(n + TEST_ROWS, d)
            pd.DataFrame(X).add_prefix("x").assign(y=y).to_parquet(f"{folder}/rows.parquet")
            if commands and (n, d) == shapes[0]:
                command_seconds("median", n, folder)  # creates the store
            for name in solvers:
                model = make_estimator(discover().solvers[name], {})
                seconds = [estimator_seconds(model, X[:n], y[:n])]
                if commands:
                    seconds.append(command_seconds(name, n, folder))
                cells[name].append(" / ".join(seconds))
                print(name, n, d, cells[name][-1], file=sys.stderr, flush=True)
    header("Fit, s" + " / command, s" * commands, *(f"{n:,} x {d}" for n, d in shapes))
    for name in solvers:
        row(f"`{name}`", *cells[name])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100, 3000, 30_000])
    parser.add_argument("--solvers", nargs="+", default=SOLVERS)
    parser.add_argument("--commands", action="store_true", help="also time `ordbench run`")
    arguments = parser.parse_args()
    main(arguments.rows, arguments.solvers, arguments.commands)
