"""Reads the rows' weights, and points out a column that looks like them."""

import re
from collections.abc import Iterable

import numpy as np

from ordbench import InputError
from ordbench_plugins.datasets.tables.identifiers import has_fractions
from ordbench_plugins.datasets.tables.numbers import find_numbers
from ordbench_plugins.datasets.tables.spelling import plain_name
from ordbench_plugins.datasets.tables.table import Table

_COUNT_NAME = re.compile(r"n|counts?|cnt|freq|frequency|(n_?|num_)?(cases|obs|rows|respondents)")
# A plain `weight` is more often a body's.
_WEIGHT_NAME = re.compile(
    r"(sample|sampling|survey|case|row|freq|design)_?(weight|wt)s?|weights|wgt"
)


def read_weights(table: Table, name: str) -> np.ndarray:
    found = find_numbers(table, name)
    if found is None:
        raise table.error(name, 0, "is text, but dataset.weight needs numbers")
    weights = found[1]
    table.refuse(name, ~(weights >= 0), "is no weight; every row needs a number, 0 or more")
    if not weights.any():
        raise InputError(f"{table.source}: every weight in {name!r} is 0")
    return weights


def notes_on_counts(table: Table, names: Iterable[str]) -> list[str]:
    return [
        f"if {name!r} says how much each row counts, set dataset.weight={name}"
        for name in names
        if _WEIGHT_NAME.fullmatch(plain_name(name))
        or (_COUNT_NAME.fullmatch(plain_name(name)) and not has_fractions(table.columns[name]))
    ]
