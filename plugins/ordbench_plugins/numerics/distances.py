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
_LARGEST_SQUARE = 1e30  # leaves room in float32


class SquaredDistances:
    """|x - p|^2 = |x|^2 - 2 x . p + |p|^2, whose terms cancel unless the origin is near.

    So the origin is a median of the points, which no wild one can move, and the distances to the
    wild ones are computed directly.
    """

    def __init__(self, points: Rows, scale: float) -> None:
        self._points, self._scale = points, scale
        step = points.shape[0] // _ORIGIN_ROWS + 1
        self._origin = median_row(points[::step])
        centred = shifted(points, self._origin)
        squares = squared_norms(centred)
        usual = np.sort(squares[::step])[len(squares[::step]) // 2] if len(squares) else 0.0
        self._far = np.flatnonzero(squares > _FAR * max(usual, 0.01 / scale))
        self._squares = scale * squares
        if isinstance(centred, np.ndarray):
            self._right = np.empty((points.shape[1] + 2, len(squares)))
            np.multiply(centred.T, 2 * scale, out=self._right[:-2])
            self._right[-2], self._right[-1] = -self._squares, -scale
            self._right[:, self._far] = 0.0
        else:
            self._right = sparse.csr_array(2 * scale * centred.T)

    def fill_negated(self, X: Rows, out: np.ndarray) -> None:
        """Write -scale |x - p|^2 into `out`, computing in its precision."""
        if isinstance(X, np.ndarray):
            left = np.ones((len(X), X.shape[1] + 2), out.dtype)
            centred = np.subtract(X, self._origin, out=left[:, :-2])
            left[:, -1] = np.einsum("ij,ij->i", centred, centred)
            multiply_into(left, self._right.astype(out.dtype, copy=False), out)
        else:
            centred = shifted(X, self._origin)
            multiply_into(centred, self._right, out)
            out -= self._squares
            out -= self._scale * squared_norms(centred)[:, None]
        for far in self._far:
            point = stored_like(self._points[[far]], self._origin)[0]
            squares = self._scale * squared_norms(shifted(X, point))
            out[:, far] = -np.minimum(squares, _LARGEST_SQUARE)
