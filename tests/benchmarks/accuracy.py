"""The solvers with nothing to tune against default CatBoost, tuned LightGBM and tuned SVOR.

python tests/benchmarks/accuracy.py run --tables FOLDER [--half development] [--sets ...]
python tests/benchmarks/accuracy.py table [--half held-out]
python tests/benchmarks/accuracy.py boosting --tables FOLDER --sets ...
python tests/benchmarks/accuracy.py growth

FOLDER holds the tables that docs/benchmarks/accuracy.md lists, and a folder for each set of ORCA's.
Each split's result is appended to --cache, and is never computed again.
"""

import argparse
import json
import re
import time
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from measuring import first_split, header, peak_gigabytes, row
from threadpoolctl import threadpool_limits

from ordbench.protocol.fitting import fit
from ordbench.protocol.preprocessing import take
from ordbench.protocol.recipe import Recipe, Tuning
from ordbench.protocol.scoring import gather, predict
from ordbench.protocol.splits import Splitting
from ordbench.registry import discover
from ordbench_plugins.solvers import AdaptiveSVOR, OrdinalBoost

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
    *(Case(name, 10) for name in ("pyrimidines", "machine_cpu", "boston", "esl")),
    *(table(name, 10) for name in ("auto_risk", "wisconsin", "affairs", "auto")),
    *(Case(name, 5) for name in ("era", "lev", "swd", "abalone", "wine_red")),
    table("stock", 5),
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


def splitting(case):
    return Splitting(discover().splitters["auto"], {"repeats": case.splits, **case.protocol})


def measure(case, dataset, solver, index):
    """One split as a study runs it. The seconds are the processor's, for tuning and fitting."""
    registry = discover()
    metrics = [registry.metrics["amae" if case.balanced else "mae"]]
    params = {"class_weight": "balanced"} if case.balanced else {}
    tuning = Tuning(registry.tuners["auto"])
    recipe = Recipe(registry.solvers[solver], params, metrics, splitting(case), tuning)
    split = recipe.splitting.splits(dataset, seed=0)[index]
    fitted = fit(recipe, dataset, split.train, split.seed)
    outputs, _ = predict(fitted.pipeline, metrics, dataset, split.test)
    return {
        "error": metrics[0].score(gather(dataset, split.test, outputs)),
        "seconds": fitted.result.measures["train_cpu_seconds"],
        "rows": len(split.train),
        "summary": fitted.result.message,
    }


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


def geometric_mean(values):
    return float(np.exp(np.log(values).mean()))


def show(arguments):
    results = pd.DataFrame(cached(arguments.cache))
    for suite in arguments.suites:
        sets = [case.name for own, case, _ in chosen(arguments) if own == suite]
        rows = results[results.suite == suite]
        errors, seconds = (
            rows.pivot_table(value, "set", "solver").reindex(sets).dropna(how="all")
            for value in ("error", "seconds")
        )
        solvers = [solver for solver in SUITES[suite][1] if solver in errors]
        rivals = [solver for solver in solvers if solver not in OURS]
        lead = [f"`{solvers[0]}` to the best rival"] * bool(rivals)
        header("Set", "Rows", "Splits", *(f"`{solver}`" for solver in solvers), *lead)
        for name, cells in errors[solvers].iterrows():
            own = rows[rows.set == name]
            marked = name + " †" * (name in HELD_OUT)
            texts = ["" if np.isnan(cell) else f"{cell:.3f}" for cell in cells]
            if rivals:
                texts.append(difference(own, solvers[0], cells[rivals].idxmin()))
            row(marked, f"{own.rows.max():,}", own.split.nunique(), *texts)
        if suite == "balanced":
            row("Mean", "", "", *errors[solvers].mean().round(3))
        if suite == "tables" and set(RIVALS) <= set(errors):
            summarise(errors, seconds)


def difference(results, solver, rival):
    """As a share of the rival's error, with the standard error over the splits."""
    errors = results.pivot_table("error", "split", "solver")
    if not errors[rival].any():
        return ""
    shares = (errors[solver] - errors[rival]) / errors[rival].mean()
    return f"{shares.mean():+.1%}" + f" ± {shares.sem():.1%}" * (len(shares) > 1)


