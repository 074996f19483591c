"""What a fitted model says about itself, as plain values."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from ordbench.protocol.pipeline import FittedPipeline
from ordbench.records import SplitResult

LONGEST_MESSAGE = 500


def said_by(pipeline: FittedPipeline, attribute: str, default: Any = None) -> Any:
    model = pipeline.estimator
    return getattr(model[-1] if isinstance(model, Pipeline) else model, attribute, default)


def diagnosed(result: SplitResult, pipeline: FittedPipeline) -> SplitResult:
    size, n_iter = said_by(pipeline, "model_size_"), said_by(pipeline, "n_iter_")
    if size is None and said_by(pipeline, "support_vectors_") is not None:
        size = len(said_by(pipeline, "support_"))
    values = {"model_size": size, "n_iter": None if n_iter is None else np.sum(n_iter)}
    values |= {name: said_by(pipeline, f"{name}_") for name in ("objective", "gap")}
    measures = {name: plain(value) for name, value in values.items() if _number(value) is not None}
    converged, summary = said_by(pipeline, "converged_"), said_by(pipeline, "summary_")
    return replace(
        result,
        measures=result.measures | measures,
        converged=result.converged if converged is None else bool(converged),
        message=str(summary or result.message)[:LONGEST_MESSAGE],
    )


def trace_of(pipeline: FittedPipeline) -> list[list[float | None]]:
    """Seconds, objective and gap, step by step."""
    trace = said_by(pipeline, "trace_")
    return [] if trace is None else [list(map(_number, step)) for step in trace]


def plain(value: Any) -> Any:
    """A parameter's value in a short form that JSON holds."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple) and len(value) < 20:
        return [plain(item) for item in value]
    if value is None or isinstance(value, int) or _number(value) is not None:
        return value
    return str(getattr(value, "__name__", value))[:200]


def _number(value: Any) -> float | None:
    # Other libraries use these names too: LightGBM's `objective_` is the name of its loss.
    known = isinstance(value, int | float | np.number) and math.isfinite(value)
    return float(value) if known else None
