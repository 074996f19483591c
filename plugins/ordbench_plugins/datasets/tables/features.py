"""Decides how each column with no other role becomes a feature, and says what it left out."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from ordbench import InputError
from ordbench_plugins.datasets.tables import identifiers
from ordbench_plugins.datasets.tables.dates import Dates, find_dates, holds_dates
from ordbench_plugins.datasets.tables.labels import Labels, find_labels, ordered_labels
from ordbench_plugins.datasets.tables.missing import advice_on_codes, likely_codes
from ordbench_plugins.datasets.tables.numbers import MOST_SCALE_POINTS, Numbers, find_numbers
from ordbench_plugins.datasets.tables.roles import Roles
from ordbench_plugins.datasets.tables.spelling import counted, is_word, listed, may_be_ticks
from ordbench_plugins.datasets.tables.table import Table, is_text, sample_of
from ordbench_plugins.datasets.tables.text import Text, is_prose

# More labels than this are worth a second look.
MANY_LABELS = 50
MOST_REMARKS = 12

_NUMBER_WITH_UNIT = re.compile(r"[^\w\s]*\s*\d[\d.,]*\s*[^\d.,]{0,8}")
_KEEP = " (dataset.keep overrides this)"

Rule: TypeAlias = Numbers | Labels | Dates | Text


@dataclass(frozen=True)
class Features:
    """The columns of `X` with the `rules` that made them, and the table's `ids` and `dates`."""

    X: Any
    rules: Mapping[str, Rule] = field(default_factory=dict)
    ids: Sequence[str] = ()
    dates: Sequence[str] = ()
    notes: Sequence[str] = ()


class _LeftOut(Exception):
    """The column is no feature, for the reason given."""


@dataclass
class _Column:
    """One column's way to a rule and its values, or to the reason why it is left out."""

    table: Table
    name: str
    kept: bool
    alone: bool
    is_id: bool = False
    is_date: bool = False
    remarks: list[str] = field(default_factory=list)

    def decide(self, roles: Roles, subjects: Sequence[str]) -> tuple[Rule, Any]:
        table, name, cells = self.table, self.name, self.table.columns[self.name]
        if name in roles.text:
            return self._by(Text())
        if name in roles.categorical:
            return self._by(find_labels(table, name, exact=True)[0])
        if name in table.ordered and (self.kept or name not in table.index):
            return self._by(ordered_labels(table, name))
        if (table.typed or name not in table.categories) and holds_dates(cells):
            self.is_date = True
            self._leave_out("dates")
            return self._by(find_dates(table, name))
        self._leave_out_id(name in table.index, "the table's index")
        named_id = identifiers.is_id_name(name) and not identifiers.has_fractions(cells)
        self._leave_out_id(
            named_id or name in subjects, "ids, which dataset.group can use as groups"
        )
        found = None if name in table.categories else find_numbers(table, name)
        if found is None:
            return self._as_labels()
        self._look_at_numbers(found[1])
        return found

    def _by(self, rule: Rule) -> tuple[Rule, Any]:
        return rule, rule.read(self.table, self.name)

    def _leave_out(self, what: str) -> None:
        if not self.kept:
            raise _LeftOut(what + _KEEP)

    def _leave_out_id(self, condition: bool, what: str) -> None:
        if condition:
            self.is_id = True
            self._leave_out(what)

    def _as_labels(self) -> tuple[Rule, Any]:
        table, name, cells = self.table, self.name, self.table.columns[self.name]
        prose = is_text(cells) and is_prose(cells)
        if is_text(cells):
            _refuse_units(table, name)
            share = identifiers.distinct_share(cells)
            if prose and share > 0.5:
                self._leave_out("free text, which dataset.text turns into features")
            what = "text that differs in nearly every row, which dataset.text turns into features"
            self._leave_out_id(share > 0.9, what)
        rule, merged = find_labels(table, name)
        self.remarks += [f"in {name!r}, {listed(alike)} are one label" for alike in merged[:3]]
        if len(rule.labels) > MANY_LABELS and not self.kept:
            other = (
                "are free text, set dataset.text" if prose else "are subjects, set dataset.group"
            )
            self.remarks.append(f"{name!r} is read as labels; if they {other}")
        return self._by(rule)

    def _look_at_numbers(self, values: np.ndarray) -> None:
        name = self.name
        if np.isnan(values[0]) and np.isnan(values).all():
            raise _LeftOut("no values")
        if codes := likely_codes(values):
            self.remarks.append(
                f"{name!r} holds {listed(codes)}, far from its other values; "
                f"if that means no answer, set {advice_on_codes(name, codes)}"
            )
        if identifiers.is_index_name(name):
            self._leave_out_id(identifiers.are_distinct_whole(values), "row numbers")
        if self.kept or self.alone or identifiers.measures_time(name, values):
            return
        self._leave_out_id(identifiers.count_rows(values), "row numbers")
        if identifiers.may_be_ids(values, name == next(iter(self.table.columns))):
            self.remarks.append(
                f"{name!r} is used, but differs in every row; if it is an id, set dataset.drop"
            )


