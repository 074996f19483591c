"""Time `ordbench report` on large stores: copies of one real run, with other names and scores.

python tests/benchmarks/report.py [SOLVERSxDATASETS ...]
"""

import subprocess
import sys
import tempfile
import time
import uuid
from dataclasses import replace
from pathlib import Path

import numpy as np

from ordbench.store import schema, tables
from ordbench.store.location import locate
from ordbench.store.store import Store

STUDY = "run solver=svr dataset=diabetes protocol.train_size=100 tuning=none"


def seconds(folder, *arguments):
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def varied(run, solver, dataset, rng):
    def scaled(values):
        return {name: value * rng.uniform(0.9, 1.1) for name, value in values.items()}

    return replace(
        run,
        key=replace(run.key, params=run.key.params | {"solver": solver, "dataset": dataset}),
        data=replace(run.data, source=dataset, features_digest=dataset),
        command=f"ordbench run solver={solver} dataset={dataset}",
    ).with_splits(
        replace(split, metrics=scaled(split.metrics), measures=scaled(split.measures))
        for split in run.finished
    )


def multiply(folder, experiment, solvers, datasets):
    store, rng = Store(locate(folder)), np.random.default_rng(0)
    [model] = store.runs("ordbench")
    with tables.editing(store.location.file) as pen:
        number = pen.create_experiment(experiment)
        for index in range(solvers * datasets):
            run = varied(model, f"solver_{index % solvers}", f"set_{index // solvers}", rng)
            tags = schema.to_tags(replace(run, created=index))
            stored = schema.StoredRun(uuid.uuid4().hex, index, "FINISHED", "", run.key.params, tags)
            pen.add_run(number, stored, index)


def main(shapes):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        seconds(folder, "-m", "ordbench", *STUDY.split())
        print("| Solvers x data sets | Seconds | With `--against` |\n|---|--:|--:|")
        for shape in shapes:
            solvers, datasets = map(int, shape.split("x"))
            multiply(folder, shape, solvers, datasets)
            command = "-m", "ordbench", "report", "--experiment", shape
            times = [seconds(folder, *command, *more) for more in ([], ["--against", "solver_0"])]
            print(f"| {solvers} x {datasets} | {times[0]:.1f} | {times[1]:.1f} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or ["50x100", "500x10"])
