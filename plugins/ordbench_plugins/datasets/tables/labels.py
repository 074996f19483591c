"""Reads a column as labels."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from ordbench_plugins.datasets.tables.spelling import MISSING, fold, tidy
from ordbench_plugins.datasets.tables.table import Table, as_flags, distinct

_PLAIN_NUMBER = re.compile(r"[+-]?\d*\.?\d+(e[+-]?\d{1,3})?", re.ASCII | re.IGNORECASE)
# The one label that pandas.read_csv takes for a missing cell, and we do not.
_LOST_BY_PANDAS = "None"


@dataclass(frozen=True)
class Labels:
    """A categorical column's `labels`. With `exact`, letter case tells them apart.

    `null` is the label that a typed table's null stands for, as the training rows had no gaps.
    """

    labels: Sequence[str]
    exact: bool = False
    ordered: bool = False
    null: str | None = None

    def read(self, table: Table, name: str) -> pd.Categorical:
        """Labels that training did not see follow the others, which then have no order."""
        cells = table.columns[name]
        texts, codes = distinct(cells)
        labels = list(self.labels)
        unseen: dict[str, int] = {}
        places = []
        for text in texts.to_pylist():
            place = self.place(text)
            if place is None and tidy(text).lower() not in MISSING:
                place = unseen.setdefault(self._key(text), len(labels))
                labels += [tidy(text)] * (place == len(labels))
            places.append(-1 if place is None else place)
        codes = np.array(places, dtype=np.int32)[codes]
        if self.null and table.typed and name not in table.categories:
            codes[as_flags(cells.is_null())] = labels.index(self.null)
        return pd.Categorical.from_codes(codes, labels, ordered=self.ordered and not unseen)

    def place(self, text: str) -> int | None:
        if text in self._places:
            return self._places[text]
        return self._places.get(self._key(text), self._places.get(_value(text)))

    def _key(self, text: str) -> str:
        return tidy(text) if self.exact else fold(text)

    @cached_property
    def _places(self) -> dict[object, int]:
        return {
            key(label): place
            for key in (_value, self._key, str)
            for place, label in enumerate(self.labels)
        }


def _value(text: str) -> object:
    """What survives when a program parses a label: 007 becomes 7.0, and TRUE becomes true."""
    text = text.strip()
    if text.lower() in ("true", "false"):
        return (text.lower(),)
    return Decimal(text) if _PLAIN_NUMBER.fullmatch(text) else text


def ordered_labels(table: Table, name: str) -> Labels:
    """The scale that the table declares for the column."""
    scale = pa.array(table.categories[name]).cast(pa.string()).to_pylist()
    return Labels(scale, exact=True, ordered=True)


def find_labels(
    table: Table, name: str, exact: bool = False, known: Collection[str] = ()
) -> tuple[Labels, list[list[str]]]:
    """The labels, and the sets of spellings that were merged into the commonest of each.

    A `known` label is never taken for missing.
    """
    texts, codes = distinct(table.columns[name])
    spellings = [tidy(text) for text in texts.to_pylist()]
    blanks = MISSING - {fold(label) for label in known}
    alike: dict[str, dict[str, None]] = defaultdict(dict)
    for code in np.argsort(-np.bincount(codes), kind="stable"):
        if (text := spellings[code]).lower() not in blanks:
            alike[text if exact else fold(text)][text] = None
    families = [list(alike[key]) for key in sorted(alike)]
    lost = _LOST_BY_PANDAS in spellings and not any(text.lower() in blanks for text in spellings)
    null = next((f[0] for f in families if _LOST_BY_PANDAS in f), None)
    labels = Labels(
        [family[0] for family in families],
        exact,
        null=null if lost and not (table.typed or table.missing.get(name)) else None,
    )
    return labels, [family for family in families if len(family) > 1]
