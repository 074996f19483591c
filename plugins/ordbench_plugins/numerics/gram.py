"""The training rows' kernel matrix, as much of it as a memory budget allows."""

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse import issparse

from ordbench_plugins.numerics.blocks import BLOCK_ENTRIES, each_block
from ordbench_plugins.numerics.compiled import compiled
from ordbench_plugins.numerics.kernels import Kernel

Lookup = tuple[np.ndarray, np.ndarray, np.ndarray]
_TALLEST_BLOCK = 192
_SMALL = 512  # rows, of which one product beats many smaller ones


class Gram:
    """K over the given rows of X, which are then numbered from zero. This one keeps nothing."""

    def __init__(self, kernel: Kernel, X: np.ndarray, rows: np.ndarray) -> None:
        self.kernel, self._X, self._rows = kernel, X, rows
        self.diagonal = kernel.checked_diagonal(X, rows)
        self.dtype: np.dtype = np.dtype(np.float64)

    def block(self, rows: np.ndarray, dtype: DTypeLike = np.float64) -> np.ndarray:
        """K[rows][:, rows], computed afresh."""
        chosen = self._rows[rows]
        return self.kernel.columns(self._X, chosen)(self._X[chosen], dtype)

    def lookup(self, rows: np.ndarray) -> Lookup:
        """For distinct rows, (table, i, j) such that K[rows[a], rows[b]] is table[i[a], j[b]]."""
        places = np.arange(len(rows))
        return self.block(rows, self.dtype), places, places

    def times(self, coefficients: np.ndarray) -> np.ndarray:
        """K @ coefficients, at a cost in proportion to the non-zero coefficients."""
        raise NotImplementedError


class LinearGram(Gram):
    """Works on the feature vectors, so that no n x n matrix exists."""

    def __init__(self, kernel: Kernel, X: np.ndarray, rows: np.ndarray) -> None:
        super().__init__(kernel, X, rows)
        self.features = kernel.features(X[rows])

    def block(self, rows: np.ndarray, dtype: DTypeLike = np.float64) -> np.ndarray:
        chosen = self.features[rows]
        products = chosen @ chosen.T.copy()
        return products.toarray() if issparse(products) else products

    def times(self, coefficients: np.ndarray) -> np.ndarray:
        rows = np.flatnonzero(coefficients != 0)
        return self.features @ (coefficients[rows] @ self.features[rows])


class CachedGram(Gram):
    """Computes rows on first use and, when the budget is spent, drops the least recently used."""

    def __init__(
        self, kernel: Kernel, X: np.ndarray, rows: np.ndarray, megabytes: float, dtype: DTypeLike
    ) -> None:
        super().__init__(kernel, X, rows)
        n, self.dtype = len(rows), np.dtype(dtype)
        self._columns = kernel.columns(X, rows)
        affordable = int(megabytes * 2**20) // (self.dtype.itemsize * n)
        self._capacity = min(n, max(affordable, 1))
        self._table = np.empty((self._capacity, n), dtype)
        self._slot_of_row = np.full(n, -1)
        self._row_in_slot = np.full(self._capacity, -1)
        self._last_use = np.zeros(self._capacity, dtype=np.int64)
        self._clock = 0
        if n <= min(_SMALL, self._capacity):
            self._slots(np.arange(n))

    def lookup(self, rows: np.ndarray) -> Lookup:
        # Many working rows never change, so whole rows pay only if they will stay.
        if self._capacity < len(self._rows):
            return super().lookup(rows)
        return self._table, self._slots(rows), rows

    def times(self, coefficients: np.ndarray) -> np.ndarray:
        rows = np.flatnonzero(coefficients != 0)
        if len(rows) > self._capacity:  # use the cached rows before others push them out
            rows = rows[np.argsort(self._slot_of_row[rows] < 0, kind="stable")]
        result = np.zeros(len(coefficients))
        for start in range(0, len(rows), self._capacity):
            part = rows[start : start + self._capacity]
            _add_rows(self._table, self._slots(part), coefficients[part], result)
        return result

    def _slots(self, rows: np.ndarray) -> np.ndarray:
        slots = self._slot_of_row[rows]
        self._clock += 1
        self._last_use[slots[slots >= 0]] = self._clock
        if slots.min() < 0:
            self._load(rows[slots < 0])
        return self._slot_of_row[rows]

    def _load(self, rows: np.ndarray) -> None:
        slots = np.argsort(self._last_use, kind="stable")[: len(rows)]
        dropped = self._row_in_slot[slots]
        self._slot_of_row[dropped[dropped >= 0]] = -1
        self._slot_of_row[rows], self._row_in_slot[slots] = slots, rows
        self._last_use[slots] = self._clock

        def compute(block: slice) -> None:
            points = self._X[self._rows[rows[block]]]
            exact = np.empty((points.shape[0], len(self._rows)))
            self._table[slots[block]] = self._columns.fill(points, exact)

        # Each block reads all training rows, which with many features only a tall one repays.
        n, height = len(self._rows), min(self._X.shape[1], _TALLEST_BLOCK)
        each_block(compute, len(rows), n, max(n * height, BLOCK_ENTRIES))


@compiled
def _add_rows(table: np.ndarray, slots: np.ndarray, factors: np.ndarray, total: np.ndarray) -> None:
    whole = len(slots) // 4 * 4
    for at in range(0, whole, 4):  # four streams keep the memory busy
        a, b = table[slots[at]], table[slots[at + 1]]
        c, d = table[slots[at + 2]], table[slots[at + 3]]
        fa, fb, fc, fd = factors[at], factors[at + 1], factors[at + 2], factors[at + 3]
        for j in range(len(total)):
            total[j] += fa * a[j] + fb * b[j] + fc * c[j] + fd * d[j]
    for at in range(whole, len(slots)):
        a, fa = table[slots[at]], factors[at]
        for j in range(len(total)):
            total[j] += fa * a[j]
