"""Squared Euclidean distances to fixed points, by matrix products."""

import numpy as np
from scipy import sparse

from ordbench_plugins.numerics.rows import (
    Rows,
    median_row,
    multiply_into,
    shifted,
    squared_norms,
    stored_like,
)

_ORIGIN_ROWS = 32
_FAR = 1e4  # times the usual squared distance from the origin


class SquaredDistances:
    """|x - p|^2 = |x|^2 - 2 x . p + |p|^2, whose terms cancel unless the origin is near.

    So the origin is a median of the points, which no wild one can move, and the distances to the
    wild ones are computed directly.
    """

    @np.errstate(over="ignore")
    def __init__(self, points: Rows, scale: float) -> None:
        self._points, self._unit = points, scale**0.5
        step = points.shape[0] // _ORIGIN_ROWS + 1
        self._origin = median_row(points[::step])
        centred = self._unit * shifted(points, self._origin)
        self._squares = squares = squared_norms(centred)
        usual = np.sort(squares[::step])[len(squares[::step]) // 2] if len(squares) else 0.0
        self._far = np.flatnonzero(squares > _FAR * max(usual, 0.01))
        if isinstance(centred, np.ndarray):
            self._right = np.empty((points.shape[1] + 2, len(squares)))
            np.multiply(centred.T, 2, out=self._right[:-2])
            self._right[-2], self._right[-1] = -squares, -1.0
            self._right[:, self._far] = 0.0
        else:
            self._right = sparse.csr_array(2 * centred.T)

    def fill_negated(self, X: Rows, out: np.ndarray) -> None:
        """Write -scale |x - p|^2 into `out`, computing in its precision."""
        largest = np.finfo(out.dtype).max ** 0.5
        with np.errstate(over="ignore", invalid="ignore"):
            centred = shifted(X, self._origin) * self._unit
            squares = squared_norms(centred)
            if isinstance(X, np.ndarray):
                left = np.empty((len(X), X.shape[1] + 2), out.dtype)
                left[:, :-2], left[:, -2], left[:, -1] = centred, 1.0, squares
                multiply_into(left, self._right.astype(out.dtype, copy=False), out)
            else:
                multiply_into(centred, self._right, out)
                out -= self._squares
                out -= squares[:, None]
            out[squares > largest] = -largest
            for far in self._far:
                point = stored_like(self._points[[far]], self._origin)[0]
                out[:, far] = -squared_norms(shifted(X, point) * self._unit).clip(max=largest)
