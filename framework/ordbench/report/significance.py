"""The statistical tests, on plain arrays.

scipy.stats takes half a second to import, so they stand on scipy.special, loaded on first use.
"""

from __future__ import annotations

import math

import numpy as np
import pandas as pd
import scipy

ALPHA = 0.05
# Beyond this many data sets the normal approximation to the signed-rank statistic is close.
EXACT_WILCOXON_LIMIT = 100
# A deviation this small beside the mean is rounding.
LEAST_SPREAD = 1e-6
MOST_SPLITS_ADVISED = 100
MOST_ADDED_OVERLAP = 0.5


def without_noise(values: np.ndarray) -> np.ndarray:
    """Round to single precision, so that values which differ by summation order alone tie."""
    return values.astype(np.float32).astype(float)


def differences_of(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """With exact zeros where the two tie."""
    return np.where(without_noise(first) == without_noise(second), 0.0, first - second)


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's step-down adjustment of one family of p-values. A NaN stays one, and counts as 1."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1.0)


def corrected_error(differences: np.ndarray, test_to_train: float) -> np.ndarray:
    """Nadeau and Bengio's standard error for each row of paired differences over splits.

    Splits share training rows, so the plain standard error is too small. It is NaN where the
    differences do not vary, since few test rows give that by chance and it proves nothing.
    """
    splits = differences.shape[-1]
    if splits < 2:
        return np.full(differences.shape[:-1], np.nan)
    deviation = differences.std(axis=-1, ddof=1)
    varies = deviation > LEAST_SPREAD * np.abs(differences.mean(axis=-1))
    return np.where(varies, deviation * math.sqrt(1 / splits + test_to_train), np.nan)


def corrected_t_test(
    differences: np.ndarray, test_to_train: float
) -> tuple[np.ndarray, np.ndarray]:
    """The corrected resampled t and its two-sided p for each row."""
    mean = differences.mean(axis=-1)
    t = np.where(mean == 0, 0.0, mean / corrected_error(differences, test_to_train))
    return t, 2 * scipy.special.stdtr(differences.shape[-1] - 1, -np.abs(t))


def cautious(test_to_train: float) -> float:
    """The term for the overlap of splits, in all that decides: doubled, but by no more than a half.

    Nadeau and Bengio leave out that a data set lucky for testing a solver is lucky for training it
    too, so their test calls equal solvers different up to 9% of the time. With few training rows
    among many it is cautious already. docs/benchmarks/reports.md has the rates.
    """
    return test_to_train + min(test_to_train, MOST_ADDED_OVERLAP)


def friedman_test(ranks: np.ndarray) -> tuple[float, float]:
    """Friedman's chi-squared, corrected for ties, and its p. Rows are data sets."""
    centred = ranks - ranks.mean()
    if not centred.any():
        return 0.0, 1.0
    freedom = ranks.shape[1] - 1
    statistic = freedom * (centred.sum(axis=0) ** 2).sum() / (centred**2).sum()
    return float(statistic), float(scipy.special.chdtrc(freedom, statistic))


def sign_flip_cdf(ranks: np.ndarray) -> np.ndarray:
    """At each whole number, the chance that a random subset of the ranks sums to no more."""
    chances = np.zeros(ranks.sum() + 1)
    chances[0] = 1
    for rank in ranks[ranks > 0]:
        chances[rank:] += chances[:-rank].copy()
        chances /= 2
    return chances.cumsum()


def wilcoxon_test(differences: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The signed-rank statistic and two-sided p for each row.

    The p is that of all sign flips, so zeros and tied sizes are treated exactly. Zeros take their
    ranks, which count half to each side.
    """
    rows = np.atleast_2d(without_noise(differences))
    ranks = pd.DataFrame(np.abs(rows)).rank(axis=1).to_numpy()
    signed = np.where(rows == 0, 0, 2 * ranks).astype(int)  # doubled, as tied ranks are halves
    lesser = np.minimum((signed * (rows > 0)).sum(axis=1), (signed * (rows < 0)).sum(axis=1))
    if rows.shape[1] > EXACT_WILCOXON_LIMIT:
        spread = np.sqrt((signed.astype(float) ** 2).sum(axis=1).clip(1)) / 2
        tail = scipy.special.ndtr((lesser + 1 - signed.sum(axis=1) / 2) / spread)
    else:
        tail, patterns = np.empty(len(rows)), pd.DataFrame(np.sort(signed, axis=1))
        for alike in patterns.groupby(list(patterns), sort=False).indices.values():
            tail[alike] = sign_flip_cdf(signed[alike[0]])[lesser[alike]]
    statistic = (lesser + (ranks * (rows == 0)).sum(axis=1)) / 2
    shape = differences.shape[:-1]
    return statistic.reshape(shape), np.minimum(2 * tail, 1).reshape(shape)


def datasets_needed(comparisons: int) -> int:
    """The fewest data sets on which a clean sweep survives Holm's correction."""
    return math.floor(math.log2(2 * comparisons / ALPHA)) + 1


def datasets_to_settle(datasets: int, p: float, comparisons: int) -> int | None:
    """About how many data sets like these would make a difference significant."""
    if p > 0.5:
        return None
    if p <= 2.0 ** (1 - datasets):
        return max(datasets_needed(comparisons), datasets + 1)
    # The normal score grows as the root of the number of data sets.
    growth = (scipy.special.ndtri(ALPHA / comparisons / 2) / scipy.special.ndtri(p / 2)) ** 2
    return max(math.ceil(datasets * growth), datasets_needed(comparisons), datasets + 1)


def splits_to_settle(differences: np.ndarray, test_to_train: float, comparisons: int) -> int | None:
    """About how many splits like these would make a difference significant, if any number would."""
    if not differences.std():
        return None
    counts = np.arange(len(differences) + 1, MOST_SPLITS_ADVISED + 1)
    errors = differences.std(ddof=1) * np.sqrt(1 / counts + cautious(test_to_train))
    t = abs(differences.mean()) / errors
    enough = counts[2 * scipy.special.stdtr(counts - 1, -t) * comparisons < ALPHA]
    return int(enough[0]) if len(enough) else None
