"""What the estimators of the LP family share."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from copy import copy
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from ordbench import InputError
from ordbench_plugins.numerics.blocks import serial_blas
from ordbench_plugins.numerics.kernels import Columns, Kernel
from ordbench_plugins.numerics.lp.loss import Loss
from ordbench_plugins.numerics.lp.problem import TooManyFunctionsError
from ordbench_plugins.numerics.lp.sample import Sample
from ordbench_plugins.numerics.lp.solve import Settings
from ordbench_plugins.numerics.lp.stages import Model, fit_jointly
from ordbench_plugins.numerics.lp.statement import installed_backends
from ordbench_plugins.numerics.progress import Trace
from ordbench_plugins.solvers.base import (
    KERNEL_CONSTRAINTS,
    NOT_NEGATIVE,
    POSITIVE,
    KernelEstimator,
)
from ordbench_plugins.solvers.docstrings import documented
from ordbench_plugins.solvers.sparse_diagnosis import regression_doubt
from ordbench_plugins.solvers.sparse_docstrings import ENTRIES
from ordbench_plugins.solvers.sparse_specs import FEW_FEATURES, INSTEAD, MAX_ROWS, MAX_WIDE_ROWS

LP_CONSTRAINTS: dict[str, list[Any]] = {
    **{name: rule for name, rule in KERNEL_CONSTRAINTS.items() if name != "gamma"},
    "C": [POSITIVE],
    "tol": [POSITIVE],
    "backend": [str],
    "trace": ["boolean"],
}
REGRESSOR_CONSTRAINTS = {**LP_CONSTRAINTS, "epsilon": [NOT_NEGATIVE]}

# The samples that the fits of one path share, by their rows' weights. None outside a path.
Memory = dict[bytes, Sample] | None
_PATH_BYTES = 40_000_000
_ROWS_WORTH_THREADS = 1500


class SparseKernelModel(KernelEstimator):
    """Subclasses choose the kernels and the loss, and hand the fitted models to `_keep`."""

    C: float
    tol: float
    backend: str
    trace: bool

    @documented(ENTRIES)
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model, and warn if something in the data makes it useless.

        Parameters
        ----------
        {X, y, sample_weight}

        Returns
        -------
        self
            The fitted estimator.
        """
        return self._fit_in_memory(X, y, sample_weight, None)

    @documented(ENTRIES)
    def fit_path(self, X: Any, y: Any, sample_weight: Any = None) -> Callable[..., Self]:
        """Prepare a search, whose fits share the merged rows, their distances and kernels.

        Parameters
        ----------
        {X, y, sample_weight}

        Returns
        -------
        callable
            ``fit(**params)`` gives a fitted copy with those parameters. It calls cvxpy only for an
            LP whose vertex is not certified without, and does not warn of a constant model.
        """
        memory: Memory = {}
        blank = clone(self)  # copied for each fit, since cloning is a twentieth of a small one

        def fit(**params: Any) -> Any:
            return copy(blank).set_params(**params)._fit_in_memory(X, y, sample_weight, memory)

        return fit

    @property
    def coef_(self) -> np.ndarray:
        """The weight of each feature. Only with ``kernel="linear"``."""
        if self.kernel != "linear":
            raise AttributeError('coef_ exists only with kernel="linear".')
        check_is_fitted(self)
        terms = [Columns.from_plain(plain).feature_weights(beta) for plain, beta in self._expansion]
        return np.sum(terms, axis=0).T.reshape(*self.dual_coef_.shape[:-1], -1)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_expansion")

    def _fit(self, X: Any, y: Any, sample_weight: Any, memory: Memory) -> None:
        raise NotImplementedError

    def _fit_in_memory(self, X: Any, y: Any, sample_weight: Any, memory: Memory) -> Self:
        try:
            self._fit(X, y, sample_weight, memory)
        except TooManyFunctionsError as error:
            raise InputError(
                f"On so many rows {type(self).__name__} has room for about {error} kernel "
                f"functions, and this fit needs more. Lower gamma or C, or use {INSTEAD}."
            ) from None
        return self

    def _training_input(
        self, X: Any, y: Any, sample_weight: Any
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        X, y, weight = super()._training_input(X, y, sample_weight)
        low_rank = X.shape[1] <= FEW_FEATURES and self.kernel in ("rbf", "linear")
        if (n_rows := np.count_nonzero(weight)) > (MAX_ROWS if low_rank else MAX_WIDE_ROWS):
            raise InputError(
                f"{type(self).__name__} takes at most {MAX_WIDE_ROWS:,} training rows, or "
                f"{MAX_ROWS:,} of up to {FEW_FEATURES} features with the rbf or linear kernel, and "
                f"was given {n_rows:,} of {X.shape[1]}. Use {INSTEAD}."
            )
        return X, y, weight

    def _settings(self, memory: Memory) -> Settings:
        # HiGHS comes with the package, so a path need not load cvxpy to learn that.
        backend = self.backend.upper()
        if backend != "HIGHS" and backend not in (installed := installed_backends()):
            raise InputError(f"backend={self.backend!r} is not one of cvxpy's: {installed}.")
        return Settings(self.tol, backend, Trace(), always_state=memory is None)

    def _admissible_values(self, X: np.ndarray) -> np.ndarray:
        """The user's unpenalised functions on `X`, one a column."""
        return np.empty((len(X), 0))

    def _keep(self, X: np.ndarray, models: Sequence[Model], settings: Settings) -> None:
        """Store models with the same kernels, as one expansion with an output for each."""
        self.__dict__.pop("trace_", None)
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
        self.dual_coef_ = np.vstack([beta for _, beta in self._expansion]).T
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
                f"; no sparse solution was found within tol={self.tol:g}, as the LP is "
                "ill-conditioned. Standardise the features, or lower C"
            )
            warnings.warn(f"{self.summary_}.", ConvergenceWarning, stacklevel=5)

    def _warn(self, doubt: str | None) -> None:
        if doubt:
            warnings.warn(f"{type(self).__name__}: {doubt}", UserWarning, stacklevel=5)

    def _kernel_outputs(self, X: np.ndarray) -> np.ndarray:
        """The intercepts and the kernel functions' sums, a column for each model."""
        outputs = np.tile(self._intercept, (len(X), 1))
        for plain, coefficients in self._expansion:
            if len(coefficients):
                outputs += Columns.from_plain(plain).apply(X, coefficients)
        return outputs

    def _outputs(self, X: np.ndarray) -> np.ndarray:
        return self._kernel_outputs(X) + self._admissible_values(X) @ self._theta


