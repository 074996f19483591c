"""Permutation importance and partial dependence of the user's own columns, on held-out rows.

The work is bounded, whatever the data's size, by the numbers below.
"""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.feature_selection import r_regression
from sklearn.inspection import partial_dependence, permutation_importance

from ordbench.protocol.pipeline import FittedPipeline
from ordbench.protocol.preprocessing import take
from ordbench.protocol.scoring import gather, model_outputs, value_of
from ordbench.protocol.splits import Split
from ordbench.specs import Dataset, MetricSpec, Need

MOST_ROWS = 1000
# Wider data gets fewer rows, down to FEWEST_ROWS.
MOST_CELLS = 500_000
FEWEST_ROWS = 100
MOST_COLUMNS = 30
SCREENING_ROWS = 5000
SHUFFLES = 5
MOST_CURVES = 6
CURVE_ROWS = 300
CURVE_POINTS = 20
MOST_LABELS = 8


@dataclass(frozen=True)
class Curve:
    """The mean prediction, a value or a rank, with a column set to each of `values` in turn."""

    name: str
    values: list[Any]
    means: list[float]
    labelled: bool


@dataclass(frozen=True, eq=False)
class Reliance:
    """`losses` has a row for each column, most important first, and one value for each shuffle."""

    losses: pd.DataFrame
    curves: list[Curve]
    n_rows: int


class _Edited(RegressorMixin, BaseEstimator):
    """The model on fixed rows, with some of their columns replaced.

    scikit-learn's tools then handle a few columns of numbers, whatever the rows hold.
    """

    def __init__(self, pipeline: FittedPipeline, rows: Any, places: list[int]) -> None:
        self.pipeline, self.rows, self.places = pipeline, rows, places

    def fit(self, X: Any, y: Any) -> Self:
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def features(self, columns: dict[int, Any]) -> Any:
        rows = self.rows.copy()
        for place, cells in columns.items():
            if isinstance(rows, pd.DataFrame):
                rows.isetitem(place, cells)
            elif sparse.issparse(rows):
                change, at = cells - _column(rows, place), np.arange(len(cells))
                rows = rows + sparse.csr_array((change, (at, np.full_like(at, place))), rows.shape)
            else:
                rows[:, place] = cells
        return self.pipeline.preprocessor.transform(rows)

    def shuffled(self, sources: np.ndarray) -> Any:
        """`sources` says, for each of `places`, from which row each cell comes."""
        moved = np.flatnonzero((np.diff(sources, axis=0) != 1).any(axis=0))
        return self.features(
            {self.places[k]: _column(self.rows, self.places[k])[sources[:, k]] for k in moved}
        )

    def predict(self, X: np.ndarray) -> np.ndarray:
        """The expected value or rank, with the first of `places` set to these numbers or codes."""
        place, pipeline = self.places[0], self.pipeline
        labels = _labels(pipeline, place)
        cells = X[:, 0] if labels is None else np.array(labels, object)[X[:, 0].astype(np.intp)]
        features = self.features({place: cells})
        chances = pipeline.targets.probabilities(pipeline.estimator, features)
        if chances is None:
            return pipeline.targets.predict(pipeline.estimator, features).astype(np.float64)
        return chances @ np.arange(chances.shape[1])


def inspect(
    pipeline: FittedPipeline, dataset: Dataset, metric: MetricSpec, split: Split
) -> Reliance:
    """The pipeline was fitted to the split's training rows."""
    rng = np.random.default_rng(split.seed)
    rows = _sample(dataset, split.test, rng, whole_groups=Need.GROUPS in metric.needs)
    places = _candidates(pipeline, dataset, rng.permutation(split.train)[:SCREENING_ROWS])
    X, targets, estimator = take(dataset.X, rows), pipeline.targets, pipeline.estimator
    X = X.astype(np.result_type(X.dtype, np.float32)) if hasattr(X, "dtype") else X

    def merit(model: _Edited, sources: np.ndarray, _: Any) -> float:
        features = model.shuffled(sources)
        outputs = model_outputs([metric], targets, estimator, features)
        outputs["y_pred"] = targets.predict(estimator, features)
        value = value_of(metric, gather(dataset, rows, outputs))
        return value if metric.greater_is_better else -value

    sources = np.tile(np.arange(len(rows))[:, None], len(places))
    found = permutation_importance(
        _Edited(pipeline, X, places),
        sources,
        None,
        scoring=merit,
        n_repeats=SHUFFLES,
        random_state=split.seed,
    )
    order = np.argsort(-found.importances_mean, kind="stable")
    places, names = [places[k] for k in order], pipeline.preprocessor.features
    losses = pd.DataFrame(found.importances[order], [str(names[place]) for place in places])

    few = rng.permutation(len(rows))[:CURVE_ROWS]
    weights = None if dataset.weights is None else np.asarray(dataset.weights)[rows[few]]
    drawn = [p for p in places if names[p] not in dataset.text and pd.notna(_column(X, p)).any()]
    curves = [_curve(pipeline, X, place, few, weights) for place in drawn[:MOST_CURVES]]
    return Reliance(losses, curves, len(rows))


