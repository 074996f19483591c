"""One LP from end to end: screen, hand cvxpy what matters, certify."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ordbench_plugins.numerics.blocks import serial_blas
from ordbench_plugins.numerics.lp.dictionary import Dictionary
from ordbench_plugins.numerics.lp.free import FreeBasis
from ordbench_plugins.numerics.lp.interior import Restricted
from ordbench_plugins.numerics.lp.loss import Loss
from ordbench_plugins.numerics.lp.problem import ROWS_ALWAYS_SOLVED, Problem
from ordbench_plugins.numerics.lp.screening import Screening
from ordbench_plugins.numerics.lp.simplex import Simplex, Start
from ordbench_plugins.numerics.lp.vertex import find_vertex, guess_at_vertex, guess_inside
from ordbench_plugins.numerics.progress import Trace

# Rows and columns left open beyond the doubtful ones, until the answer is certified.
_SPARES = (12, 64, 256)
_MOST_UNREDUCED_ENTRIES = 500_000
# The vertex shows clearly only this near the optimum, whatever the tolerance.
_SCREENING_GAP = 1e-9
# A target this many typical deviations from the median would drown the others in the gap.
_OUTLYING = 1e3
# With more columns in use, interior points are quicker than pivots, if all rows fit in memory.
_MOST_BASIC, _MOST_BASIC_ENTRIES = 120, 100_000
_MOST_INTERIOR_ENTRIES = 20_000_000
_FEW_ROWS = 2500
_NONE = np.arange(0)


@dataclass(frozen=True)
class Settings:
    """Unless `always_state` is set, cvxpy is spared an LP whose vertex is certified already."""

    tol: float
    backend: str
    trace: Trace
    always_state: bool = True


@dataclass(frozen=True)
class Solution:
    """`beta` has an array for each group of the dictionary; `theta` is for the free functions."""

    beta: list[np.ndarray]
    theta: np.ndarray
    intercept: float
    fitted: np.ndarray
    edge: np.ndarray
    u: np.ndarray | None
    objective: float
    gap: float
    converged: bool
    n_steps: int


@dataclass(frozen=True)
class _Answer:
    """`beta` holds the coefficients of `lp`, the problem on `columns`."""

    lp: Restricted
    columns: np.ndarray
    beta: np.ndarray
    edge: np.ndarray
    n_steps: int
    sparse: bool = True
    u: np.ndarray | None = None

    @cached_property
    def objective(self) -> float:
        return self.lp.objective(self.beta)


def solve(
    dictionary: Dictionary,
    basis: FreeBasis,
    loss: Loss,
    settings: Settings,
    start: Start | None = None,
) -> Solution:
    """Minimise the penalty plus the loss. The functions of `basis` are unpenalised.

    If the free fit nearest to `start` has no loss, it is the answer.
    """
    levels = np.sort(loss.levels, axis=None)
    median = levels[len(levels) // 2]
    deviations = np.sort(np.abs(levels[levels != median] - median))
    reach = _OUTLYING * deviations[len(deviations) // 4] if len(deviations) else 0.0
    if deviations.max(initial=0.0) > reach:
        near = loss.clipped(median - reach, median + reach)
        beyond = float((loss.margin - near.margin).clip(0.0).sum(axis=0) @ loss.cost)
        solution = _solve(dictionary, basis, near, beyond, settings, start)
        if np.abs(solution.fitted - median).max() < 0.99 * reach:
            return solution
    return _solve(dictionary, basis, loss, 0.0, settings, start)


def _solve(
    dictionary: Dictionary,
    basis: FreeBasis,
    loss: Loss,
    constant: float,
    settings: Settings,
    start: Start | None,
) -> Solution:
    """Solve in units where the loss bends between -1 and 1; `constant` adds to the objective."""
    low, high = float(loss.levels.min()), float(loss.levels.max())
    centre, scale = (low + high) / 2, (high - low) / 2 or 1.0
    problem = Problem(
        dictionary,
        basis,
        loss.rescaled(centre, scale),
        lambda objective, gap: settings.trace.record(scale * objective + constant, gap),
    )
    start = start or Start(np.full(len(loss.cost), centre), _NONE, _NONE)
    answer = _search(problem, replace(start, f=(start.f - centre) / scale), settings)
    objective, n_free, beta = answer.objective, len(basis.atoms), np.zeros(len(dictionary))
    beta[answer.columns] = answer.beta[n_free:]
    problem.report(objective)
    intercept, theta = basis.coefficients(scale * answer.beta[:n_free])
    return Solution(
        dictionary.split(scale * beta),
        theta,
        intercept + centre,
        scale * (answer.beta @ answer.lp.atoms) + centre,
        answer.edge,
        answer.u,
        scale * objective + constant,
        problem.gap(objective),
        answer.sparse and problem.gap(objective) <= settings.tol,
        answer.n_steps,
    )


def _search(problem: Problem, start: Start, settings: Settings) -> _Answer:
    """Pivots where they are quicker and end certified, and otherwise interior points."""
    coordinates = problem.free @ start.f
    if problem.loss(coordinates @ problem.free) <= problem.negligible:
        return _Answer(problem.restricted(_NONE), _NONE, coordinates, _NONE, 0)
    n_rows = problem.free.shape[1]
    most_basic = max(_MOST_BASIC, _MOST_BASIC_ENTRIES // n_rows)
    most_basic = most_basic if n_rows <= ROWS_ALWAYS_SOLVED else n_rows
    found = []
    if len(coordinates) + len(start.columns) <= most_basic:
        simplex = Simplex(problem, start)
        # On many rows the last digits take as many rounds as all the others.
        final_gap = min(settings.tol / 2, _SCREENING_GAP if n_rows < _FEW_ROWS else 1.0)
        with serial_blas():
            ended = simplex.run(final_gap, most_basic)
        last_resort = n_rows > ROWS_ALWAYS_SOLVED and simplex.lp.atoms.size > _MOST_INTERIOR_ENTRIES
        if ended or last_resort:
            found.append(answer := _restate(simplex, settings))
            certified = problem.gap(answer.objective) <= settings.tol
            # Where the free functions fit every row, a point amid such fits is safer than a vertex.
            if last_resort or (certified and answer.objective > problem.negligible):
                return answer
        del simplex
    screening = Screening(problem, coordinates)
    screening.run(_SCREENING_GAP)
    return _finish(screening, found, settings)


def _restate(simplex: Simplex, settings: Settings) -> _Answer:
    """cvxpy's answer on the rows and columns that the pivots chose, unless theirs is better."""
    problem, lp, beta = simplex.problem, simplex.lp, simplex.vertex
    if settings.always_state:
        guess = guess_at_vertex(lp, beta, simplex.u, simplex.edge)
        vertex = find_vertex(lp, guess, _SPARES[0], settings.backend)
        if vertex is not None and problem.gap(lp.objective(vertex[0])) <= settings.tol:
            beta = vertex[0]
    return _Answer(lp, simplex.columns, beta, simplex.edge, simplex.n_steps, u=simplex.u)


