"""The user's codes for a missing value, and numbers that look like such codes."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ordbench import InputError
from ordbench_plugins.datasets.tables.table import Cells, Table, as_floats, as_text, is_text

MOST_CODES = 3
# What survey programs and their users write for "no answer", "refused" and the like.
_USUAL_CODES = frozenset(
    sign * int(code)
    for sign in (1, -1)
    for digits in range(1, 8)
    for code in ("9" * digits, "9" * (digits - 1) + "8", "9" * (digits - 1) + "7")
) | {77, 88, 777, 888, -77, -88}


def with_plain_cells(
    table: Table, names: Iterable[str], missing: Mapping[str, Sequence[str]]
) -> Table:
    """Leaves only numbers, dates and text in the named columns, and empties their codes."""
    columns = dict(table.columns)
    for name in names:
        cells = columns[name]
        if is_opaque(cells):
            raise InputError(
                f"{table.source}: column {name!r} holds {cells.type}, not numbers or text; "
                "list it in dataset.drop"
            )
        columns[name] = _blank_out(_plain(cells), missing.get(name, ()))
    return replace(table, columns=columns, missing=missing)


def is_opaque(cells: Cells) -> bool:
    return bool(pa.types.is_nested(cells.type) or "binary" in str(cells.type))


def _plain(cells: Cells) -> Cells:
    kind, types = cells.type, pa.types
    if types.is_dictionary(kind):
        return _plain(cells.cast(kind.value_type))
    if types.is_duration(kind):
        return pa.chunked_array([cells.to_pandas().dt.total_seconds()])
    if types.is_date(kind):
        return cells.cast(pa.timestamp("us"))
    if types.is_decimal(kind):
        return as_text(cells).cast(pa.float64())
    plain = (types.is_integer, types.is_floating, types.is_boolean, types.is_timestamp)
    return cells if any(is_kind(kind) for is_kind in plain) else as_text(cells)


def _blank_out(cells: Cells, codes: Sequence[str]) -> Cells:
    if not codes:
        return cells
    if is_text(cells) or pa.types.is_timestamp(cells.type):
        spellings = [code.strip().lower() + tail for code in codes for tail in ("", ".0")]
        texts = pc.utf8_lower(pc.utf8_trim_whitespace(as_text(cells)))
        return pc.if_else(pc.is_in(texts, pa.array(spellings)), None, cells)
    return pc.if_else(np.isin(as_floats(cells), numeric_codes(codes)), None, cells)


def numeric_codes(codes: Sequence[str]) -> list[float]:
    numbers = []
    for code in codes:
        with suppress(ValueError):
            numbers.append(float(code))
    return numbers


def likely_codes(values: np.ndarray) -> list[int]:
    """The usual codes among the values, if they lie far from all the others."""
    if not {np.fmin.reduce(values), np.fmax.reduce(values)} & _USUAL_CODES:
        return []
    levels = np.unique(values[~np.isnan(values)])
    for n_low, n_high in product(range(MOST_CODES, -1, -1), repeat=2):
        low, rest, high = np.split(levels, [n_low, max(n_low, len(levels) - n_high)])
        if len(rest) < max(2, n_low + n_high) or not _USUAL_CODES.issuperset([*low, *high]):
            continue
        if _lie_far_above(high, rest) and _lie_far_above(-low[::-1], -rest[::-1]):
            return [int(code) for code in (*low, *high)]
    return []


def _lie_far_above(codes: np.ndarray, rest: np.ndarray) -> bool:
    if not len(codes) or (rest[-1] <= 0 and codes[0] >= 77):
        return True
    gap = codes[0] - rest[-1]
    return bool(gap >= np.ptp(rest) and gap > 3 * np.diff(rest).max())


def advice_on_codes(name: str, codes: Sequence[float]) -> str:
    column = name if name.isidentifier() and name.isascii() else "COLUMN"
    return f"'dataset.missing={{{column}:[{','.join(f'{code:.15g}' for code in codes)}]}}'"
