"""Ordinal regression with concentric spheres: a reconstruction of Shevade and Chu's model."""

from typing import Any, ClassVar

import numpy as np

from ordbench_plugins.numerics.kernels import Kernel
from ordbench_plugins.solvers.base import NOT_NEGATIVE
from ordbench_plugins.solvers.docstrings import documented
from ordbench_plugins.solvers.smo_model import SMO_CONSTRAINTS, SMO_ENTRIES, SmoModel
from ordbench_plugins.solvers.threshold_model import Memory, RankedRows


@documented(SMO_ENTRIES)
class SphereSVOR(SmoModel):
    """Concentric spheres in feature space, with the lowest class innermost.

    The projection is D(x) = |phi(x) - c|^2, and `thresholds_` are the squared radii::

        min sum R_k^2 + C sum xi_ik    s.t.  t_ik (D(x_i) - R_k^2) >= margin - xi_ik,  xi >= 0

    Parameters
    ----------
    {constraints}
    C : float, default=1.0
        The price of a margin error. It must be at least 1 / (rows in the lowest class).
    margin : float, default=1.0
        How far a row's D should stay from the squared radii.
    {kernel, gamma, tol, degree, coef0, nu, max_iter, cache_size}
    {classes, class_weight, probability, trace}

    Attributes
    ----------
    {classes_, ordered_classes_, thresholds_, link_, support_, dual_coef_, gamma_}
    {model_size_, objective_, gap_, n_iter_, converged_, summary_, trace_}
    {n_features_in_, feature_names_in_}

    Notes
    -----
    This is a reconstruction of Shevade and Chu's model, whose paper was not available.

    Examples
    --------
    >>> from ordbench_plugins.solvers import SphereSVOR
    >>> X, y = [[0, 0], [0.2, 0], [1, 0], [0, -1], [-2, 0], [0, 2]], [1, 1, 2, 2, 3, 3]
    >>> SphereSVOR(C=10).fit(X, y).predict([[0.1, 0], [-1.9, 0]]).tolist()
    [1, 3]
    """

    _parameter_constraints: ClassVar = {**SMO_CONSTRAINTS, "margin": [NOT_NEGATIVE]}

    def __init__(
        self,
        constraints: str = "implicit",
        C: float = 1.0,
        margin: float = 1.0,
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
        self.margin = margin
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

    def _solve(self, data: RankedRows, memory: Memory) -> None:
        if self.kernel == "precomputed" and not np.allclose(np.diag(data.X), data.X[0, 0]):
            raise ValueError(
                "Spheres need k(x, x) for new rows, which a precomputed kernel gives only if its "
                "diagonal is constant. Normalise it, or pass the kernel as a callable."
            )
        solver, solution = self._run_smo(data, memory, float(self.margin))
        self._centre_norm = float(solution.beta @ solution.f) / 4
        self._own_value = float(solver.diagonal[0])
        fitted = solver.diagonal + solution.f + self._centre_norm
        self._keep_thresholds(data, solution.thresholds + self._centre_norm, fitted)

    def _project(self, X: np.ndarray) -> np.ndarray:
        kernel = Kernel(**self._expansion["kernel"])
        own = self._own_value if kernel.name == "precomputed" else kernel.diagonal(X)
        return own + super()._project(X) + self._centre_norm
