"""Reads a column as numbers, or finds that it is text. A mixture of the two is an error."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ordbench_plugins.datasets.tables import spelling
from ordbench_plugins.datasets.tables.missing import numeric_codes
from ordbench_plugins.datasets.tables.table import (
    SAMPLE_ROWS,
    Cells,
    Table,
    as_flags,
    as_floats,
    distinct,
    is_text,
    sample_of,
)

# A column with no more numbers than this, and a common word, is a scale such as 2, 3, 4, 5more.
MOST_SCALE_POINTS = 10
RARE_SHARE = 0.05

_AMBIGUOUS = (
    "may hold a decimal mark, a thousands mark or a list of answers. Say which mark is decimal "
    "with dataset.decimal=point or dataset.decimal=comma, or list the column in dataset.categorical"
)


class _Mixture(NamedTuple):
    """Each row's place among the column's distinct cells, and which of those are what."""

    codes: np.ndarray
    numeric: np.ndarray
    words: np.ndarray


@dataclass(frozen=True)
class Numbers:
    """A numeric column's `decimal` mark and unit `sign`.

    With `flags` it held true and false. With `grouped` it held whole numbers such as 1.234.
    """

    decimal: str | None = None
    sign: str = ""
    flags: bool = False
    grouped: bool = False

    def read(self, table: Table, name: str) -> np.ndarray:
        """The column as floats, with NaN for missing cells."""
        values = self.parse(table, name)
        if isinstance(values, _Mixture):
            mark = {",": " with a decimal comma", ".": " with a decimal point"}
            how = mark.get(table.decimal or self.decimal or "", "")
            how += f" in {self.sign}" if self.sign else ""
            position = int(values.words[values.codes].argmax())
            problem = f"is not a number{how}, as in the training rows"
            if spelling.is_number(table.columns[name][position].as_py()) and not self.sign:
                problem += "; if this file has the other decimal mark, set dataset.decimal"
            raise table.error(name, position, problem)
        if not is_text(table.columns[name]):
            self._refuse_other_parsers(table, name, values)
        return values

    def _refuse_other_parsers(self, table: Table, name: str, values: np.ndarray) -> None:
        if self.grouped and table.typed:
            problem = "has a fraction where the training rows had thousands; read it as text"
            table.refuse(name, values % 1 > 0, problem)
        if self.sign == "%" and not table.typed:
            table.refuse(name, ~np.isnan(values), "lacks the % that the training rows had as text")

    def parse(self, table: Table, name: str) -> np.ndarray | _Mixture:
        cells = table.columns[name]
        if pa.types.is_timestamp(cells.type):
            raise table.error(name, int(as_flags(cells.is_valid()).argmax()), "is not a number")
        values: np.ndarray | _Mixture | None = None
        if not is_text(cells):
            values = as_floats(cells)
        elif not self.sign:
            values = _read_plain(cells, table.decimal or self.decimal)
        if values is None:
            values = self._read_spelled(table, name)
        if isinstance(values, _Mixture):
            return values
        table.refuse(name, np.isinf(values), "is not a finite number")
        if codes := numeric_codes(table.missing.get(name, ())):
            return np.where(np.isin(values, codes), np.nan, values)
        return values

    def _read_spelled(self, table: Table, name: str) -> np.ndarray | _Mixture:
        """Reads each distinct cell, allowing for thousands marks, unit signs and dashes."""
        decimal = table.decimal or self.decimal
        texts, codes = distinct(table.columns[name])
        texts = pc.utf8_lower(pc.utf8_trim(pc.utf8_normalize(texts, "NFKC"), " \t\0"))
        texts = pc.replace_substring(texts, "\N{MINUS SIGN}", "-")
        missing = as_flags(pc.is_in(texts, pa.array(spelling.MISSING | spelling.MISSING_NUMBER)))
        if self.flags:
            texts = pc.replace_substring(pc.replace_substring(texts, "true", "1"), "false", "0")
        # 12% beside 0.12 is not one scale, while $12 beside 12 is.
        signed = as_flags(pc.match_substring(texts, "%")) if self.sign == "%" else True
        if self.sign:
            texts = pc.replace_substring(texts, self.sign, "", max_replacements=1)
            texts = pc.utf8_trim_whitespace(texts)

        pattern = spelling.number_pattern(decimal or ".")
        numeric = as_flags(pc.match_substring_regex(texts, pattern)) & signed
        if decimal is None:
            unsure = as_flags(pc.match_substring_regex(texts, r"^[+-]?\d+,\d+$"))
            if (numeric | unsure | missing).all():
                table.refuse(name, unsure[codes], _AMBIGUOUS)
        if (words := ~(numeric | missing)).any():
            return _Mixture(codes, numeric, words)
        for mark in (" ", "'", "." if decimal == "," else ","):
            texts = pc.replace_substring(texts, mark, "")
        return as_floats(pc.if_else(numeric, pc.replace_substring(texts, ",", "."), None))[codes]


def find_decimal(table: Table, names: Iterable[str], doubt: str = "") -> str | None:
    """The decimal mark that most cells need, or None when no cell settles it.

    A mark that is in `doubt` is then an error.
    """
    separator = table.heading.separator
    samples = {
        name: sorted(filter(spelling.is_number, set(sample_of(table.columns[name]))))
        for name in names
        if is_text(table.columns[name])
    }
    votes = Counter(
        spelling.decimal_mark(cell)
        for cells in samples.values()
        if not spelling.may_be_ticks(cells, separator)
        for cell in cells
    )
    if votes[","] or votes["."]:
        return "," if votes[","] > votes["."] else "."
    # 1.234 is a plain fraction, except in the forms that decimal-comma spreadsheets save.
    for name, cells in samples.items():
        pointed = [cell for cell in cells if "." in cell]
        beside_whole = separator == "\t" and len(pointed) < len(cells)
        marks = doubt + ("." if separator == ";" or beside_whole else "")
        if unsure := [cell for cell in cells if any(mark in cell for mark in marks)]:
            raise table.error(name, table.columns[name].index(unsure[0]).as_py(), _AMBIGUOUS)
    return None


def find_numbers(table: Table, name: str) -> tuple[Numbers, np.ndarray] | None:
    """How the column spells its numbers, and their values; or None when it is text."""
    cells = table.columns[name]
    sample = sample_of(cells) if is_text(cells) else []
    if len(sample) >= SAMPLE_ROWS // 2 and all(map(spelling.is_word, sample)):
        return None
    if spelling.may_be_ticks(sample, table.heading.separator) and (
        table.decimal == "." or any(map(spelling.is_word, sample))
    ):
        return None
    numbers = Numbers(
        table.decimal,
        _unit_sign(sample),
        flags=pa.types.is_boolean(cells.type),
        grouped=table.decimal == "," and "." in (joined := "".join(sample)) and "," not in joined,
    )
    values = numbers.parse(table, name)
    if isinstance(values, _Mixture):
        _refuse_strays(table, name, *values)
        return None
    if numbers.grouped and (values % 1 > 0).any():
        numbers = Numbers(numbers.decimal, numbers.sign)
    return numbers, values


def _unit_sign(sample: list[str]) -> str:
    """The sign that all of the numbers have."""
    signs = set(spelling.UNIT_SIGNS)
    for cell in filter(spelling.is_number, sample):
        if not (signs := signs & set(spelling.tidy(cell))):
            break
    return signs.pop() if len(signs) == 1 else ""


def _read_plain(cells: Cells, decimal: str | None) -> np.ndarray | None:
    """The fast path, for columns that a program wrote."""
    opening = cells[:20].drop_null().to_pylist()
    if any(map(spelling.is_word, opening)):
        return None
    if " " in "".join(opening):
        cells = pc.ascii_trim_whitespace(cells)
    if decimal == ",":
        cells = pa.chunked_array([_swap_marks(chunk) for chunk in cells.chunks], pa.string())
    with suppress(pa.ArrowInvalid):
        return as_floats(cells)
    with suppress(pa.ArrowInvalid):
        return as_floats(pc.if_else(pc.is_in(cells, pa.array(spelling.USUAL_GAPS)), None, cells))
    return None


def _swap_marks(chunk: pa.StringArray) -> pa.StringArray:
    # On the raw bytes, since Arrow's own replacement takes longer than parsing the file.
    valid, offsets, text = chunk.buffers()
    swapped = pa.py_buffer(text.to_pybytes().translate(bytes.maketrans(b",.", b".,")))
    return pa.Array.from_buffers(
        chunk.type, len(chunk), [valid, offsets, swapped], offset=chunk.offset
    )


def _refuse_strays(
    table: Table, name: str, codes: np.ndarray, numeric: np.ndarray, words: np.ndarray
) -> None:
    in_words = words[codes]
    n_words, n_numbers = in_words.sum(), numeric[codes].sum()
    many_numbers = numeric.sum() > max(MOST_SCALE_POINTS, words.sum())
    rare_words = n_words < n_numbers and (
        n_words == words.sum() or n_words < RARE_SHARE * n_numbers
    )
    examples = [table.columns[name][int(row)].as_py() for row in np.flatnonzero(in_words)[:50]]
    if all(map(spelling.is_number, examples)):
        table.refuse(
            name,
            in_words,
            "differs from the file's other numbers in its decimal mark or unit sign. "
            "Correct it, set dataset.decimal, or list the column in dataset.categorical",
        )
    if many_numbers or rare_words:
        table.refuse(
            name,
            in_words,
            f"is not a number, though {n_numbers} of the column's {len(codes)} cells are. "
            "Correct it, list it in dataset.missing, "
            "or list the column in dataset.categorical or dataset.drop",
        )
