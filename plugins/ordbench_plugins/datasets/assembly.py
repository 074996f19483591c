"""Builds a Dataset from a table and the roles of its columns."""

from dataclasses import replace
from typing import Any

import numpy as np

from ordbench import Dataset, InputError
from ordbench_plugins.datasets.reading import Reading
from ordbench_plugins.datasets.tables import identifiers
from ordbench_plugins.datasets.tables.dates import Dates, holds_dates
from ordbench_plugins.datasets.tables.features import Features, read_features
from ordbench_plugins.datasets.tables.footers import summary_word, without_summary
from ordbench_plugins.datasets.tables.groups import (
    Groups,
    choose_groups,
    find_repeated_ids,
    read_groups,
)
from ordbench_plugins.datasets.tables.missing import is_opaque, with_plain_cells
from ordbench_plugins.datasets.tables.numbers import find_decimal
from ordbench_plugins.datasets.tables.roles import Roles
from ordbench_plugins.datasets.tables.spelling import counted, listed
from ordbench_plugins.datasets.tables.table import Table
from ordbench_plugins.datasets.tables.target import read_target
from ordbench_plugins.datasets.tables.times import read_times
from ordbench_plugins.datasets.tables.weights import notes_on_counts, read_weights

RANKING_METRIC = "ndcg_10"


def to_dataset(table: Table, given: Roles) -> Dataset:
    if not len(table.rows):
        raise InputError(f"{table.source} has no data rows")
    roles, notes = given.named(table)
    table = replace(table, notes=[_introduction(table), *table.notes, *notes])
    if roles.drop:
        table = table.noting(f"dropped {listed(roles.drop)}, as asked")
    table = _with_readable_cells(table, roles, for_all=given.missing.get(None, ()))

    y, classes, notes = read_target(table, roles.target, roles.order, roles.task)
    table, y, weights = _usable_rows(table.noting(*notes), roles, y)
    groups, subjects = _groups(table, roles)
    features = _features(table, roles, groups, subjects)
    table = table.noting(*features.notes)
    if weights is None:
        unnamed_target = [roles.target] if given.target is None else []
        table = table.noting(*notes_on_counts(table, [*features.rules, *unnamed_target]))
    table, times = _times(table, roles, features)

    dataset = Dataset(
        features.X,
        y if classes is None else y.astype(np.int64),
        classes=classes,
        splits=_published_splits(table),
        target=roles.target,
        notes=table.notes,
        times=times,
        time_name=roles.time or "time",
        weights=weights,
        text=[name for name in features.rules if name in roles.text],
        reading=_reading(table, roles, features, {*subjects, groups and groups.name}),
        files=table.files,
    )
    if groups is None:
        return dataset
    return replace(
        dataset,
        groups=groups.codes,
        group_name=groups.name,
        queries=groups.queries,
        metric=RANKING_METRIC if groups.ranking else None,
        notes=[*table.notes, groups.note],
    )


def _introduction(table: Table) -> str:
    width = counted(len(table.columns), "column")
    if table.matrix is not None:
        width = counted(table.matrix.shape[1], "sparse feature")
    headerless = ", with no header" if table.files and not table.heading.named else ""
    return f"read {counted(len(table.rows), 'row')} x {width} from {table.source}{headerless}"


def _with_readable_cells(table: Table, roles: Roles, for_all: Any) -> Table:
    """Empties the codes for a missing value, and settles the decimal mark."""
    if (summary := summary_word(table)) and summary[0] != roles.target:
        table = without_summary(table, summary[1])
    dropped = set(roles.drop) - {roles.group, roles.time, roles.weight}
    names = [name for name in table.columns if name not in dropped]
    # A dropped id still groups the rows.
    readable = {n: c for n, c in table.columns.items() if n not in dropped or not is_opaque(c)}
    plain = with_plain_cells(replace(table, columns=readable), readable, roles.missing)
    hit = [n for n in names if plain.columns[n].null_count > table.columns[n].null_count]
    if for_all and len(hit) > 1:
        plain = plain.noting(
            f"dataset.missing empties cells in {listed(hit)}; "
            "'dataset.missing={COLUMN:[CODE]}' does so in one column"
        )
    spelled_as_is = {roles.group, *roles.text, *roles.categorical}
    decimal = table.decimal or find_decimal(plain, [n for n in names if n not in spelled_as_is])
    plain = replace(plain, decimal=decimal)
    return plain.noting("numbers are read with a decimal comma") if decimal == "," else plain


