"""The default search: Bayesian optimisation in which each candidate is fitted on one fold only.

The surrogate averages over folds and neighbouring points at once, so 60 fits see 60 points where
a grid would see 12, and a lucky fold does not win. No decision reads the clock: the same split
gives the same parameters on any machine.
"""

import math

import numpy as np

from ordbench import Choice, Evaluate, Params, SearchSpace
from ordbench_plugins.tuners.grids import best_of
from ordbench_plugins.tuners.lattice import STEPS, Lattice
from ordbench_plugins.tuners.surrogate import Belief, Surrogate

MAX_FITS = 60
ROUND = 5
# With this many validation rows a fold's loss is quiet, and fewer fits find the optimum.
QUIET_ROWS = 1000
CANDIDATES = 80
OPTIMISM = 2.5
CAUTION = 1.0
# What a move of one whole range must gain, in deviations of the warped loss: upward, since large
# values are dear, and away from the middle, since noise alone can favour an extreme.
THRIFT = 0.05
PULL = 0.3


def search(space: SearchSpace, evaluate: Evaluate, seed: int) -> Params | None:
    choices = {name: axis.values for name, axis in space.items() if isinstance(axis, Choice)}
    exhaustive_fits = math.prod(map(len, choices.values())) * evaluate.n_folds
    if len(choices) == len(space) and exhaustive_fits <= MAX_FITS:
        return best_of(choices, evaluate)

    rng = np.random.default_rng(seed)
    lattice = Lattice(space)
    surrogate = Surrogate(lattice.ordered, rng)
    budget = min(MAX_FITS, len(space) * (15 if evaluate.n_rows >= QUIET_ROWS else 30))
    folds = np.arange(budget) % evaluate.n_folds
    points = lattice.opening(ROUND * min(len(space), 3), rng)
    losses: list[float] = []
    while True:
        tried = [lattice.params(point) for point in points]
        losses += evaluate.each(
            tried[len(losses) :], folds[len(losses) : len(points)].tolist()
        ).tolist()
        past, coming = folds[: len(points)], folds[len(points) :][:ROUND]
        surrogate.fit(points, past, np.array(losses))

        # Only a point that has been fitted, and has never raised, can be the answer.
        usable = np.isfinite(losses) & [not evaluate.raised(params) for params in tried]
        belief = surrogate.predict(points)
        risk = belief.mean + CAUTION * _deviation(belief.covariance) + _reluctance(lattice, points)
        best = np.argmin(np.where(usable, risk, np.inf))
        if len(coming) == 0:
            return tried[best] if usable.any() else None

        lattice.widen(points[best])
        candidates = lattice.around(points[best], CANDIDATES, rng)
        # A second fit of a point to the same fold would only repeat its loss.
        same = (candidates[:, None] == points).all(axis=2)
        repeats = np.array([same[:, past == fold].any(axis=1) for fold in coming])
        penalties = _reluctance(lattice, candidates) + np.where(repeats, np.inf, 0)
        chosen = _promising(surrogate.predict(candidates), penalties)
        points = np.vstack([points, candidates[chosen]])


def _promising(belief: Belief, penalties: np.ndarray) -> list[int]:
    """The lowest confidence bound for each row of penalties, as if those before were fitted."""
    covariance = belief.covariance
    chosen = []
    for penalty in penalties:
        index = int(np.argmin(belief.mean + penalty - OPTIMISM * _deviation(covariance)))
        column = covariance[index]
        covariance = covariance - np.outer(column, column) / (column[index] + belief.noise)
        chosen.append(index)
    return chosen


def _deviation(covariance: np.ndarray) -> np.ndarray:
    return np.sqrt(np.maximum(covariance.diagonal(), 0))


def _reluctance(lattice: Lattice, points: np.ndarray) -> np.ndarray:
    places = points[:, lattice.ordered] / STEPS - 0.5
    return (THRIFT * places + PULL * (np.hypot(places, 0.25) - 0.25)).sum(axis=1)
