"""The roles that the user's keys give to a table's columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

from ordbench import InputError, Task
from ordbench_plugins.datasets.options import YAML_TRUTHS, as_list, check_choice, check_single
from ordbench_plugins.datasets.tables import identifiers
from ordbench_plugins.datasets.tables.spelling import fold
from ordbench_plugins.datasets.tables.table import Table

_SINGLES = ("target", "group", "time", "weight")
_LISTS = ("drop", "keep", "categorical", "text")
# A column may have two roles only as one of these pairs.
_COMPATIBLE = {
    *(frozenset((one, other)) for one in ("group", "time", "weight") for other in ("drop", "keep")),
    *(frozenset(("categorical", other)) for other in ("keep", "group", "target")),
    *(frozenset(("keep", other)) for other in ("text", "target")),
    frozenset(("group", "time")),
}
_TARGET_NAMES = {"target", "label", "class", "y"}


@dataclass(frozen=True)
class Roles:
    """Columns are given by name or by position, and `named` turns them all into names.

    `missing` holds the codes of each column, and under None those of all columns.
    """

    target: Any
    order: Sequence[Any]
    task: str | None
    group: Any
    time: Any
    weight: Any
    drop: Sequence[Any]
    keep: Sequence[Any]
    categorical: Sequence[Any]
    text: Sequence[Any]
    missing: Mapping[Any, Sequence[str]]
    by_row: bool

    @classmethod
    def from_keys(cls, keys: Mapping[str, Any]) -> "Roles":
        """Checks the shape of each of a loader's keys."""
        task, bins, order = keys["task"], keys["bins"], as_list("order", keys["order"])
        if task is not None:
            check_choice("task", task, list(Task))
        if len(order) == 1:
            raise InputError(
                "dataset.order lists all classes, in brackets: 'dataset.order=[low,high]'"
            )
        if order and bins is not None:
            raise InputError("set dataset.order for classes or dataset.bins for numbers, not both")
        if task == Task.REGRESSION and (order or bins is not None):
            raise InputError(
                "dataset.task=regression has no classes; unset dataset.order and .bins"
            )
        by_row = keys["group"] is False
        singles: dict[str, Any] = {key: keys[key] for key in _SINGLES} | (
            {"group": None} if by_row else {}
        )
        for key, value in singles.items():
            check_single(key, value, "one column, by name or position")
        return cls(
            **singles,
            **{key: as_list(key, keys[key]) for key in _LISTS},
            order=order,
            # A target that is to be binned is first read as continuous.
            task=task if bins is None else Task.REGRESSION,
            missing=_codes(keys["missing"]),
            by_row=by_row,
        )

    def named(self, table: Table) -> tuple["Roles", list[str]]:
        """The roles with the defaults filled in, and the note on a target that nobody named."""
        found: dict[str, Any] = {
            key: [table.find(key, column) for column in self._columns(key)]
            for key in (*_SINGLES, *_LISTS)
        }
        if table.query and not (found["group"] or self.by_row or table.query in found["drop"]):
            found["group"] = [table.query]
        notes: list[str] = []
        if not found["target"]:
            taken = {table.query, *table.index}.union(
                *(found[key] for key in (*_SINGLES, "drop", "text"))
            )
            target, notes = _default_target(table, [n for n in table.columns if n not in taken])
            found["target"] = [target]
        _refuse_two_roles(found)

        missing = {name: list(self.missing.get(None, ())) for name in table.columns}
        for name in found["group"] + found["time"] + found["weight"]:
            missing[name] = []
        for column, codes in self.missing.items():
            if column is not None:
                missing[table.find("missing", column)] += codes
        found |= {key: next(iter(found[key]), None) for key in _SINGLES}
        missing = {name: codes for name, codes in missing.items() if codes}
        return replace(self, **found, missing=missing), notes

    def _columns(self, key: str) -> Sequence[Any]:
        value = getattr(self, key)
        return value if key in _LISTS else [] if value is None else [value]


def _codes(missing: Any) -> dict[Any, list[str]]:
    by_column = missing if isinstance(missing, Mapping) else {None: missing}
    return {
        column: [
            spelling
            for code in as_list("missing", codes)
            for spelling in (YAML_TRUTHS[code][:-1] if isinstance(code, bool) else [str(code)])
        ]
        for column, codes in by_column.items()
    }


def _refuse_two_roles(found: Mapping[str, list[str]]) -> None:
    for one, other in combinations(found, 2):
        shared = set(found[one]) & set(found[other])
        if shared and frozenset((one, other)) not in _COMPATIBLE:
            if (one, other) == ("target", "drop"):
                raise InputError(f"{min(shared)!r} is the target, so it cannot be dropped")
            raise InputError(f"{min(shared)!r} cannot be both dataset.{one} and dataset.{other}")


def _default_target(table: Table, names: list[str]) -> tuple[str, list[str]]:
    if table.target is not None:
        return table.target, []
    if not names:
        raise InputError(f"{table.source} has no column left for the target")
    target = names[-1]
    if identifiers.is_id_name(target):
        raise InputError(
            f"{table.source}: the last column, {target!r}, looks like an id; "
            "name the target with dataset.target"
        )
    note = f"the target is the last column, {target!r}; dataset.target names another"
    rivals = [name for name in names if fold(name) in _TARGET_NAMES]
    if rivals and target not in rivals:
        note += f", such as {rivals[0]!r}, which is now a feature"
    return target, [note]
