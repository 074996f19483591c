"""Working-set SMO, with continuation in C and direct solves on the free variables."""

import math
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache

import numpy as np

from ordbench_plugins.numerics.gram import CachedGram, Gram, LinearGram
from ordbench_plugins.numerics.kernels import Kernel, float32_doubt
from ordbench_plugins.numerics.pairs import Pairs, make_pairs
from ordbench_plugins.numerics.progress import Trace
from ordbench_plugins.numerics.rows import Rows
from ordbench_plugins.numerics.smo.distances import Distances
from ordbench_plugins.numerics.smo.dual import Dual, Iterate, rounding_error
from ordbench_plugins.numerics.smo.face import minimise_on_face
from ordbench_plugins.numerics.smo.focus import optimise

_RUNG_RATIO = 2.5
_RUNG_TOL = 0.3
_FEW_ROWS = 1024  # whose whole kernel matrix is cheap, even in float64
_FLOAT32_ERROR = 3e-8  # of one cached value, relative to the kernel's largest
_SPARE = 0.9  # float32 aims at this share of tol, so that the check in float64 mostly passes
_MOST_CHECKS = 3
_DOUBT_MARGIN = 10
_PATIENCE, _VARIABLES_A_ROUND = 100, 200  # give several times the rounds that a fit usually needs


class Stop(Enum):
    CONVERGED = auto()
    OUT_OF_ROUNDS = auto()
    ROUNDING = auto()


@dataclass(frozen=True)
class Solution:
    beta: np.ndarray
    f: np.ndarray
    thresholds: np.ndarray
    objective: float
    gap: float
    rounds: int
    stop: Stop


