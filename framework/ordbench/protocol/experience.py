"""The ranges and labels that training saw, and counts of the new cells that lie beyond them."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from ordbench.protocol.preprocessing import Preprocessor, loosely

# A value is far out when it passes an end of the training range by this share of its width.
FAR = 0.5
MOST_REMARKS = 10
MOST_EXAMPLES = 3


@dataclass(frozen=True, eq=False)
class Experience:
    """`low` and `high` are of the columns named in `numeric`, or of all those of a matrix.

    `complete` names, by their place, the columns that had no missing cell. Saved models hold
    these fields.
    """

    numeric: list[Any] | None
    low: np.ndarray
    high: np.ndarray
    labels: dict[Any, set[Any]]
    complete: dict[int, Any]

    @classmethod
    def of(cls, X: Any, preprocessor: Preprocessor) -> Self:
        if sparse.issparse(X):
            low, high = X.min(axis=0).toarray().ravel(), X.max(axis=0).toarray().ravel()
            return cls(None, low, high, {}, {})
        labelled = [*preprocessor.categories_, *preprocessor.orders_]
        others = {*labelled, *preprocessor.text}
        numeric = preprocessor.columns_ and [name for name in X.columns if name not in others]
        values = _numbers(X, numeric)
        labels = {name: set(map(loosely, X[name].dropna().unique())) for name in labelled}
        names = preprocessor.features
        complete = {place: names[place] for place in np.flatnonzero(_gaps(X) == 0).tolist()}
        return cls(numeric, np.fmin.reduce(values), np.fmax.reduce(values), labels, complete)

    def far_cells(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """The place among the numeric columns, and the value, of each cell that is far out."""
        margin = FAR * (self.high - self.low)
        low, high = self.low - margin, self.high + margin
        if not sparse.issparse(X):
            values = _numbers(X, self.numeric)
            far = (values < low) | (values > high)
            rows, places = np.nonzero(far if far.any() else far[:0])  # `any` is much the faster
            return places, values[rows, places]
        X = sparse.csr_array(X)
        places, values = X.indices, X.data
        # Most sparse features are rare, so it is no news that training had none of one.
        far = ((values < low[places]) | (values > high[places])) & (margin[places] > 0)
        return places[far], values[far]


@dataclass
class Novelty:
    """Counts, over batches of rows. `dates` are the columns that hold days since 1970."""

    experience: Experience
    dates: Collection[Any] = ()
    _unseen: dict[Any, int] = field(default_factory=Counter)
    _unseen_examples: dict[Any, list[str]] = field(default_factory=dict)
    _missing: Counter[Any] = field(default_factory=Counter)
    _far: Counter[int] = field(default_factory=Counter)
    _far_examples: dict[int, float] = field(default_factory=dict)

    def count(self, X: Any) -> Self:
        """X has the training columns, in their order."""
        if (complete := self.experience.complete) and not sparse.issparse(X):
            gaps = _gaps(X)
            gapped = np.flatnonzero(gaps).tolist()
            self._missing.update({complete[k]: int(gaps[k]) for k in gapped if k in complete})
        for name, known in self.experience.labels.items():
            counts = X[name].value_counts(sort=False)
            counts = counts[counts > 0]
            new = counts[np.array([loosely(label) not in known for label in counts.index], bool)]
            if len(new):
                self._unseen[name] += int(new.sum())
                examples = [*self._unseen_examples.get(name, ()), *map(str, new.index)]
                self._unseen_examples[name] = list(dict.fromkeys(examples))[:MOST_EXAMPLES]
        places, values = self.experience.far_cells(X)
        found, first, counts = np.unique(places, return_index=True, return_counts=True)
        self._far.update(dict(zip(found.tolist(), counts.tolist(), strict=True)))
        self._far_examples = dict(zip(found, values[first], strict=True)) | self._far_examples
        return self

    def remarks(self) -> list[str]:
        lines = list(self._lines())
        if len(lines) > MOST_REMARKS:
            lines[MOST_REMARKS:] = [f"and {len(lines) - MOST_REMARKS:,} more such columns"]
        return lines

    def _lines(self) -> Iterator[str]:
        for name, count in self._unseen.items():
            examples = ", ".join(repr(label[:40]) for label in self._unseen_examples[name])
            yield f"{name!r}: {_rows(count)} a category unseen in training, such as {examples}"
        known = self.experience
        for place, count in self._far.most_common():
            name = f"x{place}" if known.numeric is None else known.numeric[place]
            example, low, high = (
                str(as_dates(value)) if name in self.dates else f"{value:.6g}"
                for value in (self._far_examples[place], known.low[place], known.high[place])
            )
            yield (
                f"{name!r}: {_rows(count)} a value far outside the training range of {low} to "
                f"{high}, such as {example}"
            )
        for name, count in self._missing.items():
            yield f"{name!r}: {_rows(count)} no value, where every training row had one"


def as_dates(days: Any) -> Any:
    return np.floor(days).astype(np.int64).astype("datetime64[D]")


def _rows(count: int) -> str:
    return "1 row has" if count == 1 else f"{count:,} rows have"


def _gaps(X: Any) -> np.ndarray:
    return np.asarray(pd.isna(X)).sum(axis=0)


def _numbers(X: Any, names: list[Any] | None) -> np.ndarray:
    if not isinstance(X, pd.DataFrame):
        return np.asarray(X, dtype=np.float64)
    return (X if names is None else X[names]).to_numpy(dtype=np.float64, na_value=np.nan)
