"""Files beside the data that describe it: Torgo's `.domain` and LightGBM's `.query`."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from ordbench import InputError
from ordbench_plugins.datasets.readers.opening import read_text, without_packing
from ordbench_plugins.datasets.tables.table import Table


def with_sidecars(table: Table, path: Path, encoding: str) -> Table:
    plain = without_packing(path)
    domain = plain.with_suffix(".domain")
    if domain.is_file() and not table.heading.named:
        table = _with_domain(table, domain, read_text(domain, encoding).decode())
    for query in (Path(f"{plain}.query"), Path(f"{path}.query")):
        if query.is_file() and "qid" not in table.columns:
            table = _with_queries(table, query, read_text(query, encoding).decode())
    return table


def _with_domain(table: Table, path: Path, text: str) -> Table:
    """Each line names a column, and lists its labels if it has any."""
    declared = [line.partition(":") for line in text.splitlines() if ":" in line]
    kinds = {name.strip(): kind.strip(" \t.") for name, _, kind in declared}
    if len(kinds) != len(table.columns):
        raise InputError(
            f"{path} names {len(kinds)} columns, but {table.source} has {len(table.columns)}"
        )
    return replace(
        table,
        columns=dict(zip(kinds, table.columns.values(), strict=True)),
        heading=replace(table.heading, names=list(kinds)),
        categories={name: [] for name, kind in kinds.items() if "," in kind},
        files=[*table.files, path.absolute()],
    ).noting(f"the columns' names are from {path}")


def _with_queries(table: Table, path: Path, text: str) -> Table:
    """Each line gives the number of rows in the next query."""
    if not all(size.isdecimal() for size in text.split()):
        raise InputError(f"{path} must hold each query's number of rows, one on a line")
    sizes = list(map(int, text.split()))
    if sum(sizes) != len(table.rows):
        raise InputError(
            f"{path} counts {sum(sizes)} rows, but {table.source} has {len(table.rows)}"
        )
    queries = pa.chunked_array([np.repeat(np.arange(len(sizes)) + 1, sizes)])
    return replace(
        table,
        columns={**table.columns, "qid": queries},
        query="qid",
        # LightGBM, whose form this is, puts the label first in a file with no header.
        target=table.target or (None if table.heading.named else next(iter(table.columns))),
        files=[*table.files, path.absolute()],
    ).noting(f"the queries are from {path}")
