"""How people spell numbers, labels and missing values in a cell."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

# All in lower case. The second set could be real labels, so it counts only among numbers.
MISSING = frozenset(
    {"", "?", "na", "n/a", "nan", "null", "<na>", "<null>", "\\n"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)
MISSING_NUMBER = frozenset({"-", "--", ".", "..", "none", "n.a.", "\N{EN DASH}", "\N{EM DASH}"})

# What programs write, which the fast paths look for.
USUAL_GAPS = ["", "NA", "?"]

UNIT_SIGNS = "%$€£¥"


def number_pattern(decimal: str) -> str:
    """A number with this decimal mark, perhaps with its thousands set apart."""
    thousands = "," if decimal == "." else "."
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands} ']\d{{3}})+)"
    return rf"^[+-]?({whole}([{decimal}]\d+|\.)?|[{decimal}]\d+)([eE][+-]?\d+)?$"


POINT_NUMBER = re.compile(number_pattern("."), re.ASCII)
COMMA_NUMBER = re.compile(number_pattern(","), re.ASCII)
_TICKS = re.compile(r"[1-9]\d?(, ?[1-9]\d?)*")


def tidy(text: str) -> str:
    """`text` with one code for each letter and digit, and with single spaces."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("\0", "").split())


def fold(label: str) -> str:
    """What the spellings of one label have in common."""
    return tidy(label).casefold().removesuffix(".")


def plain_name(name: str) -> str:
    """What the spellings of one column's name have in common."""
    return fold(name).replace(" ", "_")


def bare_number(cell: str) -> str:
    return tidy(cell).replace("\N{MINUS SIGN}", "-").strip(UNIT_SIGNS + " ")


@lru_cache(maxsize=4096)
def is_number(cell: str) -> bool:
    bare = bare_number(cell)
    return bool(POINT_NUMBER.match(bare) or COMMA_NUMBER.match(bare))


@lru_cache(maxsize=4096)
def decimal_mark(cell: str) -> str | None:
    """The mark that a number needs. 12 needs none, and 1,234 can be read with either."""
    bare = bare_number(cell)
    point, comma = bool(POINT_NUMBER.match(bare)), bool(COMMA_NUMBER.match(bare))
    return None if point == comma else ".,"[comma]


@lru_cache(maxsize=4096)
def is_word(cell: str) -> bool:
    """Whether a cell holds something that is neither a number nor a missing value."""
    lower = cell.strip().lower()
    return not (lower in MISSING or lower in MISSING_NUMBER or is_number(cell))


def may_be_ticks(cells: Iterable[str], separator: str | None) -> bool:
    """Whether cells such as 2,5 may be the boxes that someone ticked, rather than fractions.

    Files with decimal commas have semicolons between their cells, and no box is ticked twice.
    """
    answers = [cell.strip() for cell in cells if cell.strip().lower() not in MISSING]
    if separator in (";", " ") or not all(map(_TICKS.fullmatch, answers)):
        return False
    ticks = [re.split(", ?", answer) for answer in answers]
    return any(row[1:] for row in ticks) and all(len(set(row)) == len(row) for row in ticks)


def listed(items: Sequence[object], most: int = 12) -> str:
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(repr(item)[:60] for item in items[:most]) + more


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
