"""From a point near the optimum to a vertex, through a small LP that cvxpy solves.

Rows that are clearly inside or outside the tube have a linear loss, and columns that are clearly
unused are left out. Where many remain, columns that are clearly in use are eliminated against
rows that clearly lie on the tube's edge. What is left is an LP of the same form.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lu_factor, lu_solve
from scipy.linalg.lapack import dgetrf

from ordbench_plugins.numerics.lp.interior import Point, Restricted
from ordbench_plugins.numerics.lp.statement import solve_statement

_CLEARLY = 30.0
_TYPICAL_RESIDUAL = 0.1
_LEAST_PIVOT = 1e-10
_ROUNDING = 1e-13


@dataclass(frozen=True)
class Guess:
    """A point, and the hinges' multipliers as they are if off their bends.

    `of_rows`, for the hinges, and `of_columns` are far above 1 at the bend and far below 1 off it.
    """

    beta: np.ndarray
    multipliers: np.ndarray
    of_rows: np.ndarray
    of_columns: np.ndarray


def find_vertex(
    lp: Restricted, guess: Guess, spare: int, backend: str
) -> tuple[np.ndarray, np.ndarray] | None:
    """Return beta and the rows' dual, leaving open `spare` rows and columns beyond the doubtful."""
    of_rows, of_columns = guess.of_rows, guess.of_columns
    rows = np.argsort(-of_rows)[: np.sum(of_rows > 1 / _CLEARLY) + spare]
    columns = np.argsort(of_columns)[: np.sum(of_columns < _CLEARLY) + spare]
    columns = columns[of_columns[columns] < np.inf]
    sure_rows, sure_columns = np.sum(of_rows > _CLEARLY), np.sum(of_columns < 1 / _CLEARLY)

    multipliers = guess.multipliers.copy()
    multipliers[rows] = 0.0
    tilt = -(lp.atoms @ lp.pull(multipliers))[columns]
    M = lp.atoms[np.ix_(columns, rows % lp.atoms.shape[1])].T * lp.loss.sign.ravel()[rows, None]
    margin, cost, penalty = lp.margin[rows], lp.cost[rows], lp.tilt[columns]

    pivots = _pivot_rows(M[:sure_rows, : max(min(sure_rows, sure_columns) - spare, 0)])
    size = len(pivots)
    others = np.setdiff1d(np.arange(len(rows)), pivots)
    square, below = lu_factor(M[pivots, :size]), M[others, :size]
    # Holding the pivot rows at their bend gives beta[:size] = offset - slope @ beta[size:].
    offset, slope = lu_solve(square, margin[pivots]), lu_solve(square, M[pivots, size:])
    linear = tilt[:size] + penalty[:size] * np.sign(guess.beta[columns[:size]])
    answer = solve_statement(
        M[others, size:] - below @ slope,
        margin[others] - below @ offset,
        cost[others],
        penalty[size:],
        tilt[size:] - linear @ slope,
        backend,
    )
    if answer is None:
        return None
    beta = np.zeros(len(lp.atoms))
    beta[columns] = np.concatenate([offset - slope @ answer[0], answer[0]])
    beta[np.abs(beta) * np.maximum(lp.atoms.max(axis=1), -lp.atoms.min(axis=1)) < _ROUNDING] = 0.0
    multipliers[rows[others]] = answer[1]
    multipliers[rows[pivots]] = lu_solve(square, linear - answer[1] @ below, trans=1)
    return beta, lp.pull(multipliers)


def guess_at_vertex(lp: Restricted, beta: np.ndarray, u: np.ndarray, edge: np.ndarray) -> Guess:
    """The rows `edge` are at their bends. Unused columns stay out, so that ties end as they did."""
    distance = np.abs(lp.loss.levels - beta @ lp.atoms)
    of_rows = 1 / (_CLEARLY + 1 + distance)
    of_rows[distance[:, edge].argmin(axis=0), edge] = np.inf
    of_columns = np.where((beta != 0) | (lp.tilt == 0), 0.0, np.inf)
    return Guess(beta, lp.loss.multipliers(u).ravel(), of_rows.ravel(), of_columns)


def guess_inside(lp: Restricted, point: Point) -> Guess:
    """Multiplier times slack is small for all, and which of the two is small tells them apart."""
    rows, columns = np.split(point.dual.min(axis=0) / point.slack.max(axis=0), [lp.n_hinges])
    typical_u = np.abs(lp.pull(point.dual[0])).mean()
    typical_beta = np.abs(point.beta[lp.n_free :]).sum() / max(len(columns), 1)
    columns *= max(typical_beta, _TYPICAL_RESIDUAL) / lp.penalty
    rows *= _TYPICAL_RESIDUAL / max(typical_u, 1e-9 * lp.loss.cost.min())
    return Guess(
        point.beta,
        np.where(point.dual[0] > point.dual[1], lp.cost, 0.0)[: lp.n_hinges],
        np.sqrt(rows),
        np.concatenate([np.zeros(lp.n_free), np.sqrt(columns)]),
    )


def _pivot_rows(block: np.ndarray) -> np.ndarray:
    """Rows that make the leading columns of `block` regular, for as many columns as possible."""
    order = np.arange(len(block))
    if block.size == 0:
        return order[:0]
    factors, swaps, _ = dgetrf(block)
    for position, other in enumerate(swaps):
        order[position], order[other] = order[other], order[position]
    regular = np.abs(np.diag(factors)) > _LEAST_PIVOT * np.abs(block).max(axis=0)
    return order[: np.logical_and.accumulate(regular).sum()]
