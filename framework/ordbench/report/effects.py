"""How large the difference between two solvers is, and how likely it is to matter."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import scipy

from ordbench.report.significance import (
    ALPHA,
    cautious,
    corrected_error,
    differences_of,
    sign_flip_cdf,
)

DEFAULT_MARGIN = 0.01
POSTERIOR_DRAWS = 10_000
PRIOR_STRENGTH = 0.5  # of the one made-up data set on which the two are equal


class Effect(NamedTuple):
    """The first solver's lead, in the metric's units and as a share of the second's score.

    The chances are that it is better by more than the margin, within it, and worse by more.
    """

    lead: float
    low: float
    high: float
    confidence: float
    relative_lead: float
    p_better: float
    p_equal: float
    p_worse: float


def over_splits(
    first: np.ndarray, second: np.ndarray, test_to_train: float, margin: float
) -> Effect:
    """From the losses on one data set, by Corani and Benavoli's correlated t-test.

    The interval is as cautious as the test that decides.
    """
    leads, freedom = differences_of(second, first), len(first) - 1
    lead, error = leads.mean(), float(corrected_error(leads, test_to_train))
    size = (abs(first.mean()) + abs(second.mean())) / 2
    if freedom and not leads.any():
        return Effect(0, 0, 0, 1 - ALPHA, 0, 0, 1, 0)
    reach = float(corrected_error(leads, cautious(test_to_train)))
    reach *= scipy.special.stdtrit(freedom, 1 - ALPHA / 2)
    worse, not_better = scipy.special.stdtr(
        freedom, (np.array([-margin, margin]) * size - lead) / error
    )
    chances = 1 - not_better, not_better - worse, worse
    relative = float(_shares(lead, second.mean()))
    return Effect(lead, lead - reach, lead + reach, 1 - ALPHA, relative, *chances)


def over_datasets(first: np.ndarray, second: np.ndarray, margin: float) -> Effect:
    """From mean losses, by Hodges and Lehmann's estimate and the Bayesian signed-rank test."""
    leads = differences_of(second, first)
    averages = _pair_averages(leads)
    cdf = sign_flip_cdf(np.arange(1, len(leads) + 1))
    # Under six data sets even the whole range has less than the confidence wanted.
    cut = max(int(np.searchsorted(cdf, ALPHA / 2, side="right")) - 1, 0)
    return Effect(
        *(np.median(averages), averages[cut], averages[-1 - cut]),
        min(1 - ALPHA, 1 - 2 * cdf[cut]),
        np.median(_shares(leads, second)),
        *bayesian_signed_rank(_shares(leads, (np.abs(first) + np.abs(second)) / 2), margin),
    )


def bayesian_signed_rank(leads: np.ndarray, margin: float) -> tuple[float, float, float]:
    """Benavoli and others' chances that a lead, a draw or a loss is the likeliest outcome."""
    values = np.r_[0.0, leads]
    sums = values[:, None] + values
    weights = _posterior_weights(len(leads))
    better, worse = (
        ((weights @ np.heaviside(side * sums - 2 * margin, 0.5)) * weights).sum(axis=1)
        for side in (1, -1)
    )
    likeliest = np.argmax([better, 1 - better - worse, worse], axis=0)
    lead, draw, loss = np.bincount(likeliest, minlength=3) / len(weights)
    return lead, draw, loss


@lru_cache(maxsize=4)
def _posterior_weights(datasets: int) -> np.ndarray:
    # Fewer draws for many data sets, whose cost is quadratic.
    draws = min(POSTERIOR_DRAWS, max(2000, math.ceil(1e7 / (datasets + 1) ** 2)))
    return np.random.default_rng(0).dirichlet([PRIOR_STRENGTH, *[1] * datasets], draws)


def _shares(leads: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """A lead over a score of zero is infinite."""
    with np.errstate(all="ignore"):
        return np.where(leads == 0, 0.0, leads / np.abs(scores))


def _pair_averages(values: np.ndarray) -> np.ndarray:
    rows, columns = np.triu_indices(len(values))
    return np.sort(values[rows] + values[columns]) / 2
