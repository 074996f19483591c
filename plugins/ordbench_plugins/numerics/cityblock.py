"""L1 distances to fixed points."""

import numpy as np
from sklearn.metrics.pairwise import manhattan_distances

from ordbench_plugins.numerics.compiled import compiled
from ordbench_plugins.numerics.rows import Rows, median_row


class CityblockDistances:
    def __init__(self, points: Rows, scale: float) -> None:
        self._points, self._scale = points, scale
        if isinstance(points, np.ndarray):
            # Centred, so that float32 keeps the differences next to a large offset.
            self._origin = median_row(points[:: len(points) // 32 + 1])
            self._right = np.ascontiguousarray((scale * (points - self._origin)).T)

    def fill_negated(self, X: Rows, out: np.ndarray) -> None:
        """Write -scale |x - p|_1 into `out`, computing in its precision."""
        if isinstance(X, np.ndarray):
            largest = np.finfo(out.dtype).max ** 0.5
            left, right = (
                np.ascontiguousarray(side.clip(-largest, largest), out.dtype)
                for side in (self._scale * (X - self._origin), self._right)
            )
            _fill_negated(left, right, out)
        else:
            out[:] = -self._scale * manhattan_distances(X, self._points)


@compiled
def _fill_negated(left: np.ndarray, right: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(left)):
        total = out[i]
        total[:] = 0
        for feature in range(len(right)):
            value, values = left[i, feature], right[feature]
            for j in range(len(total)):
                total[j] -= abs(value - values[j])
