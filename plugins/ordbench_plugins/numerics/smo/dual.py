"""The dual problem that the four models share.

Each (row, threshold) pair has a variable s = sign * alpha, and beta sums them by row:

    min 1/2 beta' K beta - target' s     s.t.  0 <= alpha <= bound,
    the sum of s over threshold k = total + mu[k] - mu[k + 1]

mu >= 0 belongs to the explicit order constraints, and is zero at both ends. With f = K beta the
gradient is v = f[row] - target. Hyperplanes have target = sign and total = 0. Spheres, scaled by
2 / (q - 1), have target = margin * sign - K[row, row] and total = -2 / (q - 1).
"""

import math
from dataclasses import dataclass

import numpy as np

from ordbench_plugins.numerics.pairs import Pairs
from ordbench_plugins.numerics.progress import relative_gap
from ordbench_plugins.numerics.smo.loops import Variables

_FLOAT64_ERROR = 2e-16


@dataclass
class Iterate:
    C: float
    s: np.ndarray
    mu: np.ndarray
    f: np.ndarray
    coarse: bool = False  # whether float32 has left errors in f


class Dual:
    """`margin` is None for hyperplanes."""

    def __init__(
        self, pairs: Pairs, diagonal: np.ndarray, explicit: bool, margin: float | None
    ) -> None:
        self.pairs, self.explicit, self.n_rows = pairs, explicit, len(diagonal)
        self.threshold = pairs.threshold
        self.scale, self.total, self.target = 1.0, 0.0, pairs.sign
        self.least_C = 0.0
        if margin is not None:
            self.scale = 2 / pairs.n_thresholds
            self.total = -self.scale
            self.target = margin * pairs.sign - diagonal[pairs.row]
            inside = self._by_threshold(pairs.weight * (pairs.sign < 0))
            self.least_C = float(np.max(np.arange(1, len(inside) + 1) / inside.cumsum()))

    def variables(self, C: float) -> Variables:
        extreme = self._extreme(C)
        lower, upper = np.minimum(extreme, 0.0), np.maximum(extreme, 0.0)
        return Variables(self.pairs.row, self.target, lower, upper, self.pairs.starts)

    def beta(self, s: np.ndarray) -> np.ndarray:
        return np.bincount(self.pairs.row, s, self.n_rows)

    def origin(self, C: float) -> tuple[np.ndarray, np.ndarray]:
        """A feasible (s, mu). A threshold too short of rows borrows from those below it."""
        s, mu = np.zeros(len(self.target)), np.zeros(self.pairs.n_thresholds + 1)
        if self.total:
            room = np.maximum(-self._extreme(C), 0.0)
            for k in reversed(range(self.pairs.n_thresholds)):
                part = slice(*self.pairs.starts[k : k + 2])
                needed, before = mu[k + 1] - self.total, room[part].cumsum() - room[part]
                s[part] = -np.clip(needed - before, 0.0, room[part])
                if k and self.explicit:
                    mu[k] = max(needed - room[part].sum(), 0.0)
        return s, mu

    def interpolates(self, point: Iterate) -> bool:
        """Whether many rows lie on a margin and the loss is below |w|^2, so C matters little."""
        on_margin = np.count_nonzero((point.s != 0) & (point.s != self._extreme(point.C)))
        if self.total or on_margin < self.n_rows / 5:
            return False
        return bool(point.s @ self.target < 2 * point.s @ point.f[self.pairs.row])

    def rescaled(self, point: Iterate, C: float) -> tuple[np.ndarray, np.ndarray]:
        """A feasible (s, mu) for another C, in which variables at a bound mostly stay there."""
        ratio, extreme = C / point.C, self._extreme(C)
        s = np.where(point.s == self._extreme(point.C), extreme, ratio * point.s)
        if self.total:
            # Scaling has multiplied the totals too. Free variables take that back first.
            owed = (1 - ratio) * self.total
            room = np.maximum(extreme, 0.0) - s if owed > 0 else s - np.minimum(extreme, 0.0)
            slack = np.sign(owed) * (point.f[self.pairs.row] - self.target)
            for k in range(self.pairs.n_thresholds):
                first, end = self.pairs.starts[k : k + 2]
                order = first + np.argsort(slack[first:end], kind="stable")
                if room[order].sum() < abs(owed):
                    return self.origin(C)
                before = room[order].cumsum() - room[order]
                s[order] += np.sign(owed) * np.clip(abs(owed) - before, 0.0, room[order])
        return s.clip(np.minimum(extreme, 0.0), np.maximum(extreme, 0.0)), ratio * point.mu

    def certify(
        self, point: Iterate, thresholds: np.ndarray, noise: float
    ) -> tuple[float, float, float]:
        """A factor for the model, its primal value when so stretched, and the relative gap.

        On separable data a slight stretch removes all loss, which a large C would magnify.
        """
        half_norm, slack = point.s @ point.f[self.pairs.row] / 2, self._slack(point, thresholds)
        loss = point.C * self.scale * self.pairs.weight @ np.maximum(slack, 0)
        stretch, primal = 1.0, half_norm - self.total * thresholds.sum() + loss
        worst = slack.max() + 4 * noise
        if not self.total and 0 < worst < 1 and half_norm / (1 - worst) ** 2 < primal:
            stretch, primal = 1 / (1 - worst), half_norm / (1 - worst) ** 2
        return stretch, primal / self.scale, relative_gap(primal, point.s @ self.target - half_norm)

    def undecided(self, point: Iterate, thresholds: np.ndarray, doubt: float) -> np.ndarray:
        """A mask of the rows on which an error of `doubt` in f could change the certificate.

        A variable that is held against its bound adds nothing to the violation or to the gap.
        """
        slack = self._slack(point, thresholds)
        held = np.where(point.s == 0, slack < -doubt, slack > doubt)
        held &= (point.s == 0) | (point.s == self._extreme(point.C))
        held &= slack < slack.max() - doubt  # the largest sets the stretch
        return np.bincount(self.pairs.row, ~held, self.n_rows) > 0

    def _slack(self, point: Iterate, thresholds: np.ndarray) -> np.ndarray:
        f = point.f[self.pairs.row]
        return self.pairs.sign * (thresholds[self.threshold] + self.target - f)

    def _extreme(self, C: float) -> np.ndarray:
        return (C * self.scale) * self.pairs.weight * self.pairs.sign

    def _by_threshold(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.threshold, values, self.pairs.n_thresholds)


def middles(low: np.ndarray, up: np.ndarray, mu: np.ndarray, explicit: bool) -> np.ndarray:
    """The middle of the interval that each threshold may lie in."""
    if explicit:
        low, up = np.maximum.accumulate(low), np.minimum.accumulate(up[::-1])[::-1]
        group = np.cumsum(mu[:-1] <= 0)
        low = low[np.searchsorted(group, group, "right") - 1]
        up = up[np.searchsorted(group, group, "left")]
    if np.isfinite(low - up).all():
        return (low + up) / 2
    low, up = np.where(np.isinf(low), up, low), np.where(np.isinf(up), low, up)
    # In a part of the problem, a threshold may have no variables at all.
    return np.add(low, up, out=np.zeros(len(low)), where=np.isfinite(low)) / 2


def rounding_error(s: np.ndarray, largest: float) -> float:
    """Of f in float64, with kernel values of this size."""
    return _FLOAT64_ERROR * largest * math.sqrt(s @ s)
