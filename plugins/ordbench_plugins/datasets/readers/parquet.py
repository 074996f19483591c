"""Parquet files."""

import numpy as np
import pyarrow as pa

from ordbench import InputError
from ordbench_plugins.datasets.tables.table import Table


def read_parquet(source: str, content: bytes) -> Table:
    from pyarrow.parquet import ParquetFile

    try:
        return from_arrow(source, ParquetFile(pa.BufferReader(content)).read())
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{source} is not a readable Parquet file: {error}") from error


def from_arrow(source: str, arrow: pa.Table) -> Table:
    stored = (arrow.schema.pandas_metadata or {}).get("index_columns", [])
    index = [name for name in stored if name in arrow.column_names]
    # pandas stores its index last, where it would be taken for the target.
    names = [*index, *(name for name in arrow.column_names if name not in index)]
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
        categories={
            name: cells.dictionary.to_pylist() if cells.type.ordered else []
            for name, cells in nominal.items()
        },
        ordered=[name for name, cells in nominal.items() if cells.type.ordered],
        index=index,
    )
