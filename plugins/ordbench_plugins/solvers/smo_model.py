"""What `SVOR` and `SphereSVOR` share: the way from ranked rows to the SMO solver and back."""

from typing import Any

import numpy as np

from ordbench_plugins.numerics.pairs import distinct_rows, make_pairs
from ordbench_plugins.numerics.progress import Trace
from ordbench_plugins.numerics.smo.solver import Solution, Solver, Stop, compile_loops
from ordbench_plugins.solvers.base import one_of
from ordbench_plugins.solvers.kernel_expansion import KernelExpansion
from ordbench_plugins.solvers.threshold_model import (
    THRESHOLD_CONSTRAINTS,
    Memory,
    RankedRows,
)

SMO_CONSTRAINTS: dict[str, list[Any]] = {
    **THRESHOLD_CONSTRAINTS,
    "constraints": [one_of("explicit", "implicit")],
}
SMO_ENTRIES = """
constraints : {"implicit", "explicit"}
    "implicit" pairs every row with every threshold (IMC). "explicit" pairs it with its class's
    two thresholds, and constrains the thresholds to be ordered (EXC).
tol : float
    Bounds both the violation of the optimality conditions and the relative gap.
max_iter : int
    The most working sets to solve.
"""
_ENDINGS = {
    Stop.CONVERGED: "solved to a relative gap of {gap:.1e}",
    Stop.OUT_OF_ROUNDS: "stopped by max_iter at a relative gap of {gap:.1e}. "
    "Standardise the features, lower C or raise max_iter.",
    Stop.ROUNDING: "C times the kernel's values is so large that rounding errors exceed tol. "
    "Standardise the features or lower C.",
}


class SmoModel(KernelExpansion):
    constraints: str
    gamma: float | str
    tol: float
    max_iter: int
    cache_size: float
    trace: bool

    def _run_smo(
        self, data: RankedRows, memory: Memory, margin: float | None
    ) -> tuple[Solver, Solution]:
        """Solve, and set all that the two models report alike but the thresholds."""
        compile_loops()
        trace = Trace() if self.trace else None
        key = self._settings_but("C", "tol", "max_iter")
        for other, solver in memory.items():
            if other != key:
                solver.release()
        if key not in memory:
            memory[key] = self._make_solver(data, margin)
        solver = memory[key]
        if solver.dual.least_C > self.C:
            raise ValueError(
                f"C={self.C:g} leaves the spheres' problem unbounded. It must be at least "
                f"{solver.dual.least_C:.3g} here, where the lowest classes have so few rows."
            )
        solution = solver.solve(float(self.C), float(self.tol), self.max_iter, trace)
        support = np.flatnonzero(solution.beta)
        columns = solver.kernel.columns(data.X, solver.rows[support])
        self._keep_expansion(columns, solution.beta[support])
        self.objective_, self.gap_ = float(solution.objective), float(solution.gap)
        self.n_iter_, self.converged_ = solution.rounds, solution.stop is Stop.CONVERGED
        self.summary_ = _ENDINGS[solution.stop].format(gap=solution.gap)
        if trace is not None:
            self.trace_ = trace.points
        return solver, solution

    def _make_solver(self, data: RankedRows, margin: float | None) -> Solver:
        explicit = self.constraints == "explicit"
        lowest, highest = _range_of_ranks(data)
        rows, place = distinct_rows(data.X, data.weight)
        n_classes = highest - lowest + 1
        reach = 1 if explicit else n_classes - 1
        pairs = make_pairs(place, data.ranks - lowest, data.weight, n_classes, reach)
        kernel = self._make_kernel(self.gamma, data.X, data.weight)
        return Solver(
            kernel, data.X, rows, pairs, explicit=explicit, margin=margin, megabytes=self.cache_size
        )

    def _keep_thresholds(self, data: RankedRows, solved: np.ndarray, fitted: np.ndarray) -> None:
        """Classes with no rows at either end begin one unit beyond every training row."""
        lowest, highest = _range_of_ranks(data)
        below = np.full(lowest, min(fitted.min(), solved[0]) - 1)
        above = np.full(data.n_classes - 1 - highest, max(fitted.max(), solved[-1]) + 1)
        self.thresholds_ = np.concatenate([below, solved, above])


def _range_of_ranks(data: RankedRows) -> tuple[int, int]:
    present = data.ranks[data.weight > 0]
    return int(present.min()), int(present.max())