def blas_for(sample: Sample) -> AbstractContextManager[None]:
    """BLAS's threads pay only in the interior-point steps on many rows."""
    return serial_blas() if len(sample.rows) < _ROWS_WORTH_THREADS else nullcontext()


def shared_sample(
    X: np.ndarray, y: np.ndarray, weight: np.ndarray, memory: Memory, sharers: int = 1
) -> Sample:
    """The sample with these weights, one of `sharers` that a path keeps."""
    if memory is None:
        return Sample(X, y, weight)
    if (key := weight.tobytes() + y.tobytes()) not in memory:
        if len(memory) > sharers:  # the class weights have changed
            del memory[next(iter(memory))]
        memory[key] = Sample(X, y, weight, _PATH_BYTES / sharers)
    return memory[key]


class SparseRegressor(RegressorMixin, SparseKernelModel):
    epsilon: float

    @documented()
    def predict(self, X: Any) -> np.ndarray:
        """Predict the targets.

        Parameters
        ----------
        {X}

        Returns
        -------
        ndarray of shape (n_samples,)
            The value of f on each row.
        """
        return self._outputs(self._prediction_input(X))[:, 0]

    def _fit(self, X: Any, y: Any, sample_weight: Any, memory: Memory) -> None:
        X, y, weight = self._training_input(X, y, sample_weight)
        y = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
        settings, sample = self._settings(memory), shared_sample(X, y, weight, memory)
        with blas_for(sample):
            model = self._solve(sample, self._kernels(sample, weight), settings)
        self._keep(X, [model], settings)
        self.dual_coef_, self.intercept_ = self.dual_coef_[0], model.intercept
        if memory is None:
            self._warn(regression_doubt(self, sample, weight, model))

    def _kernels(self, sample: Sample, weight: np.ndarray) -> list[Kernel]:
        raise NotImplementedError

    def _loss(self, sample: Sample) -> Loss:
        return Loss.tube(sample.y, self.epsilon, self.C * sample.weight)

    def _solve(self, sample: Sample, kernels: list[Kernel], settings: Settings) -> Model:
        groups = [sample.group(kernel) for kernel in kernels]
        return fit_jointly(groups, np.empty((0, len(sample.rows))), self._loss(sample), settings)
