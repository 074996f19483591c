"""Multikernel semiparametric LP-SVR, reconstructed from the opening of Zhao and Sun's paper."""

from typing import Any, ClassVar

import numpy as np

from ordbench_plugins.numerics.kernels import Kernel
from ordbench_plugins.numerics.lp.overshoot import bounds, leaves
from ordbench_plugins.numerics.lp.pruning import prune
from ordbench_plugins.numerics.lp.sample import Sample
from ordbench_plugins.numerics.lp.solve import Settings
from ordbench_plugins.numerics.lp.stages import Model, fit_in_stages
from ordbench_plugins.solvers.base import NOT_NEGATIVE, POSITIVE
from ordbench_plugins.solvers.docstrings import documented
from ordbench_plugins.solvers.multikernel import (
    STAGED_CONSTRAINTS,
    Admissible,
    Gammas,
    MultiKernel,
    Semiparametric,
)
from ordbench_plugins.solvers.sparse_base import REGRESSOR_CONSTRAINTS, SparseRegressor
from ordbench_plugins.solvers.sparse_docstrings import ENTRIES


@documented(ENTRIES)
class MSLPSVR(Semiparametric, MultiKernel, SparseRegressor):
    """Sparse kernel regression with one linear program for each kernel, from wide to narrow.

    With f = K_m beta + U theta + b, stage m solves::

        min  1/2 |beta|_1 + C sum max(0, |y_i - f(x_i)| - epsilon)

    U holds the kernel functions that earlier stages kept, and the `admissible` functions. The
    functions that explain no more than noise would are then pruned.

    Parameters
    ----------
    {gammas, C, epsilon, n_kernels, admissible, theta_penalty}
    prune : float, default=1.0
        How much of the loss a function must save to be kept, in deviations of the noise. 0
        keeps the last stage's model, as does a single kernel.
    max_overshoot : float or None, default=0.1
        How far the kernel part of a prediction may leave the range that it has on the training
        rows, as a share of that range. A fit that goes further between the rows is refitted with a
        higher penalty, and a prediction that still does is cut off. Beyond a feature's training
        range, the kernel part stays as it is at the end. None turns all this off, as does the
        "linear" kernel. With "precomputed", predictions are only cut off.
    {kernel, degree, coef0, nu, tol, backend, trace}

    Attributes
    ----------
    {gammas_, stage_support_, support_, dual_coef_, intercept_, coef_}
    admissible_coef_ : ndarray of shape (n_admissible,)
        The coefficients of the admissible functions.
    bounds_ : ndarray of shape (2,)
        The least and the greatest prediction, before the admissible functions are added.
    feature_bounds_ : ndarray of shape (2, n_features)
        The least and the greatest value of each feature that the kernel functions are given.
    theta_penalty_ : float
        `theta_penalty`, or the higher penalty that a swing called for.
    objective_ : float
        The optimum of the last stage, before pruning.
    {model_size_, gap_, converged_, n_iter_, summary_, trace_, n_features_in_, feature_names_in_}

    Examples
    --------
    >>> import numpy as np
    >>> from ordbench_plugins.solvers import MSLPSVR
    >>> rng = np.random.default_rng(0)
    >>> x = rng.uniform(-2, 2, 300)
    >>> y = np.sin(2 * x) + 2 * np.exp(-30 * x**2) + rng.normal(0, 0.1, 300)
    >>> model = MSLPSVR().fit(x[:, None], y)
    >>> model.predict([[0.0]]).round(), model.model_size_ < 25
    (array([2.]), True)
    """

    _parameter_constraints: ClassVar = {
        **REGRESSOR_CONSTRAINTS,
        **STAGED_CONSTRAINTS,
        "prune": [NOT_NEGATIVE],
        "max_overshoot": [POSITIVE, None],
    }

    def __init__(
        self,
        gammas: Gammas = None,
        C: float = 1.0,
        epsilon: float = 0.1,
        *,
        n_kernels: int = 3,
        admissible: Admissible = None,
        theta_penalty: float = 0.0,
        prune: float = 1.0,
        max_overshoot: float | None = 0.1,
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
        self.admissible = admissible
        self.theta_penalty = theta_penalty
        self.prune = prune
        self.max_overshoot = max_overshoot
        self.kernel = kernel
        self.degree = degree
        self.coef0 = coef0
        self.nu = nu
        self.tol = tol
        self.backend = backend
        self.trace = trace

    def _solve(self, sample: Sample, kernels: list[Kernel], settings: Settings) -> Model:
        # A linear model is what its `coef_` says, everywhere.
        margin = None if self.kernel == "linear" else self.max_overshoot
        # A precomputed kernel has no features to hold, and no values between the rows.
        guarded = margin is not None and self.kernel != "precomputed"
        admissible = self._admissible_values(sample.X[sample.rows]).T

        def swings(fit: Model) -> bool:
            return guarded and leaves(fit, bounds(fit, admissible, margin or 0.0), sample.probes)

        groups, loss = [sample.group(kernel) for kernel in kernels], self._loss(sample)
        model = fit_in_stages(groups, admissible, loss, settings, self.theta_penalty)
        if len(groups) > 1:
            model = prune(
                model, admissible, sample.y, self.epsilon, loss.cost, settings, self.prune, swings
            )
        self.admissible_coef_, self.theta_penalty_ = model.theta, model.theta_penalty
        self.bounds_ = np.array([-np.inf, np.inf])
        self.feature_bounds_ = np.outer(self.bounds_, np.ones(self.n_features_in_))
        if margin is not None:
            self.bounds_ = bounds(model, admissible, margin)
        if guarded:
            points = sample.X[sample.centres]
            self.feature_bounds_[:] = points.min(axis=0), points.max(axis=0)
        return model

    def _kernel_outputs(self, X: np.ndarray) -> np.ndarray:
        return super()._kernel_outputs(X.clip(*self.feature_bounds_)).clip(*self.bounds_)
