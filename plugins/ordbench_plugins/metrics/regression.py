"""Errors on the target's own scale, which for an ordinal target is its ranks."""

import numpy as np

from ordbench import Predictions
from ordbench_plugins.metrics.weights import mean, variance


def errors(predictions: Predictions) -> np.ndarray:
    # In floats, because unsigned ranks would wrap around.
    return np.subtract(predictions.y_true, predictions.y_pred, dtype=float)


def mae(predictions: Predictions) -> float:
    return mean(predictions, np.abs(errors(predictions)))


def rmse(predictions: Predictions) -> float:
    return mean(predictions, errors(predictions) ** 2) ** 0.5


def r2(predictions: Predictions) -> float:
    spread = variance(predictions, predictions.y_true)
    return 1 - rmse(predictions) ** 2 / spread if spread > 0 else np.nan
