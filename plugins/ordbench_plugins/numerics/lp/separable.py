"""Products with a Gaussian kernel matrix on few features, exact to rounding and linear in the rows.

The kernel is a product of one kernel a feature, and each of those has a low rank. However narrow
it is, the kernel of a single feature also has a banded factor.
"""

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np
from scipy.sparse import csr_array

from ordbench_plugins.numerics.blocks import row_blocks

_RESIDUAL = 1e-14
_MOST_ENTRIES = 30_000_000
_ROWS_A_RANK = 8  # with fewer, the kernel itself is as quick
_BLOCK_ROWS = 512
# Nodes this far apart, in units of 1 / sqrt(gamma), integrate to 1e-14, and so many reach as far.
_SPACING, _BAND = 0.27, 32


class BandedGaussian:
    """exp(-gamma (x - x')^2) as the integral over t of exp(-2 gamma ((x - t)^2 + (x' - t)^2))."""

    rank = _BAND

    def __init__(self, x: np.ndarray, gamma: float) -> None:
        places = (x.astype(np.float64) - np.median(x)) * (math.sqrt(gamma) / _SPACING)
        within, cells = np.modf(places.clip(-1e300, 1e300))
        cells, cell = np.unique(cells, return_inverse=True)
        # No nodes are laid in the gaps between rows.
        first = np.diff(cells, prepend=cells[0]).clip(max=_BAND).cumsum().astype(np.int32)[cell]
        band = np.arange(_BAND, dtype=np.int32)
        values = np.exp(-2 * (_SPACING * (within[:, None] + _BAND // 2 - band)) ** 2)
        values *= math.sqrt(2 * _SPACING / math.sqrt(math.pi))
        starts = np.arange(0, values.size + 1, _BAND, dtype=np.int32)
        self._factor = csr_array((values.ravel(), (first[:, None] + band).ravel(), starts))

    def multiply(self, u: np.ndarray, rows: np.ndarray, centres: np.ndarray) -> np.ndarray:
        """K[centres, rows] @ u."""
        return (self._factor @ (u @ self._factor[rows]))[centres]


class SeparableGaussian:
    """exp(-gamma |x - x'|^2) between the rows of `X`. `rank` is infinite if it is too narrow."""

    def __init__(self, X: np.ndarray, gamma: float) -> None:
        self._factors: list[np.ndarray] = []
        self.rank = 1.0
        room = min(_MOST_ENTRIES // len(X), len(X) // _ROWS_A_RANK)
        for feature in X.T:
            if (factor := _cholesky(feature.astype(np.float64), gamma, room)) is None:
                self._factors, self.rank = [], math.inf
                return
            self._factors.append(factor)
            self.rank *= len(factor)
            room -= len(factor)

    def multiply(self, u: np.ndarray, rows: np.ndarray, centres: np.ndarray) -> np.ndarray:
        """K[centres, rows] @ u."""
        half = len(self._factors) // 2
        left, right = self._factors[:half], self._factors[half:]
        core = sum(
            (_products(left, rows[part]) * u[part]) @ _products(right, rows[part]).T
            for part in row_blocks(len(rows), 1, _BLOCK_ROWS)
        )
        parts = [
            np.einsum(
                "ij,ij->j", _products(left, centres[part]), core @ _products(right, centres[part])
            )
            for part in row_blocks(len(centres), 1, _BLOCK_ROWS)
        ]
        return np.concatenate(parts)


def _products(factors: Sequence[np.ndarray], rows: np.ndarray) -> np.ndarray:
    """Every product of one function from each factor, on these rows."""
    return reduce(
        lambda done, factor: (done[:, None] * factor.take(rows, 1)).reshape(-1, len(rows)),
        factors,
        np.ones((1, len(rows))),
    )


def _cholesky(x: np.ndarray, gamma: float, most: int) -> np.ndarray | None:
    """F with F'F within `_RESIDUAL` of the kernel in every entry, if `most` rows are enough."""
    factor, residual = np.empty((most, len(x))), np.ones(len(x))
    for rank in range(most):
        if residual[pivot := residual.argmax()] <= _RESIDUAL:
            return factor[:rank].copy()
        column = np.exp(-np.minimum(gamma * (x - x[pivot]) ** 2, 40.0))
        factor[rank] = (column - factor[:rank, pivot] @ factor[:rank]) / np.sqrt(residual[pivot])
        residual -= factor[rank] ** 2
    return None
