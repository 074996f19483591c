"""The loss of candidate parameters on inner folds. It sees training rows only."""

import inspect
import math
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import Any

import numpy as np
from sklearn.base import clone

from ordbench.errors import one_line
from ordbench.protocol.preprocessing import take
from ordbench.protocol.recipe import Recipe, Training
from ordbench.protocol.scoring import Outputs, gather, model_outputs, value_of
from ordbench.protocol.splits import RowPair
from ordbench.space import Params, SearchSpace, active_params
from ordbench.specs import Dataset

# What spreads jobs over processes, as ordbench.workers.lanes does.
Lanes = Callable[..., AbstractContextManager[Callable[..., list[Any]]]]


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
        self._fold = cache(lambda number: Fold(recipe, dataset, estimator, folds[number]))
        self._run: Callable[..., list[Any]] = lambda jobs: [self._fit(*job) for job in jobs]
        self._outputs: dict[tuple[str, int], Outputs] = {}
        self.n_folds = len(folds)
        self.n_rows = min(map(len, self._held_out))
        self.tried: list[Params] = []  # one for each fit
        self.failures: dict[str, str] = {}  # by candidate, its traceback

    @contextmanager
    def spread(self, lanes: Lanes | None) -> Iterator[None]:
        """Within this, each fold's fits are done by the lane of its number."""
        with lanes(self._fit, self._fold.cache_clear) if lanes else nullcontext(self._run) as run:
            self._run = run
            yield

    def __call__(
        self, candidates: Sequence[Params], folds: Sequence[int] | None = None
    ) -> np.ndarray:
        """Pooling the folds' rows keeps class-wise metrics defined when a fold lacks a class."""
        folds = range(self.n_folds) if folds is None else folds
        keys = self._fit_all(
            [(fold, params) for fold in folds for params in candidates], len(folds) > 1
        )
        return np.array([self._loss(key, folds) for key in keys[: len(candidates)]])

    def each(self, candidates: Sequence[Params], folds: Sequence[int]) -> np.ndarray:
        keys = self._fit_all(list(zip(folds, candidates, strict=True)), False)
        return np.array([self._loss(key, [fold]) for key, fold in zip(keys, folds, strict=True)])

    def raised(self, params: Params) -> bool:
        return repr(active_params(self._space, params)) in self.failures

    def _fit_all(self, pairs: list[tuple[int, Params]], whole_grid: bool) -> list[str]:
        active = [(int(fold), active_params(self._space, params)) for fold, params in pairs]
        by_fold: dict[int, dict[str, Params]] = defaultdict(dict)
        for fold, params in active:
            if (key := repr(params)) not in self.failures and (key, fold) not in self._outputs:
                by_fold[fold][key] = params
        jobs = [(fold, (list(new.values()), whole_grid)) for fold, new in by_fold.items()]
        for (fold, new), results in zip(by_fold.items(), self._run(jobs), strict=True):
            self.tried += new.values()
            for key, result in zip(new, results, strict=True):
                if isinstance(result, str):
                    self.failures.setdefault(key, result)
                else:
                    self._outputs[key, fold] = result
        return [repr(params) for _, params in active]

    def _fit(self, number: int, job: tuple[list[Params], bool]) -> list[Outputs | str]:
        (candidates, whole_grid), results = job, list[Outputs | str]()
        fold = self._fold(number)
        for params in candidates:
            try:
                results.append(fold.outputs(params))
            except Exception as error:
                results.append(f"{one_line(error)}\n{traceback.format_exc()}")
        if whole_grid:  # It is done with the fold, and a path may hold a large kernel.
            fold.path = None
        return results

    def _loss(self, key: str, folds: Sequence[int]) -> float:
        if key in self.failures:
            return math.nan
        parts = [self._outputs[key, fold] for fold in folds]
        outputs = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        rows = np.concatenate([self._held_out[fold] for fold in folds])
        value = value_of(self._metric, gather(self._dataset, rows, outputs, truth=False))
        return -value if self._metric.greater_is_better else value
