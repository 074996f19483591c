"""Finds the header of new rows by the names that training had, and so with no guess."""

from collections import Counter
from collections.abc import Sequence

from ordbench import InputError
from ordbench_plugins.datasets.readers.dialect import Expected
from ordbench_plugins.datasets.tables.spelling import listed, plain_name, tidy

Row = Sequence[str]


def count_names(rows: Sequence[Row], expected: Expected) -> list[int]:
    """How many of the training table's names each row holds, up to one that has all it needs."""
    names = {plain_name(name) for name in expected.heading.names if name}
    counts = []
    for row in rows:
        counts.append(len(names.intersection(plain_name(c.removeprefix("# ")) for c in row)))
        if counts[-1] >= max(2, len(expected.needed)):
            break
    return counts


def find_expected(
    source: str, rows: Sequence[Row], header: int | bool | None, expected: Expected
) -> tuple[list[str], int]:
    """A name for each of the data's columns, and the number of rows above the data."""
    counts = count_names(rows, expected)
    filled = [number for number, row in enumerate(rows) if any(map(str.strip, row))]
    start = header - 1 if type(header) is int else counts.index(max(counts))
    if count_names(rows[start : start + 1], expected)[0] and header is not False:
        skipped = start + 1
        known = [[tidy(cell) for cell in row] for row in expected.heading.subheaders]
        while skipped < len(rows) and any(_shares_cells(rows[skipped], row) for row in known):
            skipped += 1
        _refuse_repeats(source, rows[start], expected)
        return _fitted(
            list(rows[start]), [rows[n] for n in filled if n >= skipped], expected
        ), skipped
    if expected.heading.named and header is not False:
        raise lacking(
            source, expected.needed, "; for a file with no header, set dataset.header=false"
        )
    width = Counter(len(rows[number]) for number in filled).most_common(1)[0][0]
    if type(header) is not int:
        start = next(number for number in filled if not rows[number][0].startswith("#"))
    return list(expected.by_position(source, width)), start + bool(header)


def lacking(source: str, names: Sequence[str], hint: str = "") -> InputError:
    columns = "the column" if len(names) == 1 else "the columns"
    return InputError(f"{source} lacks {columns} {listed(names)}, which the model needs{hint}")


def _shares_cells(row: Row, known: Row) -> bool:
    cells = {tidy(cell) for cell in row} - {""}
    return 2 * len(cells.intersection(known)) > len(cells)


def _refuse_repeats(source: str, header: Row, expected: Expected) -> None:
    for name, count in Counter(map(tidy, header)).items():
        renamed = (other.startswith(f"{name}_") for other in expected.heading.names)
        if count > 1 and name in expected.needed and not any(renamed):
            raise InputError(f"{source} has more than one column named {name!r}")


def _fitted(header: list[str], body: Sequence[Row], expected: Expected) -> list[str]:
    """The header as wide as the rows, which may end in a separator or start with R's row name."""
    width = Counter(map(len, body)).most_common(1)[0][0] if body else len(header)
    if width == len(header) + 1:
        if "column_1" in expected.heading.names[:1] or any(row[-1].strip() for row in body):
            return (
                ["", *header] if len(body) > 2 or "column_1" in expected.heading.names else header
            )
        return [*header, ""]
    return header[:width] if not any(map(str.strip, header[width:])) else header
