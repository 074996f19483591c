"""Makes a Table of the columns below a header, without the margins that spreadsheets leave."""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from ordbench import InputError
from ordbench_plugins.datasets.readers.layout import Layout
from ordbench_plugins.datasets.tables.footers import is_footnote
from ordbench_plugins.datasets.tables.spelling import listed, tidy
from ordbench_plugins.datasets.tables.table import Cells, Heading, Table, as_flags, is_text

MOST_FOOTNOTES = 20


def named_table(source: str, layout: Layout, columns: Sequence[Cells], rows: np.ndarray) -> Table:
    header = [tidy(name).removeprefix("# ") for name in layout.header or [""] * len(columns)]
    if len(header) == len(columns) - 1:
        # Either each row ends in a separator, or R has left its row names' column unnamed.
        header = [*header, ""] if _is_empty(columns[-1]) else ["", *header]
    if len(header) < len(columns) or any(header[len(columns) :]):
        raise InputError(
            f"{source}, row {layout.skipped}: the header has {len(header)} cells, "
            f"but the rows below it have {len(columns)}"
        )
    notes, names, index = list(layout.notes), [], []
    named: dict[str, Cells] = {}
    for name, cells in zip(header, columns, strict=False):
        position = len(named) + 1
        if name in named:
            notes.append(f"column {position} repeats the name {name!r}, so it is {name}_{position}")
            name = f"{name}_{position}"
        elif not name and not _is_empty(cells):
            name = f"column_{position}"
            index += [name] if layout.header and position == 1 else []
        if name:
            named[name] = cells
        names.append(name)
    heading = Heading(names, layout.header is not None, layout.subheaders)
    return Table(source, named, rows, heading, notes, index=index)


def without_blank_rows(table: Table, keep_inner: bool = False, is_last: bool = True) -> Table:
    """Footnotes go too. New rows `keep_inner` blank ones, so that predictions line up with them."""
    if not table.columns:
        raise InputError(f"{table.source} has no data rows")
    first, *others = table.columns.values()
    lone = blank_rows(others, len(table.rows))
    blank = lone & _blank(first) if lone.any() else lone
    unwanted = np.zeros_like(blank) if keep_inner else blank.copy()
    if is_last and lone.any():
        filled = np.flatnonzero(~blank)
        footnotes = _footnotes(table, filled, lone) if others and is_text(first) else []
        kept = filled[: len(filled) - len(footnotes)]
        unwanted[kept[-1] + 1 if len(kept) else 0 :] = True
        table = table.noting(*notes_on_footnotes(table.rows[footnotes].tolist()))
    return table.without_rows(unwanted)


def notes_on_footnotes(rows: list[int]) -> list[str]:
    return [f"skipped the rows below the table: {listed(rows)}"] if rows else []


def _footnotes(table: Table, filled: np.ndarray, lone: np.ndarray) -> list[int]:
    """The last rows, if they are remarks with only their first cell filled."""
    cells = next(iter(table.columns.values()))
    for start in range(max(1, len(filled) - MOST_FOOTNOTES), len(filled)):
        above, *tail = filled[start - 1 :].tolist()
        if not lone[above] and lone[tail].all():
            gap = table.rows[tail[0]] - table.rows[above] > 1
            texts = [[cells[position].as_py()] for position in tail]
            if is_footnote(texts[0], gap, cells[above].as_py()) and all(
                is_footnote(text, True) for text in texts
            ):
                return tail
    return []


def _blank(cells: Cells) -> np.ndarray:
    if not is_text(cells):
        return as_flags(cells.is_null())
    return as_flags(pc.or_(pc.ascii_is_space(cells), pc.equal(cells, "")).fill_null(True))


def _is_empty(cells: Cells) -> bool:
    return bool(_blank(cells[:10]).all() and _blank(cells).all())


def blank_rows(columns: Sequence[Cells], n_rows: int) -> np.ndarray:
    blank = np.ones(n_rows, dtype=bool)
    for cells in columns:
        if blank.any():
            blank &= _blank(cells)
    return blank
