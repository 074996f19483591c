"""Compiled loops over large blocks of kernel values."""

import math
from functools import cache
from typing import Any

import numpy as np

from ordbench_plugins.numerics.compiled import compiled

_SERIES_TERMS = {np.float32: 8, np.float64: 14}  # as many as the precision can tell


def exponentiate(values: np.ndarray, least: float) -> None:
    """Replace each value by exp(clip(value, least, 0)), for a `least` of -80 or more.

    This vectorises on any processor, and on most is several times faster than numpy's.
    """
    constants, series = _constants(values.dtype, least)
    for run in [values.reshape(-1)] if values.flags.c_contiguous else values:
        _exponentiate(run, constants, series)


@cache
def _constants(dtype: np.dtype, least: float) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    """In the values' own precision, since one float64 among them would halve the loop's speed."""
    number = dtype.type
    series = [1 / math.factorial(power) for power in range(_SERIES_TERMS[number])]
    return tuple(map(number, (least, 0, math.log(2), 1 / math.log(2)))), tuple(map(number, series))


@compiled
def _exponentiate(values: np.ndarray, constants: tuple[Any, ...], series: tuple[Any, ...]) -> None:
    # exp(x) = 2^n exp(x - n log 2), where 2^n is made from its bits, and the rest is a series.
    least, zero, log_two, inverse_log_two = constants
    for at in range(len(values)):
        x = least if values[at] < least else zero if values[at] > zero else values[at]
        n = np.rint(x * inverse_log_two)
        rest, total = x - n * log_two, series[-1]
        for power in range(len(series) - 2, -1, -1):
            total = total * rest + series[power]
        values[at] = total * np.int32((np.int32(n) + 127) << 23).view(np.float32)


@compiled
def dot_rows(table: np.ndarray, slots: np.ndarray, vector: np.ndarray, out: np.ndarray) -> None:
    """table[slots, : len(vector)] @ vector, summed in float64 whatever the table holds."""
    for i in range(len(out)):
        row, total = table[slots[i]], 0.0
        for j in range(len(vector)):
            total += row[j] * vector[j]
        out[i] = total


@compiled
def add_rows(
    table: np.ndarray, slots: np.ndarray, factors: np.ndarray, first: int, total: np.ndarray
) -> None:
    """Add factors @ table[slots, first : first + len(total)] to `total`."""
    last = len(slots) - 1
    for at in range(0, len(slots), 4):  # four streams keep the memory busy
        a, fa = table[slots[at], first:], factors[at]
        b, fb = (table[slots[at + 1], first:], factors[at + 1]) if at + 1 <= last else (a, 0.0)
        c, fc = (table[slots[at + 2], first:], factors[at + 2]) if at + 2 <= last else (a, 0.0)
        d, fd = (table[slots[at + 3], first:], factors[at + 3]) if at + 3 <= last else (a, 0.0)
        for j in range(len(total)):
            total[j] += fa * a[j] + fb * b[j] + fc * c[j] + fd * d[j]


@compiled
def mirror(
    table: np.ndarray, slots: np.ndarray, rows: np.ndarray, sources: np.ndarray, first: int
) -> None:
    """By symmetry, set table[slots[a], first + b] to table[sources[b], rows[a]]."""
    for start in range(0, len(sources), 32):  # few enough rows to stay in the processor's cache
        some = sources[start : start + 32]
        for a in range(len(slots)):
            row, target = np.uint64(rows[a]), table[slots[a], first + start :]
            for b in range(len(some)):
                target[b] = table[np.uint64(some[b]), row]
