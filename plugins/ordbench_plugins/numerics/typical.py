"""What is typical of training data, measured so that no single row or weight decides it."""

import numpy as np

from ordbench_plugins.numerics.rows import (
    Rows,
    column_variances,
    entries_per_row,
    median_row,
    row_hashes,
    shifted,
    squared_norms,
)

_SAMPLE_ENTRIES = 2**19
_FEWEST_SAMPLED = 1000
_WILD_RATIO = 10.0
_MOST_WILD_WEIGHTS = 4


def sample_rows(X: Rows, weight: np.ndarray) -> np.ndarray:
    """Some distinct rows with weight, chosen by their values and not by their order or weight."""
    most = max(_SAMPLE_ENTRIES // entries_per_row(X), _FEWEST_SAMPLED)
    hashes, share = row_hashes(X), 2 * most / len(weight)
    while True:  # the least hashes, without sorting them all
        rows = np.flatnonzero((hashes <= share * 2.0**64) & (weight > 0))
        first = np.unique(hashes[rows], return_index=True)[1]
        if len(first) >= most or share >= 1:
            return rows[first[:most]]
        share *= 16


def is_wild(X: Rows) -> np.ndarray:
    """Which rows lie several times as far from the median as nine tenths of the rows do."""
    with np.errstate(over="ignore"):
        squares = squared_norms(shifted(X, median_row(X)))
    usual = np.sort(squares)[int(0.9 * (len(squares) - 1))]
    return squares > _WILD_RATIO * usual if usual > 0 else np.zeros(len(squares), dtype=bool)


def typical_variances(sample: Rows) -> np.ndarray:
    """Each column's variance over the rows that are not wild."""
    return variances(sample[np.flatnonzero(~is_wild(sample))])


def variances(X: Rows) -> np.ndarray:
    return column_variances(X, np.ones(X.shape[0]), median_row(X))


def robust_gamma(X: Rows, weight: np.ndarray) -> float:
    """One over the total variance of the distinct rows, the wild ones left out."""
    return _inverse_total(typical_variances(X[sample_rows(X, weight)]))


def scale_gamma(X: Rows, weight: np.ndarray) -> float:
    """One over the total variance of the features: 1 / d on standardised data."""
    origin = median_row(X[np.flatnonzero(weight)[:_FEWEST_SAMPLED]])
    return _inverse_total(column_variances(X, weight, origin))


def _inverse_total(by_column: np.ndarray) -> float:
    total = float(by_column.sum())
    # Rounded, so that the order of the rows cannot change the model.
    return float(f"{1 / total:.12g}") if total > 0 else 1.0


def tamed_weights(weight: np.ndarray) -> np.ndarray:
    """The weights, with the few that dwarf all others cut down to ten times the next."""
    positive = np.sort(weight[weight > 0])
    if not len(positive):
        return weight
    usual = positive[max(len(positive) - 1 - _MOST_WILD_WEIGHTS, (len(positive) - 1) // 2)]
    return np.minimum(weight, _WILD_RATIO * usual)


def unit_weights(weight: np.ndarray) -> np.ndarray:
    """`tamed_weights` in the unit in which those above zero have a mean of one."""
    tamed = tamed_weights(weight)
    return tamed / tamed[tamed > 0].mean() if tamed.any() else tamed
