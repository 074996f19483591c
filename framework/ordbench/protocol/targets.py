"""Between a data set's targets and whatever an estimator fits and predicts."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import is_regressor

from ordbench.specs import Dataset


@dataclass(frozen=True, eq=False)
class Targets:
    """Ranks go to the estimator as they are. A continuous target goes standardised.

    `cuts` turn a ranker's scores into ranks. Saved models hold these fields.
    """

    n_classes: int | None
    center: float = 0.0
    scale: float = 1.0
    costs: np.ndarray | None = None
    cuts: np.ndarray | None = None

    @classmethod
    def fit(cls, dataset: Dataset, rows: np.ndarray, standardize: bool) -> Self:
        if dataset.classes is not None:
            return cls(len(dataset.classes), costs=dataset.costs)
        if not standardize:
            return cls(None)
        y = np.asarray(dataset.y, dtype=np.float64)[rows]
        weights = None if dataset.weights is None else np.asarray(dataset.weights)[rows]
        center = np.average(y, weights=weights)
        scale = np.sqrt(np.average((y - center) ** 2, weights=weights))
        return cls(None, float(center), float(scale) if np.ptp(y) and scale else 1.0)

    def cut_like(self, scores: np.ndarray, ranks: np.ndarray) -> Self:
        """With the cuts that give these scores the same class shares as these ranks."""
        shares = np.bincount(ranks, minlength=self.n_classes or 0).cumsum()[:-1] / len(ranks)
        return replace(self, cuts=np.quantile(scores, shares))

    def encode(self, y: np.ndarray) -> np.ndarray:
        if self.n_classes is None:
            return (y.astype(np.float64) - self.center) / self.scale
        return y.astype(np.int64)

    def predict(self, estimator: Any, X: Any) -> np.ndarray:
        """Ranks, of least expected cost where that is known, or values in the target's units."""
        if self.costs is not None and (chances := self.probabilities(estimator, X)) is not None:
            return np.argmin(chances @ np.asarray(self.costs), axis=1)
        output = np.ravel(estimator.predict(X)).astype(np.float64)
        if len(output) != X.shape[0]:
            raise ValueError(f"predict returned {len(output)} values for {X.shape[0]} rows")
        if not np.isfinite(output).all():
            raise ValueError("predict returned NaN or infinity")
        if self.n_classes is None:
            return output * self.scale + self.center
        if self.cuts is not None:
            return np.searchsorted(self.cuts, output)
        ranks = np.clip(np.rint(output), 0, self.n_classes - 1).astype(np.int64)
        if (ranks != output).any() and not is_regressor(estimator):
            raise ValueError(
                f"predict returned {output[ranks != output][0]:g}, which is not a rank from 0 to "
                f"{self.n_classes - 1}. Only a regressor (sklearn.base.RegressorMixin) is rounded"
            )
        return ranks

    def scores(self, estimator: Any, X: Any) -> np.ndarray:
        """The finest ordering of the rows that the estimator can give."""
        if self.n_classes is None:
            return self.predict(estimator, X)
        if hasattr(estimator, "predict_projection"):
            return np.ravel(estimator.predict_projection(X))
        if hasattr(estimator, "decision_function"):
            decision = np.asarray(estimator.decision_function(X))
            if decision.ndim == 1:
                return decision
        if (probabilities := self.probabilities(estimator, X)) is not None:
            return probabilities @ np.arange(self.n_classes)
        return np.ravel(estimator.predict(X)).astype(np.float64)

    def probabilities(self, estimator: Any, X: Any) -> np.ndarray | None:
        """One column a rank, with zeros for those that the estimator has not seen."""
        if self.n_classes is None or not hasattr(estimator, "predict_proba"):
            return None
        full = np.zeros((X.shape[0], self.n_classes))
        seen = getattr(estimator, "classes_", range(self.n_classes))
        full[:, np.asarray(seen, dtype=np.intp)] = estimator.predict_proba(X)
        return full
