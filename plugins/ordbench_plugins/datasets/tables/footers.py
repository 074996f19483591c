"""Finds what people write below a table: a row of totals, and footnotes."""

import re
from collections.abc import Sequence

import numpy as np

from ordbench_plugins.datasets.tables.spelling import fold, is_number, is_word
from ordbench_plugins.datasets.tables.table import Table

_SUMMARY_WORDS = {"total", "totals", "grand total", "sum", "mean", "average"}
_NOTE = re.compile(r'"?([*†©]|(data )?(source|note)s?\b.{0,12}:)', re.IGNORECASE)


def is_footnote(cells: Sequence[str], after_blank: bool, above: object = "") -> bool:
    """Whether the filled cells of a row that is not shaped as data are a remark.

    `above` is the first cell of the last row of data.
    """
    if _NOTE.match(cells[0].strip()):
        return True
    below_numbers = len(cells) == 1 and " " in cells[0].strip() and is_number(str(above))
    return (after_blank or below_numbers) and is_word(cells[0]) and sum(map(is_number, cells)) <= 1


def summary_word(table: Table) -> tuple[str, str] | None:
    """The first column's name and last cell, if that is a word such as Total and new there."""
    if table.matrix is not None or len(table.rows) < 2:
        return None
    name, cells = next(iter(table.columns.items()))
    last = cells[-1].as_py()
    if fold(str(last)).removesuffix(":") not in _SUMMARY_WORDS or last in cells[:-1].to_pylist():
        return None
    return name, last


def without_summary(table: Table, word: str) -> Table:
    note = f"left out row {table.rows[-1]}, which is a summary ({word!r})"
    return table.without_rows(np.arange(len(table.rows)) == len(table.rows) - 1).noting(note)
