"""The user's codes for a missing value, and numbers that look like such codes."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ordbench import InputError
from ordbench_plugins.datasets.tables.table import Cells, Table, as_floats, as_text, is_text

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
    levels = np.unique(values[~np.isnan(values)]).tolist()
    high = _far_end(levels)
    low = _far_end([-level for level in reversed(levels) if level not in high])
    # With codes at both ends, either hides the other.
    high = high or _far_end([level for level in levels if level >= 0 or level not in _USUAL_CODES])
    low = low or _far_end([-level for level in reversed(levels) if level not in high])
    return sorted(int(code) for code in [*high, *(-level for level in low)])


def _far_end(levels: list[float]) -> list[float]:
    """The highest of the sorted levels, if they are codes with a wide gap below them."""
    for count in (3, 2, 1):
        rest, top = levels[:-count], levels[-count:]
        if len(rest) <= max(count, 1) or not _USUAL_CODES.issuperset(top):
            continue
        crosses_zero = rest[-1] <= 0 and top[0] >= 77
        if crosses_zero or top[0] - rest[-1] >= max(rest[-1] - rest[0], 3):
            return top
    return []


def advice_on_codes(name: str, codes: Sequence[float]) -> str:
    column = name if name.isidentifier() and name.isascii() else "COLUMN"
    return f"'dataset.missing={{{column}:[{','.join(f'{code:.15g}' for code in codes)}]}}'"
