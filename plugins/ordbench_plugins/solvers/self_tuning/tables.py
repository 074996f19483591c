"""Estimators that take tables as they come: sparse, or with categories and missing cells."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from ordbench_plugins.solvers.base import Estimator
from ordbench_plugins.solvers.self_tuning.columns import coded, find_levels


class TakesTables(Estimator):
    """Categories reach the subclass as codes, which `_levels` explains."""

    _finite: ClassVar[bool | str] = "allow-nan"

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _training_input(
        self, X: Any, y: Any, sample_weight: Any
    ) -> tuple[Any, np.ndarray, np.ndarray]:
        self._levels = find_levels(X)
        self._names = list(X.columns) if isinstance(X, pd.DataFrame) else None
        return super()._training_input(coded(X, self._levels), y, sample_weight)

    def _prediction_input(self, X: Any) -> Any:
        check_is_fitted(self)
        if isinstance(X, pd.DataFrame):  # wrong columns must be named before they are coded
            validate_data(self, X, reset=False, skip_check_array=True)
        return super()._prediction_input(coded(X, self._levels))
