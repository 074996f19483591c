"""The space in which a kernel measures distance, as plain data that a fitted model can keep."""

from typing import Any, TypedDict

import numpy as np

from ordbench_plugins.numerics.blocks import row_blocks
from ordbench_plugins.numerics.metric.likelihood import Metric, Views

_MOST_KNOTS = 256
_BLOCK_ENTRIES = 2**20
_TAIL_SHARE = 0.005


class Features(TypedDict):
    """How to make two views of each feature: its standard score, and that of its quantile."""

    origin: np.ndarray
    fences: tuple[np.ndarray, np.ndarray]
    mean: np.ndarray
    spread: np.ndarray
    knots: list[tuple[np.ndarray, np.ndarray]]


class Space(TypedDict):
    """The views, and the fields of the `Metric` that is applied to them."""

    features: Features
    metric: dict[str, Any]


def describe(X: np.ndarray, weight: np.ndarray) -> Features:
    """Values far beyond the bulk of their column are moved to a fence, so none sets its scale."""
    ordered, tail = np.sort(X, axis=0), min(1 + int(_TAIL_SHARE * len(X)), (len(X) - 1) // 2)
    origin = ordered[len(X) // 2].astype(np.float64)
    first, low, high, last = ordered[[0, tail, -1 - tail, -1]] - origin
    reach = np.where(high > low, high - low, last - first)
    fences = low - reach, high + reach
    shifted = (X - origin).clip(*fences)
    mean, spread = _moments(shifted, weight)
    knots = [_quantile_knots(column, weight) for column in shifted.T]
    return {"origin": origin, "fences": fences, "mean": mean, "spread": spread, "knots": knots}


def views(features: Features, X: np.ndarray) -> Views:
    shifted = (X - features["origin"]).clip(*features["fences"])
    columns = zip(shifted.T, features["knots"], strict=True)
    quantiles = np.column_stack([np.interp(column, *knots) for column, knots in columns])
    return (shifted - features["mean"]) / features["spread"], quantiles


def embed(space: Space, X: np.ndarray) -> np.ndarray:
    metric, points = Metric(**space["metric"]), np.empty(X.shape)
    for block in row_blocks(len(X), X.shape[1], _BLOCK_ENTRIES):
        points[block] = metric(*views(space["features"], X[block]))
    return points


def plain_space(X: np.ndarray, weight: np.ndarray, warp: float = 0.0) -> Space:
    """Every feature on equal terms, with a total variance of about one."""
    d = X.shape[1]
    metric = Metric(np.full(d, warp), np.full(d, d**-0.5), None)
    return {"features": describe(X, weight), "metric": vars(metric)}


def _moments(values: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A constant column gets an infinite spread, so that it never counts."""
    mean = np.average(values, axis=0, weights=weight)
    spread = np.sqrt(np.average((values - mean) ** 2, axis=0, weights=weight))
    return mean, np.where(np.ptp(values, axis=0) > 0, spread, np.inf)


def _quantile_knots(column: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    values, place = np.unique(column, return_inverse=True)
    mass = np.bincount(place, weight)
    middles = mass.cumsum() - mass / 2
    mean, spread = _moments(middles, mass)
    kept = np.unique(np.linspace(0, len(values) - 1, _MOST_KNOTS).round().astype(int))
    return values[kept], (middles[kept] - mean) / spread
