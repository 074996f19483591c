"""Operations on a matrix of rows that numpy and scipy.sparse spell differently."""

from typing import TypeAlias

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import safe_sparse_dot

from ordbench_plugins.numerics.blocks import row_blocks

Rows: TypeAlias = np.ndarray | sparse.csr_array


def entries_per_row(X: Rows) -> int:
    """How many numbers a row stores, on average."""
    return X.size // max(X.shape[0], 1) + 1 if sparse.issparse(X) else X.shape[1]


def stored_like(X: Rows, other: Rows) -> Rows:
    """X as an array or as a csr_array, whichever `other` is."""
    if sparse.issparse(other):
        return X if isinstance(X, sparse.csr_array) else sparse.csr_array(X)
    return X if isinstance(X, np.ndarray) else X.toarray() if sparse.issparse(X) else np.asarray(X)


def multiply_into(left: Rows, right: Rows, out: np.ndarray) -> None:
    if isinstance(left, np.ndarray):
        np.matmul(left, right, out=out)
    else:
        out[:] = safe_sparse_dot(left.astype(right.dtype, copy=False), right, dense_output=True)


def squared_norms(X: Rows) -> np.ndarray:
    if isinstance(X, np.ndarray):
        return np.einsum("ij,ij->i", X, X, dtype=np.float64)
    return X.astype(np.float64, copy=False).power(2).sum(axis=1)


def median_row(X: Rows) -> np.ndarray:
    """Each column's median, which is zero wherever most of a sparse column is empty."""
    median = np.zeros(X.shape[1])
    if isinstance(X, np.ndarray):
        return np.sort(X, axis=0)[len(X) // 2] + median if len(X) else median
    full = np.flatnonzero(2 * np.bincount(X.indices, minlength=X.shape[1]) >= max(X.shape[0], 1))
    median[full] = median_row(X[:, full].toarray())
    return median


def shifted(X: Rows, origin: np.ndarray) -> Rows:
    """X - origin. Sparse rows stay sparse, if the origin is a `median_row` of their like."""
    if isinstance(X, np.ndarray):
        return X - origin
    if not origin.any():
        return X.astype(np.float64, copy=False)
    return X - sparse.csr_array(np.ones((X.shape[0], 1))) @ sparse.csr_array(origin[None])


def column_variances(X: Rows, weight: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """Summed around `origin`, a point among the rows, so that large offsets do not cancel."""
    first, second = np.zeros((2, X.shape[1]))
    for block in row_blocks(X.shape[0], entries_per_row(X)):
        centred = shifted(X[block], origin)
        first += weight[block] @ centred
        second += weight[block] @ centred**2
    total = weight.sum(dtype=np.float64)
    return np.maximum(second / total - (first / total) ** 2, 0.0)


def row_hashes(X: Rows) -> np.ndarray:
    """64 bits for each row that depend on its values alone, however they are stored."""
    factors = np.asarray(np.random.PCG64(0).random_raw(X.shape[1])) | np.uint64(1)
    hashes = np.empty(X.shape[0], np.uint64)
    for block in row_blocks(X.shape[0], entries_per_row(X)):
        part = X[block]
        if isinstance(part, np.ndarray):
            hashes[block] = _scrambled(part, factors).sum(axis=1)
        else:
            running = np.zeros(part.nnz + 1, np.uint64)
            np.cumsum(_scrambled(part.data, factors[part.indices]), out=running[1:])
            hashes[block] = np.diff(running[part.indptr])
    return hashes


def _scrambled(values: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """One to one in each column, and zero for zero."""
    bits = np.add(values, 0.0, dtype=np.float64).view(np.uint64)  # makes -0.0 equal to 0.0
    for _ in range(2):
        bits ^= bits >> np.uint64(31)
        bits *= factors
    return bits ^ (bits >> np.uint64(31))
