"""Finds the header among the first rows of a sheet or text file."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from ordbench import InputError
from ordbench_plugins.datasets.readers.dialect import Dialect
from ordbench_plugins.datasets.readers.expected import Row, find_expected
from ordbench_plugins.datasets.tables.spelling import is_number, is_word, listed

HEAD_ROWS = 120
MOST_SUBHEADERS = 3

_YEAR = re.compile(r"(19|20)\d\d")


@dataclass(frozen=True)
class Layout:
    """The header's cells if there is one, and how many rows come before the data."""

    header: Row | None
    skipped: int
    width: int
    notes: Sequence[str] = ()
    subheaders: Sequence[Row] = ()


class _Evidence(NamedTuple):
    """A row's words and numbers in numeric columns, and its words that recur in their column."""

    words: int
    numbers: int
    labels: int

    @property
    def data(self) -> int:
        return self.numbers + self.labels


class _Head:
    """The first rows, of which the later half shows what a data row looks like."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = [[cell.strip() for cell in row] for row in rows]
        self.filled = [number for number, row in enumerate(self.rows) if any(row)]
        body = [self.rows[number] for number in self.filled[len(self.filled) // 2 :]]
        self.width = Counter(map(len, body)).most_common(1)[0][0]
        self.columns = list(zip(*(row for row in body if len(row) == self.width), strict=True))
        self.dense = sum(2 * sum(map(bool, cells)) >= len(cells) for cells in self.columns)
        self.numeric = [_is_numeric(cells) for cells in self.columns]

    def size(self, number: int) -> int:
        return sum(map(bool, self.rows[number]))

    def evidence(self, number: int) -> _Evidence:
        row = self.rows[number]
        # A copy of the header further down, as in joined files, does not make its names labels.
        others = [other for other in self.rows if len(other) == self.width and other != row]
        if len(row) == self.width - 1 and any(self.columns[-1]):
            row = ["", *row]
        words = numbers = labels = 0
        for column, (cell, numeric) in enumerate(zip(row, self.numeric, strict=False)):
            if not is_word(cell):
                numbers += numeric and is_number(cell)
            elif any(other[column] == cell for other in others):
                labels += 1
            else:
                words += numeric
        return _Evidence(words, numbers, labels)

    def spans_table(self, number: int) -> bool:
        row = self.rows[number]
        if len(row) < self.width:
            right_above = number + 1 in self.filled
            return 2 <= len(row) == self.width - 1 and right_above and all(map(is_word, row))
        return (2 * self.size(number) > self.dense or not row[0]) and not any(row[self.width :])

    def has_names(self, number: int) -> bool:
        found = self.evidence(number)
        return self.spans_table(number) and found.words >= max(1, found.numbers + 2 * found.labels)

    def holds_years(self, number: int) -> bool:
        """Whether a row is all years, one of them above a column that has none."""
        row = self.rows[number]
        if self.size(number) < 2 or not all(map(_YEAR.fullmatch, filter(None, row))):
            return False
        # Two such numbers may be chance, unless one is above words or small numbers.
        alike = _YEAR.fullmatch if self.size(number) > 2 else re.compile(r"\d{3}").match
        return any(
            cell and any(cells) and not any(map(alike, cells))
            for cell, cells in zip(row, self.columns, strict=False)
        )


def _is_numeric(cells: Row) -> bool:
    if all(map(is_number, cells[:: len(cells) // 8 + 1])):
        return True
    return sum(map(is_number, cells)) > sum(map(is_word, cells))


def find_layout(
    source: str, rows: Sequence[Row], dialect: Dialect, sentences: Collection[int] = ()
) -> Layout:
    """`sentences` are the rows whose separators are followed by spaces, as those of a title are."""
    header = dialect.header
    if not any(cell.strip() for row in rows for cell in row):
        raise InputError(f"{source} is empty")
    if type(header) is int and header > len(rows):
        raise InputError(f"{source} has no row {header} for dataset.header")
    if dialect.expected:
        names, skipped = find_expected(source, rows, header, dialect.expected)
        return Layout(names, skipped, len(names))
    head = _Head(rows)
    if type(header) is int:
        start, named = header - 1, True
    else:
        start = _find_start(head, sentences)
        named = _is_header(source, head, start) if header is None else bool(header)

    notes = []
    if above := [number + 1 for number in head.filled if number < start]:
        notes.append(f"skipped the rows above the table: {listed(above)}")
    if not named:
        return Layout(None, start, head.width, notes)
    below = range(start + 1, _first_data_row(head, start + 1))
    notes += [f"skipped row {n + 1}, a second header: {listed(head.rows[n], 4)}" for n in below]
    return Layout(head.rows[start], below.stop, head.width, notes, [head.rows[n] for n in below])


def _find_start(head: _Head, sentences: Collection[int]) -> int:
    """The header's row, or else the first row of data."""
    named = []
    for number in head.filled:
        if head.has_names(number):
            named.append(number)
        elif head.holds_years(number):
            continue
        elif head.size(number) >= head.dense and head.evidence(number).data:
            break
    if named[1:] and named[0] in sentences and named[1] not in sentences:
        del named[0]
    if named:
        # Names are all different, unlike units and group names, and sit right above the data.
        return max(
            named, key=lambda n: (len(set(filter(is_word, head.rows[n]))), n + 1 in head.filled)
        )

    def starts_table(number: int) -> bool:
        row = head.rows[number]
        if len(row) == head.width and head.evidence(number).data:
            return True
        # Numbers of another width are a damaged row, to be reported rather than skipped.
        if sum(map(is_number, row)) > max(1, len(row) / 2):
            return True
        lacks_index_name = len(row) < head.width or not row[0]
        return head.spans_table(number) and head.size(number) + lacks_index_name >= head.dense

    return next(filter(starts_table, head.filled), head.filled[0])


def _is_header(source: str, head: _Head, start: int) -> bool:
    row = head.rows[start]
    found = head.evidence(start)
    if not any(head.numeric):
        return not found.labels and head.rows.count(row) == 1
    if head.has_names(start):
        return True
    # Years, wavelengths or pandas's default 0, 1, 2 can be the names of columns.
    numbers = [float(cell) for cell in row if cell.replace(".", "", 1).isdecimal()]
    words = found.words
    counts_from_zero = len(numbers) >= 2 and numbers == list(range(len(row) - (not row[0])))
    rising = all(a < b for a, b in pairwise(numbers)) and len(numbers) >= len(row) - words - 1
    if words and rising and not found.labels:
        return True
    if counts_from_zero and (not row[0] or _has_fractions(head)):
        return True
    if words or (counts_from_zero and len(numbers) > 3):
        raise InputError(
            f"{source}, row {start + 1}: {listed(row, 6)} could be names or data; "
            "set dataset.header=true or dataset.header=false"
        )
    return False


def _has_fractions(head: _Head) -> bool:
    return any(len(cell.partition(".")[2].rstrip("0")) for cell in head.columns[0])


def _first_data_row(head: _Head, first: int) -> int:
    """Passes over the units, questions or years that stand below the names."""
    candidates = range(first, min(first + MOST_SUBHEADERS, len(head.rows) - 1))
    for number in candidates:
        # Qualtrics ends its three rows of names with this.
        if head.rows[number] and head.rows[number][0].startswith('{"ImportId"'):
            return number + 1
    for number in candidates:
        found = head.evidence(number)
        if not ((found.words >= 2 and not found.data) or head.holds_years(number)):
            break
        if not (head.evidence(number + 1).words or head.holds_years(number + 1)):
            return number + 1
    return first
