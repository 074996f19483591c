"""The losses, as sums of hinges."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True)
class Loss:
    """The sum of cost[i] * max(0, margin[h, i] - sign[h, i] * f[i]) over hinges h and rows i."""

    sign: np.ndarray
    margin: np.ndarray
    cost: np.ndarray

    @classmethod
    def tube(cls, y: np.ndarray, epsilon: float | np.ndarray, cost: np.ndarray) -> Loss:
        sign = np.outer([1.0, -1.0], np.ones(len(y)))
        return cls(sign, sign * y - epsilon, cost)

    @classmethod
    def hinge(cls, side: np.ndarray, cost: np.ndarray) -> Loss:
        return cls(side[None, :], np.ones((1, len(side))), cost)

    @cached_property
    def levels(self) -> np.ndarray:
        """The values of f at which the hinges bend."""
        return self.sign * self.margin

    @property
    def bends(self) -> np.ndarray:
        """For each row, the least and the greatest f that cost nothing."""
        low = np.where(self.sign > 0, self.margin, -np.inf).max(axis=0)
        return np.array([low, np.where(self.sign < 0, -self.margin, np.inf).min(axis=0)])

    @property
    def centre(self) -> np.ndarray:
        """Multipliers inside their bounds, as much upwards as downwards: u = 0 for a tube."""
        half = np.broadcast_to(self.cost / 2, self.sign.shape)
        up, down = half[self.sign > 0].sum(), half[self.sign < 0].sum()
        return half * min(up, down) / np.where(self.sign > 0, up, down)

    def __call__(self, f: np.ndarray) -> float:
        return float(np.maximum(self.margin - self.sign * f, 0.0).sum(axis=0) @ self.cost)

    def clipped(self, low: float, high: float) -> Loss:
        """A loss that bends within these bounds, and there differs from this one by a constant."""
        return Loss(self.sign, self.sign * self.levels.clip(low, high), self.cost)

    def rescaled(self, centre: float, scale: float) -> Loss:
        """The loss of (f - centre) / scale, in units of `scale`."""
        return Loss(self.sign, (self.margin - self.sign * centre) / scale, self.cost)

    def multipliers(self, u: np.ndarray) -> np.ndarray:
        """The hinges' feasible multipliers whose signed sum over each row is nearest to `u`."""
        return np.minimum(np.maximum(self.sign * u, 0.0), self.cost)

    def pull(self, multipliers: np.ndarray) -> np.ndarray:
        """The dual variable u of each row."""
        return (self.sign * multipliers.reshape(self.sign.shape)).sum(axis=0)
