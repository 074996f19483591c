"""Frank and Hall's decomposition of an ordinal problem into "above rank k?" questions."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import kernel_metrics
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ordbench_plugins.numerics.kernels import Kernel
from ordbench_plugins.numerics.pairs import merge_duplicates
from ordbench_plugins.solvers import diagnosis
from ordbench_plugins.solvers.base import CLASS_CONSTRAINTS, COUNT, POSITIVE, Estimator, one_of
from ordbench_plugins.solvers.classifier import Classifier
from ordbench_plugins.solvers.docstrings import documented


@documented()
class FrankHall(Classifier, Estimator):
    """One logistic regression for each P(y > k); P(y = k) is the difference of two neighbours.

    All of them share the kernel features of at most `n_components` training rows.

    Parameters
    ----------
    C : float, default=100.0
        The inverse of the penalty on each regression's weights.
    kernel : str or callable, default="rbf"
        A kernel of `sklearn.kernel_approximation.Nystroem`. "linear" takes the features as
        they are.
    gamma : float or None, default=None
        The kernel's inverse width. None is one over the number of features.
    n_components : int, default=200
        The most training rows whose kernel functions serve as features.
    {classes, class_weight, random_state}

    Attributes
    ----------
    {classes_, ordered_classes_}
    seen_ranks_ : ndarray of shape (n_seen,)
        The places in `ordered_classes_` of the classes that have training rows.
    features_ : transformer
        Maps rows to the regressions' features.
    estimators_ : list of LogisticRegression
        One for each of `seen_ranks_` but the highest.
    coef_ : ndarray of shape (n_seen - 1, n_features)
        Each regression's weights. Only with ``kernel="linear"``.
    {n_features_in_, feature_names_in_}

    Examples
    --------
    >>> from ordbench_plugins.baselines import FrankHall
    >>> X, y = [[-2], [-1.5], [0], [0.2], [1.5], [2]], ["low", "low", "mid", "mid", "high", "high"]
    >>> model = FrankHall(classes=["low", "mid", "high"]).fit(X, y)
    >>> model.predict([[-1.8], [0.1]]).tolist()
    ['low', 'mid']
    """

    _parameter_constraints: ClassVar = {
        **CLASS_CONSTRAINTS,
        "C": [POSITIVE],
        "kernel": [one_of(*kernel_metrics()), callable],
        "gamma": [POSITIVE, None],
        "n_components": [COUNT],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        C: float = 100.0,
        kernel: str = "rbf",
        gamma: float | None = None,
        n_components: int = 200,
        classes: Sequence[Any] | None = None,
        class_weight: Mapping[Any, float] | str | None = None,
        random_state: int | None = None,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.n_components = n_components
        self.classes = classes
        self.class_weight = class_weight
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self.kernel not in ("chi2", "additive_chi2")
        return tags

    @property
    def coef_(self) -> np.ndarray:
        """The weights of each regression, with a linear kernel."""
        check_is_fitted(self)
        if isinstance(self.features_, Nystroem):
            raise AttributeError('coef_ exists only with kernel="linear".')
        return np.vstack([model.coef_ for model in self.estimators_])

    @documented()
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the regressions.

        Parameters
        ----------
        {X, y, sample_weight}

        Returns
        -------
        self
            The fitted estimator.
        """
        X, ranks, weight = self._ranked_input(X, y, sample_weight)
        rows, totals = merge_duplicates(X, ranks, weight)
        self.features_ = FunctionTransformer()
        if self.kernel != "linear":
            self.features_ = Nystroem(
                self.kernel,
                gamma=self.gamma,
                n_components=min(self.n_components, len(rows)),
                random_state=self.random_state,
            )
        features = self.features_.fit_transform(X[rows])
        self.seen_ranks_ = np.unique(ranks[rows])
        # C goes into the weights, because scikit-learn 1.10 renames that parameter.
        self.estimators_ = [
            LogisticRegression(max_iter=1000).fit(features, ranks[rows] > rank, self.C * totals)
            for rank in self.seen_ranks_[:-1]
        ]
        centres = rows[getattr(self.features_, "component_indices_", [])]
        columns = Kernel(self.kernel, self.gamma or 1 / X.shape[1]).columns(X, centres)
        predicted = self._labels(X[diagnosis.rows_of_each_class(ranks, weight)])
        if doubt := diagnosis.doubt(self, X, weight, predicted, columns):
            warnings.warn(f"FrankHall: {doubt}", UserWarning, 2)
        return self

    @documented()
    def predict_proba(self, X: Any) -> np.ndarray:
        """Give each class's probability.

        Parameters
        ----------
        {X}

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            In the order of `classes_`.
        """
        return self._by_class(self._rank_probabilities(self._prediction_input(X)))

    @documented()
    def predict(self, X: Any) -> np.ndarray:
        """Give the most probable class.

        Parameters
        ----------
        {X}

        Returns
        -------
        ndarray of shape (n_samples,)
            The labels.
        """
        return self._labels(self._prediction_input(X))

    @documented()
    def predict_with_proba(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """Give what `predict` and `predict_proba` do, from one pass over the rows.

        Parameters
        ----------
        {X}

        Returns
        -------
        labels : ndarray of shape (n_samples,)
            As from `predict`.
        probabilities : ndarray of shape (n_samples, n_classes)
            In the order of `classes_`.
        """
        by_rank = self._rank_probabilities(self._prediction_input(X))
        return self.ordered_classes_[by_rank.argmax(axis=1)], self._by_class(by_rank)

    def _labels(self, X: Any) -> np.ndarray:
        return self.ordered_classes_[self._rank_probabilities(X).argmax(axis=1)]

    def _rank_probabilities(self, X: Any) -> np.ndarray:
        features = self.features_.transform(X)
        above = np.column_stack([model.predict_proba(features)[:, 1] for model in self.estimators_])
        # The models are fitted apart, so their answers can cross and give a negative difference.
        above = np.minimum.accumulate(above, axis=1)
        probabilities = np.zeros((len(above), len(self.classes_)))
        probabilities[:, self.seen_ranks_] = np.diff(-above, prepend=-1, append=0)
        return probabilities
