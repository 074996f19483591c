"""Numbers and marks as every table shows them."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

from ordbench.records import Status

MARKS = {
    Status.UNCONVERGED: ("*", "did not converge on every split"),
    Status.INCOMPLETE: ("†", "incomplete: some splits are missing, so it is in no test or rank"),
    Status.STALE: ("§", "stale: its code or data has changed since, so it is in no test or rank"),
}
PARTLY_UNDEFINED = ("‡", "undefined on some splits, so it is in no test or rank")
DISTURBED = (
    "¶",
    "disturbed: the run took much longer than its processor time, as on a busy machine",
)
UNTESTED = ("°", "the difference is the same on every split, which no test can judge")
STOPPED: dict[str, str] = {Status.FAILED: "failed", Status.TIMEOUT: "timed out"}
ABSENT = "–"  # noqa: RUF001


def decimals_for(value: float, digits: int = 3) -> int:
    """The decimals that show `digits` significant figures, with one more from 1 to 10."""
    if value == 0 or not math.isfinite(value):
        return digits
    exponent = math.floor(math.log10(abs(value)))
    return digits if exponent == 0 else max(0, digits - 1 - exponent)


def number(value: float, digits: int = 3) -> str:
    if math.isnan(value):
        return "undefined"
    value += 0.0  # -0.0 would show its sign
    if value != 0 and not 1e-4 <= abs(value) < 1e9:
        return f"{value:.1e}"
    return f"{value:.{decimals_for(value, digits)}f}"


def mean_and_deviation(mean: float, deviation: float) -> str:
    shown = number(mean)
    if math.isnan(deviation) or not math.isfinite(mean):
        return shown
    if "e" in shown:
        return f"{shown} ± {deviation:.1e}"
    return f"{shown} ± {deviation:.{decimals_for(mean)}f}"


def p_value(p: float) -> str:
    if math.isnan(p):
        return ABSENT
    # A third digit near the level, so that 0.0496 does not read as 0.05.
    return f"{p:.3g}" if 0.04 < p < 0.1 else f"{p:.2g}" if p < 0.1 else f"{p:.2f}"


def chance(p: float) -> str:
    if math.isnan(p):
        return ABSENT
    return "<1%" if p < 0.005 else ">99%" if p > 0.995 else f"{p:.0%}"


def percent(share: float) -> str:
    return f"{share:,.{int(abs(share) < 1)}%}" if math.isfinite(share) else ABSENT


def interval(low: float, high: float) -> str:
    return ABSENT if math.isnan(low) else f"{number(low, 2)} to {number(high, 2)}"


def span(values: Iterable[float]) -> str:
    """Whole numbers, as one or as their range."""
    low, *others = sorted({round(value) for value in values})
    return f"{low:,} to {others[-1]:,}" if others else f"{low:,}"


def in_sentence(phrase: str) -> str:
    """Without its first capital, unless it starts with a name or an abbreviation."""
    first = phrase.partition(" ")[0]
    return (
        phrase
        if "'" in first or first[1:] != first[1:].lower()
        else first.lower() + phrase[len(first) :]
    )


def cell_text(cell: Any) -> str:
    """One row of `Study.cells`, with its marks."""
    text = mean_and_deviation(cell.mean, cell.std)
    if cell.status in STOPPED:
        return f"{text}{MARKS[Status.INCOMPLETE][0]} ({STOPPED[cell.status]})"
    if cell.status in MARKS:
        text += MARKS[cell.status][0]
    flags = {
        PARTLY_UNDEFINED: 0 < cell.defined < cell.splits,
        DISTURBED: cell.disturbed,
        UNTESTED: getattr(cell, "untested", False),
    }
    return text + "".join(mark for (mark, _), raised in flags.items() if raised)


def empty_cell_text(status: str) -> str:
    """What stands for a run that has no value."""
    return "incomplete" if status == Status.INCOMPLETE else STOPPED.get(status, ABSENT)


def legend(texts: list[str]) -> list[str]:
    """The meaning of each mark that these cells use."""
    used = set("".join(texts))
    return [
        f"{mark} {meaning}."
        for mark, meaning in (*MARKS.values(), PARTLY_UNDEFINED, DISTURBED, UNTESTED)
        if mark in used
    ]


def printable(text: str) -> str:
    """One line with no control characters, which a terminal or a table would act on."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else " " for letter in text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[str], most: int = 6) -> str:
    names = list(items)
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
