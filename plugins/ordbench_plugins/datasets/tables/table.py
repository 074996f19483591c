"""What every reader returns: named columns of cells, and where in the file each row was."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from scipy import sparse

from ordbench import InputError
from ordbench_plugins.datasets.tables.spelling import fold, listed

Cells: TypeAlias = pa.ChunkedArray


@dataclass(frozen=True)
class Table:
    """`rows` number the rows as an editor shows them, and `parts` index `files` in a stack.

    The rest is what the format itself declares: a nominal column's `categories`, which of those are
    truly `ordered`, the `index` columns, the `target`, the `group` and the `decimal` mark.
    """

    source: str
    columns: Mapping[str, Cells]
    rows: np.ndarray
    notes: Sequence[str] = ()
    categories: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    ordered: Sequence[str] = ()
    index: Sequence[str] = ()
    target: str | None = None
    group: str | None = None
    decimal: str | None = None
    separator: str | None = None
    files: Sequence[str] = ()
    parts: np.ndarray | None = None
    matrix: sparse.csr_array | None = None
    features: Sequence[str] = ()
    headerless: bool = False
    in_memory: bool = False

    @property
    def numbered(self) -> bool:
        """Whether the file gave its columns no names."""
        return all(name == f"column_{n}" for n, name in enumerate(self.columns, start=1))

    def error(self, name: str, position: int, problem: str) -> InputError:
        """An error about one cell, whose value starts the sentence that `problem` ends."""
        file = self.source if self.parts is None else self.files[self.parts[position]]
        value = self.columns[name][int(position)].as_py()
        shown = "an empty cell" if value in (None, "") else repr(value)[:60]
        return InputError(f"{file}, row {self.rows[position]}, column {name!r}: {shown} {problem}")

    def find(self, key: str, wanted: str | int) -> str:
        """The column that `dataset.<key>` means: by name, or by position from 1 or from -1."""
        names = list(self.columns)
        if str(wanted) in names:
            return str(wanted)
        alike = [name for name in names if _plain(name) == _plain(str(wanted))]
        if len(alike) == 1:
            return alike[0]
        if type(wanted) is int and 1 <= abs(wanted) <= len(names):
            return names[wanted - (wanted > 0)]
        close = get_close_matches(str(wanted), names, n=1)
        hint = f"did you mean {close[0]!r}?" if close else f"the columns are {listed(names)}"
        if type(wanted) is int:
            hint = f"positions run from 1 to {len(names)}"
        elif self.numbered:
            hint = "no header was found, so give a position or set dataset.header"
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


def _plain(name: str) -> str:
    return fold(name).replace(" ", "_")


def text_cells(values: Iterable[str | None]) -> Cells:
    return pa.chunked_array([pa.array(values, pa.string())])
