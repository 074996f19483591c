"""From a table with categories and missing cells to numbers, for trees and for kernels."""

from typing import Any, TypedDict

import numpy as np
import pandas as pd
from scipy import sparse

from ordbench_plugins.numerics.rows import Rows

_MOST_INDICATORS = 32
_FEW_LEVELS = 10


class Levels(TypedDict):
    values: list[Any]
    ordered: bool


class Filling(TypedDict):
    """`numbers` are filled with their `medians`, and (column, code or NaN) pairs are flagged."""

    numbers: list[int]
    medians: np.ndarray
    flags: list[tuple[int, float]]


def find_levels(X: Any) -> dict[int, Levels]:
    """By position, each column of a DataFrame that holds categories or text."""
    levels: dict[int, Levels] = {}
    for place, (name, column) in enumerate(X.items() if isinstance(X, pd.DataFrame) else ()):
        if column.dtype.kind in "mM":
            raise ValueError(f"Column {name!r} holds times. Turn it into numbers, or drop it.")
        if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered:
            levels[place] = {"values": column.cat.categories.tolist(), "ordered": True}
        elif not pd.api.types.is_numeric_dtype(column.infer_objects()):
            values = sorted(column.dropna().unique().tolist(), key=repr)
            if not isinstance(column.dtype, pd.CategoricalDtype):
                _refuse_measurements(name, values)
            levels[place] = {"values": values, "ordered": False}
    return levels


def _refuse_measurements(name: Any, values: list[Any]) -> None:
    """One stray word turns a column of numbers into text, and as categories they say nothing."""
    numbers = pd.to_numeric(pd.Series(values, dtype=str), errors="coerce")
    if (numbers % 1 > 0).sum() > max(len(values) / 3, _FEW_LEVELS):
        raise ValueError(
            f"Column {name!r} holds numbers, but also text such as "
            f"{values[numbers.isna().argmax()]!r}. Use pandas.to_numeric, or astype('category') "
            "if they are labels."
        )


def coded(X: Any, levels: dict[int, Levels]) -> Any:
    """X with each category's place among its column's levels. An unknown one counts as missing."""
    if not levels and not isinstance(X, pd.DataFrame):
        return X
    table = pd.DataFrame(X).copy(deep=False)
    for place, (name, column) in enumerate(list(table.items())):
        if place in levels:
            table.isetitem(place, _places(column, levels[place]["values"]))
        elif column.dtype.kind not in "fiub" or not isinstance(column.dtype, np.dtype):
            try:
                table.isetitem(place, column.to_numpy(np.float64, na_value=np.nan))
            except (TypeError, ValueError) as error:
                raise ValueError(f"Column {name!r} held numbers in fit: {error}.") from error
    return table if isinstance(X, pd.DataFrame) else table.to_numpy()


def _places(column: pd.Series, values: list[Any]) -> np.ndarray:
    """A reader makes 7 a number in one file and text in another, so the spelling counts too."""
    known = {str(value): place for place, value in enumerate(values)}
    known |= {value: place for place, value in enumerate(values)}
    codes, found = pd.factorize(column)
    places = [known.get(value, known.get(str(value), np.nan)) for value in found]
    return np.array([*places, np.nan])[codes]


def nominal(levels: dict[int, Levels]) -> list[int]:
    return [place for place, entry in levels.items() if not entry["ordered"]]


def plan_filling(X: np.ndarray, unordered: list[int]) -> Filling:
    """Flags stand for a column's most frequent categories, and for its missing cells."""
    numbers = [place for place in range(X.shape[1]) if place not in unordered]
    flags = [(place, np.nan) for place in np.flatnonzero(np.isnan(X).any(axis=0)).tolist()]
    for place in unordered:
        frequent = pd.Series(X[:, place]).value_counts().index[:_MOST_INDICATORS]
        flags += [(place, code) for code in sorted(frequent)]
    medians = pd.DataFrame(X[:, numbers]).median().fillna(0).to_numpy()
    return {"numbers": numbers, "medians": medians, "flags": flags}


def filled(X: Rows, filling: Filling | None) -> Rows:
    """With no plan, which is for a model of sparse rows, a missing cell is a zero."""
    if filling is None:
        X = sparse.csr_array(X, copy=True)
        X.data[np.isnan(X.data)] = 0
        return X
    X = X if isinstance(X, np.ndarray) else X.toarray()
    if not filling["flags"] and not np.isnan(X).any():
        return X
    numbers = X[:, filling["numbers"]]
    flags = [
        np.isnan(X[:, place]) if np.isnan(code) else X[:, place] == code
        for place, code in filling["flags"]
    ]
    return np.column_stack([np.where(np.isnan(numbers), filling["medians"], numbers), *flags])
