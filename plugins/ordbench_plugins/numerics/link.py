"""Class probabilities for a threshold model, through a cumulative logistic link.

    P(y <= k | f) = sigmoid(g(b_k) - g(f))

g is increasing and piecewise linear, with its knots at the thresholds b_k. So the link's cut
points g(b_k) are free, and yet the median class is always the one that the thresholds give.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from ordbench_plugins.numerics.typical import unit_weights

_PRIOR = 0.25  # pulls each log-parameter towards zero, so that no class becomes impossible


def positions(projection: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """How far each projection has come through each class's interval: n x q, with open ends."""
    knots = np.sort(thresholds)
    past = projection[:, None] - knots
    width = np.diff(knots)
    inner = np.divide(past[:, :-1], width, out=(past[:, :-1] > 0) * 1.0, where=width > 0)
    return np.column_stack(
        [np.minimum(past[:, 0], 0), inner.clip(0, 1), np.maximum(past[:, -1], 0)]
    )


def _cut_points(rises: np.ndarray) -> np.ndarray:
    return np.concatenate([[-np.inf, 0.0], rises[1:-1].cumsum(), [np.inf]])


def probabilities(position: np.ndarray, rises: np.ndarray) -> np.ndarray:
    """`rises` holds g's slopes at the two ends and its rise across each interval between."""
    return np.diff(expit(_cut_points(rises) - (position @ rises)[:, None]), axis=1)


def fit_link(position: np.ndarray, ranks: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Maximise the likelihood of held-out rows."""
    n_classes = position.shape[1]
    weight = unit_weights(weight)

    def loss(logs: np.ndarray) -> tuple[float, np.ndarray]:
        rises = np.exp(logs)
        cuts, latent = _cut_points(rises), position @ rises
        top, bottom = cuts[ranks + 1] - latent, cuts[ranks] - latent
        # sigmoid(top) - sigmoid(bottom) as a product, which cannot cancel
        width = np.diff(cuts)
        log_p = np.log1p(-np.exp(-width))[ranks] - np.logaddexp(0, -top) - np.logaddexp(0, bottom)
        by_top, by_bottom = weight * expit(-top), -weight * expit(bottom)
        by_cut = np.bincount(ranks + 1, by_top, n_classes + 1)
        by_cut += np.bincount(ranks, by_bottom, n_classes + 1)
        slope = -(by_top + by_bottom) @ position
        slope[1:-1] += by_cut[::-1].cumsum()[::-1][2:-1]
        slope += np.bincount(ranks, weight, n_classes) * np.exp(-width) / -np.expm1(-width)
        return _PRIOR * logs @ logs - weight @ log_p, 2 * _PRIOR * logs - slope * rises

    bounds = [(-12.0, 12.0)] * n_classes
    return np.exp(minimize(loss, np.zeros(n_classes), jac=True, bounds=bounds).x)