def _finish(screening: Screening, found: list[_Answer], settings: Settings) -> _Answer:
    """The first vertex that is certified, else the best of all that were found."""
    problem, lp, point = screening.problem, screening.lp, screening.point
    inside = _Answer(lp, screening.columns, point.beta, _NONE, screening.n_steps, sparse=False)
    if inside.objective <= problem.negligible:
        return replace(inside, beta=np.where(lp.tilt > 0, 0.0, point.beta), sparse=True)
    guess = guess_inside(lp, point)
    # Where many solutions tie, the point shows no vertex, and cvxpy needs the whole working set.
    everything = [len(lp.cost)] if lp.atoms.size <= _MOST_UNREDUCED_ENTRIES else []
    for spare in [*_SPARES, *everything]:
        if (vertex := find_vertex(lp, guess, spare, settings.backend)) is None:
            continue
        found.append(answer := replace(inside, beta=vertex[0], sparse=True))
        if problem.gap(answer.objective) > settings.tol:
            problem.price(vertex[1])
        if problem.gap(answer.objective) <= settings.tol:
            return answer
    best = min(found, key=lambda answer: answer.objective, default=inside)
    # The interior point is not sparse, so only a vertex that is clearly worse gives way to it.
    return best if best.objective <= 1.01 * inside.objective else inside
