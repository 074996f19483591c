"""The ordinal metrics as scorers for scikit-learn's searches and cross-validation."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ordbench import Need, Predictions, Task
from ordbench_plugins.metrics.specs import SPECS

_METRICS = {
    spec.name: spec
    for spec in SPECS
    if Task.ORDINAL in spec.tasks and set(spec.needs) <= {Need.PROBABILITIES, Need.COSTS}
}


class OrdinalScorer:
    """An ordinal metric for `scoring=`, measured in ranks whatever the labels are.

    Higher is better, so an error is negated, as scikit-learn's own are. `SCORERS` holds one for
    each metric under names such as "neg_mae" and "qwk".

    Parameters
    ----------
    metric : str
        One of "mae", "mze", "amae", "mmae", "qwk", "off_by_one", "spearman", "kendall",
        "min_sensitivity", "gmean_sensitivity", "cost", "rps" and "log_loss". The last two need
        an estimator with `predict_proba`.
    classes : sequence or None, default=None
        The labels, lowest first. None takes the order of y if it is an ordered Categorical, else
        the estimator's `ordered_classes_`, else that of numbers.
    costs : array-like of shape (n_classes, n_classes) or None, default=None
        For "cost": a row for each true class and a column for each predicted one, lowest first.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.model_selection import cross_val_score
    >>> from ordbench_plugins.metrics import OrdinalScorer
    >>> from ordbench_plugins.solvers import SVOR
    >>> order = ["low", "mid", "high"]
    >>> X, y = np.repeat([[-1], [0], [1]], 10, axis=0), np.repeat(order, 10)
    >>> cross_val_score(SVOR(classes=order), X, y, scoring=OrdinalScorer("qwk"), cv=3)
    array([1., 1., 1.])
    """

    def __init__(self, metric: str, classes: Sequence[Any] | None = None, costs: Any = None):
        if metric not in _METRICS:
            raise ValueError(f"metric={metric!r} is not one of {list(_METRICS)}.")
        if (costs is None) == (Need.COSTS in _METRICS[metric].needs):
            raise ValueError('costs must be given for the metric "cost", and for no other.')
        self.metric, self.classes, self.costs = metric, classes, costs

    def __repr__(self) -> str:
        return f"OrdinalScorer({self.metric!r})"

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Score a fitted classifier, or a pipeline or search that ends in one.

        Parameters
        ----------
        estimator : estimator
            The fitted model.
        X : array-like of shape (n_samples, n_features)
            The rows.
        y : array-like of shape (n_samples,)
            Their true labels.
        sample_weight : array-like of shape (n_samples,) or None, default=None
            How much each row counts.

        Returns
        -------
        float
            The metric, negated if it is an error.
        """
        spec, scale = _METRICS[self.metric], self._scale(estimator, y)
        probabilities = None
        if Need.PROBABILITIES in spec.needs:
            by_class = estimator.predict_proba(X)
            probabilities = by_class @ np.eye(len(scale))[_ranks(estimator.classes_, scale)]
        if self.costs is not None and np.shape(self.costs) != (len(scale), len(scale)):
            raise ValueError(f"costs must have a row and a column for each of {scale}.")
        predictions = Predictions(
            _ranks(y, scale),
            _ranks(estimator.predict(X), scale),
            len(scale),
            probabilities=probabilities,
            weights=sample_weight,
            costs=self.costs,
        )
        return spec.score(predictions) * (1 if spec.greater_is_better else -1)

    def _accept_sample_weight(self) -> bool:
        """A search with several scorers asks each one this before it hands over its weights."""
        return True

    def _scale(self, estimator: Any, y: Any) -> list[Any]:
        if self.classes is not None:
            return list(self.classes)
        if getattr(getattr(y, "dtype", None), "ordered", False):
            return list(y.dtype.categories)
        while hasattr(estimator, "steps") or hasattr(estimator, "best_estimator_"):
            estimator = estimator[-1] if hasattr(estimator, "steps") else estimator.best_estimator_
        known = getattr(estimator, "ordered_classes_", None)
        scale = np.asarray(getattr(estimator, "classes_", []) if known is None else known).tolist()
        labels = {*scale, *np.ravel(y).tolist()}
        if not any(isinstance(label, str) for label in labels) and scale == sorted(scale):
            return sorted(labels)  # a fold's training rows may lack a class
        if known is None:
            raise ValueError(
                "The labels are text, so their order is unknown. Give it, lowest first, as "
                f"OrdinalScorer({self.metric!r}, classes=[...]), or make y an ordered Categorical."
            )
        return scale


def _ranks(labels: Any, scale: list[Any]) -> np.ndarray:
    rank_of = {label: rank for rank, label in enumerate(scale)}
    try:
        return np.array([rank_of[label] for label in np.ravel(labels).tolist()], dtype=np.intp)
    except KeyError as unknown:
        raise ValueError(f"The label {unknown} is not among the classes {scale}.") from None


SCORERS = {
    name if spec.greater_is_better else f"neg_{name}": OrdinalScorer(name)
    for name, spec in _METRICS.items()
    if Need.COSTS not in spec.needs
}
