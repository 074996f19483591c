"""How a table was read, kept so that new rows become the same numbers."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from ordbench import InputError
from ordbench_plugins.datasets.readers.dialect import KEYS, Dialect, Expected
from ordbench_plugins.datasets.readers.expected import lacking
from ordbench_plugins.datasets.readers.files import read_parts
from ordbench_plugins.datasets.readers.memory import read_frame, read_memory, sparse_if_held_so
from ordbench_plugins.datasets.tables.dates import Dates, find_dates
from ordbench_plugins.datasets.tables.features import Rule
from ordbench_plugins.datasets.tables.footers import summary_word, without_summary
from ordbench_plugins.datasets.tables.labels import Labels
from ordbench_plugins.datasets.tables.missing import with_plain_cells
from ordbench_plugins.datasets.tables.numbers import Numbers, find_decimal
from ordbench_plugins.datasets.tables.spelling import listed
from ordbench_plugins.datasets.tables.table import Heading, Table, as_text
from ordbench_plugins.datasets.tables.text import Text

# A saved model names each rule by its key here, so the keys must stay.
_RULES = {"numbers": Numbers, "labels": Labels, "dates": Dates, "text": Text}


@dataclass(frozen=True, repr=False)
class Reading:
    """How a table was read, so that new rows are read in the same way.

    A loader makes it, as `Dataset.reading`. New rows change no rule: each column is
    read by the rule that made it in `Dataset.X`. Its pickle holds only plain data.

    Parameters
    ----------
    rules : dict of str to object
        For each column of `Dataset.X`, in order, its decimal mark and unit, its labels and their
        order, or the order of its day and month.
    missing : dict of str to list of str
        Each column's codes for a missing value.
    ids : list of str
        The columns that name a row or its group.
    target : str
        The target's column, which new rows need not have.
    heading : object
        The table's names and layout.
    sparse_width : int or None
        The number of features, if they are sparse. There are then no `rules`.

    Attributes
    ----------
    dates : list of str
        The columns of `Dataset.X` that hold days since 1970.

    Examples
    --------
    >>> import pandas as pd
    >>> from ordbench_plugins.datasets import load_file
    >>> table = pd.DataFrame({"dose": ["0,5", "1.200,5", "2,25"], "grade": [1, 2, 3]})
    >>> reading = load_file(table).reading
    >>> reading.convert(pd.DataFrame({"dose": ["1.500"]})).dose.tolist()
    [1500.0]
    """

    rules: Mapping[str, Rule]
    missing: Mapping[str, Sequence[str]]
    ids: Sequence[str]
    target: str
    heading: Heading
    sparse_width: int | None = None

    @property
    def dates(self) -> list[str]:
        """The columns of `Dataset.X` that hold days since 1970."""
        return [name for name, rule in self.rules.items() if isinstance(rule, Dates)]

    def convert(self, rows: Any) -> Any:
        """Turn raw rows into what `Dataset.X` holds. Rows that are already so stay as they are.

        Parameters
        ----------
        rows : DataFrame, dict of columns, list of dicts, 2-d array or sparse matrix
            Named columns may come in any order, and extra ones are ignored. Unnamed ones are the
            features in order.

        Returns
        -------
        DataFrame or scipy.sparse.csr_array
            Labels that training did not see come last among a column's categories.

        Raises
        ------
        InputError
            If a column is missing or a cell cannot be read. The message names it.
        """
        if isinstance(rows, pd.Series):
            rows = rows.to_frame().T
        elif isinstance(rows, Mapping):
            rows = pd.DataFrame(rows if any(map(np.ndim, rows.values())) else [rows])
        elif isinstance(rows, list) and rows and isinstance(rows[0], Mapping):
            rows = pd.DataFrame(rows)
        if self.sparse_width is not None:
            return self._as_sparse(sparse_if_held_so(rows), "the new table")
        frame = self._named(rows)
        found = self._expected.match(set(frame.columns), self.rules)
        frame = frame[list(found.values())].copy(deep=False)
        for name, column in found.items():
            if getattr(self.rules[name], "decimal", None) == "," and frame[column].ndim == 1:
                frame[column] = _with_commas(frame[column])
        table = read_frame("the new table", frame)
        return self._read(table)[1].set_axis(frame.index)

    def batches(self, path: Path | str, **keys: Any) -> Iterator[tuple[pd.DataFrame, Any]]:
        """Read a file of new rows in parts, in any format that `dataset=file` reads.

        Parameters
        ----------
        path : path-like
            The file. It needs no target column.
        **keys
            `header`, `separator`, `sheet`, `encoding`, `decimal` and `dates`, as for
            `dataset=file`. The last two replace what training found.

        Yields
        ------
        ids : DataFrame
            Those of `ids` that the file has, as text and as spelled there. The index holds the
            rows' numbers in the file.
        X : DataFrame or scipy.sparse.csr_array
            The same rows, as `convert` gives them.

        Warns
        -----
        UserWarning
            Of rows that are passed over, such as a total or a footnote.
        """
        if others := sorted(keys.keys() - set(KEYS)):
            raise InputError(f"new rows take the keys {listed(KEYS)}, not {listed(others)}")
        dialect = replace(Dialect.from_keys(keys), verbatim=True, expected=self._expected)
        reading, n_rows = self, 0
        for table, following in pairwise(chain(read_parts(path, dialect), [None])):
            assert table is not None
            table = self._without_summary(table) if following is None else table
            n_rows += len(table.rows)
            for note in table.notes if following is None else ():
                warnings.warn(f"{table.source}: {note}", stacklevel=2)
            if len(table.rows):
                reading, X = reading._read(table)
                yield self._ids(table), X
        if not n_rows:
            raise InputError(f"{path} has no data rows")

    @property
    def _expected(self) -> Expected:
        return Expected(self.heading, list(self.rules), self.target)

    def _named(self, rows: Any) -> pd.DataFrame:
        if not isinstance(rows, pd.DataFrame):
            rows = rows.toarray() if sparse.issparse(rows) else rows
            if np.ndim(rows) != 2:
                raise InputError(f"new rows must be 2-d, but have the shape {np.shape(rows)}")
            rows = pd.DataFrame(rows)
        names: Sequence[str] = [str(name) for name in rows.columns]
        if list(rows.columns) == list(range(len(names))) and not set(self.rules) <= set(names):
            names = list(self.rules)
            if len(names) != rows.shape[1]:
                names = self._expected.by_position("the new table", rows.shape[1])
        return rows.set_axis(names, axis=1)

    def _as_sparse(self, rows: Any, source: str) -> sparse.csr_array:
        if not sparse.issparse(rows):
            if isinstance(rows, pd.DataFrame):
                names = [
                    f"x{n}" for n in range(self._first, self._first + (self.sparse_width or 0))
                ]
                rows = rows[names] if set(names) <= set(rows.columns) else rows
            try:
                rows = np.asarray(rows, dtype=float)
            except ValueError as error:
                raise InputError(f"{source} must hold only numbers: {error}") from error
        if np.ndim(rows) != 2 or np.shape(rows)[1] != self.sparse_width:
            raise InputError(
                f"{source} has the shape {np.shape(rows)}, "
                f"but the model was trained on {self.sparse_width} sparse features"
            )
        return read_memory(sparse.csr_array(rows)).matrix

    @property
    def _first(self) -> int:
        return self.heading.span[0] if self.heading.span else 0

    def _read(self, table: Table) -> tuple[Self, Any]:
        """The reading for the rest of the file, with what these cells have settled, and X."""
        if table.matrix is not None:
            return self, table.matrix
        if self.sparse_width is not None:
            columns = {name: Numbers().read(table, name) for name in table.columns}
            return self, self._as_sparse(pd.DataFrame(columns), table.source)
        found = self._expected.match(table.columns, self.rules)
        if absent := [name for name in self.rules if name not in found]:
            raise lacking(table.source, absent)
        missing = {found[name]: codes for name, codes in self.missing.items()}
        table = with_plain_cells(table, found.values(), missing)
        reading = self if table.decimal else self._with_decimal_of(table, found)
        rules = {
            name: find_dates(table, found[name]) if rule == Dates() else rule
            for name, rule in reading.rules.items()
        }
        values = {name: rule.read(table, found[name]) for name, rule in rules.items()}
        return replace(reading, rules=rules), pd.DataFrame(values, copy=False)

    def _with_decimal_of(self, table: Table, found: Mapping[str, str]) -> Self:
        """Cells such as 2,5 settle the mark if training showed none, or had another separator.

        Semicolons go with decimal commas, so where only one file has them 1,234 is in doubt.
        """
        new, old = table.heading.separator, self.heading.separator
        moved = new not in (None, old)
        unsettled = {
            name: rule
            for name, rule in self.rules.items()
            if isinstance(rule, Numbers) and (moved or rule.decimal is None)
        }
        abroad = moved and old is not None and ";" in (new, old)
        doubt = ("," if new == ";" else ".") if abroad else ""
        mark = find_decimal(table, [found[name] for name in unsettled], doubt)
        # Between commas, 2,5 may be two answers. And 1.234 may have been copied from training.
        unsafe = new is None or mark == new or any(rule.grouped for rule in unsettled.values())
        if unsafe or not (mark or (abroad and new == ";")):
            return self
        rules = {name: replace(rule, decimal=mark) for name, rule in unsettled.items()}
        heading = replace(self.heading, separator=new) if mark else self.heading
        return replace(self, rules={**self.rules, **rules}, heading=heading)

    def _ids(self, table: Table) -> pd.DataFrame:
        found = self._expected.match(table.columns, self.ids)
        columns = {
            name: as_text(table.columns[found[name]]).fill_null("").to_pandas().array
            for name in self.ids
            if name in found
        }
        return pd.DataFrame(columns, index=pd.Index(table.rows, name="row"))

    def _without_summary(self, table: Table) -> Table:
        if not (summary := summary_word(table)):
            return table
        name, word = summary
        rule = self.rules.get(name)
        known = isinstance(rule, Labels) and rule.place(word) is not None
        if known or isinstance(rule, Text) or name == self.target:
            return table
        return without_summary(table, word)

    def __repr__(self) -> str:
        return f"<Reading of {listed(list(self.rules)) or 'sparse features'}>"

    def __getstate__(self) -> dict[str, Any]:
        kinds = {rule: kind for kind, rule in _RULES.items()}
        rules = {name: (kinds[type(rule)], asdict(rule)) for name, rule in self.rules.items()}
        return vars(self) | {"rules": rules, "heading": asdict(self.heading)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        rules = {name: _RULES[kind](**fields) for name, (kind, fields) in state["rules"].items()}
        vars(self).update(state, rules=rules, heading=Heading(**state["heading"]))


def _with_commas(cells: pd.Series) -> pd.Series:
    """Numbers among text are read as text, where the point of 1.234 would mark thousands."""
    if pd.api.types.infer_dtype(cells) not in ("mixed", "mixed-integer"):
        return cells
    return cells.map(
        lambda c: str(c).replace(".", ",") if isinstance(c, float) else c, na_action="ignore"
    )
