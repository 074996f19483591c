"""What the classifiers share: labels in, and scikit-learn's order of columns out."""

from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_consistent_length, column_or_1d

from ordbench_plugins.solvers.docstrings import documented
from ordbench_plugins.solvers.labels import declared_classes, encode_labels, weigh_classes


class Classifier(ClassifierMixin):
    """Works on ranks inside. `ordered_classes_[rank]` is the label, and `classes_` is sorted."""

    classes: Any
    class_weight: Any

    @documented()
    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Give the accuracy, also for labels such as 0.5, which scikit-learn's own refuses.

        Parameters
        ----------
        {X, y, sample_weight}

        Returns
        -------
        float
            The share of rows whose class is predicted exactly.
        """
        check_consistent_length(X, y, sample_weight)
        return float(np.average(self.predict(X) == column_or_1d(y), weights=sample_weight))

    def _ranked_input(
        self, X: Any, y: Any, sample_weight: Any, *, ordered: bool = True
    ) -> tuple[Any, np.ndarray, np.ndarray]:
        """Set the classes. Return the checked rows, their ranks, and weights with the classes'."""
        classes = declared_classes(y, self.classes)
        X, y, weight = self._training_input(X, y, sample_weight)
        self.ordered_classes_, ranks = encode_labels(y, weight, classes, ordered=ordered)
        self.classes_ = np.sort(self.ordered_classes_)
        return X, ranks, weigh_classes(weight, ranks, self.ordered_classes_, self.class_weight)

    def _by_class(self, by_rank: np.ndarray) -> np.ndarray:
        """Columns in the order of the scale, put into that of `classes_`."""
        scale = self.ordered_classes_.tolist()
        return by_rank[:, [scale.index(label) for label in self.classes_.tolist()]]

    def _decision(self, by_rank: np.ndarray) -> np.ndarray:
        """Scores for each rank as `decision_function` gives them: for two classes, the second's."""
        scores = self._by_class(by_rank)
        return scores[:, 1] if scores.shape[1] == 2 else scores
