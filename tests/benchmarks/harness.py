"""The harness's overhead and its speed-up on two cores.

python tests/benchmarks/harness.py [start] [sweep] [lookup] [parallel] [quickstart]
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
from types import SimpleNamespace

TRIVIAL = "run -m solver=median dataset=diabetes tuning=none seed=range(100)"
HEAVY = "run solver=svr tuning=none dataset=friedman1 dataset.n_samples=10000"


def timed(arguments, folder, **env):
    command = [Path(sys.executable).with_name("ordbench"), *arguments.split()]
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, env=os.environ | env, check=True, capture_output=True)
    return time.perf_counter() - start


def start(folder):
    for arguments in ("--help", "run --help"):
        seconds = statistics.median(timed(arguments, folder) for _ in range(9))
        yield f"`ordbench {arguments}`", f"{seconds:.2f} s"


def sweep(folder):
    for repeats in (1, 5):
        command = f"{TRIVIAL} protocol.repeats={repeats} tracking.uri={repeats}/mlflow.db"
        what = f"100 trivial runs of {repeats} split{'s' * (repeats > 1)}"
        yield f"{what}, on a new store", f"{timed(command, folder) / 100:.2f} s a run"
        yield f"{what}, all stored", f"{timed(command, folder):.1f} s"


def lookup(folder):
    from ordbench.tracking.store import Store

    from ordbench.store import schema
    from ordbench.store.location import locate

    timed("run solver=median dataset=diabetes", folder)
    location = locate(folder)
    for size in (10, 10_000):
        grow(location.file, size)
        store = Store(location)
        [*_, run] = store.client.search_runs([store.experiment_id("ordbench")], max_results=5)
        wanted = SimpleNamespace(experiment="ordbench", cell=run.data.tags[schema.CELL_TAG])
        times = []
        for _ in range(50):
            begin = time.perf_counter()
            assert len(store.runs_of(wanted)) == 1
            times.append(time.perf_counter() - begin)
        yield f"Looking up a run among {size:,}", f"{statistics.median(times) * 1e3:.1f} ms"
        again = min(timed("run solver=median dataset=diabetes", folder) for _ in range(3))
        yield f"A whole command for one stored run among {size:,}", f"{again:.1f} s"


def grow(file, size):
    """Copy the first run, with all its tags, params and metrics, under new ids and cells."""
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
            [schema.CELL_TAG, first],
        )


def parallel(folder):
    timed("run solver=median dataset=diabetes", folder)
    command = f"{HEAVY} protocol.repeats=32 fresh=true"
    one, two = (timed(f"{command} execution.workers={n}", folder) for n in (1, 2))
    what = "SVR, 32 splits of 10,000 rows, on 1 worker and on 2"
    yield what, f"{one:.0f} s, {two:.0f} s: {one / two:.2f}x"


def quickstart(folder):
    seconds = timed("run experiment=quickstart", folder, NUMBA_CACHE_DIR=f"{folder}/numba")
    yield (
        "`experiment=quickstart`, with the store's creation and all compilation",
        f"{seconds:.0f} s",
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (start, sweep, lookup, parallel, quickstart)}
    print("| What | Measured |\n|---|---|")
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            for what, measured in parts[name](scratch):
                print(f"| {what} | {measured} |", flush=True)
