"""Reads a column as free text, and finds the columns that look like it."""

from dataclasses import dataclass
from statistics import median
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ordbench_plugins.datasets.tables.spelling import MISSING
from ordbench_plugins.datasets.tables.table import Cells, Table, as_text, sample_of

LEAST_PROSE_WORDS = 4


@dataclass(frozen=True)
class Text:
    """A column of free text."""

    def read(self, table: Table, name: str) -> Any:
        """The column as strings, with "" for a missing cell."""
        texts = pc.utf8_trim_whitespace(as_text(table.columns[name]).fill_null(""))
        # pandas.read_csv makes a missing cell of None.
        blank = pc.is_in(pc.ascii_lower(texts), pa.array(MISSING | {"none"}))
        return pc.if_else(blank, "", texts).to_pandas().array


def is_prose(cells: Cells) -> bool:
    return median([len(cell.split()) for cell in sample_of(cells)] or [0]) >= LEAST_PROSE_WORDS
