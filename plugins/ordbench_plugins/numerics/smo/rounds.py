"""Rounds of SMO on working sets, and direct solves on the free variables where those crawl."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from ordbench_plugins.numerics.gram import CachedGram
from ordbench_plugins.numerics.smo.distances import Distances
from ordbench_plugins.numerics.smo.dual import Iterate, middles, rounding_error
from ordbench_plugins.numerics.smo.face import face_cost, minimise_on_face
from ordbench_plugins.numerics.smo.loops import MOST_WORKING, Variables, descend, survey, violation

Watcher = Callable[[np.ndarray], None]
"""Is told the thresholds at each step along the way."""

_SMALL = 640  # variables, which are then all worked on at once
_FEWEST_JOINING = 448
_MOST_JOINING = 1536
_MOST_FREE = 2560  # beyond this, free variables take turns
_LARGEST_FACE = 5000
_CRAWLING_STEPS, _MOST_STEPS = 8, 15  # in a round, for each working variable
_ROUND_REDUCTION = 0.05
_DEEPEST_REDUCTION = 1e-4  # that float32 can follow


def fewest_joining(n_rows: int) -> int:
    """How many variables join the free ones in a round."""
    return min(max(_FEWEST_JOINING, n_rows // 32), _MOST_JOINING)


class Rounds:
    """Improves a point in place. Its `s` holds the given variables, and no others."""

    def __init__(
        self, distances: Distances, variables: Variables, explicit: bool, point: Iterate
    ) -> None:
        self._distances, self._gram = distances, distances.gram
        self._variables, self._explicit, self._point = variables, explicit, point
        self._n_free = int(np.count_nonzero(variables.is_free(point.s)))
        self._crawled = 0.0  # SMO's work since the last direct solve, which it must outweigh
        self._last_steps = self.count = 0
        self._crawling = False

    @property
    def crowded(self) -> bool:
        """Whether the cache has too few rows for the work, which a narrower focus would mend."""
        gram = self._gram
        return (
            isinstance(gram, CachedGram)
            and len(gram.focus) > gram.square
            and self._n_free + self._joining() > gram.capacity
        )

    def run(
        self, tol: float, most_rounds: int, cold: bool, watch: Watcher | None = None
    ) -> tuple[np.ndarray, float]:
        """Returns the thresholds and the violation that remains. Ends early if `crowded`."""
        variables, point, turns = self._variables, self._point, self._turns()
        small, stuck = len(point.s) <= _SMALL, False
        # The worst violators lie close together, and a few steps satisfy them all. So from a cold
        # start, one sweep first takes violators from everywhere, of which most will move.
        sweep = len(point.s) * 2 // (3 * self._joining()) if cold and not small else 0
        while True:
            keep_free = self._n_free <= _MOST_FREE
            comb = (sweep, self.count) if self.count < sweep else (1, 0)
            low, up, chosen = survey(point.f, variables, point.s, self._joining(), keep_free, comb)
            worst = violation(low, up, point.mu, self._explicit)
            levels = middles(low, up, point.mu, self._explicit)
            if watch is not None:
                watch(levels)
            done = not worst > max(tol, rounding_error(point.s, self._distances.unit))
            if done or stuck or self.count >= most_rounds or self.crowded:
                return levels, worst
            self.count += 1
            if not keep_free:
                chosen[next(turns)] = True
            members = np.arange(len(point.s)) if small else self._worthwhile(chosen, levels)
            goal = max((_DEEPEST_REDUCTION if small else _ROUND_REDUCTION) * worst, tol / 2)
            moved = len(members) > 0 and self._descend(members, (low, levels), (worst, goal))
            if 0 < self._n_free <= _LARGEST_FACE and self._crawled >= face_cost(self._n_free):
                moved |= self._solve_face()
            stuck = not moved and self.count > sweep

    def _joining(self) -> int:
        if self._crawling:  # newcomers would only add to the direct solve
            return min(max(_FEWEST_JOINING // 2, self._n_free // 4), _MOST_JOINING)
        by_free = self._n_free // 2 if self._n_free <= _MOST_FREE else 0
        return min(max(fewest_joining(len(self._point.f)), by_free), _MOST_JOINING)

    def _turns(self) -> Iterator[np.ndarray]:
        """Shares of the free variables. Without a fair sample of them, the violators zigzag."""
        shuffler = np.random.default_rng(0)
        while True:
            free = np.flatnonzero(self._variables.is_free(self._point.s))
            yield from np.array_split(shuffler.permutation(free), math.ceil(len(free) / _MOST_FREE))

    def _worthwhile(self, chosen: np.ndarray, levels: np.ndarray) -> np.ndarray:
        """The chosen variables, less those that would cost a kernel row and may never move."""
        members, point = np.flatnonzero(chosen), self._point
        cached = self._gram.has(self._variables.row[members])
        if cached.all() and len(members) <= MOST_WORKING:
            return members
        working = self._variables.among(members)
        pressure = working.pressure(point.s[members], working.gradient(point.f, levels))
        if len(members) > MOST_WORKING:  # with thousands of classes
            return np.sort(members[np.argsort(-pressure, kind="stable")[: MOST_WORKING // 2]])
        return members[cached | (pressure > 0)]

    def _descend(
        self,
        members: np.ndarray,
        thresholds: tuple[np.ndarray, np.ndarray],
        goal: tuple[float, float],
    ) -> bool:
        point, size = self._point, len(members)
        working, s = self._variables.among(members), point.s[members]
        block, places = self._distances.among(working, working.is_free(s), self._last_steps)
        state, most_steps = (s, point.mu, point.f), _MOST_STEPS * size
        steps = descend(block, places, working, state, thresholds, self._explicit, goal, most_steps)
        self._last_steps, self._crawling = steps, steps >= most_steps
        if steps >= _CRAWLING_STEPS * size:
            self._crawled += steps * (0.5 * len(block.values) + 300)  # in the units of face_cost
        return self._move(members, working, s)

    def _solve_face(self) -> bool:
        point = self._point
        members = np.flatnonzero(self._variables.is_free(point.s))
        free = self._variables.among(members)
        better = minimise_on_face(
            self._gram.block(free.row),
            point.f[free.row] - free.target,
            np.arange(len(point.mu) - 1).repeat(np.diff(free.starts)),
            point.s[members],
            (free.lower, free.upper),
            point.mu,
        )
        fixed = int(np.count_nonzero(~free.is_free(better)))
        # What it cost beyond expectation is a debt.
        self._crawled = min(face_cost(len(members)) - face_cost(len(members), fixed), 0.0)
        return self._move(members, free, better)

    def _move(self, members: np.ndarray, working: Variables, values: np.ndarray) -> bool:
        """Set these variables, and return whether any of them changed."""
        before, free = self._point.s[members], working.is_free(values)
        change = np.bincount(working.row, values - before)
        rows = np.flatnonzero(change != 0)
        self._gram.add(rows, change[rows], self._point.f)
        self._point.s[members] = values
        self._n_free += int(np.count_nonzero(free) - np.count_nonzero(working.is_free(before)))
        return bool((values != before).any())
