"""Time `ordbench report` on a few real runs, against a bare script, and on stores of 5,000 runs.

The large stores hold copies of one real run, with other names and scores. Give shapes such as
50x100 as arguments, or none for the small study alone.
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

BARE = """
import pandas as pd
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_validate
X, y = load_diabetes(return_X_y=True)
print(pd.DataFrame(cross_validate(Ridge(), X, y)).describe())
"""
STUDY = """run -m solver=ridge,svr,median dataset=diabetes,gaussian_mixture protocol.train_size=100
tuning=none"""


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
    model = next(run for run in store.runs("ordbench") if run.key.params["solver"] == "svr")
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
        bare, small = (
            min(seconds(folder, *command) for _ in range(2))
            for command in (["-c", BARE], ["-m", "ordbench", "report"])
        )
        print("| What | Seconds |\n|---|--:|")
        print(f"| A bare pandas and scikit-learn script | {bare:.1f} |")
        print(f"| Report on 3 solvers x 2 data sets | {small:.1f} ({small / bare:.1f}x) |")
        for shape in shapes:
            solvers, datasets = map(int, shape.split("x"))
            multiply(folder, shape, solvers, datasets)
            large = seconds(folder, "-m", "ordbench", "report", "--experiment", shape)
            print(f"| Report on {solvers} solvers x {datasets} data sets | {large:.1f} |")


if __name__ == "__main__":
    main(sys.argv[1:])
