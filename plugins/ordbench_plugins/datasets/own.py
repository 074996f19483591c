"""The user's own data: `dataset=file` and `dataset=openml`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ordbench import Dataset, DatasetSpec, InputError
from ordbench_plugins.datasets.binning import binned
from ordbench_plugins.datasets.costs import with_costs
from ordbench_plugins.datasets.options import check_count, is_single

if TYPE_CHECKING:
    from ordbench_plugins.datasets.tables.roles import Roles
    from ordbench_plugins.datasets.tables.table import Table


def load_file(
    path: Any = None,
    target: str | int | None = None,
    order: Any = None,
    task: str | None = None,
    bins: int | None = None,
    binning: str = "frequency",
    group: Any = None,
    drop: Any = None,
    keep: Any = None,
    categorical: Any = None,
    missing: Any = None,
    header: int | bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    sheet: str | int | None = None,
    encoding: str = "utf-8",
    time: Any = None,
    dates: str | None = None,
    weight: Any = None,
    text: Any = None,
    costs: Any = None,
    *,
    y: Any = None,
) -> Dataset:
    """Read a table as `dataset=file` does. docs/data.md tells more of each key.

    A column is given by name, or by position from 1 or from -1.

    Parameters
    ----------
    path : path-like, DataFrame, 2-d array or sparse matrix
        A file, a folder of ORCA partitions, or the rows themselves.
    target : str or int, optional
        The column to predict. By default it is the one that the format declares, or the last.
    order : list, optional
        The classes, lowest first.
    task : {"ordinal", "regression"}, optional
        By default it follows from the target.
    bins : int, optional
        Cuts a numeric target into this many classes.
    binning : {"frequency", "quantile", "width"}, default="frequency"
        How `bins` cuts it.
    group : str, int, array-like or False, optional
        The rows of one group stay on one side of a split. By default an id that repeats groups
        them, and False turns that off.
    drop : list, optional
        Columns to leave out.
    keep : list, optional
        Columns to use although they look like ids or dates.
    categorical : list, optional
        Columns to read as labels.
    missing : list, or dict of lists by column, optional
        More codes for a missing value.
    header : int or bool, optional
        The header's row, True for the table's first row, or False for none.
    separator : {"comma", "semicolon", "tab", "pipe", "space"}, optional
        What parts the cells.
    decimal : {"point", "comma"}, optional
        The decimal mark.
    sheet : str or int, optional
        A workbook's sheet. By default it is the largest.
    encoding : str, default="utf-8"
        The text's encoding.
    time : str, int or array-like, optional
        Dates or numbers that order the rows in time.
    dates : {"dmy", "mdy", "ymd"}, optional
        The order of a date such as 01/02/03.
    weight : str, int or array-like, optional
        The rows' weights or counts.
    text : list, optional
        Columns of free text.
    costs : list of lists, or dict of dicts by label, optional
        The cost of each prediction, for each true class.
    y : array-like, optional
        The targets, where they are no column of the table.

    Returns
    -------
    Dataset
        Its `notes` say what was understood, and its `reading` reads new rows in the same way.

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.DataFrame({"age": [31, 58, 44], "risk": ["low", "high", "low"]})
    >>> load_file(table, order=["low", "high"]).y
    array([0, 1, 0])
    """
    keys = dict(locals())
    from ordbench_plugins.datasets.readers.dialect import Dialect
    from ordbench_plugins.datasets.readers.files import read_table
    from ordbench_plugins.datasets.readers.memory import with_column
    from ordbench_plugins.datasets.tables.roles import Roles

    if path is None or (isinstance(path, str) and not path):
        raise InputError("dataset=file needs dataset.path, such as dataset.path=ratings.csv")
    in_memory = not is_single(path)
    if y is not None and target is not None:
        raise InputError("give the targets as y or name their column in target, not both")
    arrays = {
        k: keys[k] for k in ("group", "time", "weight") if in_memory and not is_single(keys[k])
    }
    roles = Roles.from_keys(keys | dict.fromkeys(arrays))
    # As fractions, the labels 1.1 and 1.10 would be one.
    verbatim = bool(roles.categorical or roles.text or roles.group is not None)
    table = read_table(path, replace(Dialect.from_keys(keys), verbatim=verbatim))
    if y is not None:
        table, name = with_column(table, "y", y)
        table = replace(table, target=name)
    elif in_memory and not table.heading.named and target is None:
        raise InputError("Give the targets too: run_study(solvers, X, y).")
    for key, values in arrays.items():
        table, name = with_column(table, key, values)
        roles = replace(roles, **{key: name})  # type: ignore[arg-type]
    return _finished(table, roles, keys)


def load_openml(
    id: int | None = None,
    target: str | int | None = None,
    order: Any = None,
    task: str | None = None,
    bins: int | None = None,
    binning: str = "frequency",
    group: str | int | bool | None = None,
    drop: Any = None,
    keep: Any = None,
    categorical: Any = None,
    missing: Any = None,
    time: str | int | None = None,
    dates: str | None = None,
    weight: str | int | None = None,
    text: Any = None,
    costs: Any = None,
) -> Dataset:
    """Reads an OpenML data set, by id because different data sets share names there."""
    keys = dict(locals())
    from ordbench_plugins.datasets.downloads import read_openml
    from ordbench_plugins.datasets.readers.dialect import Dialect
    from ordbench_plugins.datasets.tables.roles import Roles

    if id is None:
        raise InputError("dataset=openml needs dataset.id, such as dataset.id=1030")
    check_count("id", id, least=1)
    roles, dialect = Roles.from_keys(keys), Dialect.from_keys(keys)
    dataset = _finished(replace(read_openml(id), dates=dialect.dates), roles, keys)
    return replace(dataset, credit=f"OpenML data set {id}, https://www.openml.org/d/{id}")


def _finished(table: Table, roles: Roles, keys: dict[str, Any]) -> Dataset:
    from ordbench_plugins.datasets.assembly import to_dataset

    if keys["bins"] is None and keys["binning"] != "frequency":
        raise InputError("dataset.binning says how dataset.bins cuts the target; set that too")
    dataset = binned(to_dataset(table, roles), keys["bins"], keys["binning"])
    if dataset.classes is None:
        # The ranking metrics need grades of relevance.
        dataset = replace(dataset, metric=None)
    return with_costs(dataset, keys["costs"])


def specs() -> Iterator[DatasetSpec]:
    yield DatasetSpec(
        "file",
        load_file,
        "Your own table, or a folder of ORCA partitions",
        source=["path", "sheet"],
        reads_tables=True,
    )
    yield DatasetSpec("openml", load_openml, "An OpenML data set, by id", source=["id"])
