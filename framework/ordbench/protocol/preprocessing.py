"""From raw rows to a matrix of numbers, with every statistic taken from training rows."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import StandardScaler

from ordbench.errors import InputError

MAX_CATEGORIES = 100
# A deviation of this many times the range of a column's middle nine tenths is that of wild cells.
SQUASHED = 10


def take(X: Any, rows: np.ndarray) -> Any:
    return X.iloc[rows] if isinstance(X, pd.DataFrame) else X[rows]


class Preprocessor:
    """Standardises numbers, fills a missing one with the mean, and one-hot encodes the rest.

    An ordered Categorical counts as a number, its position. Only a column's MAX_CATEGORIES most
    frequent values get an indicator; any other, or a missing one, is all zeros. `columns` is the
    solver's, as in SolverSpec. This is not a ColumnTransformer because that takes longer to fit
    than the solvers do on small data. Saved models hold its attributes.
    """

    def __init__(
        self, standardize: bool = True, columns: str = "numbers", text: Sequence[str] = ()
    ) -> None:
        self.standardize, self.columns, self.text = standardize, columns, list(text)

    def fit(self, X: Any, weights: np.ndarray | None = None) -> Self:
        self.n_features_in_, self.sparse_ = X.shape[1], sparse.issparse(X)
        self.columns_: list[Any] | None = None
        self.orders_: dict[Any, list[Any]] = {}
        self.categories_: dict[Any, list[Any]] = {}
        self.vectorizers_: dict[Any, Any] = {}
        self.mean_, self.scale_ = np.zeros(0), np.ones(0)
        if self.sparse_:
            # Dividing by deviations would make the rarest features the largest.
            self.scale_ = np.fmax(abs(X).max(axis=0).toarray().ravel(), 1)
            return self
        if isinstance(X, pd.DataFrame):
            self._learn_columns(X)
        if (numbers := self._numbers(X)).shape[1]:
            # A column may be missing from every training row of a fold.
            with np.errstate(invalid="ignore", divide="ignore"):
                scaler = StandardScaler().fit(numbers, sample_weight=weights)
                if _blank_wild_cells(numbers, scaler.scale_):
                    scaler.fit(numbers, sample_weight=weights)
            self.mean_, self.scale_ = np.nan_to_num(scaler.mean_), scaler.scale_
            self.scale_[np.isnan(self.scale_)] = np.inf
        return self

    def transform(self, X: Any) -> Any:
        X = self._aligned(X)
        numbers = X.data if self.sparse_ else self._numbers(X)
        if np.isinf(numbers).any():
            raise InputError("a feature is infinite: only a missing value can be filled in")
        if self.sparse_:
            X.data = np.nan_to_num(numbers / (self.scale_[X.indices] if self.standardize else 1))
            return X
        if self.columns == "raw":
            return self._raw(X, numbers)
        if self.standardize:
            numbers -= self.mean_
            numbers /= self.scale_
        np.copyto(numbers, 0 if self.standardize else self.mean_, where=np.isnan(numbers))
        indicators = [
            _positions(X[column], categories)[:, None] == np.arange(len(categories))
            for column, categories in self.categories_.items()
        ]
        numbers = np.hstack([numbers, *indicators]) if indicators else numbers
        if words := [by.transform(_text(X[column])) for column, by in self.vectorizers_.items()]:
            return sparse.hstack([sparse.csr_array(numbers), *words], format="csr")
        return pd.DataFrame(numbers, columns=self.names) if self.columns == "named" else numbers

    @property
    def names(self) -> list[str]:
        """Of the columns that `transform` gives."""
        if self.columns == "raw":
            return [str(column) for column in self.features]
        names = [str(column) for column in self._numeric]
        names += [f"{column}={value}" for column, own in self.categories_.items() for value in own]
        for column, vectorizer in self.vectorizers_.items():
            names += [f"{column}={word}" for word in vectorizer.get_feature_names_out()]
        return names

    @property
    def features(self) -> list[Any]:
        return self.columns_ or [f"x{place}" for place in range(self.n_features_in_)]

    @property
    def _numeric(self) -> list[Any]:
        return [name for name in self.features if name not in [*self.categories_, *self.text]]

    def _raw(self, X: Any, numbers: np.ndarray) -> pd.DataFrame:
        columns: dict[Any, Any] = dict(zip(self._numeric, numbers.T, strict=True))
        for name, order in self.orders_.items():
            columns[name] = pd.Categorical.from_codes(_codes(columns[name]), order, ordered=True)
        for name, known in self.categories_.items():
            # New values go last, since to a user's own pipeline they may be text.
            new = X[name][np.isnan(_positions(X[name], known))].dropna().astype(object).unique()
            places = _positions(X[name], [*known, *new])
            columns[name] = pd.Categorical.from_codes(_codes(places), [*known, *new])
        columns |= {name: _text(X[name]).array for name in self.text}
        return pd.DataFrame({str(name): columns[name] for name in self.features})

    def _learn_columns(self, X: pd.DataFrame) -> None:
        if not X.columns.is_unique:
            raise InputError(f"two columns are named {X.columns[X.columns.duplicated()][0]!r}")
        self.columns_ = X.columns.tolist()
        for column, dtype in X.dtypes.items():
            if column in self.text:
                if self.columns != "raw":
                    from sklearn.feature_extraction.text import TfidfVectorizer

                    self.vectorizers_[column] = TfidfVectorizer().fit(_text(X[column]))
            elif isinstance(dtype, pd.CategoricalDtype) and dtype.ordered:
                self.orders_[column] = dtype.categories.tolist()
            elif dtype.kind in "mM":
                raise InputError(f"column {column!r} holds times: turn it into numbers, or drop it")
            elif not pd.api.types.is_numeric_dtype(X[column].infer_objects()):
                counts = X[column].astype(object).value_counts()
                most = None if self.columns == "raw" else MAX_CATEGORIES
                self.categories_[column] = counts.index[:most].tolist()

    def _aligned(self, X: Any) -> Any:
        """The training columns: by name where both tables have names, else by position."""
        if self.columns_ is not None and isinstance(X, pd.DataFrame):
            if X.columns.tolist() == self.columns_:
                return X
            if missing := [column for column in self.columns_ if column not in X.columns]:
                raise InputError(f"the rows lack the columns {', '.join(map(repr, missing))}")
            return X[self.columns_]
        if np.ndim(X) != 2 or np.shape(X)[1] != self.n_features_in_:
            raise InputError(
                f"expected rows of {self.n_features_in_} features, got the shape {np.shape(X)}"
            )
        if self.sparse_:
            return sparse.csr_array(X, dtype=np.float64, copy=True)
        X = X.toarray() if sparse.issparse(X) else X
        return np.asarray(X) if self.columns_ is None else pd.DataFrame(X, columns=self.columns_)

    def _numbers(self, X: Any) -> np.ndarray:
        """A fresh array of the numeric columns, with NaN for a missing value."""
        if not isinstance(X, pd.DataFrame):
            return np.array(X, dtype=np.float32 if X.dtype == np.float32 else np.float64, order="C")
        if self.categories_ or self.orders_ or self.text:
            X = X.drop(columns=[*self.categories_, *self.text])
            for column, order in self.orders_.items():
                X[column] = _positions(X[column], order)
        return np.array(X.to_numpy(dtype=np.float64, na_value=np.nan), order="C")


def _blank_wild_cells(numbers: np.ndarray, scales: np.ndarray) -> bool:
    """Leave out of the statistics the few cells that would squash all others of their column."""
    sample = np.sort(numbers[:: 1 + len(numbers) // 2000], axis=0)
    known = np.count_nonzero(~np.isnan(sample), axis=0)
    ends = np.maximum(np.array([known // 20, known - 1 - known // 20]), 0)
    low, high = np.take_along_axis(sample, ends, axis=0)
    squashed = np.flatnonzero((high > low) & (scales > SQUASHED * (high - low)))
    for column in squashed:
        cells, reach = numbers[:, column], SQUASHED * (high - low)[column]
        wild = (cells < low[column] - reach) | (cells > high[column] + reach)
        if wild.sum() <= max(2, len(cells) // 1000):  # More are a heavy tail, and belong.
            cells[wild] = np.nan
    return bool(len(squashed))


def _text(column: pd.Series) -> pd.Series:
    return column.astype(object).where(column.notna(), "").astype(str)


def _codes(places: np.ndarray) -> np.ndarray:
    return np.nan_to_num(places, nan=-1).astype(np.intp)


def _positions(column: pd.Series, values: list[Any]) -> np.ndarray:
    """Each cell's place among `values`, or NaN."""
    exact = {value: place for place, value in enumerate(values)}
    loose = {loosely(value): place for value, place in reversed(exact.items())}
    codes, cells = pd.factorize(column)
    places = [exact.get(cell, loose.get(loosely(cell), np.nan)) for cell in cells]
    return np.array([*places, np.nan])[codes]  # A missing cell has the code -1.


def loosely(value: Any) -> str | float:
    """A loader tidies labels into text, and a saved model then meets True, 8.0 or "PARIS "."""
    text = " ".join(str(value).split()).casefold()
    try:
        return float(text)
    except ValueError:
        return text
