"""Times `ordbench predict` on a million rows, against pandas and the estimator's own `predict`."""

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
SOLVERS = sys.argv[1:] or ["ridge", "svor_imc"]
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


def measured(script, folder):
    """The seconds of the whole process, those after start-up, and the peak in MB."""
    start = time.perf_counter()
    printed = subprocess.check_output([sys.executable, "-c", START + script, folder])
    work, pause, peak = map(float, printed.split()[-3:])
    return time.perf_counter() - start - pause, work, peak / 1e6


def main():
    rows = table()
    rows[:TRAINING_ROWS].to_csv("train.csv", index=False)
    options = csv.WriteOptions(quoting_style="none")
    csv.write_csv(pa.Table.from_pandas(rows.drop(columns="grade")), "new.csv", options)
    print("| Solver | pandas and `predict` | `ordbench predict` | Ratio | Peak memory |")
    print("|---|--:|--:|--:|--:|")
    for solver in SOLVERS:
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


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ["XDG_STATE_HOME"] = folder
        main()
