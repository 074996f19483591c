"""Proper scoring rules for class probabilities, one column a rank."""

import numpy as np

from ordbench import Predictions
from ordbench_plugins.metrics.weights import mean

# Keeps one confident mistake from making the mean infinite, which MLflow cannot store.
SMALLEST_PROBABILITY = 1e-15


def rps(predictions: Predictions) -> float:
    """The squared error of the cumulative probabilities, summed over the thresholds."""
    assert predictions.probabilities is not None
    forecast = np.cumsum(predictions.probabilities, axis=1, dtype=float)[:, :-1]
    observed = np.less_equal.outer(predictions.y_true, np.arange(forecast.shape[1]))
    return mean(predictions, ((forecast - observed) ** 2).sum(axis=1))


def log_loss(predictions: Predictions) -> float:
    assert predictions.probabilities is not None
    ranks = np.asarray(predictions.y_true, dtype=np.intp)
    of_truth = np.asarray(predictions.probabilities)[np.arange(len(ranks)), ranks]
    return mean(predictions, -np.log(np.maximum(of_truth, SMALLEST_PROBABILITY, dtype=float)))
