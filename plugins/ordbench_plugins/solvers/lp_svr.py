"""Linear programming support vector regression."""

from typing import Any, ClassVar

import numpy as np

from ordbench_plugins.numerics.kernels import Kernel
from ordbench_plugins.numerics.lp.sample import Sample
from ordbench_plugins.solvers.base import KERNEL_CONSTRAINTS
from ordbench_plugins.solvers.docstrings import documented
from ordbench_plugins.solvers.sparse_base import REGRESSOR_CONSTRAINTS, SparseRegressor
from ordbench_plugins.solvers.sparse_docstrings import ENTRIES


@documented(ENTRIES)
class LPSVR(SparseRegressor):
    """Kernel regression that keeps few training rows, as a linear program.

    With f = K beta + b, it solves::

        min  1/2 |beta|_1 + C sum max(0, |y_i - f(x_i)| - epsilon)

    Parameters
    ----------
    {C, epsilon, kernel, gamma, degree, coef0, nu, tol, backend, trace}

    Attributes
    ----------
    {gamma_, stage_support_, support_, dual_coef_, intercept_, coef_, objective_}
    {model_size_, gap_, converged_, n_iter_, summary_, trace_, n_features_in_, feature_names_in_}

    Examples
    --------
    >>> import numpy as np
    >>> from ordbench_plugins.solvers import LPSVR
    >>> X = np.linspace(0, 6, 200)[:, None]
    >>> model = LPSVR(epsilon=0.01, gamma=0.5).fit(X, np.sin(X[:, 0]))
    >>> model.predict([[np.pi / 2]]).round(1), model.model_size_ < 15
    (array([1.]), True)
    """

    _parameter_constraints: ClassVar = {**KERNEL_CONSTRAINTS, **REGRESSOR_CONSTRAINTS}

    def __init__(
        self,
        C: float = 1.0,
        epsilon: float = 0.1,
        kernel: Any = "rbf",
        gamma: float | str = "robust",
        *,
        degree: int = 3,
        coef0: float = 1.0,
        nu: float = 1.5,
        tol: float = 1e-6,
        backend: str = "HIGHS",
        trace: bool = False,
    ) -> None:
        self.C = C
        self.epsilon = epsilon
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.nu = nu
        self.tol = tol
        self.backend = backend
        self.trace = trace

    def _kernels(self, sample: Sample, weight: np.ndarray) -> list[Kernel]:
        kernel = self._make_kernel(self.gamma, sample.X, weight)
        self.gamma_ = kernel.gamma
        return [kernel]
