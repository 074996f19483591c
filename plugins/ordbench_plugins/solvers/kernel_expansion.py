"""Threshold models whose projection is a sum of kernel functions: the SVORs and OCVM."""

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ordbench_plugins.numerics.kernels import Columns
from ordbench_plugins.solvers import diagnosis
from ordbench_plugins.solvers.threshold_model import RankedRows, ThresholdModel


class KernelExpansion(ThresholdModel):
    """Subclasses hand their solution to `_keep_expansion`."""

    C: float
    _takes_sparse = True

    def _keep_expansion(self, columns: Columns, coefficients: np.ndarray) -> None:
        self._expansion, self.dual_coef_ = columns.plain(), coefficients
        self.support_, self.model_size_ = columns.rows, len(columns)
        self.gamma_ = columns.kernel.gamma

    def _columns(self) -> Columns:
        return Columns.from_plain(self._expansion)

    def _project(self, X: np.ndarray) -> np.ndarray:
        return self._columns().apply(X, self.dual_coef_)

    def _centres(self, data: RankedRows) -> bool:
        """Whether it is solved on rows less their median."""
        return False

    def _doubt(self, data: RankedRows) -> str | None:
        rows = diagnosis.rows_of_each_class(data.ranks, data.weight)
        predicted = self.ordered_classes_[self._ranks(self._project(data.X[rows]))]
        return diagnosis.doubt(
            self, data.X, data.weight, predicted, self._columns(), self._centres(data)
        )

    def _settings_but(self, *ignored: str) -> str:
        """A key that is equal for fits that differ only in the named parameters."""
        return repr(
            [vars(self)[name] for name in self._parameter_constraints if name not in ignored]
        )


class Hyperplanes(KernelExpansion):
    """Those whose projection is w . phi(x)."""

    @property
    def coef_(self) -> np.ndarray:
        """The weights w of a linear kernel: the projection is ``X @ coef_``."""
        check_is_fitted(self)
        if self._expansion["kernel"]["name"] != "linear":
            raise AttributeError('coef_ exists only with kernel="linear".')
        return self._columns().feature_weights(self.dual_coef_)

    def _predict_ranks(self, X: np.ndarray) -> np.ndarray:
        return self._ranks(self._columns().apply_near(X, self.dual_coef_, self.thresholds_))
