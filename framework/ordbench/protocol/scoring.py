"""Scoring a fitted pipeline, or its stored predictions, on some rows."""

import math
from collections.abc import Sequence
from dataclasses import replace
from time import perf_counter
from typing import Any

import numpy as np

from ordbench.errors import InputError, one_line, unknown
from ordbench.protocol.pipeline import FittedPipeline
from ordbench.protocol.preprocessing import take
from ordbench.protocol.targets import Targets
from ordbench.records import SplitResult
from ordbench.specs import Dataset, MetricSpec, Need, Predictions

LONGEST_ERROR = 200
MOST_REPEATED_ROWS = 5_000_000

# The fields of Predictions that a model gives: y_pred, and where known scores and probabilities.
Outputs = dict[str, Any]


def metrics_for(
    metrics: Sequence[MetricSpec], dataset: Dataset, lead: str | None
) -> list[MetricSpec]:
    """Those that mean something on this data set, led by the one named or else its default."""
    lacks = {Need.GROUPS: dataset.groups is None or not dataset.queries}
    lacks[Need.COSTS] = dataset.costs is None
    usable = {
        m.name: m for m in metrics if dataset.task in m.tasks and not any(map(lacks.get, m.needs))
    }
    defaults = [name for name, metric in usable.items() if dataset.task in metric.default_for]
    lead = lead or dataset.metric or next(iter([*defaults, *usable]), "")
    if lead not in usable:
        raise unknown(f"tuning.metric for this {dataset.task} data set:", lead, usable)
    return sorted(
        usable.values(), key=lambda metric: (metric.name != lead, metric.name not in defaults)
    )


def model_outputs(
    metrics: Sequence[MetricSpec], targets: Targets, estimator: Any, X: Any
) -> Outputs:
    """The outputs that cost another pass over the rows, if a metric reads them."""
    needs = {need for metric in metrics for need in metric.needs}
    ways = {Need.SCORES: targets.scores, Need.PROBABILITIES: targets.probabilities}
    outputs = {str(need): way(estimator, X) for need, way in ways.items() if need in needs}
    return {name: values for name, values in outputs.items() if values is not None}


def predict(
    pipeline: FittedPipeline, metrics: Sequence[MetricSpec], dataset: Dataset, rows: np.ndarray
) -> tuple[Outputs, float]:
    """The outputs for these rows, and the seconds of the estimator's own `predict`."""
    X = pipeline.preprocessor.transform(take(dataset.X, rows))
    start = perf_counter()
    y_pred = pipeline.targets.predict(pipeline.estimator, X)
    seconds = perf_counter() - start
    others = model_outputs(metrics, pipeline.targets, pipeline.estimator, X)
    return {"y_pred": y_pred, **others}, seconds


def gather(dataset: Dataset, rows: np.ndarray, outputs: Outputs, truth: bool = True) -> Predictions:
    """What a metric is given, read-only so that no metric can change what the next one sees."""
    n_classes = None if dataset.classes is None else len(dataset.classes)
    y = dataset.truth if truth and dataset.truth is not None else dataset.y
    arrays = {
        "y_true": np.asarray(y)[rows].astype(np.int64 if n_classes else np.float64),
        **outputs,
    }
    for name in ("groups", "weights", "costs"):
        if (values := getattr(dataset, name)) is not None:
            arrays[name] = np.array(values) if name == "costs" else np.asarray(values)[rows]
    for array in arrays.values():
        array.flags.writeable = False
    return Predictions(n_classes=n_classes, **arrays)


def value_of(metric: MetricSpec, given: Predictions) -> float:
    """NaN where it is undefined. A metric that reads no weights gets counts as repeated rows."""
    if (weights := given.weights) is not None and not metric.weighted:
        if (weights % 1).any() or weights.sum() > MOST_REPEATED_ROWS:
            raise InputError(f"{metric.name} reads no weights: see `weighted` in MetricSpec")
        by_row = {
            k: v for k, v in vars(given).items() if isinstance(v, np.ndarray) and k != "costs"
        }
        repeated = {name: rows.repeat(weights.astype(int), axis=0) for name, rows in by_row.items()}
        given = replace(given, **repeated | {"weights": None})  # type: ignore[arg-type]
    value = metric.score(given)
    return float(value) if value is not None and math.isfinite(value) else math.nan


def score(result: SplitResult, metrics: Sequence[MetricSpec], given: Predictions) -> SplitResult:
    """The result with these metrics' values. Those of other metrics stand."""
    names = {metric.name for metric in metrics}
    values = {name: value for name, value in result.metrics.items() if name not in names}
    errors = {}
    for metric in metrics:
        if Need.PROBABILITIES in metric.needs and given.probabilities is None:
            continue
        try:
            values[metric.name] = value_of(metric, given)
        except Exception as error:  # A plugin's metric must not cost the fit or the other scores.
            errors[metric.name] = f"the metric raised {one_line(error)}"[:LONGEST_ERROR]
    return replace(result, metrics=values, metric_errors=errors)
