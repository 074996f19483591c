"""What the estimators of the LP family share."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array

from ordbench import InputError
from ordbench_plugins.numerics.kernels import Columns, Kernel
from ordbench_plugins.numerics.lp.dictionary import Group
from ordbench_plugins.numerics.lp.loss import Loss
from ordbench_plugins.numerics.lp.solve import Settings
from ordbench_plugins.numerics.lp.stages import Model, fit_jointly
from ordbench_plugins.numerics.lp.statement import installed_backends
from ordbench_plugins.numerics.pairs import distinct_rows
from ordbench_plugins.numerics.progress import Trace
from ordbench_plugins.solvers.base import (
    KERNEL_CONSTRAINTS,
    NOT_NEGATIVE,
    POSITIVE,
    KernelEstimator,
)
from ordbench_plugins.solvers.sparse_specs import INSTEAD, MAX_ROWS

LP_CONSTRAINTS: dict[str, list[Any]] = {
    **{name: rule for name, rule in KERNEL_CONSTRAINTS.items() if name != "gamma"},
    "C": [POSITIVE],
    "tol": [POSITIVE],
    "backend": [str],
    "trace": ["boolean"],
}
REGRESSOR_CONSTRAINTS = {**LP_CONSTRAINTS, "epsilon": [NOT_NEGATIVE]}


@dataclass(frozen=True)
class Sample:
    """Training data with duplicates merged, in an order that depends on the values alone.

    `rows` index the distinct pairs of input and target, and `centres` the distinct inputs.
    """

    X: np.ndarray
    rows: np.ndarray
    centres: np.ndarray
    y: np.ndarray
    weight: np.ndarray

    @classmethod
    def merged(cls, X: np.ndarray, y: np.ndarray, weight: np.ndarray) -> Self:
        centres, place = distinct_rows(X, weight)
        rows, pair = distinct_rows(np.column_stack([place, y]), weight)
        totals = np.bincount(pair[pair >= 0], weight[pair >= 0])
        return cls(X, rows, centres, y[rows], totals)

    def groups(self, kernels: Sequence[Kernel]) -> list[Group]:
        return [Group(kernel, self.X, self.rows, self.centres) for kernel in kernels]


class SparseKernelModel(KernelEstimator):
    """Subclasses choose the kernels and the loss, and hand the fitted models to `_keep`."""

    C: float
    tol: float
    backend: str
    trace: bool

    def _training_input(
        self, X: Any, y: Any, sample_weight: Any
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        X, y, weight = super()._training_input(X, y, sample_weight)
        if (n_rows := np.count_nonzero(weight)) > MAX_ROWS:
            raise InputError(
                f"{type(self).__name__} takes at most {MAX_ROWS:,} training rows, and was given "
                f"{n_rows:,}. Use {INSTEAD}."
            )
        return X, y, weight

    def _settings(self) -> Settings:
        if (backend := self.backend.upper()) not in (installed := installed_backends()):
            raise InputError(f"backend={self.backend!r} is not one of cvxpy's: {installed}.")
        return Settings(self.tol, backend, Trace())

    def _admissible_values(self, X: np.ndarray) -> np.ndarray:
        """The user's unpenalised functions on `X`, one a column."""
        return np.empty((len(X), 0))

    def _keep(self, X: np.ndarray, models: Sequence[Model], settings: Settings) -> None:
        """Store models with the same kernels, as one expansion with an output for each."""
        self.stage_support_, self._expansion = [], []
        for stage, group in enumerate(models[0].groups):
            support = np.unique(np.concatenate([model.groups[stage].centres for model in models]))
            coefficients = np.zeros((len(support), len(models)))
            for output, model in enumerate(models):
                places = np.searchsorted(support, model.groups[stage].centres)
                coefficients[places, output] = model.coefficients[stage]
            self.stage_support_.append(support)
            self._expansion.append((group.kernel.columns(X, support).plain(), coefficients))
        self._theta = np.column_stack([model.theta for model in models])
        self._intercept = np.array([model.intercept for model in models])
        self.support_ = np.concatenate(self.stage_support_)
        self.model_size_ = len(self.support_)
        self.objective_ = sum(model.objective for model in models)
        self.gap_ = max(model.gap for model in models)
        self.n_iter_ = sum(model.n_steps for model in models)
        self.converged_ = all(model.converged for model in models)
        sizes = " + ".join(str(len(support)) for support in self.stage_support_)
        self.summary_ = f"{sizes} kernel functions, relative gap {self.gap_:.1e}"
        if (used := models[0].theta_penalty) > 0:
            self.summary_ += f", theta_penalty {used:g}"
        if self.trace:
            self.trace_ = settings.trace.points
        if not self.converged_:
            self.summary_ += (
                f"; {settings.backend} found no sparse solution within tol={self.tol:g}, as the LP "
                "is ill-conditioned for it. Standardise the features, or lower C"
            )
            warnings.warn(f"{self.summary_}.", ConvergenceWarning, stacklevel=3)

    def _outputs(self, X: Any) -> np.ndarray:
        X = self._prediction_input(X)
        outputs = self._intercept + self._admissible_values(X) @ self._theta
        for columns, coefficients in self._expansion:
            outputs += Columns.from_plain(columns).apply(X, coefficients)
        return outputs


class SparseRegressor(RegressorMixin, SparseKernelModel):
    epsilon: float

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y, weight = self._training_input(X, y, sample_weight)
        y = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
        settings = self._settings()
        sample = Sample.merged(X, y, weight)
        groups = sample.groups(self._kernels(X, weight, sample.centres))
        loss = Loss.tube(sample.y, self.epsilon, self.C * sample.weight)
        model = self._solve(sample, groups, loss, settings)
        self._keep(X, [model], settings)
        self.dual_coef_ = np.concatenate([beta[:, 0] for _, beta in self._expansion])
        self.intercept_ = model.intercept
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._outputs(X)[:, 0]

    def _kernels(self, X: np.ndarray, weight: np.ndarray, centres: np.ndarray) -> list[Kernel]:
        raise NotImplementedError

    def _solve(self, sample: Sample, groups: list[Group], loss: Loss, settings: Settings) -> Model:
        return fit_jointly(groups, np.empty((0, len(sample.rows))), loss, settings)