def _usable_rows(
    table: Table, roles: Roles, y: np.ndarray
) -> tuple[Table, np.ndarray, np.ndarray | None]:
    """The rows that have a target and weigh something, with their targets and weights."""
    weights = None
    if not np.isnan(y).all():
        table, y = _leaving_out(table, np.isnan(y), "no target"), y[~np.isnan(y)]
        if roles.weight is not None:
            weights = read_weights(table, roles.weight)
            table = _leaving_out(table, weights == 0, "a weight of 0")
            y, weights = y[weights > 0], weights[weights > 0]
            table = table.noting(f"{roles.weight!r} weights the rows, {weights.sum():.6g} in all")
    if not np.ptp(y) > 0:
        values = "no values" if np.isnan(y[0]) else "one value"
        raise InputError(
            f"{table.source}: the target {roles.target!r} has {values}, "
            "so there is nothing to learn; name another column with dataset.target"
        )
    return table, y, weights


def _leaving_out(table: Table, unwanted: np.ndarray, reason: str) -> Table:
    if rows := table.rows[unwanted].tolist():
        table = table.noting(f"left out {counted(len(rows), 'row')} with {reason}: {listed(rows)}")
    return table.without_rows(unwanted)


def _groups(table: Table, roles: Roles) -> tuple[Groups | None, list[str]]:
    """The groups, and all ids that repeat. To drop an id does not stop its rows from leaking."""
    taken = {roles.target, roles.group, roles.time, roles.weight, table.query, *roles.text}
    names = [name for name in table.columns if name not in taken]
    repeated = find_repeated_ids(table, names, {*roles.keep, *roles.categorical})
    if roles.group is not None:
        return read_groups(table, roles.group), list(repeated)
    return None if roles.by_row else choose_groups(table, repeated), list(repeated)


def _features(table: Table, roles: Roles, groups: Groups | None, subjects: list[str]) -> Features:
    if table.matrix is not None:
        if roles.keep or roles.categorical or roles.text:
            raise InputError(
                f"{table.source} has sparse features, which no other column can join; "
                "unset dataset.keep, dataset.categorical and dataset.text"
            )
        return Features(table.matrix)
    taken = {roles.group, roles.time, roles.weight, table.query} - set(roles.keep)
    taken |= {roles.target, *roles.drop}
    if groups and groups.name not in (*roles.keep, *roles.categorical):
        taken.add(groups.name)
    return read_features(table, [n for n in table.columns if n not in taken], roles, subjects)


def _times(table: Table, roles: Roles, features: Features) -> tuple[Table, np.ndarray | None]:
    name = roles.time
    dated = name is not None and holds_dates(table.columns[name])
    if table.dates and not (dated or any(isinstance(r, Dates) for r in features.rules.values())):
        raise InputError(
            "dataset.dates is set, but no dates are read; name them in dataset.time or dataset.keep"
        )
    if name is None:
        if features.dates and table.parts is None:
            table = table.noting(
                f"the rows are split with no regard to {features.dates[0]!r}; to train on the past "
                f"and test on what follows, set protocol=time dataset.time={features.dates[0]}"
            )
        return table, None
    times, how = read_times(table, name)
    return table.noting(f"{name!r} orders the rows in time{how}"), times


def _reading(table: Table, roles: Roles, features: Features, grouping: set[Any]) -> Reading:
    ids = {*grouping, *features.ids, table.query, *filter(identifiers.is_id_name, roles.drop)}
    return Reading(
        rules=features.rules,
        missing={name: codes for name, codes in roles.missing.items() if name in features.rules},
        ids=[name for name in dict.fromkeys([*table.heading.names, *table.index]) if name in ids],
        target=roles.target,
        heading=table.heading,
        sparse_width=None if table.matrix is None else table.matrix.shape[1],
    )


def _published_splits(table: Table) -> list[tuple[np.ndarray, np.ndarray]] | None:
    """A stack's files alternate between training and test rows."""
    if table.parts is None:
        return None
    rows = [np.flatnonzero(table.parts == part) for part in range(table.parts.max() + 1)]
    return list(zip(rows[::2], rows[1::2], strict=True))
