"""Finds the rows that belong together: those of one query, or of one subject."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ordbench import InputError
from ordbench_plugins.datasets.tables import identifiers
from ordbench_plugins.datasets.tables.spelling import MISSING, counted, listed
from ordbench_plugins.datasets.tables.table import Cells, Table, distinct


@dataclass(frozen=True)
class Groups:
    """`queries` get ranking metrics, and those of `ranking` data are also tuned by one."""

    name: str
    codes: np.ndarray
    note: str
    queries: bool
    ranking: bool


def _codes(cells: Cells, exact: bool) -> np.ndarray:
    """Numbers the different ids in order of appearance, with -1 for a missing one."""
    texts, codes = distinct(cells)
    texts = pc.utf8_trim_whitespace(pc.utf8_normalize(texts, "NFKC"))
    lower = pc.utf8_lower(texts)
    ids = pc.if_else(pc.is_in(lower, pa.array(MISSING)), None, texts if exact else lower)
    return pc.dictionary_encode(ids).indices.fill_null(-1).to_numpy().astype(np.int64)[codes]


def read_groups(table: Table, name: str) -> Groups:
    """The groups that the user or the format names."""
    codes = _codes(table.columns[name], exact=True)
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
        # Most ids are in order, which shows quickly that none repeats.
        if pc.all(pc.less(cells[:-1], cells[1:]), skip_nulls=False).as_py():
            continue
        codes = _codes(cells, exact=False)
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
