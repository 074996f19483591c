"""CSV, TSV and whitespace-separated text."""

import csv
import io
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv
from pyarrow.compute import match_substring_regex

from ordbench import InputError
from ordbench_plugins.datasets import limits
from ordbench_plugins.datasets.options import SEPARATORS
from ordbench_plugins.datasets.readers.dialect import Dialect
from ordbench_plugins.datasets.readers.expected import count_names
from ordbench_plugins.datasets.readers.layout import HEAD_ROWS, Layout, find_layout
from ordbench_plugins.datasets.readers.naming import (
    MOST_FOOTNOTES,
    blank_rows,
    named_table,
    notes_on_footnotes,
    without_blank_rows,
)
from ordbench_plugins.datasets.tables.footers import is_footnote
from ordbench_plugins.datasets.tables.spelling import (
    USUAL_GAPS,
    counted,
    decimal_mark,
    is_number,
    is_word,
    may_be_ticks,
)
from ordbench_plugins.datasets.tables.table import Table

_MARKS = set(SEPARATORS.values()) - {" "}


def read_delimited(
    source: str, blocks: Iterator[tuple[bytes, bool]], dialect: Dialect
) -> Iterator[Table]:
    """A table for each block of UTF-8 text, which comes with whether it is the last.

    Cells stay text, but columns of plain fractions convert at once.
    """
    first = next(blocks)
    try:
        form, skipped_lines = _find_form(source, _opening(source, first[0], dialect), dialect)
        rows_before = form.layout.skipped
        for text, is_last in chain([first], blocks):
            block = _Block(form, form.cleaned(text), skipped_lines, rows_before, is_last)
            table, n_rows = block.parse()
            yield table
            skipped_lines, rows_before = 0, rows_before + n_rows
    except csv.Error as error:
        raise InputError(f"{source} is not a table of text: {error}") from error


@dataclass(frozen=True)
class _Form:
    """What the first rows say of the whole file. With `padded`, spaces come before quotes."""

    source: str
    separator: str
    layout: Layout
    padded: bool
    decimal: str | None
    fractional: list[int]
    keep_inner: bool

    def cleaned(self, text: bytes) -> bytes:
        if self.separator == " ":
            lines = (b" ".join(line.removeprefix(b"#").split()) for line in text.splitlines())
            return b"\n".join(lines) + b"\n"
        mark = self.separator.encode()
        return text.replace(mark + b' "', mark + b'"') if self.padded else text


def _opening(source: str, text: bytes, dialect: Dialect) -> list[str]:
    reader = io.TextIOWrapper(io.BytesIO(text), "utf-8")
    lines = []
    for line in islice(
        iter(partial(reader.readline, limits.MOST_ROW_BYTES + 1), ""),
        HEAD_ROWS + (dialect.header or 0),
    ):
        limits.check_row(source, len(line))
        limits.check_shape(source, 1, max(map(line.count, _MARKS)))
        lines.append(line)
    return lines


def _find_form(source: str, opening: list[str], dialect: Dialect) -> tuple[_Form, int]:
    """The form, and the number of lines above the data."""
    separator = dialect.separator or _find_separator(opening, dialect)
    rows, line_ends = _split(opening, separator)
    lines = [opening[end - 1] for end in line_ends]
    sentences = [
        n
        for n, line in enumerate(lines)
        if 0 < line.count(separator) == line.count(f"{separator} ")
    ]
    layout = find_layout(source, rows, dialect, sentences)
    if layout.header is None and dialect.header is None and layout.skipped and separator != " ":
        above = rows[layout.skipped - 1]
        if sum(map(is_word, above)) > layout.width and not above[0].startswith("#"):
            # Too many names for the rows, which is an error rather than a title.
            layout = replace(layout, header=above)
    body = rows[layout.skipped :]
    if not any(body if dialect.expected else map(any, body)):
        raise InputError(f"{source} has no data rows")
    decimal, fractional = _fractional_columns(body, layout.width, separator)
    if dialect.verbatim or dialect.decimal not in (None, decimal):
        decimal, fractional = None, []
    unskipped = chain.from_iterable(csv.reader(opening, delimiter=separator))
    padded = any(cell.startswith(' "') for cell in unskipped)
    form = _Form(source, separator, layout, padded, decimal, fractional, bool(dialect.expected))
    return form, [0, *line_ends][layout.skipped]


