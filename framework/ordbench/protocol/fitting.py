"""From training rows to a fitted pipeline: preprocess, tune, fit."""

import contextlib
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from time import perf_counter, process_time
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from ordbench.protocol.diagnostics import diagnosed, plain
from ordbench.protocol.estimators import estimator_for_split
from ordbench.protocol.pipeline import FittedPipeline
from ordbench.protocol.recipe import Recipe, Training
from ordbench.protocol.tuning import tune
from ordbench.protocol.validation import Lanes
from ordbench.records import SplitResult, Status
from ordbench.space import Params
from ordbench.specs import Dataset

WARM_UP_ROWS = 40

_warmed_up: set[tuple[Any, ...]] = set()


@dataclass(frozen=True, eq=False)
class Fit:
    """`result` has all but the scores. `rows` are in the order in which the estimator got them."""

    pipeline: FittedPipeline
    result: SplitResult
    rows: np.ndarray
    dropped: list[str]  # the candidates that raised
    params: Params  # what tuning chose


def fit(
    recipe: Recipe,
    dataset: Dataset,
    rows: np.ndarray,
    seed: int,
    lanes: Lanes | None = None,
    final: Params | None = None,
) -> Fit:
    """The fit's time covers the estimator's own `fit`. `final` parameters follow the search."""
    estimator = estimator_for_split(recipe.solver, recipe.params, dataset, seed)
    train = Training(recipe, dataset, estimator, rows)
    warm_up(recipe, dataset, estimator, train)
    measures: dict[str, float] = {}
    with _timed(measures, "tune_seconds"):
        tuned = tune(recipe, dataset, estimator, rows, seed, train.width, lanes)
    model = train.estimator({**(final or {}), **tuned.params})
    with warnings.catch_warnings(record=True) as caught, _timed(measures, "fit_seconds"):
        warnings.simplefilter("always", UserWarning)
        model.fit(train.X, train.y, **train.extras)
    measures |= {"tune_fits": tuned.fits, "tune_failures": len(tuned.dropped)}
    measures["tune_seconds"] *= bool(tuned.fits)

    result = SplitResult(
        0, Status.FINISHED, "", len(rows), 0, {}, measures, plain(tuned.params), tuned.edges
    )
    said = {str(w.message).strip().partition("\n")[0][:300]: w.category for w in caught}
    if loose := [text for text, kind in said.items() if issubclass(kind, ConvergenceWarning)]:
        result = replace(result, converged=False, message=loose[0])
    others = [
        text for text, kind in said.items() if issubclass(kind, UserWarning) and text not in loose
    ]
    classes = None if dataset.classes is None else list(dataset.classes)
    pipeline = FittedPipeline(
        train.preprocessor, train.targets_of(model), model, classes, dataset.reading
    )
    return Fit(
        pipeline,
        diagnosed(replace(result, warnings=others[:3]), pipeline),
        train.rows,
        tuned.dropped,
        tuned.params,
    )


@contextlib.contextmanager
def _timed(measures: dict[str, float], name: str) -> Iterator[None]:
    start, cpu_start = perf_counter(), process_time()
    yield
    measures[name] = seconds = perf_counter() - start
    for total, part in (
        ("train_seconds", seconds),
        ("train_cpu_seconds", process_time() - cpu_start),
    ):
        measures[total] = measures.get(total, 0) + part


def warm_up(recipe: Recipe, dataset: Dataset, estimator: Any, train: Training) -> None:
    """Spend lazy imports and compilation on a tiny fit, once a process for each code path."""
    switches = [item for item in estimator.get_params().items() if isinstance(item[1], str | bool)]
    key = (
        type(estimator),
        type(train.X),
        getattr(train.X, "dtype", None),
        train.y.dtype,
        *switches,
    )
    if key in _warmed_up:
        return
    _warmed_up.add(key)
    spread = np.linspace(0, len(train.y) - 1, min(WARM_UP_ROWS, len(train.y))).astype(np.intp)
    rows = train.rows[np.argsort(train.y, kind="stable")[spread]]
    # A solver may refuse so few rows. A real fault shows again in the real fit.
    with contextlib.suppress(Exception), warnings.catch_warnings(action="ignore"):
        few = Training(recipe, dataset, estimator, rows)
        few.estimator({}).fit(few.X, few.y, **few.extras).predict(few.X)
