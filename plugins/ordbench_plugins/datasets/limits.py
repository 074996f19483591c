"""The most that is read into memory. docs/data.md states these figures."""

from ordbench import InputError

MOST_BYTES = 2_000_000_000
MOST_CELLS = 250_000_000
MOST_COLUMNS = 100_000
MOST_SPARSE_FEATURES = 20_000_000
MOST_ROW_BYTES = 2_000_000


def check_limit(source: str, count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(
            f"{source} has too many {what}: the limit is {limit:,}. Select rows or columns first"
        )


def check_bytes(source: str, count: int) -> None:
    check_limit(source, count, MOST_BYTES, "bytes once expanded")


def check_cells(source: str, count: int) -> None:
    check_limit(source, count, MOST_CELLS, "cells")


def check_shape(source: str, n_rows: int, n_columns: int) -> None:
    check_limit(source, n_columns, MOST_COLUMNS, "columns")
    check_cells(source, n_rows * n_columns)


def check_row(source: str, length: int) -> None:
    check_limit(source, length, MOST_ROW_BYTES, "bytes in one row")
