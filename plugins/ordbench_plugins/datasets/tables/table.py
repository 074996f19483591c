"""What every reader returns: named columns of cells, and where in the file each row was."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ordbench import InputError
from ordbench_plugins.datasets.tables.spelling import USUAL_GAPS, listed, plain_name

Cells: TypeAlias = pa.ChunkedArray

SAMPLE_ROWS = 300


@dataclass(frozen=True)
class Heading:
    """How a table was laid out, which tells where a new file keeps the same columns.

    `names` has "" for an empty column. Unless the table was `named`, they were made up or came from
    another file. `subheaders` are the rows between the names and the data. `span` is the first
    feature and the number of features of an SVMlight file.
    """

    names: Sequence[str] = ()
    named: bool = True
    subheaders: Sequence[Sequence[str]] = ()
    separator: str | None = None
    span: tuple[int, int] | None = None


@dataclass(frozen=True)
class Table:
    """`rows` number the rows as an editor shows them, and `parts` index `files` in a stack.

    Sparse features are in `matrix`, beside the other `columns`. A `typed` table is a frame or a
    Parquet file, whose cells a program has already parsed. `decimal`, `dates` and `missing` say
    how cells are spelled. The rest is what the format itself declares: a nominal column's
    `categories`, which of those are truly `ordered`, the `index` columns, the columns that are
    surely `features`, the `target`, and the `query` ids.
    """

    source: str
    columns: Mapping[str, Cells]
    rows: np.ndarray
    heading: Heading
    notes: Sequence[str] = ()
    matrix: sparse.csr_array | None = None
    typed: bool = False
    decimal: str | None = None
    dates: str | None = None
    missing: Mapping[str, Sequence[str]] = field(default_factory=dict)
    categories: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    ordered: Sequence[str] = ()
    index: Sequence[str] = ()
    features: Sequence[str] = ()
    target: str | None = None
    query: str | None = None
    files: Sequence[Path] = ()
    parts: np.ndarray | None = None

    def error(self, name: str, position: int, problem: str) -> InputError:
        """An error about one cell, whose value starts the sentence that `problem` ends."""
        file = self.source if self.parts is None else self.files[self.parts[position]]
        value = self.columns[name][int(position)].as_py()
        shown = "an empty cell" if value in (None, "") else repr(value)[:60]
        return InputError(f"{file}, row {self.rows[position]}, column {name!r}: {shown} {problem}")

    def refuse(self, name: str, wrong: np.ndarray, problem: str) -> None:
        """Raises the error about the first of the `wrong` cells, if there is one."""
        if wrong.any():
            raise self.error(name, int(wrong.argmax()), problem)

    def find(self, key: str, wanted: str | int) -> str:
        """The column that `dataset.<key>` means: by name, or by position from 1 or from -1."""
        if str(wanted) in self.columns:
            return str(wanted)
        names = list(self.columns)
        alike = [name for name in names if plain_name(name) == plain_name(str(wanted))]
        if len(alike) == 1:
            return alike[0]
        placed = list(filter(None, self.heading.names))
        if type(wanted) is int and 1 <= abs(wanted) <= len(placed):
            return placed[wanted - (wanted > 0)]
        close = get_close_matches(str(wanted), names, n=1)
        hint = f"did you mean {close[0]!r}?" if close else f"the columns are {listed(names)}"
        if self.matrix is not None:
            hint = f"its features are sparse and have no names, and {hint}"
        elif type(wanted) is int:
            hint = f"positions run from 1 to {len(placed)}"
        elif not self.heading.named and not close:
            hint = "no header was found, so give a position or set dataset.header"
        elif any(str(wanted) in row for row in self.heading.subheaders):
            hint = "that name is in a second header, whose row dataset.header can name"
        raise InputError(f"{self.source} has no column {wanted!r} for dataset.{key}; {hint}")

    def without_rows(self, unwanted: np.ndarray) -> Table:
        if not unwanted.any():
            return self
        wanted = pa.array(~unwanted)
        return replace(
            self,
            columns={name: cells.filter(wanted) for name, cells in self.columns.items()},
            rows=self.rows[~unwanted],
            parts=None if self.parts is None else self.parts[~unwanted],
            matrix=None if self.matrix is None else self.matrix[~unwanted],
        )

    def noting(self, *notes: str) -> Table:
        return replace(self, notes=[*self.notes, *notes])


def text_cells(values: Iterable[str | None]) -> Cells:
    return pa.chunked_array([pa.array(values, pa.string())])


def is_text(cells: Cells) -> bool:
    return bool(pa.types.is_string(cells.type))


def as_text(cells: Cells) -> Cells:
    texts = cells.cast(pa.string())
    if pa.types.is_timestamp(cells.type):
        return pc.replace_substring_regex(texts, r"( 00:00:00)?(\.0+)?$", "", max_replacements=1)
    return texts


def as_floats(cells: Cells) -> np.ndarray:
    return pc.cast(cells, pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def as_flags(mask: pa.Array | Cells) -> np.ndarray:
    return mask.fill_null(False).to_numpy(zero_copy_only=False)


def distinct(cells: Cells) -> tuple[pa.Array, np.ndarray]:
    """The column's different texts, with "" for a null, and each row's place among them."""
    encoded = pc.dictionary_encode(as_text(cells).fill_null("")).combine_chunks()
    return encoded.dictionary, encoded.indices.to_numpy()


def sample_of(cells: Cells) -> list[str]:
    """Filled cells from all over a text column."""
    run = SAMPLE_ROWS // 10
    starts = range(0, len(cells), max(run, len(cells) // 10))
    taken = [cell for start in starts for cell in cells.slice(start, run).to_pylist()]
    sample = [cell for cell in taken if cell and cell not in USUAL_GAPS]
    if len(sample) >= run or len(taken) == len(cells):
        return sample
    filled = cells.drop_null()
    return filled.filter(pc.invert(pc.is_in(filled, pa.array(USUAL_GAPS))))[:run].to_pylist()
