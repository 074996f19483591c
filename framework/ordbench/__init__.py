"""Benchmark solvers for ordinal regression and sparse kernel regression."""

from ordbench.api import run_study
from ordbench.errors import InputError
from ordbench.hookspecs import hookimpl
from ordbench.specs import (
    Choice,
    Dataset,
    DatasetSpec,
    LogRange,
    MetricSpec,
    Need,
    Predictions,
    Reading,
    Reference,
    SolverSpec,
    Task,
)

__all__ = [
    "Choice",
    "Dataset",
    "DatasetSpec",
    "InputError",
    "LogRange",
    "MetricSpec",
    "Need",
    "Predictions",
    "Reading",
    "Reference",
    "SolverSpec",
    "Task",
    "hookimpl",
    "run_study",
]
