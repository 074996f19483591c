"""The harness's overhead and its speed-up on two cores.

python tests/benchmarks/harness.py [start] [sweep] [private] [parallel] [quickstart]

ORDBENCH_PROGRAM names another installation's `ordbench` to time, such as an earlier release's.
"""

import os
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

TRIVIAL = "run -m solver=median dataset=diabetes tuning=none seed=range(100)"
HEAVY = "run solver=svr tuning=none dataset=friedman1 dataset.n_samples=10000"
BARE = """
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
table = pd.read_csv("small.csv")
cross_val_score(Ridge(), table.iloc[:, :-1], table.iloc[:, -1])
"""


def timed(arguments, folder, **env):
    program = os.environ.get("ORDBENCH_PROGRAM") or Path(sys.executable).with_name("ordbench")
    command = [program, *arguments.split()]
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, env=os.environ | env, check=True, capture_output=True)
    return time.perf_counter() - start


def start(folder):
    """Each command beside a bare script that cross-validates ridge on the same small file."""
    from sklearn.datasets import load_diabetes

    load_diabetes(as_frame=True).frame.to_csv(Path(folder, "small.csv"), index=False)
    run = "run solver=ridge tuning=none dataset=file dataset.path=small.csv dataset.bins=5"
    timed(f"{run} -m solver=ridge,svr,median", folder)
    commands = {
        "A new untuned `ridge` run": f"{run} fresh=true",
        "The same run, already stored": run,
        "`ordbench list`": "list",
        "A report on three runs": "report",
    }
    times = {what: [] for what in ["", *commands]}
    for _ in range(5):
        begin = time.perf_counter()
        subprocess.run([sys.executable, "-c", BARE], cwd=folder, check=True)
        times[""].append(time.perf_counter() - begin)
        for what, command in commands.items():
            times[what].append(timed(command, folder))
    bare = statistics.median(times.pop(""))
    yield "The bare script", f"{bare:.2f} s"
    for what, seconds in times.items():
        yield what, f"{statistics.median(seconds):.2f} s: {statistics.median(seconds) / bare:.2f}x"


def sweep(folder):
    yield "100 trivial runs of 5 splits, on a new store", f"{timed(TRIVIAL, folder):.1f} s"
    yield "The same 100 runs, all stored", f"{timed(TRIVIAL, folder):.1f} s"


def private(folder):
    """What the public interfaces of Hydra and MLflow would cost."""
    from hydra import compose, initialize_config_module

    from ordbench.config.composer import Composer
    from ordbench.registry import discover
    from ordbench.store.location import locate
    from ordbench.store.store import Store

    def seconds(function):
        begin = time.perf_counter()
        function()
        return f"{time.perf_counter() - begin:.2f} s"

    composer, keys = Composer(discover()), ["solver=median", "dataset=diabetes"]
    ours = seconds(lambda: composer.sweep([*keys, "seed=range(20)"], multirun=True))
    with initialize_config_module("ordbench_conf", version_base="1.3"):
        theirs = seconds(lambda: [compose("config", [*keys, f"seed={k}"]) for k in range(20)])
    yield "Composing 20 runs, and with Hydra's public `compose`", f"{ours}, {theirs}"

    timed("run solver=median dataset=diabetes", folder)
    grow((location := locate(folder)).file, 1000)
    store = Store(location)
    client, experiment = store.client, store.experiment_id("ordbench")
    ours, theirs = seconds(store.runs), seconds(lambda: client.search_runs([experiment]))
    yield "Reading 1,000 runs, and with MLflow's client after its import", f"{ours}, {theirs}"
    again = timed("run solver=median dataset=diabetes", folder)
    yield "A whole command for one stored run among those", f"{again:.1f} s"


def grow(file, size):
    """Copy the first run, with all its tags, params and metrics, under new ids and keys."""
    from ordbench.store import schema

    with closing(sqlite3.connect(file)) as db, db:
        [(first, count)] = db.execute(
            "SELECT (SELECT run_uuid FROM runs ORDER BY rowid LIMIT 1), count(*) FROM runs"
        )
        db.execute("CREATE TEMP TABLE ids (id)")
        db.executemany("INSERT INTO ids VALUES (?)", [[f"{i:032x}"] for i in range(count, size)])
        for table in ("runs", "tags", "params", "latest_metrics", "metrics"):
            columns = [row[1] for row in db.execute(f"PRAGMA table_info({table})")]
            values = ", ".join("ids.id" if name == "run_uuid" else f"t.{name}" for name in columns)
            db.execute(
                f"INSERT INTO {table} SELECT {values} FROM ids, {table} t WHERE t.run_uuid = ?",
                [first],
            )
        db.execute(
            "UPDATE tags SET value = run_uuid WHERE key = ? AND run_uuid != ?",
            [schema.KEY_TAG, first],
        )


def parallel(folder):
    timed("run solver=median dataset=diabetes", folder)
    command = f"{HEAVY} protocol.repeats=16 fresh=true"
    one, two = (timed(f"{command} execution.workers={n}", folder) for n in (1, 2))
    what = "SVR, 16 splits of 10,000 rows, on 1 worker and on 2"
    yield what, f"{one:.0f} s, {two:.0f} s: {one / two:.2f}x"


def quickstart(folder):
    seconds = timed(
        "run experiment=quickstart",
        folder,
        NUMBA_CACHE_DIR=f"{folder}/numba",
        XDG_CACHE_HOME=f"{folder}/cache",
    )
    yield (
        "`experiment=quickstart`, the first time: no cache, and all compilation",
        f"{seconds:.1f} s",
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (start, sweep, private, parallel, quickstart)}
    print("| What | Measured |\n|---|---|")
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            for what, measured in parts[name](scratch):
                print(f"| {what} | {measured} |", flush=True)
