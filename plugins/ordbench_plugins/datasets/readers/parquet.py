"""Parquet files."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ordbench import InputError
from ordbench_plugins.datasets import limits
from ordbench_plugins.datasets.readers.dialect import Expected
from ordbench_plugins.datasets.tables.table import Heading, Table

BATCH_CELLS = 1_000_000


def read_parquet(source: str, content: Path | bytes, expected: Expected | None) -> Iterator[Table]:
    from pyarrow.parquet import ParquetFile

    try:
        opened = pa.BufferReader(content) if isinstance(content, bytes) else content
        with ParquetFile(opened, pre_buffer=False, buffer_size=1 << 20) as file:
            if expected is None:
                _check_size(source, file.metadata)
                yield from_arrow(source, file.read())
                return
            present = file.schema_arrow.names
            names = list(expected.match(present, expected.heading.names).values()) or present
            size, rows_before = max(1, BATCH_CELLS // max(len(names), 10)), 0
            for batch in file.iter_batches(size, columns=names):
                table = from_arrow(source, pa.Table.from_batches([batch]))
                yield replace(table, rows=table.rows + rows_before)
                rows_before += batch.num_rows
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{source} is not a readable Parquet file: {error}") from error


def _check_size(source: str, metadata: Any) -> None:
    limits.check_shape(source, metadata.num_rows, metadata.num_columns)
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    limits.check_bytes(source, sum(group.total_byte_size for group in groups))


def from_arrow(source: str, arrow: pa.Table) -> Table:
    stored = (arrow.schema.pandas_metadata or {}).get("index_columns", [])
    index = [name for name in stored if name in arrow.column_names]
    # pandas stores its index last, where it would be taken for the target.
    names = [*index, *(name for name in arrow.column_names if name not in index)]
    if len(set(names)) < len(names):
        repeated = next(name for name in names if names.count(name) > 1)
        raise InputError(f"{source} has more than one column named {repeated!r}")
    columns = {name: arrow[name] for name in names}
    nominal = {
        name: cells.combine_chunks()
        for name, cells in columns.items()
        if pa.types.is_dictionary(cells.type)
    }
    return Table(
        source,
        columns,
        np.arange(arrow.num_rows) + 1,
        Heading(names),
        typed=True,
        categories={
            name: cells.dictionary.to_pylist() if cells.type.ordered else []
            for name, cells in nominal.items()
        },
        ordered=[name for name, cells in nominal.items() if cells.type.ordered],
        index=index,
    )
