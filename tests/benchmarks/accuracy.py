"""The solvers with nothing to tune against default CatBoost, tuned LightGBM and tuned SVOR.

python tests/benchmarks/accuracy.py run --tables FOLDER [--half development] [--sets ...]
python tests/benchmarks/accuracy.py table [--half held-out]

FOLDER holds the tables that docs/benchmarks.md lists, with ORCA's partitions in a folder a set.
Each split's result is appended to --cache, and is never computed again.
"""

import argparse
import json
import time
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from ordbench.protocol.evaluate import evaluate_split
from ordbench.protocol.preprocessing import take
from ordbench.protocol.settings import ProtocolSettings, TuningSettings
from ordbench.protocol.splits import make_splits
from ordbench.protocol.trial import Trial
from ordbench.registry import discover

# Fixed before the solvers were designed. These sets decided nothing.
HELD_OUT = {
    *("machine_cpu", "abalone", "computer", "census", "esl", "swd", "mq2008", "fireman"),
    *("ailerons", "wine_white", "stock", "wisconsin", "auto_risk", "balance-scale", "car"),
}
OURS = ("auto_ordinal", "svor_adaptive", "ordinal_boost")
RIVALS = ("catboost", "lightgbm")
ORCA = ("tae", "toy", "balance-scale", "car", "ERA", "winequality-red")


@dataclass(frozen=True)
class Case:
    """`file` is None for a built-in set. A balanced case is scored by AMAE."""

    name: str
    splits: int
    file: str | None = None
    keys: dict = field(default_factory=dict)
    protocol: dict = field(default_factory=dict)
    balanced: bool = False

    def load(self, folder):
        datasets = discover().datasets
        if self.file is None:
            return datasets[self.name].load()
        dataset = datasets["file"].load(path=folder / self.file, **self.keys)
        if self.balanced and dataset.splits:  # one partition holds every row once
            rows = np.concatenate(dataset.splits[0])
            return replace(dataset, X=take(dataset.X, rows), y=dataset.y[rows], splits=None)
        return dataset


def table(name, splits):
    return Case(name, splits, f"{name}.csv.gz", {"task": "ordinal"})


def tocuco(name):
    file = name if name in ORCA else None
    return Case(name, 10, file, protocol={"train_size": 0.7}, balanced=True)


CASES = [
    *(Case(name, 5) for name in ("pyrimidines", "machine_cpu", "boston", "esl")),
    *(table(name, 5) for name in ("auto_risk", "wisconsin", "affairs", "auto")),
    *(Case(name, 3) for name in ("era", "lev", "swd", "abalone", "wine_red")),
    table("stock", 3),
    *(table(name, 1) for name in ("skill", "wine_white", "ailerons", "kinematics")),
    *(Case(name, 1) for name in ("bank", "computer", "california", "census", "ohsumed", "mq2008")),
    table("fireman", 1),
    Case("diamonds", 1, protocol={"train_size": 37_758}),
    Case(
        "flights", 1, "flights.csv.xz", {"bins": 10}, {"train_size": 200_000, "test_size": 20_000}
    ),
]
SUITES = {
    "tables": (CASES, (*OURS, *RIVALS)),
    "orca": ([Case(name, 10, name) for name in ORCA], ("svor_adaptive", "svor_imc")),
    "balanced": (
        [tocuco(name) for name in ("era", "lev", "swd", "car", "balance-scale", "tae")],
        ("auto_ordinal",),
    ),
}


def measure(case, dataset, solver, split):
    registry = discover()
    metric = "amae" if case.balanced else "mae"
    trial = Trial(
        registry.solvers[solver],
        dataset,
        [registry.metrics[metric]],
        {"class_weight": "balanced"} if case.balanced else {},
        ProtocolSettings(repeats=case.splits, **case.protocol),
        TuningSettings(metric=metric),
    )
    split = make_splits(dataset, trial.protocol, seed=0)[split]
    start = time.process_time()
    record, _ = evaluate_split(trial, split)
    seconds = time.process_time() - start
    return {"error": record.metrics[metric], "seconds": seconds, "rows": record.n_train}


def cached(path):
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def chosen(arguments):
    for suite in arguments.suites:
        cases, solvers = SUITES[suite]
        for case in cases:
            half = "held-out" if case.name in HELD_OUT else "development"
            if arguments.half in (None, half) and case.name in (arguments.sets or [case.name]):
                yield suite, case, [s for s in solvers if s in (arguments.solvers or solvers)]


def run(arguments):
    done = {(r["suite"], r["set"], r["solver"], r["split"]) for r in cached(arguments.cache)}
    for suite, case, solvers in chosen(arguments):
        keys = [(suite, case.name, solver, i) for solver in solvers for i in range(case.splits)]
        keys = [key for key in keys if key not in done]
        dataset = case.load(arguments.tables) if keys else None
        for key in keys:
            with threadpool_limits(1):
                result = measure(case, dataset, *key[2:])
            line = dict(zip(("suite", "set", "solver", "split"), key, strict=True)) | result
            with arguments.cache.open("a") as file:
                print(json.dumps(line), file=file)


def show(arguments):
    print(pd.DataFrame(cached(arguments.cache)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["run", "table"])
    parser.add_argument("--tables", type=Path, default=Path())
    parser.add_argument("--cache", type=Path, default=Path("accuracy.jsonl"))
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument("--half", choices=["development", "held-out"])
    parser.add_argument("--sets", nargs="+")
    parser.add_argument("--solvers", nargs="+")
    arguments = parser.parse_args()
    {"run": run, "table": show}[arguments.action](arguments)
