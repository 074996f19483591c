"""LightGBM's regressor for tables with any column names."""

from typing import Any, Self

import pandas as pd

from ordbench_plugins.numerics.boosting import load_lightgbm, with_matrix_interface
from ordbench_plugins.solvers.self_tuning.columns import coded, find_levels, nominal


class LightGBM(load_lightgbm().LGBMRegressor):  # type: ignore[misc]
    """`lightgbm.LGBMRegressor`, with all its parameters and attributes, for any DataFrame.

    LightGBM itself refuses column names with a comma, a colon or a bracket, and columns of text.
    This hands it the numbers alone, and tells it which columns are categories.

    See Also
    --------
    ordbench_plugins.solvers.OrdinalBoost : The same trees with a threshold loss.

    Examples
    --------
    >>> import pandas as pd
    >>> from ordbench_plugins.baselines import LightGBM
    >>> X = pd.DataFrame({"site [a:b]": ["north", "south"] * 100})
    >>> model = LightGBM(n_jobs=1, verbose=-1).fit(X, [0, 3] * 100)
    >>> model.predict(X[:2]).round().tolist()
    [0.0, 3.0]
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the trees.

        Parameters
        ----------
        X : DataFrame, array or sparse matrix of shape (n_samples, n_features)
            The rows.
        y : array-like of shape (n_samples,)
            The targets.
        sample_weight : array-like of shape (n_samples,) or None, default=None
            How much each row counts.

        Returns
        -------
        self
            The fitted estimator.
        """
        self._levels = find_levels(X)
        self._names = list(X.columns) if isinstance(X, pd.DataFrame) else None
        unordered = nominal(self._levels) or "auto"
        super().fit(self._numbers(X), y, sample_weight, categorical_feature=unordered)
        return self

    def predict(self, X: Any, **options: Any) -> Any:
        """Add up the trees.

        Parameters
        ----------
        X : DataFrame, array or sparse matrix of shape (n_samples, n_features)
            The rows.
        **options : dict
            Those of `lightgbm.LGBMRegressor.predict`.

        Returns
        -------
        ndarray of shape (n_samples,)
            The predicted targets.
        """
        return super().predict(self._numbers(X) if self.__sklearn_is_fitted__() else X, **options)

    def _numbers(self, X: Any) -> Any:
        if isinstance(X, pd.DataFrame):
            X = coded(X[self._names or X.columns], self._levels).astype(float)
            return X.set_axis([f"Column_{place}" for place in range(X.shape[1])], axis=1)
        return with_matrix_interface(coded(X, self._levels))
