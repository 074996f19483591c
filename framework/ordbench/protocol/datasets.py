"""The harness's conditions on a data set. A loader that broke them would give wrong scores."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from ordbench.errors import InputError
from ordbench.protocol.preprocessing import take
from ordbench.specs import Dataset

BY_ROW = ("y", "groups", "truth", "times", "weights")


def subset(dataset: Dataset, rows: np.ndarray) -> Dataset:
    given = {name: getattr(dataset, name) for name in BY_ROW}
    parts = {name: np.asarray(values)[rows] for name, values in given.items() if values is not None}
    return replace(dataset, X=take(dataset.X, rows), splits=None, **parts)


def one_copy(dataset: Dataset) -> np.ndarray:
    """All rows, or those of the first published split where each split has a copy of its own."""
    first, second, *_ = [np.concatenate(pair) for pair in (dataset.splits or [])[:2]] + [None] * 2
    stacked = first is not None and second is not None and not np.isin(first, second).any()
    return first if first is not None and stacked else np.arange(len(dataset.y))


def require_valid_dataset(dataset: Dataset) -> None:
    if not isinstance(dataset, Dataset):
        raise InputError(f"a loader returns an ordbench.Dataset, not a {type(dataset).__name__}")
    X = dataset.X
    known = isinstance(X, pd.DataFrame | np.ndarray) or (sparse.issparse(X) and X.format == "csr")
    if not known or X.ndim != 2 or 0 in X.shape:
        raise InputError("Dataset.X is a DataFrame, or a 2-d or CSR array, with rows and features")
    n_rows = X.shape[0]
    if isinstance(X, np.ndarray) and X.dtype.kind not in "biuf":
        raise InputError("Dataset.X is an array of something other than numbers: use a DataFrame")
    for name in BY_ROW:
        values = getattr(dataset, name)
        if (values is not None or name == "y") and np.shape(values) != (n_rows,):
            raise InputError(
                f"Dataset.{name} has the shape {np.shape(values)}; X has {n_rows} rows"
            )
        if name in ("groups", "times") and values is not None and pd.isna(values).any():
            raise InputError(f"Dataset.{name} has missing values")
    if dataset.times is not None and np.asarray(dataset.times).dtype.kind not in "iufM":
        raise InputError("Dataset.times holds numbers or numpy's datetime64")
    if (weights := dataset.weights) is not None and not (
        np.min(weights) >= 0 and 0 < np.sum(weights) < np.inf
    ):
        raise InputError("Dataset.weights are finite and not negative, and not all zero")
    if dataset.costs is not None and np.shape(dataset.costs) != (len(dataset.classes or ()),) * 2:
        raise InputError("Dataset.costs has a row and a column for each of Dataset.classes")
    for name in set(dataset.text) - set(getattr(X, "columns", ())):
        raise InputError(f"Dataset.text names {name!r}, which is no column of X")
    for name in ("y", "truth"):
        if getattr(dataset, name) is not None:
            _require_targets(name, np.asarray(getattr(dataset, name)), dataset)
    for index, sides in enumerate(dataset.splits or ()):
        for rows in map(np.asarray, sides):
            numbered = rows.dtype.kind in "iu" and rows.ndim == 1 and rows.size
            if not (numbered and 0 <= rows.min() <= rows.max() < n_rows):
                raise InputError(f"published split {index} must hold row numbers below {n_rows}")


def _require_targets(name: str, values: np.ndarray, dataset: Dataset) -> None:
    if values.dtype.kind not in "biuf":
        raise InputError(f"Dataset.{name} holds numbers: give labels as ranks into Dataset.classes")
    if not np.isfinite(values).all():
        raise InputError(f"Dataset.{name} is not finite in row {np.argmin(np.isfinite(values))}")
    if dataset.classes is None:
        return
    count = len(dataset.classes)
    if count < 2 or len(set(dataset.classes)) < count:
        raise InputError(f"Dataset.classes needs two or more, all different: {dataset.classes}")
    if len(strays := values[~np.isin(values, np.arange(count))]):
        raise InputError(
            f"Dataset.{name} holds {strays[0]:g}, but {count} classes have the ranks 0..{count - 1}"
        )
