"""A finished table, before it is written in any format."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

from ordbench.report.formatting import ABSENT


class Entry(NamedTuple):
    """A piece of text. `citation` is the BibTeX of what it cites."""

    text: str
    best: bool = False
    contender: bool = False
    flawed: bool = False
    published: bool = False
    citation: str = ""


@dataclass(frozen=True, eq=False)
class Table:
    """The first `text_columns` hold words and the rest numbers. `footer` is set off by a rule.

    `name` names its file and its LaTeX label.
    """

    title: str
    header: list[str]
    rows: list[list[Entry]]
    footer: list[list[Entry]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    text_columns: int = 1
    name: str = "table"

    def texts(self) -> list[list[str]]:
        """Column by column, without the header."""
        rows = self.rows + self.footer
        return [[row[index].text for row in rows] for index in range(len(self.header))]

    def parts(self, widths: list[int], room: int) -> list[Table]:
        """As many even slices as it takes to fit the room, each with the columns of words.

        A table that is mostly words stays whole, and wraps.
        """
        words, numbers = self.text_columns, len(widths) - self.text_columns
        if words > 2 or not numbers:
            return [self]
        for count in range(1, numbers + 1):
            ends = [words + math.ceil(part * numbers / count) for part in range(count + 1)]
            if all(
                sum(widths[:words] + widths[start:stop]) <= room for start, stop in pairwise(ends)
            ):
                break

        def cut(rows: list[list[Entry]], start: int, stop: int) -> list[list[Entry]]:
            """Later parts leave out the rows that have nothing in them."""
            return [
                row[:words] + row[start:stop]
                for row in rows
                if start == words or any(entry.text != ABSENT for entry in row[start:stop])
            ]

        return [
            replace(
                self,
                header=self.header[:words] + self.header[start:stop],
                rows=cut(self.rows, start, stop),
                footer=cut(self.footer, start, stop),
            )
            for start, stop in pairwise(ends)
        ]


def table_of_words(title: str, name: str, header: list[str], rows: list[list[str]]) -> Table:
    entries = [[Entry(text) for text in row] for row in rows]
    return Table(title, header, entries, text_columns=len(header), name=name)
