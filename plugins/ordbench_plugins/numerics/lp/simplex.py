"""Column generation around the simplex method.

Each round builds a fresh tableau, for the columns in use and the dearest of the others, pivots on
it, and prices every column at the new vertex. Of many rows, the tableau holds only a sample.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dgetrf, dgetri, dgetrs

from ordbench_plugins.numerics.lp.pivots import (
    COST,
    FLAT,
    HIGH,
    LOW,
    NAME,
    SIDE,
    VALUE,
    WEIGHT,
    descend,
)
from ordbench_plugins.numerics.lp.problem import Problem, room_for
from ordbench_plugins.numerics.lp.sampling import best_step, row_speeds, sample_rows

_FEWEST_NEW, _MOST_NEW = 96, 300
_MOST_ROUNDS, _STEPS_A_COLUMN, _PATIENCE = 200, 8, 3
# The bends are shaken by this much, so that no two are met at once and the steps cannot cycle.
_SHAKE = 1e-10
_FLAT = 1e-9
_ROUNDING = 1e-12
_FEWEST_SAMPLED, _SAMPLED_A_COLUMN = 1500, 10
_MOST_SAMPLED_ENTRIES = 8_000_000
# How far the predictions are expected to move in the first round: over the whole range.
_FIRST_TRAVEL = 1.0
# While more of the rows' duals change in a round, only a pool of the columns is priced.
_MOST_CHANGED = 0.15


@dataclass(frozen=True)
class Start:
    """The predictions of an earlier fit, the rows that it held, and its penalised columns here.

    Its dual `u` hints at the columns that will come in.
    """

    f: np.ndarray
    edge: np.ndarray
    columns: np.ndarray
    u: np.ndarray | None = None


class Simplex:
    """`lp` is the problem on `columns`. `vertex` is the latest point in it, and `u` its dual.

    The rows `edge` are held at `_levels`, which fixes as many coefficients: the `basic` ones.
    """

    def __init__(self, problem: Problem, start: Start) -> None:
        self.problem = problem
        self.n_steps, self._hint = 0, start.u
        self._random = np.random.default_rng(0)
        self._bends, self._small_cost = problem.loss.bends, 0.01 * problem.loss.cost.min()
        self._shaken = self._bends + self._random.uniform(-_SHAKE, _SHAKE, len(problem.loss.cost))
        self.u = np.zeros(len(start.f))
        self._factors: tuple[np.ndarray, np.ndarray] | None = None
        self._travel, self._caution = _FIRST_TRAVEL, 1.0
        self._speeds: np.ndarray | None = None  # kept until a sample misleads
        self.columns, self.edge, self._levels = start.columns, start.edge, start.f[start.edge]
        self._basic = np.ones(len(problem.free) + len(self.columns), dtype=bool)
        self._beta = np.zeros(len(self._basic))
        if len(self.edge) == len(self._basic):
            for bends in self._shaken[:, self.edge]:
                self._levels = np.where(abs(self._levels - bends) < 3 * _SHAKE, bends, self._levels)
        else:
            self.edge, self._levels, self._basic[:] = start.edge[:0], np.empty(0), False
            self._beta[: len(problem.free)] = problem.free @ start.f

    def run(self, final_gap: float, most_basic: float) -> bool:
        """Go on to a relative gap of `final_gap`, or of rounding. False if that was given up."""
        problem = self.problem
        pool, u = problem.dictionary.pool(), self.u
        # The columns come in a shuffled order already.
        step = len(problem.dictionary) // _FEWEST_NEW + 1
        new, idle = np.arange(0, len(problem.dictionary), step), 0
        if self._hint is not None and step > 1 and pool is None:
            new = self._dearest(problem.dictionary.price(self._hint))
        for _ in range(_MOST_ROUNDS):
            self._exchange(new)
            before = self.n_steps
            try:
                exact = self._round()
            except np.linalg.LinAlgError:
                return False
            objective = self.lp.objective(self.vertex)
            if pool is not None and np.mean(self.u != u) > _MOST_CHANGED and not exact:
                prices = pool(u := self.u)
            else:
                pool = None
                prices = problem.price(self.u) if exact else problem.dictionary.price(self.u)
            problem.report(objective)
            if problem.gap(objective) <= final_gap:
                return True
            prices[self.columns[self._basic[len(problem.free) :]]] = 0.0
            # With no column missing, only rounding or the limit on a round's steps is left.
            idle = idle + 1 if exact and prices.max() <= 1 + 10 * _FLAT else 0
            if idle > (_PATIENCE if self.n_steps > before else 0):
                return True
            if len(self.edge) > most_basic:
                return False
            new = self._dearest(prices)
        return False

    def _dearest(self, prices: np.ndarray) -> np.ndarray:
        # The dearest columns are neighbours of each other, so chance spreads the choice.
        chance = self._random.exponential(size=len(prices))
        merit = np.where(prices > 1, (prices - 1) / chance, prices - 1)
        merit[prices.argmax()] = np.inf
        count = min(max(_FEWEST_NEW, 3 * len(self.edge) // 2), _MOST_NEW)
        return np.argsort(-merit)[: min(count, _FEWEST_NEW // 2 + 3 * np.count_nonzero(prices > 1))]

    def _exchange(self, new: np.ndarray) -> None:
        """Let the unused columns go, and take in `new`."""
        n_free = len(self.problem.free)
        used = self._basic | (self._beta != 0)
        used[:n_free] = True
        kept = self.columns[used[n_free:]]
        if room := room_for(len(self.u)):
            new = new[: max(room - np.count_nonzero(used), _FEWEST_NEW // 2)]
        wanted = np.zeros(len(self.problem.dictionary), dtype=bool)
        wanted[kept] = wanted[new] = True
        self.columns = wanted.nonzero()[0]
        places = np.concatenate([np.arange(n_free), n_free + self.columns.searchsorted(kept)])
        beta, basic = self._beta[used], self._basic[used]
        self._beta = np.zeros(n_free + len(self.columns))
        self._basic = np.zeros(len(self._beta), dtype=bool)
        self._beta[places], self._basic[places] = beta, basic
        self.vertex = self._beta
        self.lp = self.problem.restricted(self.columns, overwrite=True)

    def _round(self) -> bool:
        """Pivot on one tableau. Say whether it stood for every row exactly along the way."""
        atoms, cost, start = self.lp.atoms, self.lp.loss.cost, self._beta
        basic, others = self._basic.nonzero()[0], (~self._basic).nonzero()[0]
        on_edge = atoms.take(self.edge, 1)
        inverse = np.empty((0, 0))
        if len(basic):
            inverse = dgetri(*(self._factors or _factors(on_edge[basic])), lwork=64 * len(basic))[0]
        for _ in range(2):  # the second wins back what the inverse loses
            start[basic] += (self._levels - start @ on_edge) @ inverse
        f = start @ atoms
        f[self.edge] = self._levels
        slope = cost * _sides(f, self._shaken)
        slope[self.edge] = 0.0
        rows, stands_for = self._rows(f)
        # The rows outside the sample add their slopes, as if they could not bend.
        slope[rows] *= 1 - stands_for

        # The moving items are the basic columns, the rows, and one that carries `slope`.
        size = len(basic)
        values = np.column_stack([atoms.take(rows, 1), atoms @ slope])
        tableau = np.empty((len(atoms), size + len(rows) + 1))
        tableau[:size, :size], tableau[:size, size:] = inverse, inverse @ values[basic]
        np.matmul(-on_edge[others], tableau[:size], out=tableau[size:])
        tableau[size:, size:] += values[others]

        n_rows = len(f)
        names = np.concatenate([n_rows + basic, rows, [0, 0], self.edge, n_rows + others])
        items, spare = self._items(names, f), tableau.shape[1]
        items[COST, size : spare - 1] *= stands_for
        items[WEIGHT] = items[COST]
        items[:, spare - 1] = 0.0
        items[LOW, spare - 1] = items[HIGH, spare - 1] = -np.inf
        items[COST, spare - 1] = items[SIDE, spare - 1] = 1.0
        self.n_steps += descend(tableau, items, _STEPS_A_COLUMN * len(atoms))

        names = items[NAME].astype(np.intp)
        pull = np.concatenate([slope, np.zeros(len(atoms))])
        pull[names[: spare - 1]] += (items[SIDE] * items[COST])[: spare - 1]
        self._settle(names[spare + 1 :], items[VALUE, spare + 1 :], pull)
        return len(rows) + size == n_rows or self._check_on_all_rows(start, f)

    def _rows(self, f: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The tableau's moving rows, and how many each stands for."""
        count = int(self._caution * max(_FEWEST_SAMPLED, _SAMPLED_A_COLUMN * len(self.edge)))
        count = min(count, max(_MOST_SAMPLED_ENTRIES // len(self._beta), _FEWEST_SAMPLED))
        if len(f) <= 1.5 * count:
            rows = np.flatnonzero(np.bincount(self.edge, minlength=len(f)) == 0)
            return rows, np.ones(len(rows))
        distance = np.abs(f - self._shaken).min(axis=0)
        distance[self.edge] = np.inf
        if self._speeds is None:
            self._speeds = row_speeds(self.lp, self._random)
        return sample_rows(self._speeds, distance, self._travel, count, self._random)

    def _items(self, names: np.ndarray, f: np.ndarray) -> np.ndarray:
        """The table that `descend` takes. The rows are named first, and then the columns."""
        items = np.zeros((NAME + 1, len(f) + len(self._beta)))
        rows, columns = items[:, : len(f)], items[:, len(f) :]
        rows[: HIGH + 1], rows[COST], rows[VALUE] = self._shaken, self.lp.loss.cost, f
        columns[COST], columns[VALUE] = self.lp.tilt, self._beta
        items = items.take(names, 1)
        items[SIDE], items[NAME] = _sides(items[VALUE], items), names
        items[FLAT] = _FLAT * np.minimum(np.where(items[COST], items[COST], self._small_cost), 1.0)
        return items

    def _settle(self, held: np.ndarray, values: np.ndarray, pull: np.ndarray) -> None:
        """Solve afresh for the point that holds these items, given the slopes of all others."""
        atoms = self.lp.atoms
        n_rows = atoms.shape[1]
        is_row = held < n_rows
        self.edge, self._levels = edge, levels = held[is_row], values[is_row]
        self._basic = basic = np.ones(len(atoms), dtype=bool)
        basic[held[~is_row] - n_rows] = False
        self._beta = np.zeros(len(atoms))
        self._beta[held[~is_row] - n_rows] = values[~is_row]
        self.vertex, self.u = self._beta.copy(), -pull[:n_rows]
        if len(edge):
            on_edge = atoms.take(edge, 1)
            self._factors = factors = _factors(on_edge[basic])
            exact = np.where(levels == self._shaken[:, edge], self._bends[:, edge], -np.inf).max(0)
            both = np.array([levels, np.where(exact > -np.inf, exact, levels)])
            solved = dgetrs(*factors, (both - self._beta @ on_edge).T, trans=1)[0]
            self._beta[basic], self.vertex[basic] = solved.T
            self.u[edge] += dgetrs(*factors, (pull[n_rows:] - atoms @ self.u)[basic])[0]
            self.vertex[np.abs(self.vertex) * np.abs(on_edge).max(axis=1) < _ROUNDING * basic] = 0.0

    def _check_on_all_rows(self, start: np.ndarray, f: np.ndarray) -> bool:
        """Go back as far as the rows outside the sample demand. Say whether none disagrees."""
        loss, reached = self.lp.loss, self._beta @ self.lp.atoms
        expected, self._travel = self._travel, float(np.abs(reached - f).mean()) / 2
        agrees = np.abs(self.u + loss.cost * _sides(reached, self._shaken)) <= _FLAT * loss.cost
        agrees[self.edge] = np.abs(self.u[self.edge]) <= (1 + 10 * _FLAT) * loss.cost[self.edge]
        if agrees.all():
            return True
        share = best_step(
            np.concatenate([f, start]),
            np.concatenate([reached, self._beta]),
            np.hstack([self._shaken, np.zeros((2, len(start)))]),
            np.concatenate([loss.cost, self.lp.tilt]),
        )
        self._caution = max(self._caution * (1.3 if share < 0.3 else 0.9), 1.0)
        if share < 1:
            self._travel, self._speeds = min(self._travel, 2 * expected), None
            self.vertex = self._beta = start + share * (self._beta - start)
            self._levels = self._beta @ self.lp.atoms[:, self.edge]
        return False


def _sides(values: np.ndarray, bends: np.ndarray) -> np.ndarray:
    return np.subtract(values >= bends[HIGH], values < bends[LOW], dtype=np.float64)


def _factors(square: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    factors, swaps, singular = dgetrf(square)
    if singular or not np.isfinite(factors.sum()):
        raise np.linalg.LinAlgError
    return factors, swaps