class Solver:
    """Solves one data set and kernel for any C, keeping the kernel and each solution it finds."""

    def __init__(
        self,
        kernel: Kernel,
        X: Rows,
        rows: np.ndarray,
        pairs: Pairs,
        *,
        explicit: bool,
        margin: float | None,
        megabytes: float,
    ) -> None:
        self._source, self._megabytes = (kernel, X, rows), megabytes
        on_features = kernel.is_linear and len(rows) > _FEW_ROWS
        gram = (LinearGram if on_features else Gram)(kernel, X, rows)
        self.kernel, self.rows, self.diagonal = kernel, rows, gram.diagonal
        self.dual = Dual(pairs, self.diagonal, explicit, margin)
        self._sample = np.arange(0, len(rows), len(rows) // 32 + 1)
        largest = np.abs(self.diagonal).max() or np.abs(gram.block(self._sample)).max()
        self._largest = float(largest or 1.0)
        self._uncached, self._distances = gram, Distances(gram, self._largest)
        self._solved: dict[float, Iterate] = {}
        self._rounds = 0

    def solve(self, C: float, tol: float, most_rounds: int, trace: Trace | None = None) -> Solution:
        """Stop when no optimality condition is violated by `tol`, and the gap is below it too."""
        try:
            return self._solve(C, tol, most_rounds, trace)
        except BaseException:
            self.release()  # Ctrl-C may have left the cache half written
            raise

    def release(self) -> None:
        """Free the kernel cache. Solutions are kept."""
        self._distances = Distances(self._uncached, self._largest)

    def _solve(self, C: float, tol: float, most_rounds: int, trace: Trace | None) -> Solution:
        self._choose_precision(C)
        self._rounds = 0
        point = None
        if self._solved:
            point = self._solved[min(self._solved, key=lambda known: abs(math.log(known / C)))]
        for rung in self._rungs(point, C):
            if point is not None and not self._scales(point, rung):
                break
            point = self._start(point, rung)
            self._optimise(point, _RUNG_TOL, most_rounds, None)
        point = self._start(point, C)
        thresholds, worst = self._converge_in_float64(point, tol, most_rounds, trace)
        stretch, primal, gap = self._certify(point, thresholds)
        self._solved[C] = point
        if max(worst, gap, rounding_error(point.s, self._largest)) <= tol:
            stop = Stop.CONVERGED
        else:
            stop = Stop.OUT_OF_ROUNDS if self._rounds >= most_rounds else Stop.ROUNDING
        beta = stretch * self.dual.beta(point.s)
        return Solution(
            beta, stretch * point.f, stretch * thresholds, primal, gap, self._rounds, stop
        )

    @property
    def _gram(self) -> Gram:
        return self._distances.gram

    def _certify(self, point: Iterate, thresholds: np.ndarray) -> tuple[float, float, float]:
        return self.dual.certify(point, thresholds, rounding_error(point.s, self._largest))

    def _choose_precision(self, C: float) -> None:
        """Cache in float32, at half the cost, unless its errors could hide a rough solution."""
        if isinstance(self._gram, LinearGram):
            return
        norm = C * self.dual.scale * np.linalg.norm(self.dual.pairs.weight)
        coarse = len(self.rows) > _FEW_ROWS and _FLOAT32_ERROR * self._largest * norm < 0.03
        if not isinstance(self._gram, CachedGram) or (
            self._gram.dtype == np.float32 and not coarse
        ):
            self._cache(np.float32 if coarse else np.float64)

    def _cache(self, dtype: type) -> None:
        self.release()
        self._distances = Distances(
            CachedGram(*self._source, self._megabytes, dtype), self._largest
        )

    def _converge_in_float64(
        self, point: Iterate, tol: float, most_rounds: int, trace: Trace | None
    ) -> tuple[np.ndarray, float]:
        """As `_converge`, but what it returns holds in float64, whatever the cache's precision.

        After a check, float32's errors are in proportion to the later moves alone. If even those
        fail it, float64 takes over. So it does if the rounds go in circles, as they can among rows
        that float32 cannot tell apart.
        """
        if self._gram.dtype == np.float32:
            point.coarse, checked = True, np.zeros(self.dual.n_rows)
            for _ in range(_MOST_CHECKS):
                moved = np.linalg.norm(self.dual.beta(point.s) - checked)
                visible = max(_SPARE * tol, float(_FLOAT32_ERROR * self._largest * moved))
                patience = 2 * self._rounds + _PATIENCE + len(point.s) // _VARIABLES_A_ROUND
                thresholds, _ = self._converge(point, visible, min(patience, most_rounds), trace)
                checked = self.dual.beta(point.s)
                self._correct(point, thresholds, tol)
                thresholds, worst = self._optimise(point, math.inf, most_rounds, None)
                passed = max(worst, self._certify(point, thresholds)[2]) <= tol
                if passed or self._rounds >= most_rounds:
                    return thresholds, worst
            self._cache(np.float64)
            point.f, point.coarse = self._gram.exact_times(checked, np.arange(len(checked))), False
        return self._converge(point, tol, most_rounds, trace)

    def _correct(self, point: Iterate, thresholds: np.ndarray, tol: float) -> None:
        """Work f out in float64 wherever float32's error could alter what a fit reports."""
        beta = self.dual.beta(point.s)
        doubt = self._largest * float32_doubt(beta)
        near = self.dual.undecided(point, thresholds, doubt + tol)
        before = point.f[near]
        point.f[near] = self._gram.exact_times(beta, np.flatnonzero(near))
        error, rest = _DOUBT_MARGIN * np.abs(point.f[near] - before).max(), ~near
        if error <= doubt + tol:  # the other rows can then alter only the objective
            objective = self.dual.scale * self._certify(point, thresholds)[1]
            rest &= (beta != 0) & (error * np.abs(beta[rest]).sum() / 2 > tol * abs(objective))
        point.f[rest] = self._gram.exact_times(beta, np.flatnonzero(rest))

    def _converge(
        self, point: Iterate, tol: float, most_rounds: int, trace: Trace | None
    ) -> tuple[np.ndarray, float]:
        """As `_optimise`, until the gap too is below `tol`."""
        goal = tol
        while True:
            thresholds, worst = self._optimise(point, goal, most_rounds, trace)
            gap = self._certify(point, thresholds)[2]
            if not (gap > tol and 0 < worst <= goal and goal > tol / 1e8):
                return thresholds, worst
            # With few errors and a large C, small violations still add up to a wide gap.
            goal = worst * np.clip(0.7 * tol / gap, 0.03, 0.5)

    def _rungs(self, start: Iterate | None, C: float) -> np.ndarray:
        """Values on the way to C. Scaling a solution moves at once what SMO moves in tiny steps."""
        if start is None:
            gram = self._gram if self._gram.is_whole else self._uncached
            table, i, j = gram.lookup(self._sample)
            spread = self.diagonal[self._sample].mean() - table[i[:, None], j].mean(dtype=float)
            stiffness = spread * self.dual.scale * self.dual.pairs.weight.mean()
            # Small problems gain less from a rung than it costs.
            easy = max(1.0, 1e4 / len(self.dual.target)) / max(stiffness, 1e-300)
            first = max(easy, self.dual.least_C)
            if first * _RUNG_RATIO > C:
                return np.empty(0)
        else:
            first = start.C
        count = math.ceil(abs(math.log(C / first)) / math.log(_RUNG_RATIO))
        return np.geomspace(first, C, count + 1)[int(start is not None) : -1]

    def _scales(self, point: Iterate, C: float) -> bool:
        """Whether the solution for C is nearer to a multiple of `point` than to `point` itself."""
        return C < point.C or not self.dual.interpolates(point)

    def _start(self, point: Iterate | None, C: float) -> Iterate:
        dual, gram = self.dual, self._gram
        if point is None:
            s, mu = dual.origin(C)
            return Iterate(C, s, mu, gram.times(dual.beta(s)))
        ratio, s, mu = 1.0, point.s.copy(), point.mu.copy()
        if self._scales(point, C):
            ratio, (s, mu) = C / point.C, dual.rescaled(point, C)
        if point.coarse and gram.dtype == np.float64:
            return Iterate(C, s, mu, gram.times(dual.beta(s)))
        moved = np.where(np.isclose(s, ratio * point.s, rtol=1e-14, atol=0), 0, s - ratio * point.s)
        return Iterate(C, s, mu, ratio * point.f + gram.times(dual.beta(moved)))

    def _optimise(
        self, point: Iterate, tol: float, most_rounds: int, trace: Trace | None
    ) -> tuple[np.ndarray, float]:
        """Improve `point` in place. Returns the thresholds and the violation that remains."""

        def record(middles: np.ndarray) -> None:
            if trace is not None:
                ordered = np.maximum.accumulate(middles)
                trace.record(*self._certify(point, ordered)[1:])

        cold, rounds_left = not (self._rounds or self._solved), most_rounds - self._rounds
        watch = None if trace is None else record
        middles, worst, used = optimise(
            self.dual, self._distances, point, tol, rounds_left, cold, watch
        )
        self._rounds += used
        return np.maximum.accumulate(middles), worst


@cache
def compile_loops() -> None:
    """Run the loops of a small fit once, so that only a process's first pays to compile them."""
    X, rows = np.arange(4.0)[:, None], np.arange(4)
    pairs = make_pairs(rows, rows % 2, np.ones(4), 2, 1)
    Solver(Kernel(), X, rows, pairs, explicit=False, margin=None, megabytes=1).solve(1, 1e-2, 1)
    zero = np.zeros(2)
    minimise_on_face(np.eye(2), zero, np.zeros(2, np.int64), zero, (zero, zero + 1), zero.copy())
