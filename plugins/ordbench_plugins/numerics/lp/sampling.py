"""A few rows that stand for many: near a point, only those near their bends give the loss shape."""

import numpy as np
from scipy.linalg import solve_triangular

from ordbench_plugins.numerics.lp.interior import Restricted

_PILOT_MOVES = 16
_PILOT_ROWS = 3000
_RIDGE = 0.1
_TINY = 1e-14


def row_speeds(lp: Restricted, random: np.random.Generator) -> np.ndarray:
    """How far each row goes in a typical move of the coefficients: the root of its leverage.

    A row that few others share a function with moves far, and none can stand for it. Moves whose
    penalty is more than they could save do not count.
    """
    pilot = lp.atoms[:, :_PILOT_ROWS]  # the rows come in a shuffled order
    gram = pilot @ pilot.T * (lp.atoms.shape[1] / pilot.shape[1])
    ridge = (_RIDGE * lp.tilt / lp.loss.cost.mean()) ** 2 + 1e-10 * gram.diagonal() + _TINY
    lower = np.linalg.cholesky(gram + np.diag(ridge))
    moves = random.standard_normal((len(gram), _PILOT_MOVES))
    moves = solve_triangular(lower, moves, trans="T", lower=True, check_finite=False)
    return np.linalg.norm(moves.T @ lp.atoms, axis=0)


def sample_rows(
    speed: np.ndarray, distance: np.ndarray, travel: float, count: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """About `count` of the rows that are likely to meet a bend, and how many each stands for.

    The rows are `distance` from their bends, and one of median `speed` is expected to move by
    about `travel`.
    """
    speed = (speed / (np.median(speed) + _TINY)).clip(0.3, 1e3)
    chance = speed / (1 + distance / (speed * max(travel, _TINY))) ** 2
    ranked = np.sort(chance)[::-1]
    # The first `sure` rows are all taken, and the others share what is left of `count`.
    rest = np.cumsum(ranked[::-1])[::-1][:count]
    factors = (count - np.arange(count)) / rest
    chance = np.minimum(chance * factors[np.argmax(factors * ranked[:count] <= 1)], 1.0)
    rows = np.flatnonzero(random.random(len(chance)) < chance)
    return rows, 1 / chance[rows]


def best_step(start: np.ndarray, end: np.ndarray, bends: np.ndarray, cost: np.ndarray) -> float:
    """1 if the items cost no more at `end` than at `start`, else the best share of the way."""

    def total(share: float) -> float:
        value = start + share * (end - start)
        return float(cost @ np.abs(value - value.clip(*bends)))

    if total(1.0) <= total(0.0):
        return 1.0
    return min([0.0, *np.geomspace(1e-3, 0.7, 14)], key=total)
