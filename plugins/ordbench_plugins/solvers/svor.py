"""Support vector ordinal regression (Chu and Keerthi)."""

from dataclasses import replace
from typing import Any

import numpy as np

from ordbench_plugins.numerics.rows import median_row
from ordbench_plugins.solvers.docstrings import documented
from ordbench_plugins.solvers.kernel_expansion import Hyperplanes
from ordbench_plugins.solvers.smo_model import SMO_CONSTRAINTS, SMO_ENTRIES, SmoModel
from ordbench_plugins.solvers.threshold_model import Memory, RankedRows


@documented(SMO_ENTRIES)
class SVOR(SmoModel, Hyperplanes):
    """Parallel hyperplanes in feature space, one between each two classes.

    With t_ik = +1 if row i lies above threshold k and -1 otherwise::

        min 1/2 |w|^2 + C sum xi_ik    s.t.  t_ik (f(x_i) - b_k) >= 1 - xi_ik,  xi >= 0

    Parameters
    ----------
    {constraints}
    C : float, default=1.0
        The price of a margin error.
    {kernel, gamma, tol, degree, coef0, nu, max_iter, cache_size}
    {classes, class_weight, probability, trace}

    Attributes
    ----------
    {classes_, ordered_classes_, thresholds_, link_, support_, dual_coef_, coef_, gamma_}
    {model_size_, objective_, gap_, n_iter_, converged_, summary_, trace_}
    {n_features_in_, feature_names_in_}

    Notes
    -----
    Standardise dense features first. Sparse ones are taken as they are, and never made dense.

    References
    ----------
    W. Chu and S. S. Keerthi, "Support vector ordinal regression", Neural Computation 19(3), 2007.

    Examples
    --------
    >>> from ordbench_plugins.solvers import SVOR
    >>> X, y = [[-2], [-1.5], [0], [0.2], [1.5], [2]], ["low", "low", "mid", "mid", "high", "high"]
    >>> model = SVOR(classes=["low", "mid", "high"]).fit(X, y)
    >>> model.predict([[-1.8], [0.1]]).tolist()
    ['low', 'mid']
    >>> model.classes_.tolist(), model.ordered_classes_.tolist()
    (['high', 'low', 'mid'], ['low', 'mid', 'high'])
    """

    _parameter_constraints = SMO_CONSTRAINTS

    def __init__(
        self,
        constraints: str = "implicit",
        C: float = 1.0,
        kernel: Any = "rbf",
        gamma: float | str = "robust",
        tol: float = 1e-3,
        *,
        degree: int = 3,
        coef0: float = 1.0,
        nu: float = 1.5,
        max_iter: int = 100_000,
        cache_size: float = 1024,
        classes: Any = None,
        class_weight: Any = None,
        probability: bool = False,
        trace: bool = False,
    ) -> None:
        self.constraints = constraints
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.tol = tol
        self.degree = degree
        self.coef0 = coef0
        self.nu = nu
        self.max_iter = max_iter
        self.cache_size = cache_size
        self.classes = classes
        self.class_weight = class_weight
        self.probability = probability
        self.trace = trace

    def _centres(self, data: RankedRows) -> bool:
        # The thresholds are free, so an offset changes only them, and the rounding errors.
        return self.kernel == "linear" and isinstance(data.X, np.ndarray)

    def _solve(self, data: RankedRows, memory: Memory) -> None:
        origin = median_row(data.X[data.weight > 0]) if self._centres(data) else None
        if origin is not None:
            data = replace(data, X=data.X - origin)
        _, solution = self._run_smo(data, memory, margin=None)
        self._keep_thresholds(data, solution.thresholds, solution.f)
        if origin is not None:
            self.thresholds_ += origin @ self.coef_
