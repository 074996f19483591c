"""From a table with categories and missing cells to numbers, for trees and for kernels."""

from typing import Any, TypedDict

import numpy as np
import pandas as pd

from ordbench_plugins.numerics.rows import Rows

_MOST_INDICATORS = 32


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
            levels[place] = {
                "values": sorted(column.dropna().unique().tolist(), key=repr),
                "ordered": False,
            }
    return levels


def coded(X: Any, levels: dict[int, Levels]) -> Any:
    """X with each category's place among its column's levels. An unknown one counts as missing."""
    if not levels and not isinstance(X, pd.DataFrame):
        return X
    table = pd.DataFrame(X).copy(deep=False)
    for place, (name, column) in enumerate(list(table.items())):
        if place in levels:
            codes = pd.Index(levels[place]["values"], dtype=object).get_indexer(
                column.astype(object)
            )
            table.isetitem(place, np.where(codes < 0, np.nan, codes))
        elif column.dtype.kind not in "fiub" or not isinstance(column.dtype, np.dtype):
            try:
                table.isetitem(place, column.to_numpy(np.float64, na_value=np.nan))
            except (TypeError, ValueError) as error:
                raise ValueError(f"Column {name!r} held numbers in fit: {error}.") from error
    return table if isinstance(X, pd.DataFrame) else table.to_numpy()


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
    if filling is None or (not filling["flags"] and not np.isnan(X).any()):
        return X
    numbers = X[:, filling["numbers"]]
    flags = [
        np.isnan(X[:, place]) if np.isnan(code) else X[:, place] == code
        for place, code in filling["flags"]
    ]
    return np.column_stack([np.where(np.isnan(numbers), filling["medians"], numbers), *flags])
