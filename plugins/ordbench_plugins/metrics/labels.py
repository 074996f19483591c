"""Metrics of predicted classes. Tuning calls them often, so they skip scikit-learn's validation."""

import numpy as np

from ordbench import Predictions
from ordbench_plugins.metrics.regression import errors
from ordbench_plugins.metrics.weights import mean, row_weights, variance


def _class_means(predictions: Predictions, values: np.ndarray) -> np.ndarray:
    """The mean of `values` in each class that the truth holds."""
    ranks, weights = np.asarray(predictions.y_true, dtype=np.intp), row_weights(predictions)
    totals = np.bincount(ranks, weights)
    present = totals > 0
    if not present.any():
        return np.array([np.nan])
    return np.bincount(ranks, weights * values)[present] / totals[present]


def _sensitivities(predictions: Predictions) -> np.ndarray:
    return _class_means(predictions, errors(predictions) == 0)


def _joint_shares(predictions: Predictions) -> np.ndarray | None:
    """The share of the weight at each (true, predicted) rank. None if either is constant."""
    ranks = np.array([predictions.y_true, predictions.y_pred], dtype=np.intp)
    table = np.zeros(ranks.max(axis=1) + 1)
    np.add.at(table, tuple(ranks), row_weights(predictions))
    varies = min(table.any(axis=0).sum(), table.any(axis=1).sum()) > 1
    return table / table.sum() if varies else None


def _below_less_above(shares: np.ndarray) -> np.ndarray:
    """Along the first axis, what lies below each rank less what lies above it."""
    return 2 * shares.cumsum(axis=0) - shares - shares.sum(axis=0)


def mze(predictions: Predictions) -> float:
    return mean(predictions, errors(predictions) != 0)


def off_by_one(predictions: Predictions) -> float:
    return mean(predictions, np.abs(errors(predictions)) <= 1)


def amae(predictions: Predictions) -> float:
    return float(_class_means(predictions, np.abs(errors(predictions))).mean())


def mmae(predictions: Predictions) -> float:
    return float(_class_means(predictions, np.abs(errors(predictions))).max())


def min_sensitivity(predictions: Predictions) -> float:
    return float(_sensitivities(predictions).min())


def gmean_sensitivity(predictions: Predictions) -> float:
    sensitivities = _sensitivities(predictions)
    return float(np.prod(sensitivities ** (1 / len(sensitivities))))


def cost(predictions: Predictions) -> float:
    if predictions.costs is None:
        return np.nan
    truth, predicted = np.array([predictions.y_true, predictions.y_pred], dtype=np.intp)
    return mean(predictions, np.asarray(predictions.costs, dtype=float)[truth, predicted])


def qwk(predictions: Predictions) -> float:
    """One minus the squared error over that of pairing truths and predictions at random."""
    by_chance = mean(predictions, errors(predictions)) ** 2
    by_chance += variance(predictions, predictions.y_true)
    by_chance += variance(predictions, predictions.y_pred)
    return 1 - mean(predictions, errors(predictions) ** 2) / by_chance if by_chance > 0 else np.nan


def spearman(predictions: Predictions) -> float:
    if (shares := _joint_shares(predictions)) is None:
        return np.nan
    true, predicted = shares.sum(axis=1), shares.sum(axis=0)
    a, b = _below_less_above(true), _below_less_above(predicted)  # the midranks, centred
    return float(a @ shares @ b / np.sqrt((true @ a**2) * (predicted @ b**2)))


def kendall(predictions: Predictions) -> float:
    if (shares := _joint_shares(predictions)) is None:
        return np.nan
    agreement = np.sum(shares.T * _below_less_above(_below_less_above(shares).T))
    untied = [margin @ (1 - margin) for margin in (shares.sum(axis=0), shares.sum(axis=1))]
    return float(agreement / np.sqrt(np.prod(untied)))
