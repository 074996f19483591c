"""Weighing threshold models by their margins f - b_k on held-out rows.

Margins are indexed by row and threshold. The criterion is the all-threshold logistic loss, which
tells models apart on far fewer rows than a count of errors does.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

_WEIGHT_PRIOR = 25.0  # nats for a squared change of the weights
_SHIFT_PRIOR = 0.02
_SCALE_PRIOR = 0.002  # keeps the scale finite where no held-out row is wrong
_LEAST_SHARE = 0.05


class Judge:
    """Held-out rows, whose weights are scaled to the evidence that they hold."""

    def __init__(self, ranks: np.ndarray, weight: np.ndarray, n_classes: int) -> None:
        self._sides = np.where(ranks[:, None] > np.arange(n_classes - 1), 1.0, -1.0)
        # Uneven weights count as fewer rows, and one row's thresholds as fewer than they are.
        evidence = weight.sum() / (weight @ weight) if len(weight) else 1.0
        self._weight = evidence * weight / np.sqrt(np.ptp(ranks) or 1 if len(ranks) else 1)

    def loss(self, odds: np.ndarray) -> float:
        signed = self._sides * odds
        # logaddexp, at a fifth of its time
        losses = np.log1p(np.exp(-np.abs(signed))) - np.minimum(signed, 0)
        return float((self._weight @ losses).sum())

    def calibrate(self, margins: np.ndarray) -> tuple[float, float]:
        """The factor that turns these margins into log odds, and the loss with it."""
        signed, scale = self._sides * margins, 0.0
        for _ in range(30):  # Newton's method, which from zero rises without overshooting
            wrong = expit(-scale * signed)
            slope = self._weight @ (wrong * signed).sum(axis=1) + 2 * _SCALE_PRIOR * (1 - scale)
            bend = self._weight @ (wrong * (1 - wrong) * signed**2).sum(axis=1) + 2 * _SCALE_PRIOR
            scale = max(scale + slope / bend, 1e-3)
            if slope / bend < 1e-3 * scale:
                break
        return scale, self.loss(scale * margins)

    def stack(
        self, odds: np.ndarray, prior: np.ndarray, *, shifted: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """Weights for the models' log odds, drawn towards `prior`, and a shift for each threshold.

        A model that earns only a small share gets none, since it would cost as much as any other.
        """
        weights, shift = self._fit(odds, prior, np.ones(len(odds), dtype=bool), shifted)
        kept = weights > min(_LEAST_SHARE * weights.sum(), 0.99 * weights.max())
        if not kept.any():  # nothing predicts, and the weights must not all vanish
            return 1e-3 * prior, shift
        if (weights[~kept] > 0).any():
            weights, shift = self._fit(odds, prior, kept, shifted)
        return weights, shift

    def _fit(
        self, odds: np.ndarray, prior: np.ndarray, kept: np.ndarray, shifted: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        count, n_cuts = len(odds), self._sides.shape[1]
        flat = odds.reshape(count, -1)
        centre = np.concatenate([prior, np.zeros(n_cuts)])
        pull = np.repeat([_WEIGHT_PRIOR, _SHIFT_PRIOR], [count, n_cuts])
        unit = self._weight.sum() + 1

        def loss(x: np.ndarray) -> tuple[float, np.ndarray]:
            stacked = (x[:count] @ flat).reshape(-1, n_cuts) + x[count:]
            by_odds = -self._weight[:, None] * self._sides * expit(-self._sides * stacked)
            slope = np.concatenate([flat @ by_odds.ravel(), by_odds.sum(axis=0)])
            value = self.loss(stacked) + pull @ (x - centre) ** 2
            return value / unit, (slope + 2 * pull * (x - centre)) / unit

        bounds = [(0, None if keep else 0) for keep in kept]
        x = minimize(
            loss, centre, jac=True, bounds=bounds + [(None, None) if shifted else (0, 0)] * n_cuts
        ).x
        return x[:count], x[count:]


def project(margins: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """One number a row, which lies among `thresholds` as zero lies among the row's margins.

    For margins f - b_k and the thresholds b_k that is f. It also joins parts of a model that
    have thresholds of their own.
    """
    rank, last = (margins > 0).sum(axis=1), len(thresholds) - 1
    falling, rows = -np.sort(-margins, axis=1), np.arange(len(margins))
    below, above = np.maximum(rank - 1, 0), np.minimum(rank, last)
    past, width = falling[rows, below], falling[rows, below] - falling[rows, above]
    stretch = np.divide(
        thresholds[above] - thresholds[below], width, out=np.ones(len(rows)), where=width > 0
    )
    return thresholds[below] + stretch * past
