"""The built-in metrics, and the ordinal ones as scorers for scikit-learn."""

from ordbench import MetricSpec, hookimpl
from ordbench_plugins.metrics.scorers import SCORERS, OrdinalScorer
from ordbench_plugins.metrics.specs import SPECS

__all__ = ["SCORERS", "OrdinalScorer"]


@hookimpl
def ordbench_metrics() -> list[MetricSpec]:
    return list(SPECS)
