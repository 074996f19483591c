"""The unpenalised part of a model."""

import numpy as np
from scipy.linalg import qr
from scipy.linalg.lapack import dtrtrs

# A function this close to the span of the others adds only rounding error.
_DEPENDENT = 1e-9


class FreeBasis:
    """An orthonormal basis, one vector a row, for the constant and the rows of `functions`.

    It overwrites `functions`. The vectors, `atoms`, head a `table` of at least `capacity` rows,
    so that an LP can put its other columns below them without a copy.
    """

    def __init__(self, functions: np.ndarray, capacity: int = 0) -> None:
        count, n_rows = functions.shape
        self._means = functions.mean(axis=1)
        self.table = np.empty((max(1 + count, capacity), n_rows))
        self.table[0], self.atoms = n_rows**-0.5, self.table[:1]
        if not count:
            return
        sizes = _lengths(functions)
        functions -= self._means[:, None]
        lengths = _lengths(functions)
        self._scales = np.divide(1.0, lengths, out=np.zeros(count), where=lengths > 1e-13 * sizes)
        functions *= self._scales[:, None]
        q, r, order = qr(
            functions.T, mode="economic", pivoting=True, overwrite_a=True, check_finite=False
        )
        rank = min(np.count_nonzero(np.abs(np.diag(r)) > _DEPENDENT), n_rows - 1)
        self._triangle, self._kept = r[:rank, :rank], order[:rank]
        self.atoms = self.table[: 1 + rank]
        self.atoms[1:] = q.T[:rank]

    def coefficients(self, coordinates: np.ndarray) -> tuple[float, np.ndarray]:
        """The intercept and the functions' coefficients; those of dependent functions are 0."""
        theta = np.zeros(len(self._means))
        if len(coordinates) > 1:
            theta[self._kept] = dtrtrs(self._triangle, coordinates[1:])[0]
            theta *= self._scales
        return float(coordinates[0] * self.atoms[0, 0] - theta @ self._means), theta


def _lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