def _sample(
    dataset: Dataset, rows: np.ndarray, rng: np.random.Generator, whole_groups: bool
) -> np.ndarray:
    X: Any = dataset.X
    width = X.nnz / X.shape[0] if sparse.issparse(X) else X.shape[1]
    count = int(np.clip(MOST_CELLS / max(width, 1), FEWEST_ROWS, MOST_ROWS))
    if not whole_groups:
        return np.sort(rng.permutation(rows)[:count])
    codes, groups = pd.factorize(np.asarray(dataset.groups)[rows])
    return rows[np.argsort(rng.permutation(len(groups))[codes], kind="stable")][:count]


def _candidates(pipeline: FittedPipeline, dataset: Dataset, rows: np.ndarray) -> list[int]:
    """All columns, or those most correlated with the target on these training rows."""
    if (width := dataset.X.shape[1]) <= MOST_COLUMNS:
        return list(range(width))
    X, y = take(dataset.X, rows), np.asarray(dataset.y, dtype=np.float64)[rows]
    if not sparse.issparse(X):
        known = pipeline.preprocessor
        X = pd.DataFrame(X, columns=known.columns_).reset_index(drop=True)
        # A label stands for the mean target of its rows.
        for name in [*known.categories_, *known.orders_, *known.text]:
            X[name] = pd.Series(y).groupby(X[name], observed=True).transform("mean")
        X = X.to_numpy(dtype=np.float64, na_value=np.nan)
        with warnings.catch_warnings(action="ignore"):  # of a column with no values here
            X = np.nan_to_num(X - np.nanmean(X, axis=0))
    with np.errstate(invalid="ignore"):
        strength = np.abs(r_regression(X, y))
    return np.argsort(-strength, kind="stable")[:MOST_COLUMNS].tolist()


def _curve(
    pipeline: FittedPipeline, X: Any, place: int, few: np.ndarray, weights: np.ndarray | None
) -> Curve:
    name, labels = str(pipeline.preprocessor.features[place]), _labels(pipeline, place)
    if labels is None:
        cells = pd.Series(_column(X, place)).dropna().to_numpy(dtype=np.float64)
        # The tool's own grid leaves out the outer 5%, where all of a rare feature's values are.
        flat = np.ptp(np.quantile(cells, [0.06, 0.94], method="nearest")) == 0
        ends = (0.0, 1.0) if flat else (0.05, 0.95)
        levels = np.linspace(*ends, CURVE_POINTS)
        grid = np.unique(np.quantile(np.unique(cells) if flat else cells, levels, method="nearest"))
    else:
        grid = np.arange(len(labels), dtype=np.float64)
    found = partial_dependence(
        _Edited(pipeline, take(X, few), [place]),
        np.resize(grid, (len(few), 1)),
        [0],
        sample_weight=weights,
        categorical_features=[0],  # so that each of the values is tried, and no other
        method="brute",
    )
    values = found["grid_values"][0].tolist()
    shown = values if labels is None else [str(labels[int(code)]) for code in values]
    return Curve(name, shown, found["average"][0].tolist(), labels is not None)


def _labels(pipeline: FittedPipeline, place: int) -> list[Any] | None:
    """A column's scale, or its commonest labels in training. None for a column of numbers."""
    known = pipeline.preprocessor
    name = known.features[place]
    if name in known.orders_:
        return known.orders_[name][:: -(-len(known.orders_[name]) // CURVE_POINTS)]
    return known.categories_[name][:MOST_LABELS] if name in known.categories_ else None


def _column(X: Any, place: int) -> Any:
    if isinstance(X, pd.DataFrame):
        return X.iloc[:, place].array
    return X[:, [place]].toarray().ravel() if sparse.issparse(X) else X[:, place]
