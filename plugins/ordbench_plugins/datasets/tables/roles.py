"""Gives each column of a table its role, and builds the Dataset."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ordbench import Dataset, InputError
from ordbench_plugins.datasets.tables import identifiers
from ordbench_plugins.datasets.tables.features import read_features
from ordbench_plugins.datasets.tables.labels import blank_out, read_labels
from ordbench_plugins.datasets.tables.numbers import find_decimal
from ordbench_plugins.datasets.tables.spelling import counted, fold, listed
from ordbench_plugins.datasets.tables.table import Table
from ordbench_plugins.datasets.tables.target import read_target

_TARGET_NAMES = {"target", "label", "class", "y"}
_SUMMARY_WORDS = {"total", "totals", "grand total", "sum", "mean", "average"}


@dataclass(frozen=True)
class Roles:
    """The user's keys. Columns are given by name or by position."""

    target: str | int | None = None
    order: Sequence[Any] = ()
    task: str | None = None
    group: str | int | None = None
    drop: Sequence[str | int] = ()
    keep: Sequence[str | int] = ()
    categorical: Sequence[str | int] = ()
    missing: Sequence[Any] = ()


def to_dataset(table: Table, roles: Roles) -> Dataset:
    if not len(table.rows):
        raise InputError(f"{table.source} has no data rows")
    shape = f"{counted(len(table.rows), 'row')} x {counted(len(table.columns), 'column')}"
    headerless = ", with no header" if table.numbered else ""
    table = replace(table, notes=[f"read {shape} from {table.source}{headerless}", *table.notes])
    drop, keep, categorical = (
        [table.find(key, column) for column in getattr(roles, key)]
        for key in ("drop", "keep", "categorical")
    )
    group = table.group if roles.group is None else table.find("group", roles.group)
    if roles.group is None and group in drop:
        group = None
    names = [name for name in table.columns if name not in drop and name != group]
    table, target = _choose_target(table, roles.target, names)
    if drop:
        table = table.noting(f"dropped {listed(drop)}, as asked")

    table = _without_summary_row(_with_plain_cells(table, names, roles.missing), target)
    table = replace(table, decimal=table.decimal or find_decimal(table, names))
    if table.decimal == ",":
        table = table.noting("numbers are read with a decimal comma")
    y, classes, target_notes = read_target(table, target, roles.order, roles.task)
    table, y = _labelled_rows(table.noting(*target_notes), target, y)

    names.remove(target)
    X, feature_notes = table.matrix, list[str]()
    if X is None:
        X, feature_notes = read_features(table, names, {*keep, *table.features}, categorical)
    table = table.noting(*feature_notes)
    groups = None
    if group is not None:
        groups = _read_groups(table, group)
        table = table.noting(
            f"{group!r} divides the rows into {counted(groups.max() + 1, 'group')}"
        )
    return Dataset(
        X,
        y if classes is None else y.astype(np.int64),
        classes=classes,
        groups=groups,
        splits=_published_splits(table),
        target=target,
        notes=table.notes,
    )


def _choose_target(table: Table, wanted: str | int | None, names: list[str]) -> tuple[Table, str]:
    if wanted is not None or table.target is not None:
        target = table.target if wanted is None else table.find("target", wanted)
        if target not in names:
            raise InputError(f"{target!r} is the target, so it cannot be dropped or be the group")
        return table, target
    if not names:
        raise InputError(f"{table.source} has no column left for the target")
    target = names[-1]
    if identifiers.is_id_name(target) or target in table.index:
        raise InputError(
            f"{table.source}: the last column, {target!r}, looks like an id; "
            "name the target with dataset.target"
        )
    note = f"the target is the last column, {target!r}; dataset.target names another"
    rivals = [name for name in names if fold(name) in _TARGET_NAMES]
    if rivals and target not in rivals:
        note += f", such as {rivals[0]!r}, which is now a feature"
    return table.noting(note), target


def _with_plain_cells(table: Table, names: list[str], missing: Sequence[Any]) -> Table:
    """Leaves only numbers and text in the named columns."""
    columns = dict(table.columns)
    for name in names:
        kind = columns[name].type
        if pa.types.is_nested(kind) or pa.types.is_binary(kind):
            raise InputError(
                f"{table.source}: column {name!r} holds {kind}, not numbers or text; "
                "list it in dataset.drop"
            )
        if pa.types.is_duration(kind):
            columns[name] = pa.chunked_array([columns[name].to_pandas().dt.total_seconds()])
        elif pa.types.is_boolean(kind):
            columns[name] = columns[name].cast(pa.int8())
        elif not (pa.types.is_integer(kind) or pa.types.is_floating(kind)):
            columns[name] = columns[name].cast(pa.string())
        columns[name] = blank_out(columns[name], missing)
    return replace(table, columns=columns)


def _without_summary_row(table: Table, target: str) -> Table:
    name, cells = next(iter(table.columns.items()))
    last = fold(str(cells[-1].as_py())).removesuffix(":")
    if (
        name == target
        or last not in _SUMMARY_WORDS
        or cells.index(cells[-1]).as_py() < len(cells) - 1
    ):
        return table
    note = f"left out row {table.rows[-1]}, which is a summary ({cells[-1].as_py()!r})"
    return table.without_rows(np.arange(len(cells)) == len(cells) - 1).noting(note)


def _labelled_rows(table: Table, target: str, y: np.ndarray) -> tuple[Table, np.ndarray]:
    unlabelled = np.isnan(y)
    y = y[~unlabelled]
    if not len(y) or np.ptp(y) == 0:
        raise InputError(
            f"{table.source}: the target {target!r} has {'one value' if len(y) else 'no values'}, "
            "so there is nothing to learn; name another column with dataset.target"
        )
    if unlabelled.any():
        rows = table.rows[unlabelled].tolist()
        table = table.noting(f"left out {counted(len(rows), 'row')} with no target: {listed(rows)}")
    return table.without_rows(unlabelled), y


def _read_groups(table: Table, name: str) -> np.ndarray:
    codes = read_labels(table.columns[name], exact=True)[0].codes
    if (codes < 0).any():
        raise table.error(name, int(codes.argmin()), "names no group, and every row needs one")
    return pd.factorize(codes)[0]


def _published_splits(table: Table) -> list[tuple[np.ndarray, np.ndarray]] | None:
    """A stack's files alternate between training and test rows."""
    if table.parts is None:
        return None
    rows = [np.flatnonzero(table.parts == part) for part in range(len(table.files))]
    return list(zip(rows[::2], rows[1::2], strict=True))
