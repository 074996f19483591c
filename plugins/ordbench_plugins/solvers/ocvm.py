"""The Ordinal-Class Core Vector Machine (Gu, Wang and Li)."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import check_random_state

from ordbench_plugins.numerics.kernels import Kernel
from ordbench_plugins.numerics.ocvm.basis import solve_on_basis
from ordbench_plugins.numerics.ocvm.coreset import CoreSetSolver
from ordbench_plugins.numerics.ocvm.exact import ExactSolver
from ordbench_plugins.numerics.ocvm.linear import solve_linear
from ordbench_plugins.numerics.ocvm.loss import ROUNDING_ADVICE, Loss, Solution
from ordbench_plugins.numerics.pairs import distinct_rows, make_pairs, merge_duplicates
from ordbench_plugins.numerics.progress import Trace
from ordbench_plugins.numerics.rows import entries_per_row
from ordbench_plugins.solvers.base import COUNT, POSITIVE, one_of
from ordbench_plugins.solvers.docstrings import documented
from ordbench_plugins.solvers.kernel_expansion import Hyperplanes
from ordbench_plugins.solvers.threshold_model import (
    THRESHOLD_CONSTRAINTS,
    Memory,
    RankedRows,
)

_BYTES_PER_ENTRY = 16  # the kernel matrix and one factor of it
_MOST_ROWS_TO_MERGE = 100_000
_MOST_VALUES_TO_MERGE = 1_000_000


@documented()
class OCVM(Hyperplanes):
    """The Ordinal-Class Core Vector Machine: parallel hyperplanes with a squared loss, at any size.

    With t_ik = +1 if row i lies above threshold k and -1 otherwise, `objective_` is::

        P = min |w|^2 + |b|^2 + C sum max(0, 1 - t_ik (f(x_i) - b_k))^2

    Parameters
    ----------
    C : float, default=1.0
        The price of a squared margin error.
    s : int or None, default=None
        How many classes on each side a threshold sees. None is all, which orders the thresholds.
    {kernel, gamma}
    tol : float, default=0.001
        The relative gap to reach.
    algorithm : {"auto", "exact", "basis", "coreset"}, default="auto"
        "auto" is "exact" while the kernel matrix fits twice into `cache_size`, and "basis" beyond.
        All three solve a linear kernel for w itself, if the features are few or sparse. "coreset"
        is the paper's Algorithm 1, which on noisy data stops far from the optimum.
    max_basis : int, default=4096
        The most rows in the basis.
    eps : float, default=0.001
        The tolerance of the core set's stopping rule.
    n_candidates : int or None, default=None
        How many random pairs the core set searches for the farthest: 59 in the original core
        vector machine. None searches all.
    {degree, coef0, nu}
    max_iter : int, default=200
        The most Newton steps.
    {cache_size, classes, class_weight, probability, trace, random_state}

    Attributes
    ----------
    {classes_, ordered_classes_, thresholds_, link_, support_, dual_coef_, coef_, gamma_}
    {model_size_, objective_, gap_, n_iter_, converged_, summary_, trace_}
    algorithm_ : {"exact", "linear", "basis", "coreset"}
        The route that was taken.
    gap_reference_ : {"problem", "basis"}
        Whether `gap_` is measured against the whole problem's optimum or the best on the basis.
    rho_ : float
        The paper's margin, 1 / P at the optimum.
    {n_features_in_, feature_names_in_}

    Notes
    -----
    Standardise dense features first. Sparse ones are taken as they are, and never made dense.

    References
    ----------
    B. Gu, J.-D. Wang and T. Li, "Ordinal-class core vector machine", Journal of Computer Science
    and Technology 25(4), 2010.

    Examples
    --------
    >>> from sklearn.feature_extraction.text import TfidfVectorizer
    >>> from ordbench_plugins.solvers import OCVM
    >>> reviews, stars = ["awful", "awful service", "fine", "great", "great food"], [1, 1, 3, 5, 5]
    >>> words = TfidfVectorizer().fit(reviews)
    >>> model = OCVM(kernel="linear").fit(words.transform(reviews), stars)
    >>> model.predict(words.transform(["great service"])).tolist()
    [5]
    >>> words.get_feature_names_out()[model.coef_.argmin()]
    'awful'
    """

    _parameter_constraints: ClassVar = {
        **THRESHOLD_CONSTRAINTS,
        "s": [COUNT, None],
        "algorithm": [one_of("auto", "exact", "basis", "coreset")],
        "max_basis": [COUNT],
        "eps": [POSITIVE],
        "n_candidates": [COUNT, None],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        C: float = 1.0,
        s: int | None = None,
        kernel: Any = "rbf",
        gamma: float | str = "distance",
        tol: float = 1e-3,
        *,
        algorithm: str = "auto",
        max_basis: int = 4096,
        eps: float = 1e-3,
        n_candidates: int | None = None,
        degree: int = 3,
        coef0: float = 1.0,
        nu: float = 1.5,
        max_iter: int = 200,
        cache_size: float = 1024,
        classes: Any = None,
        class_weight: Any = None,
        probability: bool = False,
        trace: bool = False,
        random_state: Any = 0,
    ) -> None:
        self.C = C
        self.s = s
        self.kernel = kernel
        self.gamma = gamma
        self.tol = tol
        self.algorithm = algorithm
        self.max_basis = max_basis
        self.eps = eps
        self.n_candidates = n_candidates
        self.degree = degree
        self.coef0 = coef0
        self.nu = nu
        self.max_iter = max_iter
        self.cache_size = cache_size
        self.classes = classes
        self.class_weight = class_weight
        self.probability = probability
        self.trace = trace
        self.random_state = random_state

    def _solve(self, data: RankedRows, memory: Memory) -> None:
        if self.kernel == "perceptron":
            raise ValueError(
                "OCVM needs a positive definite kernel, and 'perceptron' is only conditionally "
                "so. Use kernel='matern' with nu=0.5 and a small gamma, or SVOR."
            )
        trace, n_thresholds = Trace(), data.n_classes - 1
        reach = min(self.s or n_thresholds, n_thresholds)
        loss = Loss(data.ranks, data.weight, n_thresholds, reach, float(self.C))
        kernel = self._make_kernel(self.gamma, data.X, data.weight)
        try:
            self.algorithm_, solution = self._run(kernel, data, loss, memory, trace)
        except np.linalg.LinAlgError as error:
            raise ValueError(f"OCVM cannot go on: {ROUNDING_ADVICE}") from error
        self._keep_expansion(solution.columns, solution.coefficients)
        if self.algorithm_ == "linear":  # the expansion is over features, not rows
            self.support_ = np.empty(0, dtype=int)
        self.thresholds_, self.n_iter_ = solution.thresholds, solution.iterations
        self.objective_, self.rho_ = float(solution.objective), float(solution.rho)
        self.gap_, self.summary_ = float(solution.gap), solution.summary
        self.gap_reference_ = "basis" if self.algorithm_ == "basis" else "problem"
        self.converged_ = self.gap_ <= self.tol
        if not self.converged_ and self.algorithm_ == "coreset":
            far = "far from" if self.gap_ > 0.1 else "short of"
            self.summary_ += f": {far} the optimum. Lower eps, or use OCVM's default algorithm."
        elif not self.converged_ and self.algorithm_ != "exact":
            self.summary_ += ", short of tol. Standardise the features, lower C or raise max_iter."
        if self.trace:
            self.trace_ = trace.points

    def _run(
        self, kernel: Kernel, data: RankedRows, loss: Loss, memory: Memory, trace: Trace
    ) -> tuple[str, Solution]:
        X, limits = data.X, (self.tol, self.max_iter, trace)
        if self.algorithm == "coreset":
            rows, place = distinct_rows(X, data.weight)
            pairs = make_pairs(place, data.ranks, data.weight, data.n_classes, loss.reach)
            solver = CoreSetSolver(kernel, X, rows, pairs, loss.C, self.cache_size)
            rng = check_random_state(self.random_state)
            return "coreset", solver.solve(
                self.eps, self.n_candidates, rng, trace if self.trace else None
            )
        if kernel.is_linear and (issparse(X) or X.shape[1] <= min(len(X), self.max_basis)):
            return "linear", solve_linear(kernel, X, loss, *limits)
        merged = None if self.algorithm == "basis" else self._merged_if_affordable(data)
        if merged is None:
            return "basis", solve_on_basis(kernel, X, loss, self.max_basis, *limits)
        rows, weight = merged
        key = self._settings_but("C", "tol", "max_iter")
        if key not in memory:
            memory.clear()
            memory[key] = ExactSolver(kernel, X, rows)
        return "exact", memory[key].solve(replace(loss.on(rows), weight=weight), *limits)

    def _merged_if_affordable(self, data: RankedRows) -> tuple[np.ndarray, np.ndarray] | None:
        """One row for each distinct (features, class) and its weight, if they fit in memory."""
        most_rows = int((self.cache_size * 2**20 / _BYTES_PER_ENTRY) ** 0.5)
        mergeable = min(_MOST_ROWS_TO_MERGE, _MOST_VALUES_TO_MERGE / entries_per_row(data.X))
        if np.count_nonzero(data.weight) <= max(most_rows, mergeable):
            rows, weight = merge_duplicates(data.X, data.ranks, data.weight)
            if len(rows) <= most_rows:
                return rows, weight
        if self.algorithm == "exact":
            raise ValueError(
                f"algorithm='exact' takes {most_rows:,} rows within cache_size={self.cache_size:g} "
                "megabytes. Raise cache_size, or use algorithm='auto'."
            )
        return None