def summarise(errors, seconds):
    best, held_out = errors[list(RIVALS)].min(axis=1), errors.index.isin(HELD_OUT)
    ours = [solver for solver in OURS if solver in errors]
    header("Ratios", *(f"`{solver}`" for solver in ours))
    for label, part in (("all", ~held_out | held_out), ("development", ~held_out), ("†", held_out)):
        ratios = errors[ours][part].div(errors.catboost[part], axis=0)
        row(f"MAE to `catboost`, {label}", *ratios.apply(geometric_mean).round(3))
    ratios = errors[ours].div(best, axis=0)
    row("MAE to the better rival", *ratios.apply(geometric_mean).round(3))
    row("at worst", *(f"{ratios[s].max():.3f} ({ratios[s].idxmax()})" for s in ours))
    row("Sets over 1.01", *(f"{(ratios[s] > 1.01).sum()} of {ratios[s].count()}" for s in ours))
    ratios = seconds[ours].div(seconds.lightgbm, axis=0)
    row("Processor time to `lightgbm`", *ratios.apply(geometric_mean).round(2))
    row("at worst", *(f"{ratios[s].max():.2f} ({ratios[s].idxmax()})" for s in ours))


def time_boosting(arguments):
    """OrdinalBoost against LightGBM's regression with as many trees of the same size."""
    header("Set", "Trees", "`OrdinalBoost`, s", "`LGBMRegressor`, s", "Ratio")
    for _, case, _ in (each for each in chosen(arguments) if each[0] == "tables"):
        dataset = case.load(arguments.tables)
        train = splitting(case).splits(dataset, seed=0)[0].train
        X, y = take(dataset.X, train), dataset.y[train]
        with threadpool_limits(1):
            OrdinalBoost(5).fit(X[:: len(y) // 40], y[:: len(y) // 40])
            ours, model = processor_time(OrdinalBoost().fit, X, y)
            names = ("learning_rate", "num_leaves", "min_child_samples")
            shared = {name: model.boosters_[0].params[name] for name in names}
            rival = LGBMRegressor(n_estimators=model.model_size_, n_jobs=1, verbose=-1, **shared)
            theirs, _ = processor_time(rival.fit, X, y)
        row(
            case.name,
            f"{model.model_size_:,}",
            f"{ours:.2f}",
            f"{theirs:.2f}",
            f"{ours / theirs:.2f}",
        )


def growth(_):
    """AdaptiveSVOR on ever more of diamonds, on either side of each change of method."""
    X, y, X_test, y_test = first_split("diamonds", train_size=37_758)
    order = np.random.default_rng(0).permutation(len(y))
    header("Rows", "Most parts", "MAE", "Processor s", "Peak of the process, GB")
    with threadpool_limits(1):
        AdaptiveSVOR().fit(X[order[:600]], y[order[:600]])
        for size in (2000, 4400, 4600, 5900, 6100, 12_000, 24_000, len(y)):
            seconds, model = processor_time(AdaptiveSVOR().fit, X[order[:size]], y[order[:size]])
            parts = max(map(int, re.findall(r"in (\d+) parts", model.summary_)), default=1)
            error = np.abs(model.predict(X_test) - y_test).mean()
            row(f"{size:,}", parts, f"{error:.3f}", f"{seconds:.1f}", f"{peak_gigabytes():.2f}")


def processor_time(action, *arguments):
    start = time.process_time()
    value = action(*arguments)
    return time.process_time() - start, value


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    actions = {"run": run, "table": show, "boosting": time_boosting, "growth": growth}
    parser.add_argument("action", choices=actions)
    parser.add_argument("--tables", type=Path, default=Path())
    parser.add_argument("--cache", type=Path, default=Path("accuracy.jsonl"))
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument("--half", choices=["development", "held-out"])
    parser.add_argument("--sets", nargs="+")
    parser.add_argument("--solvers", nargs="+")
    arguments = parser.parse_args()
    actions[arguments.action](arguments)
