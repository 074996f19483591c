"""What is known of a file before it is opened."""

import codecs
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ordbench import InputError
from ordbench_plugins.datasets.options import (
    DATE_ORDERS,
    DECIMAL_MARKS,
    SEPARATORS,
    check_choice,
    check_count,
    check_single,
    look_up,
)
from ordbench_plugins.datasets.tables.spelling import counted, listed, plain_name
from ordbench_plugins.datasets.tables.table import Heading

KEYS = ("header", "separator", "sheet", "encoding", "decimal", "dates")


@dataclass(frozen=True)
class Expected:
    """The table that a model was trained on, of which new rows must have the `needed` columns."""

    heading: Heading
    needed: Sequence[str]
    target: str

    def by_position(self, source: str, width: int) -> Sequence[str]:
        """The names of unnamed columns, which may include the target or not."""
        names = self.heading.names
        filled = [name for name in names if name]
        for candidates in (names, filled):
            for fitting in (candidates, [name for name in candidates if name != self.target]):
                if len(fitting) == width:
                    return fitting
        if width == len(self.needed):
            return self.needed
        raise InputError(
            f"{source} has {counted(width, 'unnamed column')}, but the model was trained on "
            f"{len(filled)}: {listed(filled)}. Only the target may be left out"
        )

    def match(self, present: Collection[str], wanted: Iterable[str]) -> dict[str, str]:
        """What the `wanted` names are among those `present`, allowing for case and spaces."""
        found = {name: name for name in wanted if name in present}
        if absent := [name for name in wanted if name not in found]:
            trained = set(self.heading.names)
            others: dict[str, list[str]] = defaultdict(list)
            for name in present:
                others[plain_name(name)] += [name] * (name not in trained)
            # pandas has its own name for an unnamed first column.
            others["column_1"] = others["column_1"] or others["unnamed:_0"]
            for name in absent:
                if len(alike := others[plain_name(name)]) > 1:
                    raise InputError(f"the columns {listed(alike)} may each be {name!r}: keep one")
                found |= {name: alike[0]} if alike else {}
        return found


@dataclass(frozen=True)
class Dialect:
    """How a file is written. What is None is found from the file, or from what is `expected`.

    With `verbatim`, cells stay text even where they look like plain fractions.
    """

    header: int | bool | None = None
    separator: str | None = None
    sheet: str | int | None = None
    encoding: str = "utf-8"
    decimal: str | None = None
    dates: str | None = None
    verbatim: bool = False
    expected: Expected | None = None

    @classmethod
    def from_keys(cls, keys: Mapping[str, Any]) -> "Dialect":
        header, sheet, dates = keys.get("header"), keys.get("sheet"), keys.get("dates")
        if header == 0 and header is not False:
            raise InputError(
                "dataset.header counts rows from 1; use false for a file with no header"
            )
        if header is not None and not isinstance(header, bool):
            check_count("header", header, least=1)
        check_single("sheet", sheet, "one sheet, by name or position")
        if dates is not None:
            check_choice("dates", dates, DATE_ORDERS)
        try:
            encoding = codecs.lookup(str(keys.get("encoding") or "utf-8")).name
            "".encode(encoding)
        except LookupError as error:
            raise InputError(f"dataset.encoding: {error}") from error
        separator = look_up("separator", keys.get("separator"), SEPARATORS)
        decimal = look_up("decimal", keys.get("decimal"), DECIMAL_MARKS)
        return cls(header, separator, sheet, encoding, decimal, dates)

    def only(self, source: str, kind: str, *keys: str) -> None:
        """Refuses the keys that mean nothing for this `kind` of source."""
        for key in KEYS:
            if key not in (*keys, "dates") and getattr(self, key) != getattr(Dialect, key):
                raise InputError(f"dataset.{key} is set, but {source} is {kind}")
