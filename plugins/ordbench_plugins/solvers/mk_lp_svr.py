"""LP-SVR with the columns of several kernels in one LP."""

from typing import Any, ClassVar

from ordbench_plugins.solvers.docstrings import documented
from ordbench_plugins.solvers.multikernel import MULTIKERNEL_CONSTRAINTS, Gammas, MultiKernel
from ordbench_plugins.solvers.sparse_base import REGRESSOR_CONSTRAINTS, SparseRegressor
from ordbench_plugins.solvers.sparse_docstrings import ENTRIES


@documented(ENTRIES)
class MultiKernelLPSVR(MultiKernel, SparseRegressor):
    """Sparse kernel regression with the functions of several kernels in one linear program.

    With f = sum_m K_m beta_m + b, it solves::

        min  1/2 sum_m |beta_m|_1 + C sum max(0, |y_i - f(x_i)| - epsilon)

    Parameters
    ----------
    {gammas, C, epsilon, n_kernels, kernel, degree, coef0, nu, tol, backend, trace}

    Attributes
    ----------
    {gammas_, stage_support_, support_, dual_coef_, intercept_, coef_, objective_}
    {model_size_, gap_, converged_, n_iter_, summary_, trace_, n_features_in_, feature_names_in_}

    Examples
    --------
    >>> import numpy as np
    >>> from ordbench_plugins.solvers import MultiKernelLPSVR
    >>> x = np.linspace(-2, 2, 201)
    >>> y = np.sin(x) + np.exp(-50 * x**2)
    >>> model = MultiKernelLPSVR([0.5, 50], epsilon=0.01).fit(x[:, None], y)
    >>> model.predict([[0.0]]).round(1), model.model_size_ < 15
    (array([1.]), True)
    """

    _parameter_constraints: ClassVar = {**REGRESSOR_CONSTRAINTS, **MULTIKERNEL_CONSTRAINTS}

    def __init__(
        self,
        gammas: Gammas = None,
        C: float = 1.0,
        epsilon: float = 0.1,
        *,
        n_kernels: int = 3,
        kernel: Any = "rbf",
        degree: int = 3,
        coef0: float = 1.0,
        nu: float = 1.5,
        tol: float = 1e-6,
        backend: str = "HIGHS",
        trace: bool = False,
    ) -> None:
        self.gammas = gammas
        self.C = C
        self.epsilon = epsilon
        self.n_kernels = n_kernels
        self.kernel = kernel
        self.degree = degree
        self.coef0 = coef0
        self.nu = nu
        self.tol = tol
        self.backend = backend
        self.trace = trace
