"""A search space as integer points, inside a box that can widen."""

import math

import numpy as np

from ordbench import Choice, Params, SearchSpace

STEPS = 12
WIDENING_STEPS = 4


class Lattice:
    """A range's `low` is at 0 and its `high` at STEPS. A choice's values are at 0, 1, 2..."""

    def __init__(self, space: SearchSpace) -> None:
        self._space = space
        self.ordered = np.array([not isinstance(axis, Choice) for axis in space.values()])
        self.low = np.zeros(len(space), dtype=np.intp)
        self.high = np.full(len(space), STEPS)
        self._floor, self._ceiling = self.low.copy(), self.high.copy()
        for k, axis in enumerate(space.values()):
            if not isinstance(axis, Choice):
                floor, ceiling = (round(axis.position(end) * STEPS, 6) for end in axis.limits or ())
                self._floor[k], self._ceiling[k] = math.floor(floor), math.ceil(ceiling)
            else:
                self.high[k] = self._ceiling[k] = len(axis.values) - 1

    def params(self, point: np.ndarray) -> Params:
        return {
            name: axis.values[position] if isinstance(axis, Choice) else axis.at(position / STEPS)
            for (name, axis), position in zip(self._space.items(), point.tolist(), strict=True)
        }

    def opening(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """A Latin hypercube, clear of the edges, where fits are dear and seldom good."""
        strata = rng.permuted(np.tile(np.arange(count), (len(self.low), 1)), axis=1).T
        inner = 1 + np.rint(strata * (STEPS - 2) / (count - 1)).astype(np.intp)
        return np.where(self.ordered, inner, strata % (self.high + 1))

    def around(self, best: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """Distinct points of the box, half of them anywhere and half near the best so far."""
        anywhere = rng.integers(self.low, self.high + 1, size=(count, len(best)))
        near = np.where(self.ordered, best + rng.integers(-2, 3, size=anywhere.shape), anywhere)
        near = np.where(rng.random(anywhere.shape) < 0.3, best, near)
        return np.unique(np.clip(np.vstack([anywhere, near]), self.low, self.high), axis=0)

    def widen(self, best: np.ndarray) -> None:
        """Move each edge that the best point is on or next to, as far as the limits allow."""
        self.low = np.maximum(self.low - WIDENING_STEPS * (best <= self.low + 1), self._floor)
        self.high = np.minimum(self.high + WIDENING_STEPS * (best >= self.high - 1), self._ceiling)
