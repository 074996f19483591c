"""Times `dataset=file`, and a model's reading of new rows, against pandas.read_csv."""

import tempfile
import time
from collections import deque
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from ordbench_plugins.datasets import load_file

ROWS = 1_000_000
REPEATS = 2
GRADES = ["low", "medium", "high"]


def cases():
    """Each case's name and table, the keys that we need, and those that pandas needs."""
    rng = np.random.default_rng(0)
    floats = pd.DataFrame(rng.normal(size=(ROWS, 10))).add_prefix("x")
    ranks = rng.integers(1, 6, ROWS)
    short = floats.round(3).assign(y=ranks)
    yield "10 floats at full precision", floats.assign(y=ranks), {}, {}
    yield "10 floats with 3 decimals", short, {}, {}
    yield "10 one-digit integers", (floats.abs() % 9).astype(int).assign(y=ranks), {}, {}
    yield "2 floats, continuous target", floats.iloc[:, :3].round(4), {}, {}
    yield "Semicolons, decimal commas", short, {}, {"sep": ";", "decimal": ","}

    gappy = short.iloc[:, :6].astype(str).mask(rng.random((ROWS, 6)) < 0.02, "NA")
    mixed = gappy.assign(
        city=rng.choice([f"City {number}" for number in range(40)], ROWS),
        plan=rng.choice(["free", "team", "enterprise"], ROWS),
        grade=rng.choice(GRADES, ROWS),
    )
    mixed.insert(0, "id", [f"c{number:07}" for number in range(ROWS)])
    yield "Text ids, features and labels; 2% NA", mixed, {"order": GRADES}, {}


def write(frame, path, sep=",", decimal="."):
    options = csv.WriteOptions(delimiter=sep, quoting_style="none")
    csv.write_csv(pa.Table.from_pandas(frame), path, options)
    path.write_bytes(path.read_bytes().replace(b".", decimal.encode()))


def seconds(read):
    """Elapsed time, and processor time summed over the cores."""
    wall, processor = time.perf_counter(), time.process_time()
    read()
    return time.perf_counter() - wall, time.process_time() - processor


def compared(path, keys, dialect):
    """The cells of one row of the table."""
    reading = load_file(path, **keys).reading
    readers = (
        partial(pd.read_csv, path, **dialect),
        partial(load_file, path, **keys),
        lambda: deque(reading.batches(path), maxlen=0),
    )
    theirs, *ours = np.min([[seconds(read) for read in readers] for _ in range(REPEATS)], axis=0)
    ratios = [f"{times[0]:.2f} s ({times[1] / theirs[1]:.2f})" for times in ours]
    return [f"{path.stat().st_size / 1e6:.0f}", f"{theirs[0]:.2f} s", *ratios]


def main():
    print("| 1,000,000 rows | MB | pandas.read_csv | `dataset=file` | New rows, streamed |")
    print("|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for name, frame, keys, dialect in cases():
            write(frame, path, **dialect)
            print(f"| {name} | {' | '.join(compared(path, keys, dialect))} |", flush=True)


if __name__ == "__main__":
    main()
