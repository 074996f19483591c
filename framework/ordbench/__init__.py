"""Benchmark solvers for ordinal regression and sparse kernel regression."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ordbench.api import run_study
from ordbench.errors import InputError
from ordbench.hookspecs import hookimpl
from ordbench.modelling import fit_model
from ordbench.space import Choice, LinearRange, LogRange, Params, SearchSpace
from ordbench.specs import (
    Dataset,
    DatasetSpec,
    Evaluate,
    Folding,
    MetricSpec,
    Need,
    Predictions,
    Reading,
    Reference,
    SolverSpec,
    SplitterSpec,
    Task,
    TunerSpec,
)

if TYPE_CHECKING:
    from ordbench.modelling.estimator import TunedModel
    from ordbench.protocol.pipeline import FittedPipeline

__all__ = [
    "Choice",
    "Dataset",
    "DatasetSpec",
    "Evaluate",
    "FittedPipeline",
    "Folding",
    "InputError",
    "LinearRange",
    "LogRange",
    "MetricSpec",
    "Need",
    "Params",
    "Predictions",
    "Reading",
    "Reference",
    "SearchSpace",
    "SolverSpec",
    "SplitterSpec",
    "Task",
    "TunedModel",
    "TunerSpec",
    "fit_model",
    "hookimpl",
    "run_study",
]

# Saved models name these, and they load scikit-learn. `_load_pyfunc` is the name that MLflow calls.
_LAZY = {
    "TunedModel": "modelling.estimator",
    "FittedPipeline": "protocol.pipeline",
    "_load_pyfunc": "store.models",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)
