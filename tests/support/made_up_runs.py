"""Records with chosen scores, for testing reports without fitting."""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd

from ordbench.records import DataFacts, MetricFacts, RunKey, RunRecord, SplitResult, Status
from ordbench.report.choice import Choice
from ordbench.report.content import Report
from ordbench.report.document import Image

_clock = itertools.count(1)


def made_up_run(
    solver,
    dataset,
    mae,
    *,
    params=None,
    planned=None,
    status="finished",
    cause="",
    converged=True,
    data=None,
    n_train=100,
    measures=None,
    scores=None,
    facts=None,
    split=None,
    **fields,
):
    """`mae` has a value for each finished split, as do `scores`, where higher is better.

    With a `status` such as "failed", the split after those has it. `facts` are fields of the
    data's facts, and `split` those of every split.
    """
    params = {"solver": solver, "dataset": dataset, "seed": "0", "tuning": "auto"} | (params or {})
    scores, time = scores or {}, next(_clock)
    measures = {"fit_seconds": 1.0, "model_size": 10} | (measures or {})
    seconds = measures["fit_seconds"] + measures.get("tune_seconds", 0)
    measures = {"train_seconds": seconds, "train_cpu_seconds": seconds} | measures
    splits = [
        SplitResult(
            *(index, Status.FINISHED, str(index), n_train, 25),
            metrics={"mae": float(value)} | {k: float(v[index]) for k, v in scores.items()},
            measures={name: value for name, value in measures.items() if value is not None},
            **{"converged": converged} | (split or {}),
        )
        for index, value in enumerate(mae)
    ]
    if status in ("failed", "timeout", "memory"):
        splits.append(SplitResult(len(mae), Status(status), "", n_train, 25, message=cause))
    partition = f"{params['seed']}-{n_train}"
    usual = {
        "experiment": "trial",
        "key": RunKey(params, "dataset.path" if "dataset.path" in params else None),
        "name": f"{solver} on {dataset}",
        "basis": {},
        "data": replace(
            DataFacts("ordinal", data or dataset, partition, dataset, n_train + 25, 3),
            **facts or {},
        ),
        "metrics": {"mae": MetricFacts(False)} | dict.fromkeys(scores, MetricFacts(True)),
        "planned": planned or len(mae),
        "created": time,
        "asked": time,
        "id": f"{time:032x}",
    }
    return RunRecord(**usual | fields).with_splits(splits)


def grid_of_runs(solvers, datasets, splits=5):
    """Each solver is worse and faster than the one before it, on every data set."""
    noise = np.random.default_rng(0)
    return [
        made_up_run(
            solver,
            dataset,
            1 + 0.3 * row + 0.1 * column + noise.normal(0, 0.02, splits),
            measures={"fit_seconds": 2.0 ** -(column % 9), "model_size": 50 + 20 * (column % 3)},
        )
        for row, dataset in enumerate(datasets)
        for column, solver in enumerate(solvers)
    ]


def report_of(runs, metric=None, **choice):
    return Report(runs, Choice(metric, **choice))


def undrawn(plot):
    """In place of `Plot.drawn`, which is most of a small report's time."""
    return Image(plot.name, plot.caption, 7.2, b"png", b"pdf")


class NoDetails:
    def trace(self, run_id):
        return pd.DataFrame(columns=["seconds", "gap"])

    def sketch(self, run_id):
        return None
