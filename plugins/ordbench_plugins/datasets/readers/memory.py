"""Data frames, arrays and sparse matrices that a Python program hands over."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from ordbench import InputError
from ordbench_plugins.datasets.readers.parquet import from_arrow
from ordbench_plugins.datasets.readers.svmlight import finite_matrix
from ordbench_plugins.datasets.tables.table import Heading, Table


def read_memory(X: Any) -> Table:
    X = sparse_if_held_so(X)
    if isinstance(X, pd.DataFrame):
        return _with_index(read_frame("the data frame", X), X.index)
    if hasattr(X, "to_pandas"):
        return read_memory(X.to_pandas())
    try:
        shape = np.shape(X)
    except ValueError as error:
        raise InputError("the rows of X differ in length") from error
    if len(shape) != 2 or 0 in shape[1:]:
        raise InputError(
            "the data must be a path, a DataFrame, or a 2-d array or sparse matrix of rows by "
            f"features, not a {type(X).__name__} of the shape {shape}"
        )
    heading = Heading(named=False, span=(0, shape[1]))
    if sparse.issparse(X):
        table = Table("the matrix", {}, np.arange(shape[0]) + 1, heading, typed=True)
        return replace(table, matrix=finite_matrix(table, _canonical(X)))
    table = read_frame("the array", pd.DataFrame(X).add_prefix("x"))
    names = list(table.columns)
    return replace(table, features=names, heading=replace(heading, names=names))


def sparse_if_held_so(X: Any) -> Any:
    """A data frame of sparse columns as the matrix that it is."""
    if not isinstance(X, pd.DataFrame) or X.columns.empty:
        return X
    return X.sparse.to_coo() if all(isinstance(t, pd.SparseDtype) for t in X.dtypes) else X


def _with_index(table: Table, index: pd.Index) -> Table:
    """A named index may hold the subjects or the times."""
    levels = {
        str(name): index.get_level_values(position)
        for position, name in enumerate(index.names)
        if name is not None and str(name) not in table.columns
    }
    added = read_frame(table.source, pd.DataFrame(levels)).columns
    return replace(table, columns={**table.columns, **added}, index=list(added))


def _canonical(X: Any) -> sparse.csr_array:
    matrix = sparse.csr_array(X, dtype=np.float32 if X.dtype == np.float32 else np.float64)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return matrix


def with_column(table: Table, key: str, values: Any) -> tuple[Table, str]:
    """Adds the array that was given for `key`, and says what the new column is named."""
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    elif np.ndim(values) == 2 and np.shape(values)[1] == 1:
        values = np.asarray(values)[:, 0]
    if np.ndim(values) != 1:
        raise InputError(f"{key} must hold one value a row, but has the shape {np.shape(values)}")
    column = pd.Series(values)
    if len(column) != len(table.rows):
        raise InputError(f"X has {len(table.rows)} rows, and {key} has {len(column)}.")
    name = str(column.name or key)
    added = read_frame(table.source, column.to_frame(name))
    if name in table.columns:
        if key == "y":
            raise InputError(f"X holds a column {name!r}, which is the name of y. Drop it from X.")
        if added.columns[name].equals(table.columns[name]):
            return table, name
        return with_column(table, key, column.rename(f"{name}_"))
    return replace(
        table,
        columns={**table.columns, **added.columns},
        categories={**table.categories, **added.categories},
        ordered=[*table.ordered, *added.ordered],
    ), name


def read_frame(source: str, frame: pd.DataFrame) -> Table:
    names = [str(name) for name in frame.columns]
    columns = [pa.array(_storable(column), from_pandas=True) for _, column in frame.items()]
    table = from_arrow(source, pa.table(columns, names=names))
    return replace(table, rows=np.arange(len(frame)) + 1)


def _storable(column: pd.Series) -> pd.Series:
    """Arrow holds one type a column, so mixed cells and pandas's intervals become text."""
    if isinstance(column.dtype, pd.SparseDtype):
        return column.sparse.to_dense()
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.start_time
    if not isinstance(column.dtype, pd.CategoricalDtype):
        column = column.infer_objects()
        return column.astype("string") if column.dtype.kind in "Oc" else column
    if pd.api.types.is_numeric_dtype(column.cat.categories):
        return column
    return column.cat.rename_categories(str)
