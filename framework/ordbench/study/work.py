"""What a worker does for one split: fit or rescore it, and fill its parcel."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from ordbench.protocol.diagnostics import trace_of
from ordbench.protocol.estimators import estimator_for_split, make_estimator
from ordbench.protocol.fitting import fit, warm_up
from ordbench.protocol.preprocessing import take
from ordbench.protocol.recipe import Recipe, Training
from ordbench.protocol.scoring import Outputs, gather, predict, score
from ordbench.protocol.sketch import sketch_fit
from ordbench.protocol.splits import Split
from ordbench.records import SplitResult, Status
from ordbench.specs import Dataset, Need, Predictions
from ordbench.store.models import pickled
from ordbench.study.outbox import Parcel
from ordbench.workers import machine
from ordbench.workers.lanes import Lanes

Clock = Callable[[bool], None]


@dataclass(frozen=True, eq=False)
class Work:
    """It travels without its data set, which a worker keeps from one call to the next.

    `result` is what is known of the split. If that has finished, it stands but for its scores,
    which come from the parcel's predictions if it has any.
    """

    recipe: Recipe
    split: Split
    result: SplitResult
    parcel: Parcel
    scorers: dict[str, str]
    save_model: bool
    threads: int
    lanes: int

    def __call__(self, dataset: Dataset, clock: Clock) -> None:
        trace: list[Any] = []
        if outputs := self._stored_outputs():
            result = score(
                self.result, self.recipe.metrics, gather(dataset, self.split.test, outputs)
            )
        else:
            make_estimator(self.recipe.solver, self.recipe.params)  # Imports are not timed.
            machine.reset_peak_memory()
            result, trace, peak = self._fit(dataset, clock)
            if self.result.status != Status.FINISHED:
                # What stays is the interpreter's and the libraries', whichever solver ran before.
                needed = max(peak - machine.release_memory(), 0)
                result.measures["peak_memory_mb"] = round(needed / 1e6, 1)
        self.parcel.seal(replace(result, scorers=self.result.scorers | self.scorers), trace)

    def _fit(self, dataset: Dataset, clock: Clock) -> tuple[SplitResult, list[Any], int]:
        split, recipe, result = self.split, self.recipe, self.result
        lanes = Lanes(self.lanes)
        with threadpool_limits(self.threads), on_the_clock(clock):
            fitted = fit(recipe, dataset, split.train, split.seed, lanes)
            outputs, seconds = predict(fitted.pipeline, recipe.metrics, dataset, split.test)
            peak = machine.peak_memory() + lanes.memory
            if result.status != Status.FINISHED:
                places: Any = {
                    name: getattr(result, name) for name in ("index", "partition", "n_test")
                }
                result = replace(fitted.result, **places)
                result.measures["predict_seconds"] = seconds
                for name in ("tune_seconds", "train_seconds"):
                    result.measures[name] += lanes.seconds
                result.measures["train_cpu_seconds"] += lanes.cpu_seconds
            given = gather(dataset, split.test, outputs)
            result = score(result, recipe.metrics, given)
        for line in fitted.result.warnings:
            print("warning:", line)
        for line in fitted.dropped:
            print("dropped from the search:", line)
        _table(given, split).to_parquet(self.parcel["parquet"], index=False)
        if self.save_model:
            pipeline = fitted.pipeline.knowing(take(dataset.X, split.train))
            self.parcel["model"].write_bytes(pickled(pipeline))
        if split.index:
            return result, [], peak
        self.parcel["sketch"].write_text(json.dumps(sketch_fit(dataset, fitted, given)))
        trace = [] if result.traced else trace_of(fitted.pipeline)
        return (
            replace(result, traced=bool(result.traced or trace or recipe.params.get("trace"))),
            trace,
            peak,
        )

    def _stored_outputs(self) -> Outputs | None:
        """None if there are none, or they are damaged, or lack what a metric reads."""
        try:
            table = pd.read_parquet(self.parcel["parquet"])
            outputs = {"y_pred": table["y_pred"].to_numpy()}
            if any(Need.SCORES in metric.needs for metric in self.recipe.metrics):
                outputs["scores"] = table["score"].to_numpy()
            if (probabilities := table.filter(regex="^p_").to_numpy()).size:
                outputs["probabilities"] = probabilities
            return outputs if np.array_equal(table["row"], self.split.test) else None
        except (OSError, ValueError, KeyError):
            return None


def rehearse(recipe: Recipe, split: Split, dataset: Dataset, clock: Clock) -> None:
    estimator = estimator_for_split(recipe.solver, recipe.params, dataset, split.seed)
    with on_the_clock(clock):
        warm_up(recipe, dataset, estimator, Training(recipe, dataset, estimator, split.train))


@contextmanager
def on_the_clock(clock: Clock) -> Iterator[None]:
    """Run the clock, but for while numba compiles, which it does once for each installation."""
    clock(True)
    if "numba" not in sys.modules:
        yield
    else:
        from numba.core import event

        class Pause(event.Listener):
            depth = 0

            def on_start(self, _: Any) -> None:
                self.depth += 1
                if self.depth == 1:
                    clock(False)

            def on_end(self, _: Any) -> None:
                self.depth -= 1
                if self.depth == 0:
                    clock(True)

        with event.install_listener("numba:compile", Pause()):
            yield
    clock(False)


def _table(given: Predictions, split: Split) -> pd.DataFrame:
    columns = {"row": split.test.astype(np.int64), "y_true": given.y_true, "y_pred": given.y_pred}
    for name, values in (("score", given.scores), ("weight", given.weights)):
        columns |= {} if values is None else {name: values}
    if given.probabilities is not None:
        columns |= {f"p_{rank}": chances for rank, chances in enumerate(given.probabilities.T)}
    return pd.DataFrame(columns)
