"""Time `ordbench report` on stores of 5,000 runs, and what a run's figure adds to a sweep.

One real run is copied, with other names and scores, so that each has all of a real run's rows.
"""

import json
import sqlite3
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
from ordbench.tracking.run_figure import log_run_figure

from ordbench.store import schema
from support.lab import open_client

SHAPES = [(50, 100), (500, 10)]
TABLES = ("runs", "params", "tags", "latest_metrics", "metrics")
ORDBENCH = [sys.executable, "-m", "ordbench"]


def ordbench(folder, arguments):
    start = time.perf_counter()
    command = [*ORDBENCH, *arguments.split()]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def varied(key, value, solver, dataset, rng):
    if key in ("solver", "dataset", schema.CELL_TAG):
        return {"solver": solver, "dataset": dataset}.get(key, f"{solver} {dataset}")
    if not key.startswith(schema.SPLIT_TAG):
        return value
    row = json.loads(value)
    for group in ("metrics", "measures"):
        row[group] = {name: number * rng.uniform(0.9, 1.1) for name, number in row[group].items()}
    return json.dumps(row)


def multiply(source, target, solvers, datasets):
    rng = np.random.default_rng(0)
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new, new:
        old.backup(new)
        model = {
            name: pd.read_sql(f"SELECT * FROM {name}", old).to_dict("records") for name in TABLES
        }
        for name in TABLES:
            new.execute(f"DELETE FROM {name}")
        for index in range(solvers * datasets):
            names = f"solver_{index % solvers}", f"set_{index // solvers}"
            run_id = uuid.uuid4().hex
            for name, rows in model.items():
                rows = [row | {"run_uuid": run_id} for row in rows]
                if name in ("params", "tags"):
                    for row in rows:
                        row["value"] = varied(row["key"], row["value"], *names, rng)
                places = ", ".join(f":{column}" for column in rows[0])
                new.executemany(f"INSERT INTO {name} VALUES ({places})", rows)


def figure_seconds(folder, dataset):
    client = open_client(folder)
    [run] = client.search_runs([client.get_experiment_by_name(dataset).experiment_id])
    sketch = json.loads(Path(client.download_artifacts(run.info.run_id, schema.SKETCH)).read_text())
    times = []
    for _ in range(11):
        start = time.perf_counter()
        log_run_figure(client, run.info.run_id, sketch)
        times.append(time.perf_counter() - start)
    return np.median(times)


def main():
    print("| What | Seconds |\n|---|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        ordbench(folder, "run solver=svor_imc dataset=diabetes tuning=none tracking.uri=one.db")
        for solvers, datasets in SHAPES:
            multiply(folder / "one.db", folder / "many.db", solvers, datasets)
            seconds = ordbench(folder, "report --uri many.db")
            print(
                f"| Report on {solvers} solvers x {datasets} data sets | {seconds:.1f} |",
                flush=True,
            )
        for dataset, what in (
            ("friedman1", "confusion matrix, 10 classes"),
            ("chirp", "fitted curve"),
        ):
            ordbench(
                folder,
                f"run solver=ridge dataset={dataset} tuning=none tracking.experiment={dataset}",
            )
            print(f"| A run's figure: {what} | {figure_seconds(folder, dataset):.3f} |")


if __name__ == "__main__":
    main()
