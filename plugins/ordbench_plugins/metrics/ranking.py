"""How well scores order the rows of each query.

Rows with equal scores are treated alike, so the order of a file earns nothing. A query with no
row above the lowest class has no right order, and is left out of the mean. A row takes up as many
positions as its weight.
"""

from typing import NamedTuple

import numpy as np

from ordbench import Predictions
from ordbench_plugins.metrics.weights import row_weights


class _Ties(NamedTuple):
    """The runs of rows with equal scores, sorted by query and then by falling score."""

    query: np.ndarray
    length: np.ndarray  # the positions that it takes up
    gain: np.ndarray  # summed over them

    def running(self, values: np.ndarray) -> np.ndarray:
        """The sum from the start of each query up to and including each tie."""
        total = np.cumsum(values)
        return total - (total - values)[np.searchsorted(self.query, self.query)]


def _ties(predictions: Predictions, scores: np.ndarray | None, gain: np.ndarray) -> _Ties:
    assert predictions.groups is not None and scores is not None
    weights = row_weights(predictions)
    kept = weights > 0
    query = np.unique(np.asarray(predictions.groups)[kept], return_inverse=True)[1]
    scores, gain, weights = np.asarray(scores, dtype=float)[kept], gain[kept], weights[kept]
    # Small weights would squeeze a whole query into its first position.
    weights /= np.minimum(np.bincount(query, weights) / np.bincount(query), 1)[query]
    order = np.lexsort((-scores, query))
    query, scores, gain, weights = query[order], scores[order], gain[order], weights[order]
    starts = (np.diff(query, prepend=-1) != 0) | (scores != np.roll(scores, 1))
    tie = np.cumsum(starts) - 1
    return _Ties(query[starts], np.bincount(tie, weights), np.bincount(tie, weights * gain))


def _mean_ratio(achieved: np.ndarray, possible: np.ndarray) -> float:
    judged = possible > 0
    return float(np.mean(achieved[judged] / possible[judged])) if judged.any() else np.nan


def _dcg(ties: _Ties, k: int) -> np.ndarray:
    places = np.arange(k + 1)
    discounts_so_far = np.concatenate([[0.0], np.cumsum(1 / np.log2(places[1:] + 1))])
    end = ties.running(ties.length)
    before, after = np.interp([end - ties.length, end], places, discounts_so_far)
    return np.bincount(ties.query, ties.gain / ties.length * (after - before))


def ndcg(predictions: Predictions, k: int) -> float:
    gain = 2 ** np.asarray(predictions.y_true, dtype=float) - 1
    achieved = _dcg(_ties(predictions, predictions.scores, gain), k)
    return _mean_ratio(achieved, _dcg(_ties(predictions, gain, gain), k))


def mean_average_precision(predictions: Predictions) -> float:
    ties = _ties(predictions, predictions.scores, np.asarray(predictions.y_true) > 0)
    precision = ties.running(ties.gain) / ties.running(ties.length)
    achieved = np.bincount(ties.query, ties.gain * precision)
    return _mean_ratio(achieved, np.bincount(ties.query, ties.gain))
