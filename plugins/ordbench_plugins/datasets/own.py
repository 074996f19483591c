"""The user's own data: `dataset=file` and `dataset=openml`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ordbench import Dataset, DatasetSpec, InputError, Task
from ordbench_plugins.datasets.binning import binned
from ordbench_plugins.datasets.options import (
    DECIMAL_MARKS,
    SEPARATORS,
    as_list,
    check_choice,
    check_count,
    look_up,
)

if TYPE_CHECKING:
    from ordbench_plugins.datasets.tables.roles import Roles


def load_file(
    path: Any = None,
    target: str | int | None = None,
    order: Any = None,
    task: str | None = None,
    bins: int | None = None,
    binning: str = "frequency",
    group: str | int | None = None,
    drop: Any = None,
    keep: Any = None,
    categorical: Any = None,
    missing: Any = None,
    header: int | bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    sheet: str | int | None = None,
    encoding: str = "utf-8",
    *,
    y: Any = None,
) -> Dataset:
    """Reads a file, a folder of ORCA partitions or a data frame. The keys are in docs/data.md."""
    from ordbench_plugins.datasets.readers.files import Dialect, read_table
    from ordbench_plugins.datasets.readers.memory import with_column
    from ordbench_plugins.datasets.tables.roles import to_dataset

    if path is None or (isinstance(path, str) and not path):
        raise InputError("dataset=file needs dataset.path, such as dataset.path=ratings.csv")
    if header == 0 and header is not False:
        raise InputError("dataset.header counts rows from 1; use false for a file with no header")
    if header is not None and not isinstance(header, bool):
        check_count("header", header, least=1)
    roles = _roles(target, order, task, bins, group, drop, keep, categorical, missing)
    mark = look_up("decimal", decimal, DECIMAL_MARKS)
    dialect = Dialect(header, look_up("separator", separator, SEPARATORS), sheet, str(encoding))
    table = read_table(path, dialect)
    if y is not None:
        table, name = with_column(table, "y", y)
        table = replace(table, target=name)
    elif table.in_memory and (table.headerless or table.matrix is not None):
        raise InputError("Give the targets too: run_study(solvers, X, y).")
    if not isinstance(group, str | int | None):
        table, name = with_column(table, "group", group)
        roles = replace(roles, group=name)
    return binned(to_dataset(replace(table, decimal=mark or table.decimal), roles), bins, binning)


def load_openml(
    id: int | None = None,
    target: str | int | None = None,
    order: Any = None,
    task: str | None = None,
    bins: int | None = None,
    binning: str = "frequency",
    group: str | int | None = None,
    drop: Any = None,
    keep: Any = None,
    categorical: Any = None,
    missing: Any = None,
) -> Dataset:
    """Reads an OpenML data set, by id because different data sets share names there."""
    from ordbench_plugins.datasets.downloads import read_openml
    from ordbench_plugins.datasets.tables.roles import to_dataset

    if id is None:
        raise InputError("dataset=openml needs dataset.id, such as dataset.id=1030")
    check_count("id", id, least=1)
    roles = _roles(target, order, task, bins, group, drop, keep, categorical, missing)
    return binned(to_dataset(read_openml(id), roles), bins, binning)


def _roles(
    target: str | int | None,
    order: Any,
    task: str | None,
    bins: int | None,
    group: str | int | None,
    *lists: Any,
) -> Roles:
    from ordbench_plugins.datasets.tables.roles import Roles

    if task is not None:
        check_choice("task", task, list(Task))
    if len(as_list(order)) == 1:
        raise InputError("dataset.order lists all classes, in brackets: 'dataset.order=[low,high]'")
    if order is not None and bins is not None:
        raise InputError("set dataset.order for classes or dataset.bins for numbers, not both")
    if task == Task.REGRESSION and (order is not None or bins is not None):
        raise InputError("dataset.task=regression has no classes; unset dataset.order and .bins")
    # A target that is to be binned is first read as continuous.
    task = task if bins is None else Task.REGRESSION
    return Roles(target, as_list(order), task, group, *map(as_list, lists))


def specs() -> Iterator[DatasetSpec]:
    yield DatasetSpec(
        "file",
        load_file,
        "Your own table, or a folder of ORCA partitions",
        source=["path", "sheet"],
        reads_tables=True,
    )
    yield DatasetSpec("openml", load_openml, "An OpenML data set, by id", source=["id"])
