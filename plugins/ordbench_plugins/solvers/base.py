"""What every estimator does at its boundary: parameters, input, weights and pickles.

This is the only module that uses private names of scikit-learn.
"""

from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_array, get_tags
from sklearn.utils._param_validation import Interval, Options, StrOptions
from sklearn.utils.validation import check_is_fitted, validate_data

from ordbench_plugins.numerics.kernels import KERNEL_NAMES, MATERN_SMOOTHNESS, Kernel
from ordbench_plugins.numerics.rows import Rows
from ordbench_plugins.numerics.typical import robust_gamma, scale_gamma
from ordbench_plugins.solvers import format_1

POSITIVE = Interval(Real, 0, None, closed="neither")
NOT_NEGATIVE = Interval(Real, 0, None, closed="left")
SHARE = Interval(Real, 0, 1, closed="right")
COUNT = Interval(Integral, 1, None, closed="left")


def one_of(*words: str) -> Any:
    """The constraint on a parameter that takes one of these words."""
    return StrOptions(set(words))


KERNEL_CONSTRAINTS: dict[str, list[Any]] = {
    "kernel": [one_of(*KERNEL_NAMES), callable],
    "gamma": [POSITIVE, one_of("robust", "distance", "scale")],
    "degree": [COUNT],
    "coef0": [NOT_NEGATIVE],
    "nu": [Options(Real, set(MATERN_SMOOTHNESS))],
}
CLASS_CONSTRAINTS: dict[str, list[Any]] = {
    "classes": ["array-like", None],
    "class_weight": [dict, one_of("balanced"), None],
}

# Both pass without a copy, so that memory maps stay on disk.
_FLOATS = [np.float64, np.float32]
_FORMAT_KEY, _FORMAT = "_state_format", 2


class Estimator(BaseEstimator):
    """Subclasses list `_parameter_constraints`, and keep only plain data and public objects."""

    _parameter_constraints: ClassVar[dict[str, list[Any]]]
    _finite: ClassVar[bool | str] = True

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), _FORMAT_KEY: _FORMAT}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        if state.pop(_FORMAT_KEY, 1) == 1:
            format_1.upgrade(type(self), state)
        super().__setstate__(state)

    def _check_parameters(self) -> None:
        self._validate_params()

    def _training_input(
        self, X: Any, y: Any, sample_weight: Any
    ) -> tuple[Any, np.ndarray, np.ndarray]:
        """Check parameters and input. Rows of weight zero are left for the solver to pass over."""
        self._check_parameters()
        if _is_plain(X, y):  # scikit-learn's checks would take a fifth of a small fit's time
            self.n_features_in_ = X.shape[1]
            self.__dict__.pop("feature_names_in_", None)
        else:
            X, y = validate_data(self, X, y, **self._accepted(X))
        return _canonical(X), y, checked_weights(sample_weight, len(y))

    def _prediction_input(self, X: Any) -> Any:
        check_is_fitted(self)
        return _canonical(validate_data(self, X, reset=False, **self._accepted(X)))

    def _accepted(self, X: Any) -> dict[str, Any]:
        formats = not isinstance(X, np.ndarray) and get_tags(self).input_tags.sparse and "csr"
        return {"dtype": _FLOATS, "accept_sparse": formats, "ensure_all_finite": self._finite}


class KernelEstimator(Estimator):
    """Subclasses store `kernel`, `degree`, `coef0` and `nu`."""

    kernel: Any
    degree: int
    coef0: float
    nu: float
    _takes_sparse: ClassVar[bool] = False

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = self._takes_sparse and not tags.input_tags.pairwise
        return tags

    def _training_input(
        self, X: Any, y: Any, sample_weight: Any
    ) -> tuple[Any, np.ndarray, np.ndarray]:
        X, y, weight = super()._training_input(X, y, sample_weight)
        if self.kernel == "precomputed" and X.shape[0] != X.shape[1]:
            raise ValueError(f"A precomputed kernel matrix must be square, not {X.shape}.")
        return X, y, weight

    def _make_kernel(self, gamma: float | str, X: Rows, weight: np.ndarray) -> Kernel:
        if self.kernel in ("linear", "normalized_linear", "perceptron", "precomputed"):
            gamma = 1.0 if isinstance(gamma, str) else gamma
        elif gamma == "scale":
            gamma = scale_gamma(X, weight)
        elif isinstance(gamma, str):
            # The mean squared distance between rows is twice their total variance.
            gamma = robust_gamma(X, weight) / (2 if gamma == "distance" else 1)
        return Kernel(self.kernel, float(gamma), self.degree, self.coef0, self.nu)


def _is_plain(X: Any, y: Any) -> bool:
    """Whether these are small arrays of finite floats and of integers, and so need no change."""
    return (
        type(X) is type(y) is np.ndarray
        and (X.dtype, X.ndim, y.dtype.kind, y.shape) == (np.float64, 2, "i", X.shape[:1])
        and 0 < X.size < 2**16
        and bool(np.isfinite(X).all())
    )


def _canonical(X: Any) -> Rows:
    """Sparse input as a csr_array with one entry for each cell. The caller's is left as it is."""
    if not sparse.issparse(X):
        return X
    X = sparse.csr_array(X)
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X


def checked_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(n_rows)
    weight = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
    )
    if weight.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weight.shape}, but X has {n_rows} rows.")
    if weight.min() < 0:
        raise ValueError("Negative values in sample_weight are not allowed.")
    if not weight.any():
        raise ValueError("Every sample weight is zero; at least one must be positive.")
    return weight


def checked_codes(values: Any, name: str, n_rows: int) -> np.ndarray | None:
    """Whole numbers from zero, in the order of the values."""
    if values is None:
        return None
    if np.shape(values) != (n_rows,):
        raise ValueError(f"{name} has shape {np.shape(values)}, but X has {n_rows} rows.")
    column = pd.Series(values).infer_objects()
    if column.isna().any():
        raise ValueError(f"{name} has a missing value in row {column.isna().to_numpy().argmax()}.")
    if name == "times" and column.dtype.kind not in "iufmM":
        raise ValueError(
            f"times must be numbers or datetime64, not {column.dtype}: see pandas.to_datetime."
        )
    return pd.factorize(column, sort=True)[0]
