"""What the ordinal estimators share: one projection, cut into classes by thresholds."""

import warnings
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from ordbench_plugins.numerics import link
from ordbench_plugins.numerics.blocks import serial_blas
from ordbench_plugins.solvers.base import (
    CLASS_CONSTRAINTS,
    COUNT,
    KERNEL_CONSTRAINTS,
    POSITIVE,
    KernelEstimator,
    checked_codes,
)
from ordbench_plugins.solvers.classifier import Classifier
from ordbench_plugins.solvers.docstrings import documented

THRESHOLD_CONSTRAINTS: dict[str, list[Any]] = {
    **KERNEL_CONSTRAINTS,
    **CLASS_CONSTRAINTS,
    "C": [POSITIVE],
    "tol": [POSITIVE],
    "max_iter": [COUNT],
    "cache_size": [POSITIVE],
    "probability": ["boolean"],
    "trace": ["boolean"],
}

_FOLDS = 5
_LINK_ROWS = 2000

Memory = dict[Any, Any]
"""What one fit leaves for the next on the same data."""


@dataclass(frozen=True)
class RankedRows:
    """Checked training data. Rows of weight zero take no part."""

    X: np.ndarray
    ranks: np.ndarray
    weight: np.ndarray
    n_classes: int

    def folds(self, groups: np.ndarray, enough: int) -> Iterator[tuple["RankedRows", np.ndarray]]:
        """Stratified folds of whole groups: the data less one fold's weight, and that fold's rows.

        They end early once `enough` rows have been held out.
        """
        rows = np.flatnonzero(self.weight > 0)
        _, first, group = np.unique(groups[rows], return_index=True, return_inverse=True)
        shuffled = np.random.default_rng(0).permutation(len(first))
        fold = np.lexsort((shuffled, self.ranks[rows[first]])).argsort()[group] % _FOLDS
        seen = 0
        for index in range(fold.max() + 1):
            weight, held_out = self.weight.copy(), rows[fold == index]
            weight[held_out] = 0.0
            if seen < enough and np.count_nonzero(np.bincount(self.ranks, weight)) > 1:
                seen += len(held_out)
                yield replace(self, weight=weight), held_out


class ThresholdModel(Classifier, KernelEstimator):
    """Subclasses implement `_solve` and `_project`."""

    probability: bool
    thresholds_: np.ndarray
    converged_: bool
    summary_: str

    @documented()
    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit the projection and its thresholds.

        Parameters
        ----------
        {X, y, sample_weight, groups}

        Returns
        -------
        self
            The fitted estimator.
        """
        return self._fit(X, y, sample_weight, groups, None)

    @documented()
    def fit_path(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None
    ) -> Callable[..., Self]:
        """Prepare a search, whose fits share kernels and start from earlier solutions.

        Parameters
        ----------
        {X, y, sample_weight, groups}

        Returns
        -------
        callable
            ``fit(**params)`` gives a fitted copy with those parameters. A search tries poor ones
            on purpose, so it does not warn of a constant model.
        """
        data: tuple[Any, Any, Any, Any, Memory] = X, y, sample_weight, groups, {}
        return lambda **params: clone(self).set_params(**params)._fit(*data)

    @documented()
    def predict_projection(self, X: Any) -> np.ndarray:
        """Give the value that `thresholds_` cut into classes.

        Parameters
        ----------
        {X}

        Returns
        -------
        ndarray of shape (n_samples,)
            Higher for rows that are higher on the scale.
        """
        return self._project(self._prediction_input(X))

    @documented()
    def predict(self, X: Any) -> np.ndarray:
        """Give the class whose rank is the number of thresholds below the projection.

        Parameters
        ----------
        {X}

        Returns
        -------
        ndarray of shape (n_samples,)
            The labels.
        """
        ranks = self._predict_ranks(self._prediction_input(X))
        return self.ordered_classes_[ranks]

    @documented()
    def decision_function(self, X: Any) -> np.ndarray:
        """Give how far each row's projection lies inside each class's interval.

        Parameters
        ----------
        {X}

        Returns
        -------
        ndarray of shape (n_samples, n_classes) or (n_samples,)
            In the order of `classes_`, and positive only for the predicted class. With two
            classes, the column of ``classes_[1]`` alone.
        """
        projection = self.predict_projection(X)[:, None]
        edges = np.concatenate([[-np.inf], np.sort(self.thresholds_), [np.inf]])
        return self._decision(np.minimum(projection - edges[:-1], edges[1:] - projection))

    @available_if(lambda self: self.probability)
    @documented()
    def predict_proba(self, X: Any) -> np.ndarray:
        """Give each class's probability. Their median on the scale is what `predict` gives.

        Parameters
        ----------
        {X}

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            In the order of `classes_`.
        """
        return self.predict_with_proba(X)[1]

    @available_if(lambda self: self.probability)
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
        check_is_fitted(self, "link_", msg="Fit %(name)s with probability=True first.")
        projection = self.predict_projection(X)
        by_rank = link.probabilities(link.positions(projection, self.thresholds_), self.link_)
        return self.ordered_classes_[self._ranks(projection)], self._by_class(by_rank)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "thresholds_")

    def _solve(self, data: RankedRows, memory: Memory) -> None:
        """Set `thresholds_`, `converged_`, `summary_` and whatever `_project` reads."""
        raise NotImplementedError

    def _project(self, X: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _doubt(self, data: RankedRows) -> str | None:
        """Why the fitted model may be useless, for a warning."""
        return None

    def _fit(self, X: Any, y: Any, sample_weight: Any, groups: Any, shared: Memory | None) -> Self:
        for stale in ("thresholds_", "link_", "trace_"):
            self.__dict__.pop(stale, None)
        X, ranks, weight = self._ranked_input(X, y, sample_weight)
        groups = checked_codes(groups, "groups", len(ranks))
        data = RankedRows(X, ranks, weight, len(self.classes_))
        memory = {} if shared is None else shared
        with serial_blas():
            self._solve(data, memory)
        if not self.converged_:
            warnings.warn(f"{type(self).__name__}: {self.summary_}", ConvergenceWarning, 3)
        if shared is None and (doubt := self._doubt(data)):
            warnings.warn(f"{type(self).__name__}: {doubt}", UserWarning, 3)
        if self.probability:
            memory.clear()
            position, rows = self._held_out_positions(data, groups)
            self.link_ = link.fit_link(position, ranks[rows], weight[rows])
        return self

    def _held_out_positions(
        self, data: RankedRows, groups: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        positions, rows = [np.empty((0, data.n_classes))], [np.empty(0, dtype=int)]
        if groups is None or not np.ptp(groups[data.weight > 0]):
            groups = np.arange(len(data.ranks))
        for rest, held_out in data.folds(groups, _LINK_ROWS):
            model = copy(self)
            with serial_blas():
                model._solve(rest, {})
            positions.append(link.positions(model._project(data.X[held_out]), model.thresholds_))
            rows.append(held_out)
        return np.concatenate(positions), np.concatenate(rows)

    def _predict_ranks(self, X: np.ndarray) -> np.ndarray:
        return self._ranks(self._project(X))

    def _ranks(self, projection: np.ndarray) -> np.ndarray:
        return np.searchsorted(np.sort(self.thresholds_), projection)
