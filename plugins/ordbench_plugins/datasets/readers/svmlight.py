"""SVMlight and LIBSVM files, and LETOR's, which add query ids."""

import io
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from ordbench import InputError
from ordbench_plugins.datasets import limits
from ordbench_plugins.datasets.readers.dialect import Expected
from ordbench_plugins.datasets.tables.table import Heading, Table

# Features that are this few, or this full, are held dense so that every solver can run.
MOST_NARROW_FEATURES = 200
LEAST_FULL_SHARE = 0.25
# scikit-learn's time grows with the square of the rows that have a qid.
LINES_AT_ONCE = 5000

_COMMENTS = rb"(\s|#[^\r\n]*+|[-+.\d]++[ \t]*+[\r\n])*+"
_PAIRS = rb"([ \t]*+(?<!\S)(qid|\d+):[^\s:,;]+)+[ \t]*(#|\r|$)"
_UNLABELLED = re.compile(rb"\s*(qid|\d+):")


def is_svmlight(text: bytes, expected: Expected | None) -> bool:
    """New rows for a model that was trained on such a file need no label."""
    label = rb"([^\s:]++(?!:))?" if expected and expected.heading.span else rb"[^\s:]++"
    return bool(re.match(_COMMENTS + label + _PAIRS, text, re.MULTILINE))


def read_svmlight(source: str, blocks: Iterable[bytes], labelled: bool) -> Iterator[Table]:
    """Column j of each table's matrix is the file's feature j, until the features are settled."""
    lines_before = 0
    for text in blocks:
        lines = text.splitlines()
        numbers = [n for n, line in enumerate(lines) if line.lstrip()[:1] not in (b"", b"#")]
        rows = np.array(numbers, dtype=np.int64) + lines_before + 1
        lines_before += len(lines)
        if not numbers:
            raise InputError(f"{source} has no data rows")
        lines = [lines[number] for number in numbers]
        if not labelled:
            lines = [b"0 " + line if _UNLABELLED.match(line) else line for line in lines]
        yield _table(source, lines, rows)


def _table(source: str, lines: list[bytes], rows: np.ndarray) -> Table:
    parts = [
        _parse(source, lines[start : start + LINES_AT_ONCE], rows[start:])
        for start in range(0, len(lines), LINES_AT_ONCE)
    ]
    matrices, labels, queries = zip(*parts, strict=True)
    columns = {"label": pa.chunked_array(labels), "qid": pa.chunked_array(queries)}
    if not len(columns["qid"]):
        del columns["qid"]
    elif len(columns["qid"]) < len(rows):
        bad = next(n for n, line in enumerate(lines) if b"qid:" not in line.partition(b"#")[0])
        raise InputError(f"{source}, row {rows[bad]}: no qid, though other rows have one")
    return Table(
        source,
        columns,
        rows,
        Heading(list(columns)),
        matrix=stack_matrices(matrices),
        target="label",
        query="qid" if "qid" in columns else None,
    )


def _parse(source: str, lines: list[bytes], rows: np.ndarray) -> tuple[Any, np.ndarray, np.ndarray]:
    from sklearn.datasets import load_svmlight_file

    def load(count: int) -> Any:
        text = io.BytesIO(b"\n".join(lines[:count]))
        try:
            return load_svmlight_file(text, zero_based=True, query_id=True)
        except (ValueError, OverflowError) as error:
            return error

    if isinstance(loaded := load(len(lines)), Exception):
        bad = bisect_left(range(len(lines)), True, key=lambda n: isinstance(load(n + 1), Exception))
        raise InputError(
            f"{source}, row {rows[bad]}: {lines[bad].decode()[:60]!r} is not of the form "
            f"'label qid:1 1:value 2:value' ({loaded})"
        )
    return loaded


def stack_matrices(matrices: Sequence[Any]) -> sparse.csr_array:
    """A file leaves out zeros, so its parts may differ in width."""
    width = max(matrix.shape[1] for matrix in matrices)
    for matrix in matrices:
        matrix.resize(matrix.shape[0], width)
    return sparse.csr_array(sparse.vstack(matrices, format="csr"))


def with_features_settled(table: Table, expected: Expected | None) -> Table:
    """Counts features from the file's first or the model's, and spreads a narrow matrix."""
    matrix: Any = table.matrix
    if expected is None:
        first = 0 if (matrix.indices == 0).any() else 1
        width = matrix.shape[1] - first
        limits.check_limit(table.source, width, limits.MOST_SPARSE_FEATURES, "sparse features")
        cells = matrix.shape[0] * width
        dense = width <= MOST_NARROW_FEATURES or matrix.nnz >= LEAST_FULL_SHARE * cells
        dense &= cells <= limits.MOST_CELLS and width <= limits.MOST_COLUMNS
    elif expected.heading.span is None:
        raise InputError(
            f"{table.source} is an SVMlight file, whose features have no names, "
            "but the model was trained on a table"
        )
    else:
        (first, width), dense = expected.heading.span, bool(expected.needed)
        _refuse_other_numbering(table, first, width, from_file="label" in expected.heading.names)
    matrix.resize(matrix.shape[0], first + width)
    matrix = matrix[:, first:] if first else matrix
    table = replace(table, heading=replace(table.heading, span=(first, width)))
    if not dense:
        return replace(table, matrix=finite_matrix(table, matrix, first))
    values = matrix.toarray(order="F")
    features = {f"x{first + n}": pa.chunked_array([values[:, n]]) for n in range(width)}
    columns = {name: table.columns[name] for name in table.heading.names} | features
    return replace(
        table,
        columns=columns | dict(table.columns),
        heading=replace(table.heading, names=list(columns)),
        matrix=None,
    )


def _refuse_other_numbering(table: Table, first: int, width: int, from_file: bool) -> None:
    """Features that training never met are ignored, unless they show a shift by one."""
    indices: Any = table.matrix.indices  # type: ignore[union-attr]
    if (indices < first).any() or (not from_file and (indices >= width).any()):
        raise InputError(
            f"{table.source} has the features {indices.min()} to {indices.max()}, "
            f"but the model's are numbered {first} to {first + width - 1}"
        )


def finite_matrix(table: Table, matrix: sparse.csr_array, first: int = 0) -> sparse.csr_array:
    if len(bad := np.flatnonzero(~np.isfinite(matrix.data))):
        row = table.rows[matrix.indptr.searchsorted(bad[0], "right") - 1]
        raise InputError(
            f"{table.source}, row {row}, column 'x{first + matrix.indices[bad[0]]}': "
            f"{matrix.data[bad[0]]} is not a finite number, and sparse features cannot be missing"
        )
    return matrix
