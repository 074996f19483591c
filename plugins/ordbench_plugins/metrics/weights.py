"""Row weights in metrics. A whole number counts as that many copies of the row."""

import numpy as np

from ordbench import Predictions


def row_weights(predictions: Predictions) -> np.ndarray:
    if predictions.weights is None:
        return np.ones(len(predictions.y_true))
    return np.asarray(predictions.weights, dtype=float)


def mean(predictions: Predictions, values: np.ndarray) -> float:
    """The weighted mean of a value for each row, or NaN if no row has weight."""
    weights = row_weights(predictions)
    return float(weights @ values / weights.sum()) if weights.any() else np.nan


def variance(predictions: Predictions, values: np.ndarray) -> float:
    """Exactly zero if the rows with weight agree, so that callers can test for that."""
    centred = np.subtract(values, values[row_weights(predictions).argmax()], dtype=float)
    return mean(predictions, (centred - mean(predictions, centred)) ** 2)
