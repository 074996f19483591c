"""A few rows that stand for many: near a point, only those near their bends give the loss shape."""

import numpy as np

_PILOT_MOVES = 24
_PILOT_ROWS = 3000
_TINY = 1e-14


def sample_rows(
    atoms: np.ndarray,
    edges: np.ndarray,
    distance: np.ndarray,
    travel: float,
    count: int,
    random: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """About `count` of the rows that are likely to meet a bend, and how many each stands for.

    Each row of `edges` is a way for the coefficients to go. The rows are `distance` from their
    bends, and the predictions are expected to move by about `travel`.
    """
    # A row that few others share a function with moves far, and none can stand for it.
    lengths = np.linalg.norm(edges @ atoms[:, :_PILOT_ROWS], axis=1) + _TINY
    pilots = random.standard_normal((_PILOT_MOVES, len(edges))) / lengths
    speed = np.linalg.norm(pilots @ edges @ atoms, axis=0)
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
