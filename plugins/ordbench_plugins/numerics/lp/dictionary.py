"""The penalised columns of an LP: kernel functions, evaluated on the training rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from ordbench_plugins.numerics.blocks import each_block, row_blocks
from ordbench_plugins.numerics.kernels import Columns, Kernel
from ordbench_plugins.numerics.lp.separable import BandedGaussian, SeparableGaussian

# Larger kernel matrices are not kept, but computed again in blocks whenever they are priced.
STORED_BYTES = 300_000_000
_POOL = 2000
_ROWS_IN_CACHE = 4096
_MOST_SEPARABLE_FEATURES = 5
# One kernel value takes as long as this many terms of the separable product.
_TERMS_A_VALUE = 15


@dataclass(frozen=True, eq=False)
class Group:
    """The functions of one kernel that are centred on the rows `centres` of `X`.

    The LP's rows are `rows`. `matrix` holds `values()`, if they are stored.
    """

    kernel: Kernel
    X: np.ndarray
    rows: np.ndarray
    centres: np.ndarray
    matrix: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.centres)

    @property
    def nbytes(self) -> int:
        return 8 * len(self) * len(self.rows)

    def subset(self, chosen: np.ndarray | slice) -> Group:
        matrix = None if self.matrix is None else self.matrix[chosen]
        return Group(self.kernel, self.X, self.rows, self.centres[chosen], matrix)

    def on(self, places: np.ndarray) -> Group:
        """The same functions, on the rows at these places among its own."""
        matrix = None if self.matrix is None else self.matrix.take(places, 1)
        return replace(self, rows=self.rows[places], matrix=matrix)

    def stored(self) -> Group:
        """The same functions, with their values at hand unless a product is quicker without."""
        if self.kernel.is_linear or self.matrix is not None:
            return self
        return replace(self, matrix=self.values())

    def columns(self) -> Columns:
        """The functions, ready to be evaluated on new rows."""
        return self.kernel.columns(self.X, self.centres)

    def values(self) -> np.ndarray:
        """One row for each function, holding its values on the LP's rows."""
        if self.matrix is not None:
            return self.matrix
        return self.fill(np.arange(len(self)), np.empty((len(self), len(self.rows))))

    def fill(self, chosen: np.ndarray, out: np.ndarray) -> np.ndarray:
        """Write the `chosen` rows of `values()` into `out`."""
        if self.matrix is not None:
            self.matrix.take(chosen, 0, out, mode="clip")  # the default mode works on a copy
        elif self.kernel.name == "precomputed":
            out[:] = self.X[np.ix_(self.rows, self.centres[chosen])].T
        elif len(chosen):
            points = self.X[self.centres[chosen]]

            def compute(part: slice) -> None:
                columns = self.kernel.columns(self.X, self.rows[part])
                for few in row_blocks(len(points), len(columns)):
                    columns.fill(points[few], out[few, part])

            each_block(compute, len(self.rows), 1, _ROWS_IN_CACHE, effort=len(chosen))
        return out


class Correlation:
    """`group.values() @ u` for one u after another. Without the matrix, only changes are added."""

    def __init__(self, group: Group) -> None:
        self._group = group
        self._u, self._product = np.zeros(len(group.rows)), np.zeros(len(group))

    def __call__(self, u: np.ndarray) -> np.ndarray:
        if self._group.matrix is not None:
            return self._group.matrix @ u
        change = u - self._u
        changed = np.flatnonzero(np.abs(change) > 1e-13 * np.abs(u).mean())
        # A much smaller u would drown in the rounding error of the earlier ones.
        if 2 * len(changed) > np.count_nonzero(u) or np.abs(self._u).sum() > 9 * np.abs(u).sum():
            self._u[:], self._product, change, changed = 0.0, 0 * self._product, u, u.nonzero()[0]
        if len(changed) and len(self._group):
            self._product = self._product + self._multiply(change[changed], changed)
        self._u[changed] = u[changed]
        return self._product

    def _multiply(self, u: np.ndarray, places: np.ndarray) -> np.ndarray:
        kernel, X, centres = self._group.kernel, self._group.X, self._group.centres
        rows = self._group.rows[places]
        if kernel.name == "precomputed":
            return np.bincount(rows, u, len(X)).dot(X)[centres]
        if kernel.name == "rbf" and X.shape[1] <= _MOST_SEPARABLE_FEATURES and len(centres) > _POOL:
            terms = (self._separable.rank + 1000) * (len(rows) + len(centres)) / 2
            if terms < _TERMS_A_VALUE * len(rows) * len(centres):
                return self._separable.multiply(u, rows, centres)
        parts = row_blocks(len(rows), 1, len(rows) if kernel.is_linear else _ROWS_IN_CACHE)
        points = X[centres]
        return np.sum([kernel.columns(X, rows[part]).apply(points, u[part]) for part in parts], 0)

    @cached_property
    def _separable(self) -> BandedGaussian | SeparableGaussian:
        X, gamma = self._group.X, self._group.kernel.gamma
        return BandedGaussian(X[:, 0], gamma) if X.shape[1] == 1 else SeparableGaussian(X, gamma)


class Dictionary:
    """The functions of several groups, numbered one after another, each with a penalty."""

    def __init__(self, groups: Sequence[Group], penalty: np.ndarray) -> None:
        sizes = zip(groups, accumulate(group.nbytes for group in groups), strict=True)
        self.groups = [group.stored() if size <= STORED_BYTES else group for group, size in sizes]
        self.penalty = penalty
        self._starts = [0, *accumulate(map(len, groups))]
        self._correlations = [Correlation(group) for group in self.groups]

    def __len__(self) -> int:
        return len(self.penalty)

    def split(self, vector: np.ndarray) -> list[np.ndarray]:
        return [vector[start:stop] for start, stop in pairwise(self._starts)]

    def fill(self, columns: np.ndarray, out: np.ndarray) -> None:
        """Write the values of the given functions, in ascending order, into the rows of `out`."""
        bounds = pairwise(columns.searchsorted(self._starts).tolist())
        for group, first, (start, stop) in zip(self.groups, self._starts, bounds, strict=False):
            group.fill(columns[start:stop] - first, out[start:stop])

    def price(self, u: np.ndarray) -> np.ndarray:
        """|A' u| over the penalty. Above 1, the column would lower the objective."""
        return np.abs(np.concatenate([product(u) for product in self._correlations])) / self.penalty

    def pool(self) -> Callable[[np.ndarray], np.ndarray] | None:
        """If `price` is dear, a stand-in that prices some columns and gives 0 for the rest."""
        if max(map(len, self.groups)) < 5 * _POOL:
            return None
        chosen = np.concatenate([part[:_POOL] for part in self.split(np.arange(len(self)))])
        few = Dictionary([g.subset(slice(_POOL)) for g in self.groups], self.penalty[chosen])
        return lambda u: np.bincount(chosen, few.price(u), len(self))