def read_features(
    table: Table, names: Sequence[str], roles: Roles, subjects: Sequence[str]
) -> Features:
    """`subjects` are the columns that were found to be ids that repeat."""
    kept = {*roles.keep, *table.features}
    columns = [_Column(table, name, name in kept, len(names) == 1) for name in names]
    # Arrow releases the interpreter's lock, so columns convert side by side.
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        pending = {column.name: pool.submit(column.decide, roles, subjects) for column in columns}
    rules, values = {}, {}
    left_out = defaultdict(list)
    for name, outcome in pending.items():
        try:
            rules[name], values[name] = outcome.result()
        except _LeftOut as reason:
            left_out[str(reason)].append(name)
    dropped = [f"dropped {listed(unused)}: {reason}" for reason, unused in left_out.items()]
    if not rules:
        raise InputError("; ".join([f"{table.source} has no feature columns", *dropped]))
    remarks = [remark for column in columns for remark in column.remarks]
    if len(remarks) > MOST_REMARKS:
        remarks[MOST_REMARKS:] = [f"and {len(remarks) - MOST_REMARKS} more such remarks"]
    return Features(
        pd.DataFrame(values, copy=False),
        rules,
        ids=[column.name for column in columns if column.is_id],
        dates=[column.name for column in columns if column.is_date],
        notes=[*dropped, *remarks, *_describe(rules, values)],
    )


def _refuse_units(table: Table, name: str) -> None:
    """Measurements such as `12 kg` would otherwise become as many categories."""
    sample = sample_of(table.columns[name])
    if name in table.categories or may_be_ticks(sample, table.heading.separator):
        return
    measured = [cell for cell in sample if _NUMBER_WITH_UNIT.fullmatch(cell.strip())]
    if len(set(measured)) > 2 * MOST_SCALE_POINTS and len(measured) > 0.9 * len(sample):
        example = next(filter(is_word, measured), measured[0])
        raise table.error(
            name,
            table.columns[name].index(example).as_py(),
            "looks like a number with a unit. Remove the units, "
            "or list the column in dataset.categorical or dataset.drop",
        )


def _describe(rules: Mapping[str, Rule], values: Mapping[str, Any]) -> list[str]:
    sizes = {name: len(rule.labels) for name, rule in rules.items() if isinstance(rule, Labels)}
    gaps = {name: count for name, column in values.items() if (count := pd.isna(column).sum())}
    notes = []
    if sizes:
        notes.append(f"categorical features, with their numbers of labels: {_largest(sizes)}")
    if texts := [name for name, rule in rules.items() if isinstance(rule, Text)]:
        notes.append(f"free text: {listed(texts)}")
    notes += [
        f"{name!r} becomes days since 1970{rule.reading_note}"
        for name, rule in rules.items()
        if isinstance(rule, Dates)
    ]
    if gaps:
        notes.append(f"{counted(sum(gaps.values()), 'missing cell')}: {_largest(gaps)}")
    return notes


def _largest(counts: dict[str, int], most: int = 12) -> str:
    names = sorted(counts, key=lambda name: -counts[name])
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(f"{name!r} ({counts[name]})" for name in names[:most]) + more
