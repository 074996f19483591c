"""Finds the rows that belong together: those of one query, or of one subject."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np

from ordbench import InputError
from ordbench_plugins.datasets.tables import identifiers
from ordbench_plugins.datasets.tables.labels import label_codes
from ordbench_plugins.datasets.tables.spelling import counted, listed
from ordbench_plugins.datasets.tables.table import Table, distinct


@dataclass(frozen=True)
class Groups:
    """`queries` get ranking metrics, and those of `ranking` data are also tuned by one."""

    name: str
    codes: np.ndarray
    note: str
    queries: bool
    ranking: bool


def read_groups(table: Table, name: str) -> Groups:
    """The groups that the user or the format names."""
    codes = label_codes(table.columns[name])
    table.refuse(name, codes < 0, "names no group, and every row needs one")
    note = f"{name!r} divides the rows into {counted(codes.max() + 1, 'group')}"
    ranking = name == table.query or identifiers.is_query_name(name)
    return Groups(name, codes, note, queries=True, ranking=ranking)


def find_repeated_ids(
    table: Table, names: Iterable[str], features: Collection[str]
) -> dict[str, np.ndarray]:
    """The ids that repeat, with their codes. Of the `features`, only a subject's id counts."""
    found = {}
    # In a stack of partitions every row repeats, and the splits are given.
    for name in names if table.parts is None else ():
        cells = table.columns[name]
        least = identifiers.least_subjects(name, cells)
        if least is None or name in table.ordered:
            continue
        if name in features and not identifiers.is_subject_name(name):
            continue
        if len(distinct(cells)[0]) == len(cells):
            continue
        codes = label_codes(cells)
        if least <= codes.max() + 1 < np.count_nonzero(codes >= 0):
            found[name] = codes
    return found


def choose_groups(table: Table, repeated: dict[str, np.ndarray]) -> Groups | None:
    if not repeated:
        return None
    if query := next(filter(identifiers.is_query_name, repeated), None):
        return read_groups(table, query)
    name, codes = next(iter(repeated.items()))
    # A number and a name for the same people are one choice.
    if not all(np.array_equal(codes, other) for other in repeated.values()):
        raise InputError(
            f"{table.source}: the ids {listed(list(repeated))} all repeat. Say whose rows must "
            f"stay on one side of a split, such as dataset.group={name}, "
            "or split by row with dataset.group=false"
        )
    count = codes.max() + 1
    note = f"{name!r} repeats, so it divides the rows into {counted(count, 'group')}"
    if lone := int((codes < 0).sum()):
        codes = np.where(codes < 0, count + np.cumsum(codes < 0) - 1, codes)
        note += f", and {counted(lone, 'row')} with no id into one each"
    note += "; dataset.group=false splits by row"
    return Groups(name, codes, note, queries=False, ranking=False)
