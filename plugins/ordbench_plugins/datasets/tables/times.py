"""Reads the column that orders the rows in time."""

from typing import Any

import numpy as np
import pandas as pd

from ordbench_plugins.datasets.tables.dates import find_dates, holds_dates
from ordbench_plugins.datasets.tables.labels import ordered_labels
from ordbench_plugins.datasets.tables.numbers import find_numbers
from ordbench_plugins.datasets.tables.table import Table


def read_times(table: Table, name: str) -> tuple[np.ndarray, str]:
    """Dates, numbers or places on an ordered scale, and the end of a note on how they were read."""
    dated, how = holds_dates(table.columns[name]), ""
    if not dated and (found := find_numbers(table, name)):
        times = found[1]
        _refuse_year_last(table, name, times)
    elif not dated and name in table.ordered:
        codes = ordered_labels(table, name).read(table, name).codes
        times = np.where(codes < 0, np.nan, codes + 1)
    else:
        rule = find_dates(table, name)
        times, how = rule.moments(table, name), rule.reading_note
    table.refuse(name, pd.isna(times), "gives no time, and every row needs one")
    return times, f"{how}, from {_shown(times.min())} to {_shown(times.max())}"


def _refuse_year_last(table: Table, name: str, times: np.ndarray) -> None:
    """As numbers, 31012024 and 01.2024 would sort by the day or the month."""
    month_first = (times >= 1) & (times < 13)
    day_first = (times > 1_010_000) & (times < 31_130_000)
    years = np.rint(np.where(month_first, times * 10_000, times)) % 10_000
    year_last = (month_first | day_first) & (years >= 1900) & (years < 2100)
    if year_last.all():
        table.refuse(
            name, year_last, "looks like a date with its year last; write it as 2024-01-31"
        )


def _shown(time: Any) -> str:
    if isinstance(time, np.datetime64):
        return str(np.datetime_as_string(time, unit="auto"))
    return f"{time:.15g}"
