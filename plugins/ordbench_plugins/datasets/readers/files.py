"""Opens a path and hands it to the reader of its format."""

from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

from ordbench import InputError
from ordbench_plugins.datasets.readers.arff import is_arff, read_arff
from ordbench_plugins.datasets.readers.delimited import read_delimited
from ordbench_plugins.datasets.readers.dialect import Dialect
from ordbench_plugins.datasets.readers.memory import read_memory
from ordbench_plugins.datasets.readers.opening import (
    read_blocks,
    read_bytes,
    read_text,
    without_packing,
)
from ordbench_plugins.datasets.readers.parquet import read_parquet
from ordbench_plugins.datasets.readers.partitions import read_partitions
from ordbench_plugins.datasets.readers.sidecars import with_sidecars
from ordbench_plugins.datasets.readers.spreadsheet import read_spreadsheet
from ordbench_plugins.datasets.readers.svmlight import (
    is_svmlight,
    read_svmlight,
    with_features_settled,
)
from ordbench_plugins.datasets.tables.table import Table

_OTHER_FORMATS = {
    *(".xls", ".xlsb", ".ods", ".numbers", ".json", ".jsonl", ".xml", ".html", ".feather", ".pkl"),
    *(".npy", ".npz", ".mat", ".h5", ".sav", ".dta", ".rds", ".rdata", ".db", ".sqlite", ".pdf"),
}


def read_table(location: Any, dialect: Dialect) -> Table:
    """The whole of a file, a folder of partitions, or what is already in memory."""
    if isinstance(location, str | int | PathLike):
        [table] = read_parts(location, dialect)
        return table
    table = read_memory(location)
    dialect.only(table.source, "not a file", "decimal")
    return replace(table, decimal=dialect.decimal, dates=dialect.dates)


def read_parts(location: Any, dialect: Dialect) -> Iterator[Table]:
    """One table; or, where a model says what is expected, one for each block of rows."""
    if "://" in str(location):
        raise InputError(f"dataset.path must be a local file; download {location} first")
    path = Path(str(location))
    if path.parts[:1] == ("~",):
        path = path.expanduser()
    if not path.exists():
        close = get_close_matches(path.name, [other.name for other in path.parent.glob("*")], n=1)
        hint = f"; did you mean {close[0]!r}?" if close else ""
        raise InputError(f"there is no file {str(path.absolute())!r}{hint}")
    read = partial(_read_file, dialect=dialect)
    for table in [read_partitions(path, read)] if path.is_dir() else read(path):
        table = replace(table, decimal=dialect.decimal or table.decimal, dates=dialect.dates)
        yield table if table.matrix is None else with_features_settled(table, dialect.expected)


def _read_file(path: Path, dialect: Dialect) -> Iterator[Table]:
    for table in _read_format(path, dialect):
        table = replace(table, files=[path.absolute()])
        yield table if dialect.expected else with_sidecars(table, path, dialect.encoding)


def _read_format(path: Path, dialect: Dialect) -> Iterator[Table]:
    source, suffix = str(path), without_packing(path).suffix.lower()
    if suffix in _OTHER_FORMATS:
        raise InputError(f"{source}: {suffix} files are not read; save it as CSV, xlsx or Parquet")
    if suffix in (".domain", ".query"):
        raise InputError(f"{source} only describes data; set dataset.path to the file beside it")
    if suffix in (".xlsx", ".xlsm"):
        dialect.only(source, "a workbook", "header", "sheet", "decimal")
        yield read_spreadsheet(source, read_bytes(path), dialect)
    elif dialect.sheet is not None:
        raise InputError(f"dataset.sheet is set, but {source} is not an xlsx workbook")
    elif suffix in (".parquet", ".pq"):
        dialect.only(source, "a Parquet file", "decimal")
        content = path if path == without_packing(path) else read_bytes(path)
        yield from read_parquet(source, content, dialect.expected)
    else:
        yield from _read_text_format(path, suffix, dialect)


def _read_text_format(path: Path, suffix: str, dialect: Dialect) -> Iterator[Table]:
    source, expected = str(path), dialect.expected
    if expected:
        later = read_blocks(path, dialect.encoding)
    else:
        later = iter([(read_text(path, dialect.encoding), True)])
    first, is_last = next(later)
    blocks = chain([(first, is_last)], later)
    if suffix == ".arff" or is_arff(first):
        dialect.only(source, "an ARFF file", "encoding")
        yield read_arff(source, first if is_last else read_text(path, dialect.encoding))
    elif suffix in (".svmlight", ".libsvm") or is_svmlight(first, expected):
        dialect.only(source, "an SVMlight file", "encoding")
        yield from read_svmlight(source, (text for text, _ in blocks), labelled=not expected)
    else:
        yield from read_delimited(source, blocks, dialect)
