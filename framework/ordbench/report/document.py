"""A finished document, before it is written in any format."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from ordbench.report.citations import Bibliography
from ordbench.report.table import Entry, Table

T = TypeVar("T")


@dataclass(frozen=True)
class Image:
    """A drawn figure. `inches` is the width at which its text has its intended size."""

    name: str
    caption: str
    inches: float
    png: bytes
    pdf: bytes

    def path(self, suffix: str) -> str:
        """Within a report's folder."""
        return f"figures/{self.name}.{suffix}"


@dataclass(frozen=True)
class Commands:
    lines: list[str]


@dataclass(frozen=True)
class Bullets:
    sentences: list[str]


# A paragraph is a text or, if it cites, a list of pieces.
Block = str | list[Entry] | Bullets | Commands | Table | Image


@dataclass(frozen=True)
class Section:
    """Of the sections that name a `metric`, a page on a screen shows the chosen one.

    One with a `name` is also offered as a LaTeX file of that name.
    """

    title: str
    blocks: list[Block]
    metric: str = ""
    name: str = ""


@dataclass(frozen=True)
class Document:
    """The first of the `findings` is the headline."""

    title: str
    findings: list[str]
    sections: list[Section] = field(default_factory=list)

    def every(self, kind: type[T]) -> list[T]:
        blocks = (block for section in self.sections for block in section.blocks)
        return [block for block in blocks if isinstance(block, kind)]

    @cached_property
    def bibliography(self) -> Bibliography:
        return Bibliography(entry.citation for entry in self._entries() if entry.citation)

    def _entries(self) -> Iterator[Entry]:
        for section in self.sections:
            for block in section.blocks:
                if isinstance(block, Table):
                    yield from (entry for row in block.rows for entry in row)
                elif isinstance(block, list):
                    yield from block