def _find_separator(lines: list[str], dialect: Dialect) -> str:
    marks = list(SEPARATORS.values())
    if expected := dialect.expected:
        trained = expected.heading.separator or ","
        rows = {mark: _split(lines, mark)[0] for mark in (trained, *marks)}
        names = {mark: max(count_names(rows[mark], expected), default=0) for mark in rows}
        if any(names.values()):
            return max(names, key=names.__getitem__)
        if len(expected.needed) == 1 and all(len(row) < 2 for row in rows[trained]):
            return trained
    return max(marks, key=lambda mark: _fitness(lines, mark))


def _split(lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """The rows, and the line on which each ends."""
    if separator == " ":
        lines = [" ".join(line.removeprefix("#").split()) for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    ended = [(row, reader.line_num) for row in reader]
    return [row for row, _ in ended], [end for _, end in ended]


def _fitness(lines: list[str], separator: str) -> float:
    """High when the rows come out equally wide, with no other separator left in their cells."""
    rows = [row for row in _split(lines, separator)[0] if len(row) > 1]
    if not rows:
        return -1
    even = max(Counter(map(len, rows)).values())
    cells = [cell for row in rows[-10:] for cell in row[:50]]
    words = [cell for cell in cells if not is_number(cell)]
    unsplit = sum(map(_is_unsplit, words))
    # A title has spaces in any file, so a line or two in their favour shows nothing.
    if separator == " ":
        even -= min(even // 3, sum(any(map(is_word, row)) for row in rows[:2]))
    return even / sum(bool(line.strip()) for line in lines) - 0.5 * unsplit / len(cells)


def _is_unsplit(cell: str) -> bool:
    parts = cell.split()
    return not _MARKS.isdisjoint(cell) or (len(parts) > 1 and all(map(is_number, parts)))


def _fractional_columns(
    rows: list[list[str]], width: int, separator: str
) -> tuple[str | None, list[int]]:
    """The decimal mark that the rows settle, and the columns of fractions that settle it."""
    marks = [
        set()
        if any(map(is_word, cells)) or may_be_ticks(cells, separator)
        else {decimal_mark(cell) for cell in cells} - {None}
        for cells in zip(*(row for row in rows[:20] if len(row) == width), strict=True)
    ]
    found = set().union(*marks)
    if len(found) != 1:
        return None, []
    return found.pop(), [column for column, mark in enumerate(marks) if mark]


@dataclass(frozen=True)
class _Block:
    """Whole rows of text, of which the first `skipped_lines` are above the data."""

    form: _Form
    text: bytes
    skipped_lines: int
    rows_before: int
    is_last: bool

    def parse(self) -> tuple[Table, int]:
        """The table, and the number of the file's rows that it came from."""
        form = self.form
        ignored: list[int] = []
        ragged: list[arrow_csv.InvalidRow] = []
        try:
            parsed = self._read(form.decimal or ".", form.fractional, None)
        except pa.ArrowInvalid:
            parsed = self._read_with_care(ignored, ragged)
        n_rows = parsed.num_rows + len(ignored)
        rows = np.delete(np.arange(n_rows), ignored) + self.rows_before + 1
        table = named_table(form.source, form.layout, parsed.columns, rows)
        heading = replace(table.heading, separator=form.separator)
        table = replace(table, decimal=form.decimal, heading=heading)
        if ragged:
            table = table.noting(*notes_on_footnotes(self._footnotes(table, ragged)))
        if b'"' in self.text:
            _refuse_open_quotes(table, form.separator, form.layout.width)
        if form.keep_inner:
            table = self._without_empty_lines(table)
        return without_blank_rows(table, form.keep_inner, self.is_last), n_rows

    def _row(self, row: arrow_csv.InvalidRow) -> int:
        return int(row.number - self.skipped_lines + self.rows_before)

    def _read_with_care(self, ignored: list[int], ragged: list[arrow_csv.InvalidRow]) -> pa.Table:
        """Keeps every cell as text, and passes over blank lines, comments and a few odd rows."""

        def on_other_width(row: arrow_csv.InvalidRow) -> str:
            if row.text.strip(f"{self.form.separator} \t\x1a") and not row.text.startswith("#"):
                ragged.append(row)
            ignored.append(row.number - self.skipped_lines - 1)
            return "error" if len(ragged) > MOST_FOOTNOTES else "skip"

        try:
            return self._read(".", [], on_other_width)
        except pa.ArrowInvalid as error:
            if ragged:
                raise self._ragged(ragged[0]) from error
            raise InputError(
                f"{self.form.source} has a quote left open, or a row over 2 MB"
            ) from error

    def _footnotes(self, table: Table, ragged: list[arrow_csv.InvalidRow]) -> list[int]:
        """The rows of another width, which must all be remarks below the data."""
        rows = [self._row(row) for row in ragged]
        columns = list(table.columns.values())
        filled = np.flatnonzero(~blank_rows(columns, len(table.rows)))
        if not (self.is_last and len(filled)):
            raise self._ragged(ragged[0])
        last, above = table.rows[filled[-1]], columns[0][filled[-1]].as_py()
        for row, number in zip(ragged, rows, strict=True):
            cells = row.text.split(self.form.separator)
            if (
                number < last
                or "\n" in row.text
                or not is_footnote(cells, number > last + 1, above)
            ):
                raise self._ragged(row)
        return rows

    def _ragged(self, row: arrow_csv.InvalidRow) -> InputError:
        return InputError(
            f"{self.form.source}, row {self._row(row)}: {counted(row.actual_columns, 'cell')} "
            f"where the other rows have {self.form.layout.width}, in {row.text[:60]!r}. "
            f"Look for a stray or missing {self.form.separator!r} or quote"
        )

    def _without_empty_lines(self, table: Table) -> Table:
        """Arrow makes the same of an empty line, which is no row, and of a row of empty cells."""
        columns = list(table.columns.values())
        if len(columns) < 2 or not blank_rows(columns, len(table.rows)).any():
            return table
        lines = islice(io.StringIO(self.text.decode(), newline=""), self.skipped_lines, None)
        empty = np.array([not row for row in csv.reader(lines, delimiter=self.form.separator)])
        return table.without_rows(empty[table.rows - self.rows_before - 1])

    def _read(
        self,
        decimal: str,
        fractional: list[int],
        on_other_width: Callable[[arrow_csv.InvalidRow], str] | None,
    ) -> pa.Table:
        types = {str(column): pa.string() for column in range(self.form.layout.width)}
        types |= {str(column): pa.float64() for column in fractional}
        return arrow_csv.read_csv(
            pa.BufferReader(self.text),
            # Arrow can number the rows only on one thread.
            arrow_csv.ReadOptions(
                use_threads=on_other_width is None,
                column_names=list(types),
                skip_rows=self.skipped_lines,
                block_size=1 << 21,
            ),
            arrow_csv.ParseOptions(
                delimiter=self.form.separator,
                newlines_in_values=b'"' in self.text,
                ignore_empty_lines=False,
                invalid_row_handler=on_other_width,
            ),
            arrow_csv.ConvertOptions(
                check_utf8=False, column_types=types, null_values=USUAL_GAPS, decimal_point=decimal
            ),
        )


def _refuse_open_quotes(table: Table, separator: str, width: int) -> None:
    """An open quote swallows the rows below it into one cell, which no parser minds."""
    # A line with exactly a row's separators, ending the cell or followed by another such line.
    row = rf"\n([^\n{separator}]*[{separator}]){{{min(width - 1, 400)}}}[^\n{separator}]*"
    for name, cells in table.columns.items():
        if cells.type == pa.string() and any(
            b"\n" in chunk.buffers()[2].to_pybytes() for chunk in cells.chunks
        ):
            swallowed = match_substring_regex(cells, rf"{row}(\n$|{row})").index(True).as_py()
            if swallowed >= 0:
                raise table.error(name, swallowed, "runs over later rows; is its quote left open?")
