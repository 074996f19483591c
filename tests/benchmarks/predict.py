"""Times `ordbench predict` on a million rows, against pandas and the estimator's own `predict`.

The arguments are solvers. With none, it times `fit` and `predict` on small and large tables.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

import ordbench
from ordbench.store import models

ROWS, TRAINING_ROWS = 1_000_000, 2000
GRADES = ["low", "mid", "high"]
FITS = [("ridge", 400), ("svor_imc", 400), ("ridge", ROWS)]
# Each prints the seconds of its work, those that are not to count, and its peak memory.
START = """
import sys
from time import perf_counter
import numpy as np, pandas as pd
from ordbench.cli import main
from ordbench.store.models import load_pipeline
from ordbench.workers.machine import peak_memory
model = load_pipeline(sys.argv[1])
start = perf_counter()
"""
OURS = """
assert main(["predict", sys.argv[1], "new.csv", "--out", "out.csv"]) == 0
print(perf_counter() - start, 0, peak_memory())
"""
PLAIN = """
rows = pd.read_csv("new.csv")
pause = perf_counter()
features, written = model.preprocessor.transform(rows), pd.read_csv("out.csv", engine="pyarrow")
pause = perf_counter() - pause
model.estimator.predict(features)
written.to_csv("plain.csv", index=False)
print(perf_counter() - start - pause, pause, peak_memory())
"""


def table():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(ROWS, 10)).round(3)).add_prefix("x")
    rows.insert(0, "id", [f"c{number:07}" for number in range(ROWS)])
    rows["city"] = rng.choice([f"City {number}" for number in range(10)], ROWS)
    level = rows.x0 + np.sin(2 * rows.x1) + rng.normal(0, 0.5, ROWS)
    return rows.assign(grade=pd.qcut(level, 3, labels=GRADES))


def write(rows, name):
    plain = pa.Table.from_pandas(rows, preserve_index=False)
    csv.write_csv(plain, name, csv.WriteOptions(quoting_style="none"))


def timed(*arguments):
    start = time.perf_counter()
    printed = subprocess.check_output([sys.executable, *arguments])
    return time.perf_counter() - start, printed


def measured(script, folder):
    """The seconds of the whole process, those after start-up, and the peak in MB."""
    seconds, printed = timed("-c", START + script, folder)
    work, pause, peak = map(float, printed.split()[-3:])
    return seconds - pause, work, peak / 1e6


def against_pandas(rows, solvers):
    write(rows[:TRAINING_ROWS], "train.csv")
    write(rows.drop(columns="grade"), "new.csv")
    print("| Solver | pandas and `predict` | `ordbench predict` | Ratio | Peak memory |")
    print("|---|--:|--:|--:|--:|")
    for solver in solvers:
        model = ordbench.fit_model(
            solver, Path("train.csv"), order=GRADES, tuning="none", quiet=True
        )
        Path("model.pkl").write_bytes(models.pickled(model.pipeline_))
        models.save_model(Path("model.pkl"), Path(solver))
        Path("out.csv").unlink(missing_ok=True)
        ours, plain = measured(OURS, solver), measured(PLAIN, solver)
        times = [f"{seconds[0]:.1f} s ({seconds[1]:.1f} s)" for seconds in (plain, ours)]
        ratios = f"{ours[0] / plain[0]:.2f} ({ours[1] / plain[1]:.2f})"
        print(f"| `{solver}` | {' | '.join(times)} | {ratios} | {ours[2]:.0f} MB |", flush=True)


def whole_commands(rows):
    write(rows[:10], "new.csv")
    print("| Solver | Training rows | `ordbench fit` | `ordbench predict`, 10 rows |")
    print("|---|--:|--:|--:|")
    for solver, count in FITS:
        write(rows[:count], "train.csv")
        keys = f"solver={solver} dataset=file dataset.path=train.csv dataset.order=[low,mid,high]"
        commands = f"fit --out model {keys}", "predict model new.csv --out out.csv"
        times = [f"{timed('-m', 'ordbench', *line.split())[0]:.1f} s" for line in commands]
        print(f"| `{solver}` | {count:,} | {' | '.join(times)} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ["XDG_STATE_HOME"] = folder
        against_pandas(table(), sys.argv[1:]) if sys.argv[1:] else whole_commands(table())
