"""BibTeX entries, numbered in the order in which they are first cited."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from ordbench.records import digest

_START = re.compile(r"^\s*@\w+\s*\{\s*([^,\s{}]+)\s*,", re.MULTILINE)
_ACCENTS = dict(zip("`'^~\"vc", "\u0300\u0301\u0302\u0303\u0308\u030c\u0327", strict=True))


@dataclass(frozen=True)
class Work:
    """`bibtex` is empty for a citation that was given as plain words."""

    key: str
    bibtex: str
    words: str

    @property
    def identity(self) -> str:
        """Authors are spelt in many ways, so the title and the year tell works apart."""
        fields = _fields(self.bibtex)
        return f"{fields.get('title', self.words)} {fields.get('year')}".lower()


class Bibliography:
    def __init__(self, citations: Iterable[str]) -> None:
        self.works: list[Work] = []
        self._numbers: dict[str, list[int]] = {}
        for citation in dict.fromkeys(citations):
            self._numbers[citation] = [self._number(work) for work in _works(citation)]

    def marks(self, citation: str) -> str:
        """As " [1, 2]", to follow a text."""
        return f" [{', '.join(map(str, self._numbers[citation]))}]" if citation else ""

    def keys(self, citation: str) -> list[str]:
        return [self.works[number - 1].key for number in self._numbers[citation]]

    def _number(self, work: Work) -> int:
        # Two plugins may cite one work under two keys, or two works under one.
        for number, other in enumerate(self.works, start=1):
            if other.identity == work.identity:
                return number
        if any(other.key.lower() == work.key.lower() for other in self.works):
            key = f"{work.key}-{len(self.works) + 1}"
            work = Work(key, work.bibtex.replace(work.key + ",", key + ",", 1), work.words)
        self.works.append(work)
        return len(self.works)


@cache
def statistics_cited(*keys: str) -> str:
    """The BibTeX of the report's own procedures."""
    text = files("ordbench.report").joinpath("statistics.bib").read_text(encoding="utf-8")
    by_key = {work.key: work.bibtex for work in _works(text)}
    return "\n".join(by_key[key] for key in keys)


def _works(citation: str) -> list[Work]:
    starts = list(_START.finditer(citation))
    if not starts:
        return [Work(f"note{digest(citation)[:6]}", "", " ".join(citation.split()))]
    ends = [start.start() for start in starts[1:]] + [len(citation)]
    entries = [
        citation[start.start() : end].strip() for start, end in zip(starts, ends, strict=True)
    ]
    return [
        Work(s[1], entry, _in_words(entry) or s[1])
        for s, entry in zip(starts, entries, strict=True)
    ]


def _fields(entry: str) -> dict[str, str]:
    _, *pieces = re.split(r",\s*(\w+)\s*=\s*", " ".join(entry.split()))
    return {
        name.lower(): _plain(text) for name, text in zip(pieces[::2], pieces[1::2], strict=True)
    }


def _in_words(entry: str) -> str:
    """Authors, title, place and year."""
    fields = _fields(entry)
    authors = [" ".join(name.split(", ")[::-1]) for name in fields.get("author", "").split(" and ")]
    places = ("journal", "booktitle", "publisher", "institution", "howpublished")
    place = next((fields[name] for name in places if name in fields), "")
    parts = [
        ", ".join(authors).replace(", others", " et al"),
        fields.get("title", ""),
        place,
        fields.get("year", ""),
    ]
    return " ".join(part.rstrip(".") + "." for part in parts if part)


def _plain(text: str) -> str:
    accent = r"\\([`'^~\"]|[vc](?=[ {]))[ {]*\\?(\w)"
    text = re.sub(accent, lambda found: found[2] + _ACCENTS[found[1]], text)
    return unicodedata.normalize("NFC", re.sub(r"\\[a-z]+(?=\{)|[{}\\]", "", text)).strip('", ')
