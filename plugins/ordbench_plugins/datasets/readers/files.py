"""Opens a path and hands it to the reader of its format."""

import csv
import lzma
import tarfile
import zlib
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from pandas.io.common import get_handle, infer_compression

from ordbench import InputError
from ordbench_plugins.datasets.readers.arff import is_arff, read_arff
from ordbench_plugins.datasets.readers.delimited import read_delimited
from ordbench_plugins.datasets.readers.domain import with_domain
from ordbench_plugins.datasets.readers.memory import read_memory
from ordbench_plugins.datasets.readers.parquet import read_parquet
from ordbench_plugins.datasets.readers.partitions import read_partitions
from ordbench_plugins.datasets.readers.spreadsheet import read_spreadsheet
from ordbench_plugins.datasets.readers.svmlight import is_svmlight, read_svmlight
from ordbench_plugins.datasets.tables.table import Table

_OTHER_FORMATS = {
    *(".xls", ".xlsb", ".ods", ".numbers", ".json", ".jsonl", ".xml", ".html", ".feather", ".pkl"),
    *(".npy", ".npz", ".mat", ".h5", ".sav", ".dta", ".rds", ".rdata", ".db", ".sqlite", ".pdf"),
}
_UNREADABLE = (
    *(OSError, EOFError, ValueError, ImportError),
    *(BadZipFile, lzma.LZMAError, tarfile.TarError, zlib.error),
)


@dataclass(frozen=True)
class Dialect:
    """How a file is written. What is None is found from the file."""

    header: int | bool | None = None
    separator: str | None = None
    sheet: str | int | None = None
    encoding: str = "utf-8"


def read_table(location: Any, dialect: Dialect) -> Table:
    if not isinstance(location, str | int | PathLike):
        return read_memory(location)
    if "://" in str(location):
        raise InputError(f"dataset.path must be a local file; download {location} first")
    path = Path(str(location))
    if path.parts[:1] == ("~",):
        path = path.expanduser()
    if path.is_dir():
        return read_partitions(path, partial(_read_file, dialect=dialect))
    if not path.exists():
        close = get_close_matches(path.name, [other.name for other in path.parent.glob("*")], n=1)
        hint = f"; did you mean {close[0]!r}?" if close else ""
        raise InputError(f"there is no file {str(path.absolute())!r}{hint}")
    return _read_file(path, dialect)


def _read_file(path: Path, dialect: Dialect) -> Table:
    source = str(path)
    unpacked = path.with_suffix("") if infer_compression(source, "infer") else path
    suffix = unpacked.suffix.lower()
    if suffix in _OTHER_FORMATS:
        raise InputError(f"{source}: {suffix} files are not read; save it as CSV, xlsx or Parquet")
    if suffix == ".domain":
        raise InputError(f"{source} only names columns; set dataset.path to the data beside it")
    content = _read_bytes(path)
    if suffix in (".xlsx", ".xlsm"):
        return read_spreadsheet(source, content, dialect.sheet, dialect.header)
    if dialect.sheet is not None:
        raise InputError(f"dataset.sheet is set, but {source} is not an xlsx workbook")
    if suffix in (".parquet", ".pq"):
        return read_parquet(source, content)

    text = _as_utf8(source, content, dialect.encoding)
    if suffix == ".arff" or is_arff(text):
        return read_arff(source, text)
    if suffix in (".svmlight", ".libsvm") or is_svmlight(text):
        return read_svmlight(source, text)
    try:
        table = read_delimited(source, text, dialect.separator, dialect.header)
    except csv.Error as error:
        raise InputError(f"{source} is not a table of text: {error}") from error
    domain = unpacked.with_suffix(".domain")
    if domain.is_file() and table.numbered:
        names = _as_utf8(str(domain), _read_bytes(domain), dialect.encoding)
        return with_domain(table, str(domain), names)
    return table


def _read_bytes(path: Path) -> bytes:
    try:
        with get_handle(path, "rb", compression="infer", is_text=False) as opened:
            content = opened.handle.read()
    except _UNREADABLE as error:
        raise InputError(f"cannot read {path}: {error}") from error
    if not content:
        raise InputError(f"{path} is empty")
    return content


def _as_utf8(source: str, content: bytes, encoding: str) -> bytes:
    if encoding == "utf-8" and content.isascii():
        return content
    try:
        return content.decode(encoding).removeprefix("\N{BYTE ORDER MARK}").encode()
    except LookupError as error:
        raise InputError(f"dataset.encoding: {error}") from error
    except UnicodeDecodeError as error:
        row = content.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{source}, row {row}: the text is not {encoding}. Save it as UTF-8, or name its "
            "encoding, such as dataset.encoding=cp1252 or dataset.encoding=utf-16"
        ) from error
