"""A direct solve on the free variables, for when large C makes SMO crawl."""

import numpy as np
from scipy.linalg.blas import dtrsv
from scipy.linalg.lapack import dpotrf

_RIDGE = 1e-11


def face_cost(size: int, fixed: int = 0) -> float:
    """Roughly the nanoseconds of one direct solve that takes `fixed` variables to their bounds.

    It is a count, so that no result hangs on a clock.
    """
    return size**3 / 100 + 10 * size**2 + 3e5 + fixed * (size**2 / 4 + 3e4)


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
    _follow(factor, np.concatenate([gradient, zeros]), equalities, x, lower, upper)
    if not np.abs(equalities @ (x - np.concatenate([s, mu[ties]]))).max() <= 1e-9 * np.abs(x).max():
        return s  # rounding has led off the face
    mu[ties] = x[size:]
    return x[:size]


@np.errstate(divide="ignore", invalid="ignore")
def _follow(
    factor: np.ndarray,
    gradient: np.ndarray,
    equalities: np.ndarray,
    x: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
) -> None:
    # With the Hessian U'U, and in the coordinates U x, the Newton step is the gradient less its
    # part along the constraints' normals. Fixing a variable adds a normal, so nothing is
    # factorised again.
    size = len(x)
    normals, count = np.empty((size + 1, size)), 0
    residual, fixed = -dtrsv(factor, gradient, trans=1), np.zeros(size, dtype=bool)
    constraints = equalities
    while True:
        for constraint in constraints:
            normal = dtrsv(factor, constraint, trans=1)
            if _orthonormalise(normal, normals[:count]):
                residual -= (residual @ normal) * normal
                normals[count], count = normal, count + 1
        if count >= size:
            break
        step = dtrsv(factor, residual)
        step[fixed] = 0.0
        limit = np.where(step > 0, upper, lower)
        room = np.where(step == 0, np.inf, (limit - x) / step)
        blocker = room.argmin()
        share = min(max(room[blocker], 0.0), 1.0)
        x += share * step
        if not share < 1:
            break
        residual *= 1 - share
        x[blocker], fixed[blocker] = limit[blocker], True
        constraints = np.zeros((1, size))
        constraints[0, blocker] = 1.0
    x.clip(lower, upper, out=x)


def _orthonormalise(x: np.ndarray, basis: np.ndarray) -> bool:
    """Make x a unit vector at right angles to orthonormal rows, unless it lies in their span."""
    before = x @ x
    x -= (basis @ x) @ basis
    if x @ x < 1e-4 * before:  # cancellation: once more restores orthogonality
        x -= (basis @ x) @ basis
    length = x @ x
    x /= length**0.5
    return length > 1e-24 * before
