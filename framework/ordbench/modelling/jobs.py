"""What workers do for a model: fit it on all rows, or fit it on a split and study it there."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import cloudpickle
import numpy as np
from threadpoolctl import threadpool_limits

from ordbench.errors import one_line
from ordbench.protocol.estimators import make_estimator, probability_switches
from ordbench.protocol.fitting import fit
from ordbench.protocol.pipeline import FittedPipeline
from ordbench.protocol.preprocessing import take
from ordbench.protocol.recipe import Recipe
from ordbench.protocol.scoring import gather, predict, score
from ordbench.protocol.splits import Split
from ordbench.records import SplitResult
from ordbench.space import Params
from ordbench.specs import Dataset, Predictions
from ordbench.store.models import pickled, save_model
from ordbench.study.work import Clock, on_the_clock
from ordbench.workers.lanes import Lanes

if TYPE_CHECKING:
    from ordbench.modelling.inspection import Reliance


@dataclass(frozen=True, eq=False)
class Fitted:
    """`params` are what tuning chose, and `remarks` what the user should know of the fit."""

    pipeline: FittedPipeline
    result: SplitResult
    params: Params
    remarks: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class HeldOut:
    """`reliance` is known for the first split. A text in its place says why it is not."""

    result: SplitResult
    given: Predictions
    reliance: Reliance | str | None


@dataclass(frozen=True, eq=False)
class Job:
    """Leaves a Fitted in `answer` if the split has no test rows, and else a HeldOut.

    The former also saves the model, if it has a `folder`, while the others study their splits.
    """

    recipe: Recipe
    split: Split
    threads: int
    lanes: int
    answer: Path
    folder: Path | None

    def __call__(self, dataset: Dataset, clock: Clock) -> None:
        recipe, split = self.recipe, self.split
        make_estimator(recipe.solver, recipe.params)  # Imports are not timed.
        found: Fitted | HeldOut
        with threadpool_limits(self.threads):
            with on_the_clock(clock):
                found = tune_and_fit(recipe, dataset, split.train, split.seed, Lanes(self.lanes))
            if len(split.test):
                found = self._held_out(dataset, found)
            elif self.folder:
                (file := self.answer.with_suffix(".model")).write_bytes(pickled(found.pipeline))
                save_model(file, self.folder)
        self.answer.write_bytes(cloudpickle.dumps(found))

    def _held_out(self, dataset: Dataset, fitted: Fitted) -> HeldOut:
        from ordbench.modelling.inspection import inspect  # slow, and only this worker needs it

        pipeline, metrics, split = fitted.pipeline, self.recipe.metrics, self.split
        given = gather(dataset, split.test, predict(pipeline, metrics, dataset, split.test)[0])
        result = score(replace(fitted.result, n_test=len(split.test)), metrics, given)
        reliance: Reliance | str | None
        try:
            reliance = None if split.index else inspect(pipeline, dataset, metrics[0], split)
        except Exception as error:  # A solver that refuses shuffled rows must not cost the model.
            reliance = one_line(error)
        return HeldOut(result, given, reliance)


def tune_and_fit(
    recipe: Recipe, dataset: Dataset, rows: np.ndarray, seed: int, lanes: Lanes | None = None
) -> Fitted:
    """Probabilities are turned on after the search, which is then a study's, at a study's cost."""
    switches = probability_switches(recipe.solver, recipe.params) if dataset.classes else {}
    final = fit(recipe, dataset, rows, seed, lanes, switches)
    remarks = list(final.result.warnings)
    if final.result.converged is False:
        remarks.append(f"The fit did not converge. {final.result.message}".strip())
    if final.dropped:
        remarks.append(
            f"{len(final.dropped)} of the search's points raised, such as {final.dropped[0]}"
        )
    if dataset.costs is not None and not hasattr(final.pipeline, "predict_proba"):
        remarks.append("The solver gives no probabilities, so it cannot predict by expected cost.")
    pipeline = final.pipeline.knowing(take(dataset.X, rows))
    return Fitted(pipeline, final.result, final.params, remarks)
