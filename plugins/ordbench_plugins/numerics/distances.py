"""Squared Euclidean distances to fixed points, by matrix products."""

from functools import cached_property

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
        if isinstance(points, np.ndarray):
            stacked = np.empty((len(points), points.shape[1] + 2))
            doubled = np.subtract(points, self._origin, out=stacked[:, :-2])
            doubled *= 2 * self._unit
        else:
            doubled = 2 * self._unit * shifted(points, self._origin)
        self._squares = squares = squared_norms(doubled) / 4
        usual = np.sort(squares[::step])[len(squares[::step]) // 2] if len(squares) else 0.0
        self._far = np.flatnonzero(squares > _FAR * max(usual, 0.01))
        if isinstance(points, np.ndarray):
            stacked[:, -2], stacked[:, -1] = -squares, -1.0
            stacked[self._far] = 0.0
            self._right = stacked.T
        else:
            self._right = sparse.csr_array(doubled.T)

    @cached_property
    def _right_in_float32(self) -> np.ndarray:
        return self._right.astype(np.float32)

    def fill_negated(self, X: Rows, out: np.ndarray, largest_term: float = np.inf) -> None:
        """Write -scale |x - p|^2 into `out`, computing in its precision.

        Rows whose terms exceed `largest_term` are computed in float64 in any case. For dense
        rows, a narrower `out` gets the first points alone.
        """
        largest = np.finfo(out.dtype).max ** 0.5
        with np.errstate(over="ignore", invalid="ignore"):
            centred = shifted(X, self._origin) * self._unit
            squares = squared_norms(centred)
            delicate = np.flatnonzero(squares >= largest_term)
            if 2 * len(delicate) > len(out):
                out[:] = self._expand(centred, squares, np.empty(out.shape))
            else:
                self._expand(centred, squares, out)
                if len(delicate):
                    exact = np.empty((len(delicate), out.shape[1]))
                    out[delicate] = self._expand(centred[delicate], squares[delicate], exact)
            out[squares > largest] = -largest
            for far in self._far[self._far < out.shape[1]]:
                point = stored_like(self._points[[far]], self._origin)[0]
                out[:, far] = -squared_norms(shifted(X, point) * self._unit).clip(max=largest)

    def _expand(self, centred: Rows, squares: np.ndarray, out: np.ndarray) -> np.ndarray:
        if isinstance(centred, np.ndarray):
            left = np.empty((len(out), centred.shape[1] + 2), out.dtype)
            left[:, :-2], left[:, -2], left[:, -1] = centred, 1.0, squares
            right = self._right if out.dtype == np.float64 else self._right_in_float32
            multiply_into(left, right[:, : out.shape[1]], out)
        else:
            multiply_into(centred, self._right, out)
            out -= self._squares
            out -= squares[:, None]
        return out
