"""The loss of candidate parameters on inner folds. It sees training rows only."""

import inspect
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sklearn.base import clone

from ordbench.protocol.preprocessing import take
from ordbench.protocol.recipe import Recipe, Training
from ordbench.protocol.scoring import Outputs, gather, model_outputs, value_of
from ordbench.protocol.splits import RowPair
from ordbench.space import Params, SearchSpace, active_params
from ordbench.specs import Dataset


class Fold:
    """An inner fold, preprocessed once, with the estimator's path over parameters if it has one."""

    def __init__(self, recipe: Recipe, dataset: Dataset, estimator: Any, rows: RowPair) -> None:
        self._metrics = recipe.metrics[:1]
        self._train = Training(recipe, dataset, estimator, rows[0])
        self._X = self._train.preprocessor.transform(take(dataset.X, rows[1]))
        self._has_path = hasattr(estimator, "fit_path") and (
            self._train.extras.keys() <= inspect.signature(estimator.fit_path).parameters.keys()
        )
        self.path: Callable[..., Any] | None = None

    def outputs(self, params: Params) -> Outputs:
        model = self._fit(params)
        targets = self._train.targets_of(model)
        y_pred = targets.predict(model, self._X.copy())
        return {"y_pred": y_pred, **model_outputs(self._metrics, targets, model, self._X.copy())}

    def _fit(self, params: Params) -> Any:
        # Copies, because some estimators work in place.
        train = self._train
        if not self._has_path:
            model = train.estimator(params)
            model.fit(train.X.copy(), train.y.copy(), **train.extras)
            return model
        if self.path is None:
            self.path = train.estimator({}).fit_path(train.X.copy(), train.y.copy(), **train.extras)
        return self.path(**clone(params, safe=False) | train.in_ranks(params))


class Validation:
    """The `Evaluate` that a tuner is handed. No candidate is fitted twice to one fold."""

    def __init__(
        self,
        recipe: Recipe,
        dataset: Dataset,
        estimator: Any,
        folds: Sequence[RowPair],
        space: SearchSpace,
    ) -> None:
        self._dataset, self._metric, self._space = dataset, recipe.metrics[0], space
        self._held_out = [rows for _, rows in folds]
        self._folds = [Fold(recipe, dataset, estimator, rows) for rows in folds]
        self._outputs: dict[tuple[str, int], Outputs] = {}
        self.n_folds = len(folds)
        self.n_rows = min(map(len, self._held_out))
        self.tried: list[Params] = []  # one for each fit
        self.failures: dict[str, tuple[Params, Exception]] = {}

    def __call__(
        self, candidates: Sequence[Params], folds: Sequence[int] | None = None
    ) -> np.ndarray:
        """Pooling the folds' rows keeps class-wise metrics defined when a fold lacks a class."""
        folds = range(self.n_folds) if folds is None else folds
        active = [active_params(self._space, params) for params in candidates]
        for fold in folds:
            for params in active:
                self._fit(params, fold)
            if len(folds) > 1:
                # A grid is done with a fold at this point, and a path may hold a large kernel.
                self._folds[fold].path = None
        return np.array([self._loss(repr(params), folds) for params in active])

    def raised(self, params: Params) -> bool:
        return repr(active_params(self._space, params)) in self.failures

    def _fit(self, params: Params, fold: int) -> None:
        key = repr(params)
        if key in self.failures or (key, fold) in self._outputs:
            return
        self.tried.append(params)
        try:
            self._outputs[key, fold] = self._folds[fold].outputs(params)
        except Exception as error:
            self.failures[key] = (params, error)

    def _loss(self, key: str, folds: Sequence[int]) -> float:
        if key in self.failures:
            return math.nan
        parts = [self._outputs[key, fold] for fold in folds]
        outputs = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        rows = np.concatenate([self._held_out[fold] for fold in folds])
        value = value_of(self._metric, gather(self._dataset, rows, outputs, truth=False))
        return -value if self._metric.greater_is_better else value
