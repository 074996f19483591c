"""All that a fit needs besides its rows, and rows made ready for an estimator."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from ordbench.protocol.estimators import columns_for, fit_argument, make_estimator, query_argument
from ordbench.protocol.preprocessing import Preprocessor, take
from ordbench.protocol.splits import Splitting
from ordbench.protocol.targets import Targets
from ordbench.protocol.terms import speaks_of_data, translated
from ordbench.space import Params, SearchSpace
from ordbench.specs import Dataset, MetricSpec, SolverSpec, TunerSpec


@dataclass(frozen=True, eq=False)
class Tuning:
    """A tuner with its keys. `rows` is the number of training rows to cross-validate on."""

    spec: TunerSpec
    keys: Mapping[str, Any] = field(default_factory=dict)
    folds: int = 5
    rows: int | None = None


@dataclass(frozen=True, eq=False)
class Recipe:
    """`params` are those that the user has set: tuning holds them fixed.

    Tuning goes by the first of `metrics`. `by_time` says that test rows follow training rows.
    """

    solver: SolverSpec
    params: Mapping[str, Any]
    metrics: Sequence[MetricSpec]
    splitting: Splitting
    tuning: Tuning
    standardize: bool = True
    by_time: bool = False


class Training:
    """Rows as an estimator gets them, with the transforms that were fitted to them."""

    def __init__(self, recipe: Recipe, dataset: Dataset, estimator: Any, rows: np.ndarray) -> None:
        self._dataset, self._estimator = dataset, estimator
        own = recipe.solver.params
        self._own = {key for key in own if own[key] is not None and key not in recipe.params}
        self._queries = query_argument(estimator)
        if self._queries:  # Rankers want each query's rows side by side.
            rows = rows[np.argsort(_numbered(dataset.groups, rows), kind="stable")]
        self.rows, raw = rows, take(dataset.X, rows)
        weights = None if dataset.weights is None else np.asarray(dataset.weights, float)[rows]
        columns = columns_for(recipe.solver, recipe.params, dataset)
        self.preprocessor = Preprocessor(recipe.standardize, columns, dataset.text).fit(
            raw, weights
        )
        self.targets = Targets.fit(dataset, rows, recipe.standardize)
        self.X = self.preprocessor.transform(raw)
        self.y = self.targets.encode(np.asarray(dataset.y)[rows])

        extras = {fit_argument(estimator, "sample_weight"): weights}
        if recipe.by_time:
            extras[fit_argument(estimator, "times")] = _numbered(dataset.times, rows)
        elif dataset.groups is not None and recipe.splitting.grouped:
            extras[fit_argument(estimator, "groups")] = _numbered(dataset.groups, rows)
        if self._queries:
            ids = _numbered(dataset.groups, rows)
            extras[self._queries] = np.bincount(ids) if self._queries.endswith("group") else ids
        self.extras = {key: value for key, value in extras.items() if key and value is not None}

    @property
    def width(self) -> float:
        """What `per_feature` divides by. Features that are not standardised count by variance."""
        if not hasattr(self.X, "power"):
            return int(self.X.shape[1])
        return float((self.X.power(2).mean(axis=0) - self.X.mean(axis=0) ** 2).sum()) or 1.0

    def in_ranks(self, params: Params) -> Params:
        """Those parameters that must change for a solver. A spec's own are in its terms already."""
        users = {key: value for key, value in params.items() if key not in self._own}
        return translated(users, self._dataset, self.preprocessor, self.y)

    def estimator(self, params: Params) -> Any:
        """A new estimator for these rows."""
        model = clone(self._estimator).set_params(**clone(params, safe=False))
        return model.set_params(**self.in_ranks(model.get_params()))

    def targets_of(self, model: Any) -> Targets:
        return (
            self.targets.cut_like(model.predict(self.X), self.y) if self._queries else self.targets
        )


def require_terms(recipe: Recipe, dataset: Dataset, space: SearchSpace) -> None:
    """Raise before any fit if a parameter names a class or a column that the data set lacks."""
    choices = [{name: value} for name, axis in space.items() for value in axis.spread(1)]
    estimator = make_estimator(recipe.solver, recipe.params)
    for params in [estimator.get_params(), *choices]:
        if any(map(speaks_of_data, params.keys(), params.values())):
            Training(recipe, dataset, estimator, np.arange(min(len(dataset.y), 1000))).in_ranks(
                params
            )


def _numbered(values: Any, rows: np.ndarray) -> np.ndarray:
    return pd.factorize(np.asarray(values)[rows], sort=True)[0]
