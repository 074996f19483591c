"""The kernels of every estimator.

With r = |x - x'|:

    rbf                 exp(-gamma r^2)
    linear              x . x'
    poly                (gamma x . x' + coef0)^degree
    laplacian           exp(-gamma |x - x'|_1)
    matern              smoothness nu in {0.5, 1.5, 2.5}; tends to rbf as nu grows
    perceptron          -r, which is only conditionally positive definite
    normalized_linear   k(x, x') / sqrt(k(x, x) k(x', x')), and so normalized_poly
    precomputed         rows of X are kernel values against the training rows
    a callable          kernel(A, B) -> the len(A) x len(B) matrix
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from ordbench_plugins.numerics.blocks import each_block, row_blocks
from ordbench_plugins.numerics.distances import SquaredDistances
from ordbench_plugins.numerics.rows import (
    Rows,
    entries_per_row,
    multiply_into,
    squared_norms,
    stored_like,
)

_EUCLIDEAN = ("rbf", "matern", "perceptron")
_NORMALIZED = ("normalized_linear", "normalized_poly")
KERNEL_NAMES = (*_EUCLIDEAN, "laplacian", "linear", "poly", *_NORMALIZED, "precomputed")
MATERN_SMOOTHNESS = (0.5, 1.5, 2.5)

# exp(-40) is below float64's resolution next to 1. Smaller values breed slow denormal numbers.
_LEAST_EXPONENT = -40.0
_POINTS_WORTH_COMPILING = 1024
_LARGEST_FLOAT32_TERM = 8.0
_WIDEST_DOUBT = 0.15  # of a margin; beyond it, too many rows would be computed twice
_ENTRIES_WORTH_SCREENING = 2**20
_TALLEST_BLOCK = 256
_SMALLEST_BLOCK, _LARGEST_BLOCK = 2**18, 2**22


@dataclass(frozen=True)
class Kernel:
    name: str | Callable[[np.ndarray, np.ndarray], np.ndarray] = "rbf"
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 1.0
    nu: float = 1.5

    @property
    def is_linear(self) -> bool:
        """Whether the kernel is the dot product of `features`."""
        return self.name in ("linear", "normalized_linear")

    @property
    def is_smooth(self) -> bool:
        """Whether it is a function of r^2 with a finite slope, which no rounding error upsets."""
        return self.name == "rbf" or (self.name == "matern" and self.nu > 0.5)

    @property
    def is_euclidean(self) -> bool:
        return self.name in _EUCLIDEAN

    def features(self, X: Rows) -> Rows:
        """The feature vectors of a linear kernel."""
        X = X.astype(np.float64, copy=False)
        return stored_like(X * self.inverse_norms(X)[:, None], X) if self.name in _NORMALIZED else X

    def inverse_norms(self, X: Rows) -> np.ndarray:
        """The factors that normalise the kernel. A row of length zero stays zero."""
        plain = replace(self, name=str(self.name).removeprefix("normalized_"))
        norms = np.sqrt(plain.diagonal(X))
        return np.divide(1.0, norms, out=np.zeros_like(norms), where=norms > 0)

    def columns(self, X: Rows, rows: np.ndarray | None = None) -> Columns:
        """The functions k(., x_j) for the given rows of the training input `X`."""
        rows = np.arange(X.shape[0]) if rows is None else rows
        if self.name == "precomputed":
            return Columns(self, rows, None)
        return Columns(self, rows, X[rows].astype(np.float64, copy=False))

    def checked_diagonal(self, X: Rows, rows: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            diagonal = self.diagonal(X)[rows]
        if not np.abs(diagonal).max() < 1e100:
            raise ValueError("The kernel's values overflow. Standardise the features.")
        return diagonal

    def diagonal(self, X: Rows) -> np.ndarray:
        """k(x, x) for each row; with a precomputed kernel, for each training row."""
        if callable(self.name):
            parts = [
                self.name(X[part], X[part]).diagonal() for part in row_blocks(X.shape[0], 1, 64)
            ]
            return np.concatenate(parts, dtype=np.float64)
        if self.name == "precomputed":
            return np.diag(X).astype(np.float64)
        if self.name in _NORMALIZED:
            return (self.inverse_norms(X) > 0).astype(np.float64)
        if self.name in ("linear", "poly"):
            squares = squared_norms(X)
            return squares if self.is_linear else (self.gamma * squares + self.coef0) ** self.degree
        return np.full(X.shape[0], 0.0 if self.name == "perceptron" else 1.0)


class Columns:
    """Kernel functions centred on fixed `points`, ready to be evaluated on any other rows.

    `rows` are the points' places in the training input. A precomputed kernel has only those.
    """

    def __init__(self, kernel: Kernel, rows: np.ndarray, points: Any) -> None:
        self.kernel, self.rows, self.points = kernel, rows, points
        self._width = 1 if points is None else entries_per_row(points)
        self.effort = 1 + self._width / 40  # of one value, next to one with few features
        if kernel.name == "laplacian":
            # Imported here, because no other kernel needs numba.
            from ordbench_plugins.numerics.cityblock import CityblockDistances

            self._cityblock = CityblockDistances(points, kernel.gamma)
        elif kernel.name in _NORMALIZED:
            self._inverse_norms = kernel.inverse_norms(points)

    def plain(self) -> dict[str, Any]:
        """All that `from_plain` needs, with no class of ours in it, as a fitted model keeps it."""
        return {"kernel": dict(vars(self.kernel)), "rows": self.rows, "points": self.points}

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Columns:
        return cls(Kernel(**plain["kernel"]), plain["rows"], plain["points"])

    def feature_weights(self, coefficients: np.ndarray) -> np.ndarray:
        """For a linear kernel, w such that the expansion is `features(x) @ w`."""
        return self.kernel.features(self.points).T @ coefficients

    @cached_property
    def _distances(self) -> SquaredDistances:
        kernel = self.kernel
        scale = {"rbf": kernel.gamma, "matern": 4 * kernel.nu * kernel.gamma}
        return SquaredDistances(self.points, scale.get(str(kernel.name), 1.0))

    @cached_property
    def _transposed(self) -> Rows:
        return self.points.T.tocsr() if sparse.issparse(self.points) else self.points.T

    def __len__(self) -> int:
        return len(self.rows)

    def __call__(self, X: Rows, dtype: DTypeLike = np.float64) -> np.ndarray:
        """The len(X) x len(self) kernel matrix, computed in float64 and stored as `dtype`."""
        matrix = np.empty((X.shape[0], len(self)), dtype)

        def compute(block: slice) -> None:
            if matrix.dtype == np.float64:
                self.fill(X[block], matrix[block])
            else:
                matrix[block] = self.fill(X[block], np.empty(matrix[block].shape))

        self.each_block(compute, X.shape[0])
        return matrix

    def apply(self, X: Rows, coefficients: np.ndarray, dtype: DTypeLike = np.float64) -> np.ndarray:
        """`self(X) @ coefficients`, in blocks of `dtype`, so that the matrix never exists."""
        result = np.empty((X.shape[0], *coefficients.shape[1:]))
        if self.kernel.is_linear:
            weights = self.feature_weights(coefficients)
            for block in row_blocks(X.shape[0], entries_per_row(X)):
                result[block] = self.kernel.features(X[block]) @ weights
            return result

        def multiply(block: slice) -> None:
            matrix = np.empty((block.stop - block.start, len(self)), dtype)
            if self.store(X[block], matrix).dtype == np.float64:
                result[block] = matrix @ coefficients
            else:
                _loops().dot_rows(matrix, np.arange(len(matrix)), coefficients, result[block])

        self.each_block(multiply, X.shape[0])
        return result

    def apply_near(self, X: Rows, coefficients: np.ndarray, cuts: np.ndarray) -> np.ndarray:
        """As `apply`, but exact only near the `cuts`. Every value is on the right side of each."""
        doubt = float32_doubt(coefficients)
        large = X.shape[0] * len(self) * self.effort >= _ENTRIES_WORTH_SCREENING
        if not (self.kernel.is_smooth and large and doubt < _WIDEST_DOUBT):
            return self.apply(X, coefficients)
        values, cuts = self.apply(X, coefficients, np.float32), np.sort(cuts)
        below, above = np.searchsorted(cuts, [values - doubt, values + doubt])
        near = np.flatnonzero(below != above)
        values[near] = self.apply(X[near], coefficients)
        return values

    def each_block(self, work: Callable[[slice], object], n_rows: int) -> None:
        """Spread over threads the blocks in which so many rows are best evaluated."""
        # Each block reads all the points, which with many features only a tall one repays.
        entries = min(min(2 * self._width, _TALLEST_BLOCK) * len(self), _LARGEST_BLOCK)
        each_block(work, n_rows, len(self), max(entries, _SMALLEST_BLOCK), self.effort)

    def store(self, X: Rows, out: np.ndarray) -> np.ndarray:
        """As `fill`, but through float64 for the rows where float32 would lose several digits."""
        if out.dtype == np.float64 or out.size == 0:
            self.fill(X, out)
        elif self.kernel.name in _EUCLIDEAN:
            largest_term = _LARGEST_FLOAT32_TERM if self.kernel.is_smooth else 0.0
            self._fill_euclidean(stored_like(X, self.points), out, largest_term)
        else:
            out[:] = self.fill(X, np.empty(out.shape))
        return out

    def fill(self, X: Rows, out: np.ndarray) -> np.ndarray:
        """Write the kernel matrix of one block into `out`, computing in its precision."""
        kernel = self.kernel
        if out.size == 0:
            return out
        if kernel.name == "precomputed":
            out[:] = X[:, self.rows]
            return out
        X = stored_like(X, self.points)
        if kernel.name in _EUCLIDEAN:
            self._fill_euclidean(X, out)
        elif callable(kernel.name):
            out[:] = stored_like(kernel.name(X.astype(np.float64, copy=False), self.points), out)
        elif kernel.name == "laplacian":
            self._cityblock.fill_negated(X, out)
            self._exponentiate(out)
        else:
            multiply_into(X, self._transposed, out)
            if not kernel.is_linear:
                base = kernel.gamma * out + kernel.coef0
                out[:] = 1.0
                for _ in range(kernel.degree):  # much faster than a general power
                    out *= base
            if kernel.name in _NORMALIZED:
                out *= self._inverse_norms
                out *= kernel.inverse_norms(X)[:, None]
        return out

    def with_slope(self, X: Rows) -> tuple[np.ndarray, np.ndarray]:
        """The matrix of an rbf or Matern kernel, and its derivative by r^2."""
        kernel, matrix = self.kernel, np.empty((X.shape[0], len(self)))
        distance = self._fill_euclidean(X, matrix)
        if kernel.name == "rbf":
            return matrix, -kernel.gamma * matrix
        if kernel.nu == 0.5:  # the cusp at r = 0 has no slope
            ratio = np.divide(1, distance, out=np.zeros_like(distance), where=distance > 1e-6)
        else:
            ratio = 1 / (1 + distance)
            if kernel.nu == 2.5:
                ratio = 1 / (3 + distance**2 * ratio)
        return matrix, -2 * kernel.nu * kernel.gamma * ratio * matrix

    def _fill_euclidean(self, X: Rows, out: np.ndarray, largest_term: float = np.inf) -> np.ndarray:
        """Also returns the scaled distances, unless the kernel is rbf."""
        self._distances.fill_negated(X, out, largest_term)
        if self.kernel.name == "rbf":
            self._exponentiate(out)
            return out
        distance = np.sqrt(np.abs(out, out=out))
        if self.kernel.name == "perceptron":
            np.negative(distance, out=out)
        else:
            # Capped, or the polynomial would outgrow the exponential's floor.
            np.minimum(distance, -_LEAST_EXPONENT, out=distance)
            self._exponentiate(np.negative(distance, out=out))
            if self.kernel.nu == 1.5:
                out *= 1 + distance
            elif self.kernel.nu == 2.5:
                out *= 1 + distance * (1 + distance / 3)
        return distance

    def _exponentiate(self, exponents: np.ndarray) -> None:
        if len(self) < _POINTS_WORTH_COMPILING:
            np.exp(exponents.clip(_LEAST_EXPONENT, 0.0, out=exponents), out=exponents)
        else:
            _loops().exponentiate(exponents, _LEAST_EXPONENT)


def float32_doubt(coefficients: np.ndarray) -> float:
    """How far float32 may move a sum of kernel values up to one, with a wide margin.

    Errors mostly cancel, and the first term is some fifty times the largest seen. Those of rows
    that nearly coincide add up, which the second allows for.
    """
    return float(1e-5 * np.linalg.norm(coefficients) + 1e-7 * np.abs(coefficients).sum())


def _loops() -> ModuleType:
    """Imported on demand, so that small models never wait for numba."""
    from ordbench_plugins.numerics import kernel_loops

    return kernel_loops
