"""CatBoost's regressor, told which columns are categories and how many threads it may use."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin
from sklearn.utils import check_random_state

from ordbench_plugins.numerics.blocks import thread_count
from ordbench_plugins.numerics.boosting import with_matrix_interface
from ordbench_plugins.solvers.base import COUNT, POSITIVE
from ordbench_plugins.solvers.docstrings import documented
from ordbench_plugins.solvers.self_tuning.columns import nominal
from ordbench_plugins.solvers.self_tuning.tables import TakesTables


@documented()
class CatBoost(RegressorMixin, TakesTables):
    """`catboost.CatBoostRegressor` on a table with categories and missing cells.

    A parameter at None is left to CatBoost. It needs the extra ``catboost``.

    Parameters
    ----------
    iterations : int or None, default=None
        The number of trees.
    learning_rate : float or None, default=None
        The share of each tree that is added.
    depth : int or None, default=None
        The depth of the trees.
    l2_leaf_reg : float or None, default=None
        The penalty on a leaf's squared value.
    loss_function : str or None, default=None
        One of CatBoost's losses for regression, such as "MAE".
    monotone_constraints : list of int or None, default=None
        For each column 1, -1 or 0: the prediction never falls, never rises, or is free.
    {random_state}

    Attributes
    ----------
    model_ : catboost.CatBoostRegressor
        The fitted model.
    {n_features_in_, feature_names_in_}

    See Also
    --------
    ordbench_plugins.solvers.OrdinalBoost : Boosted trees with a threshold loss.

    Examples
    --------
    >>> import pandas as pd
    >>> from ordbench_plugins.baselines import CatBoost
    >>> X = pd.DataFrame({"site": ["north", "south", None] * 20})
    >>> CatBoost(iterations=50).fit(X, [1, 3, 2] * 20).predict(X[:3]).round()  # doctest: +SKIP
    array([1., 3., 2.])
    """

    _parameter_constraints: ClassVar = {
        "iterations": [COUNT, None],
        "learning_rate": [POSITIVE, None],
        "depth": [COUNT, None],
        "l2_leaf_reg": [POSITIVE, None],
        "loss_function": [str, None],
        "monotone_constraints": ["array-like", None],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        iterations: int | None = None,
        *,
        learning_rate: float | None = None,
        depth: int | None = None,
        l2_leaf_reg: float | None = None,
        loss_function: str | None = None,
        monotone_constraints: Any = None,
        random_state: Any = None,
    ) -> None:
        self.iterations = iterations
        self.learning_rate = learning_rate
        self.depth = depth
        self.l2_leaf_reg = l2_leaf_reg
        self.loss_function = loss_function
        self.monotone_constraints = monotone_constraints
        self.random_state = random_state

    @documented("y : array-like of shape (n_samples,)\n    The targets.")
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the trees.

        Parameters
        ----------
        {X, y, sample_weight}

        Returns
        -------
        self
            The fitted estimator.
        """
        from catboost import CatBoostError, CatBoostRegressor

        X, y, weight = self._training_input(X, y, sample_weight)
        params = self.get_params()
        if not isinstance(self.random_state, int):
            params["random_state"] = check_random_state(self.random_state).randint(2**31)
        quiet = {"verbose": False, "allow_writing_files": False}
        self.model_ = CatBoostRegressor(**params, **quiet, thread_count=thread_count())
        try:
            self.model_.fit(
                self._frame(X),
                y,
                cat_features=nominal(self._levels) or None,
                sample_weight=None if sample_weight is None else weight,
            )
        except CatBoostError as error:
            raise ValueError(f"CatBoost refuses: {error}") from error
        return self

    @documented()
    def predict(self, X: Any) -> np.ndarray:
        """Add up the trees.

        Parameters
        ----------
        {X}

        Returns
        -------
        ndarray of shape (n_samples,)
            The predicted targets.
        """
        X = self._frame(self._prediction_input(X))
        return self.model_.predict(X, thread_count=thread_count())

    def _frame(self, X: Any) -> Any:
        """CatBoost wants whole numbers for categories, so a missing one becomes a category."""
        if not (unordered := nominal(self._levels)):
            return with_matrix_interface(X)
        return (
            pd.DataFrame(X)
            .fillna(dict.fromkeys(unordered, -1))
            .astype(dict.fromkeys(unordered, int))
        )
