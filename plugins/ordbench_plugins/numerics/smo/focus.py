"""When the cache cannot hold the rows in play, the problem is solved a part at a time.

A part is as many rows as have room for the kernel among themselves. The other rows' variables rest
meanwhile, and their f is brought up to date afterwards, in one pass that keeps nothing.
"""

from dataclasses import replace

import numpy as np

from ordbench_plugins.numerics.gram import CachedGram
from ordbench_plugins.numerics.smo.distances import Distances
from ordbench_plugins.numerics.smo.dual import Dual, Iterate, middles, rounding_error
from ordbench_plugins.numerics.smo.loops import Variables, survey, violation
from ordbench_plugins.numerics.smo.rounds import Rounds, Watcher, fewest_joining

_PART_REDUCTION = 0.1
_LEAST_SUPPORT = 0.4  # the share of rows with a coefficient, below which half the kernel is waste
_FEWEST_NEW_ROWS = 128
_ROOMY = 0.8  # of a part, which the rows that must be in it may fill


def optimise(
    dual: Dual,
    distances: Distances,
    point: Iterate,
    tol: float,
    most_rounds: int,
    cold: bool,
    watch: Watcher | None,
) -> tuple[np.ndarray, float, int]:
    """Improve `point` in place. Returns the thresholds, the violation left and the rounds used."""
    gram, variables, used = distances.gram, dual.variables(point.C), 0
    if isinstance(gram, CachedGram) and gram.can_widen and not point.s.any():
        used, cold = _grow(dual, distances, gram, point, tol, most_rounds)
    if not isinstance(gram, CachedGram) or len(gram.focus) == dual.n_rows:
        rounds = Rounds(distances, variables, dual.explicit, point)
        thresholds, worst = rounds.run(tol, most_rounds - used, cold, watch)
        used += rounds.count
        if not (isinstance(gram, CachedGram) and rounds.crowded):
            return thresholds, worst, used
    stuck = False
    while True:
        low, up, urgent = survey(point.f, variables, point.s, 0, False)
        worst = violation(low, up, point.mu, dual.explicit)
        thresholds = middles(low, up, point.mu, dual.explicit)
        if watch is not None:
            watch(thresholds)
        done = not worst > max(tol, rounding_error(point.s, distances.unit))
        if done or stuck or used >= most_rounds:
            return thresholds, worst, used
        members, holds_all = _choose_part(gram, variables, point, thresholds, urgent)
        part = replace(point, s=point.s[members])
        rounds = Rounds(distances, variables.among(members), dual.explicit, part)
        goal = max(0.8 * tol, 0.0 if holds_all else _PART_REDUCTION * worst)
        rounds.run(goal, most_rounds - used, cold and not used)
        used += rounds.count
        change = np.bincount(variables.row[members], part.s - point.s[members], dual.n_rows)
        gram.add_beyond(change, point.f)
        stuck = np.array_equal(part.s, point.s[members])
        point.s[members] = part.s


def _grow(
    dual: Dual, distances: Distances, gram: CachedGram, point: Iterate, tol: float, most_rounds: int
) -> tuple[int, bool]:
    """A first sweep that takes in a few rows a round, and so needs only half of the kernel.

    Returns the rounds used, and whether it gave up because few rows became support vectors.
    """
    n, variables, used = dual.n_rows, dual.variables(point.C), 0
    height = min(fewest_joining(n) * n * 3 // (2 * len(point.s)), gram.capacity // 4)
    height, beta = max(height, _FEWEST_NEW_ROWS), np.zeros(n)
    for first in range(0, n, height):
        end = min(first + height, n)
        point.f[first:end] = gram.widen(first, end, beta)
        new = (variables.row >= first) & (variables.row < end)
        members = np.flatnonzero(new | variables.is_free(point.s))
        part = replace(point, s=point.s[members])
        rounds = Rounds(distances, variables.among(members), dual.explicit, part)
        rounds.run(tol, min(most_rounds - used, 1), cold=False)
        point.s[members], used = part.s, used + rounds.count
        beta = dual.beta(point.s)
        if first < n // 4 and np.count_nonzero(beta[:end]) < _LEAST_SUPPORT * end:
            point.f[end:] = gram.fresh_times(beta, np.arange(end, n))
            gram.clear()
            return used, True
    return used, False


def _choose_part(
    gram: CachedGram,
    variables: Variables,
    point: Iterate,
    thresholds: np.ndarray,
    urgent: np.ndarray,
) -> tuple[np.ndarray, bool]:
    """Focus on the rows of the `urgent` variables, and those that are furthest from settled.

    Returns their variables, and whether all unsettled ones are among them with room to spare.
    """
    pressure = variables.pressure(point.s, variables.gradient(point.f, thresholds))
    free = variables.is_free(point.s)
    gram.make_room(2 * int(np.count_nonzero(free)))
    room, highest = _ROOMY * gram.square, pressure.max()
    holds_all = np.count_nonzero(pressure >= 0) < room
    if np.count_nonzero(free) < room:  # the others could move little without them
        pressure[free] += highest
    pressure[urgent & (pressure > 0)] += 2 * highest
    by_row = np.full(len(point.f), -np.inf)
    np.maximum.at(by_row, variables.row, pressure)
    chosen = np.zeros(len(by_row), dtype=bool)
    chosen[np.argsort(-by_row, kind="stable")[: gram.square]] = True
    gram.refocus(chosen, variables.row[free])
    return np.flatnonzero(chosen[variables.row]), bool(holds_all)
