"""A direct solve on the free variables, for when large C makes SMO crawl."""

import numpy as np
from scipy.linalg.lapack import dpotrf

from ordbench_plugins.numerics.compiled import compiled

_RIDGE = 1e-11


def face_cost(size: int, fixed: int | None = None) -> float:
    """Roughly the nanoseconds of one direct solve that takes `fixed` variables to their bounds.

    A tenth is usual. It is a count, so that no result hangs on a clock.
    """
    fixed = size // 10 if fixed is None else fixed
    return size**3 / 100 + 10 * size**2 + 2e5 + fixed * (size**2 / 4)


def minimise_on_face(
    kernel: np.ndarray,
    gradient: np.ndarray,
    threshold: np.ndarray,
    s: np.ndarray,
    bounds: tuple[np.ndarray, np.ndarray],
    mu: np.ndarray,
) -> np.ndarray:
    """Return better values of the free variables `s`, and update `mu`. Overwrites `kernel`.

    Newton steps are followed until a variable meets its bound, where it then stays.
    """
    size, ties = len(s), np.flatnonzero(mu > 0)
    # Steps sum to zero, so centring changes nothing, except that it removes large offsets
    # and makes a conditionally positive kernel positive.
    mean = kernel.mean(axis=0)
    kernel -= mean
    kernel -= (mean - mean.mean())[:, None]
    scale = max(float(kernel.diagonal().mean()), 1e-12)
    hessian = np.pad(kernel, (0, len(ties))) if len(ties) else kernel
    equalities = np.zeros((len(mu) - 1, size + len(ties)))
    equalities[threshold, np.arange(size)] = 1.0
    tie_columns = size + np.arange(len(ties))
    equalities[ties - 1, tie_columns], equalities[ties, tie_columns] = 1.0, -1.0
    # This term is constant on the face, and lifts the directions that leave it.
    hessian += (equalities.T * (scale * len(equalities) / size)) @ equalities
    hessian.flat[:: len(hessian) + 1] += _RIDGE * scale
    factor, failed = dpotrf(hessian.T, lower=False, overwrite_a=True, clean=False)
    if failed:
        return s
    zeros = np.zeros(len(ties))
    x = np.concatenate([s, mu[ties]])
    lower, upper = np.concatenate([bounds[0], zeros]), np.concatenate([bounds[1], zeros + np.inf])
    room = np.empty((len(x) + 1, len(x))), np.empty(len(x)), np.zeros(len(x), dtype=bool)
    _follow(factor.T, np.concatenate([gradient, zeros]), equalities, x, lower, upper, *room)
    if not np.abs(equalities @ (x - np.concatenate([s, mu[ties]]))).max() <= 1e-9 * np.abs(x).max():
        return s  # rounding has led off the face
    mu[ties] = x[size:]
    return x[:size]


@compiled
def _solve_lower(factor: np.ndarray, x: np.ndarray, first: np.int64) -> None:
    for i in range(first, len(x)):
        row, known, total = factor[i, first:i], x[first:i], 0.0
        for j in range(len(row)):
            total += row[j] * known[j]
        x[i] = (x[i] - total) / factor[i, i]


@compiled
def _solve_upper(factor: np.ndarray, x: np.ndarray) -> None:
    for i in range(len(x) - 1, -1, -1):
        row = factor[i]
        x[i] = value = x[i] / row[i]
        for j in range(i):
            x[j] -= value * row[j]


@compiled
def _project_out(basis: np.ndarray, x: np.ndarray) -> float:
    """Remove from x its part along orthonormal rows, and return its squared length."""
    for row in basis:
        along = 0.0
        for j in range(len(x)):
            along += row[j] * x[j]
        for j in range(len(x)):
            x[j] -= along * row[j]
    length = 0.0
    for j in range(len(x)):
        length += x[j] * x[j]
    return length


@compiled
def _follow(
    factor: np.ndarray,
    residual: np.ndarray,
    equalities: np.ndarray,
    x: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    normals: np.ndarray,
    step: np.ndarray,
    fixed: np.ndarray,
) -> None:
    """`residual` begins as the gradient. The last three are room to work in."""
    # In the coordinates L' x the Newton step is the gradient less its part along the
    # constraints' normals. Fixing a variable adds a normal, so nothing is factorised again.
    size, count, blocker = len(x), np.int64(0), np.int64(0)
    _solve_lower(factor, residual, blocker)
    for turn in range(len(equalities) + size):
        normal = normals[count]
        for j in range(size):
            normal[j] = equalities[turn, j] if turn < len(equalities) else j == blocker
        _solve_lower(factor, normal, blocker)
        before = _project_out(normals[:0], normal)
        length = _project_out(normals[:count], normal)
        if length < 1e-4 * before:  # cancellation: once more restores orthogonality
            length = _project_out(normals[:count], normal)
        if length > 1e-24 * before:
            for j in range(size):
                normal[j] /= length**0.5
            count += 1
            _project_out(normals[count - 1 : count], residual)
        if count >= size:
            break
        if turn + 1 < len(equalities):
            continue
        for j in range(size):
            step[j] = -residual[j]
        _solve_upper(factor, step)
        share, blocker = 1.0, np.int64(-1)
        for j in range(size):
            if not fixed[j] and step[j] != 0.0:
                room = ((upper[j] if step[j] > 0.0 else lower[j]) - x[j]) / step[j]
                if room < share:
                    share, blocker = room, np.int64(j)
        for j in range(size):
            residual[j] *= 1.0 - share
            if not fixed[j]:
                x[j] = min(max(x[j] + share * step[j], lower[j]), upper[j])
        if blocker < 0:
            break
        x[blocker] = upper[blocker] if step[blocker] > 0.0 else lower[blocker]
        fixed[blocker] = True
