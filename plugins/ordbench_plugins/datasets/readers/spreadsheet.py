"""Excel workbooks."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import partial
from typing import Any
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

import numpy as np
import pyarrow as pa

from ordbench import InputError
from ordbench_plugins.datasets import limits
from ordbench_plugins.datasets.readers.dialect import Dialect
from ordbench_plugins.datasets.readers.layout import HEAD_ROWS, find_layout
from ordbench_plugins.datasets.readers.naming import named_table, without_blank_rows
from ordbench_plugins.datasets.tables.spelling import listed
from ordbench_plugins.datasets.tables.table import Cells, Table, text_cells

# The filled cells by row and column, from 0. A stray cell far away then costs nothing.
Sheet = dict[int, dict[int, Any]]

_MERGED = re.compile(rb"""mergeCell ref=["']([A-Z]+\d+:[A-Z]+\d+)["']""")


def read_spreadsheet(source: str, content: bytes, dialect: Dialect) -> Table:
    try:
        with ZipFile(io.BytesIO(content)) as archive:
            limits.check_bytes(source, sum(member.file_size for member in archive.infolist()))
            title, sheet, notes = _read_sheet(source, content, dialect.sheet)
            merged = list(_merged_ranges(archive, title))
    except (BadZipFile, KeyError, OSError, ElementTree.ParseError) as error:
        raise InputError(f"{source} is not an xlsx workbook, or has a password") from error
    n_rows = max(sheet, default=-1) + 1
    used = sorted(set().union(*sheet.values()))
    limits.check_shape(source, n_rows, len(used))

    head = _head(
        sheet, merged, min(n_rows, min(sheet, default=0) + HEAD_ROWS + (dialect.header or 0))
    )
    layout = find_layout(source, [[_shown(row.get(c)) for c in used] for row in head], dialect)
    _fill(sheet, [(rows, columns) for rows, columns in merged if rows[0] >= layout.skipped], used)
    body = [sheet.get(number, {}) for number in range(layout.skipped, n_rows)]
    cells = [_cells([row.get(column) for row in body]) for column in used]
    table = named_table(source, layout, cells, np.arange(layout.skipped, n_rows) + 1)
    return without_blank_rows(table, keep_inner=bool(dialect.expected)).noting(*notes)


def _read_sheet(
    source: str, content: bytes, wanted: str | int | None
) -> tuple[str, Sheet, list[str]]:
    from openpyxl import load_workbook

    # openpyxl warns about styles and validation rules, which hold no data.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        book = load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        titles = [sheet.title for sheet in book.worksheets]
        if wanted is None:
            sheets = ((title, _filled_cells(book[title])) for title in titles)
            title, sheet = max(sheets, key=lambda pair: sum(map(len, pair[1].values())))
            note = f"read {title!r}, the largest of the sheets {listed(titles)}; see dataset.sheet"
            return title, sheet, [note] if titles[1:] else []
        if str(wanted) not in titles:
            if not (isinstance(wanted, int) and 1 <= wanted <= len(titles)):
                raise InputError(
                    f"{source} has no sheet {wanted!r}; its sheets are {listed(titles)}"
                )
            wanted = titles[wanted - 1]
        return str(wanted), _filled_cells(book[str(wanted)]), []


def _filled_cells(worksheet: Any) -> Sheet:
    # Some exporters state too small a range, which would cut the table short.
    worksheet.reset_dimensions()
    return {
        number: {column: value for column, value in enumerate(row) if value is not None}
        for number, row in enumerate(worksheet.values)
        if row.count(None) < len(row)
    }


def _merged_ranges(archive: ZipFile, title: str) -> Iterator[tuple[range, range]]:
    """The rows and columns of each. openpyxl tells them only after building every cell."""
    from openpyxl.utils import range_boundaries

    def elements(member: str) -> Iterator[dict[str, str]]:
        for element in ElementTree.fromstring(archive.read(member)).iter():
            yield {key.rpartition("}")[2]: value for key, value in element.items()}

    sheets = {
        e["name"]: e["id"] for e in elements("xl/workbook.xml") if "sheetId" in e and "id" in e
    }
    targets = {e.get("Id"): e.get("Target", "") for e in elements("xl/_rels/workbook.xml.rels")}
    target = targets[sheets[title]]
    found: set[bytes] = set()
    with archive.open(target[1:] if target.startswith("/") else f"xl/{target}") as file:
        overlap = b""
        for block in iter(partial(file.read, 1 << 22), b""):
            found.update(_MERGED.findall(overlap + block))
            overlap = block[-60:]
    for reference in sorted(found):
        left, top, right, bottom = range_boundaries(reference.decode())
        yield range(top - 1, bottom), range(left - 1, right)


def _head(sheet: Sheet, merged: list[tuple[range, range]], n_rows: int) -> list[dict[int, Any]]:
    """The first rows. A name that is merged down through a header moves to its last row."""
    head = {number: dict(sheet[number]) for number in sheet if number < n_rows}
    for rows, columns in merged:
        if rows[-1] < n_rows and columns[0] in head.get(rows[0], ()):
            head.setdefault(rows[-1], {})[columns[0]] = head[rows[0]].pop(columns[0])
    return [head.get(number, {}) for number in range(n_rows)]


def _fill(sheet: Sheet, merged: list[tuple[range, range]], used: list[int]) -> None:
    last = max(sheet)
    for rows, columns in merged:
        inside = [column for column in used if column in columns]
        value = sheet.get(rows[0], {}).get(columns[0])
        # What spans the whole table is a remark.
        if value is not None and len(inside) < len(used):
            for number in range(rows[0], min(rows[-1], last) + 1):
                sheet.setdefault(number, {}).update(dict.fromkeys(inside, value))


def _shown(value: Any) -> str:
    return "" if value is None else str(value)


def _cells(values: Sequence[Any]) -> Cells:
    kinds = {type(value) for value in values if value is not None}
    if kinds == {int} and all(abs(value) < 2**63 for value in values if value):
        return pa.chunked_array([values], pa.int64())
    if kinds <= {int, float}:
        return pa.chunked_array([[None if v is None else float(v) for v in values]], pa.float64())
    return text_cells([_markless(value) or None for value in values])


def _markless(value: Any) -> str:
    """Writes 1.234 as 1234e-3, which reads the same whatever decimal mark the text cells use."""
    if not isinstance(value, float):
        return _shown(value)
    exact = Decimal(repr(value))
    exponent = int(exact.as_tuple().exponent)
    return f"{exact.scaleb(-exponent):f}e{exponent}"
