"""Reads a column as dates. Day and month are told apart by the cells or by the user, or not."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ordbench_plugins.datasets.options import DATE_ORDERS
from ordbench_plugins.datasets.tables.spelling import MISSING, MISSING_NUMBER, is_word, tidy
from ordbench_plugins.datasets.tables.table import (
    Cells,
    Table,
    as_flags,
    as_floats,
    distinct,
    is_text,
    sample_of,
)

# About 400 years. Larger numbers are 20240131 or seconds, and not days since 1970.
MOST_DAYS = 150_000

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NAME = rf"(?P<name>{'|'.join(_MONTHS)})(uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
_DAY, _YEAR = r"(?P<day>\d\d?)(st|nd|rd|th)?", r"(?P<year>\d{4}|\d\d)"
_FULL_YEAR, _MONTH, _GAP = r"(?P<year>[12]\d{3})", r"(?P<month>0?[1-9]|1[0-2])", r"[-/., ]"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_SURE_FORMS = [
    re.compile(_WEEKDAY + form)
    for form in (
        rf"{_FULL_YEAR}[-/.] ?{_MONTH}[-/.] ?{_DAY}\.?",
        rf"{_DAY}( of)?{_GAP}*{_NAME}{_GAP}*{_YEAR}",
        rf"{_NAME}{_GAP}*{_DAY}{_GAP}+{_YEAR}",
        rf"{_FULL_YEAR}{_GAP}*{_NAME}({_GAP}*{_DAY})?",
        rf"{_NAME}{_GAP}*{_FULL_YEAR}",
        rf"{_FULL_YEAR}[-/m]{_MONTH}",
        rf"{_MONTH}[-/]{_FULL_YEAR}",
        rf"{_FULL_YEAR}[-/ ]?q(?P<quarter>[1-4])",
        rf"q(?P<quarter>[1-4])[-/ ]?{_FULL_YEAR}",
        rf"{_FULL_YEAR}-?w(?P<week>\d\d?)",
    )
]
# Three numbers in an order to be settled. With points and a short year, 1.2.10 is a version.
_UNSURE = (
    rf"{_WEEKDAY}(?P<numbers>\d\d?[-/]\d\d?[-/](?:\d{{4}}|\d\d)"
    r"|\d\d?\. ?\d\d?\. ?\d{4}|\d\d\.\d\d\.\d\d)"
)
_MOMENT = (
    r"^(?P<date>.*?)(?:(?:t|[ ,:_]+(?:at |- )?)(?P<hour>[01]?\d|2[0-4]):(?P<minute>[0-5]\d)"
    r"(?::(?P<second>[0-6]\d(?:\.\d+)?))? ?(?:(?P<half>[ap])\.?m\.?)? ?(?:z|utc|gmt)? ?"
    r"(?:(?P<sign>[+-])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?)?$"
)
_AMBIGUOUS = (
    "may have its day, month and year in more than one order; "
    "say which with dataset.dates=dmy, dataset.dates=mdy or dataset.dates=ymd"
)


@dataclass(frozen=True)
class Dates:
    """A column of dates. `order` is that of a date such as 01/02/2024, if it is known."""

    order: str | None = None

    @property
    def reading_note(self) -> str:
        return f", read as {DATE_ORDERS[self.order]}" if self.order else ""

    def read(self, table: Table, name: str) -> np.ndarray:
        """The column as days since 1970, with NaN for missing cells."""
        cells = table.columns[name]
        if table.typed and pa.types.is_floating(cells.type):
            days = as_floats(cells)
            table.refuse(name, np.abs(days) > MOST_DAYS, "is not a date")
            return days
        return (self.moments(table, name) - np.datetime64(0, "us")) / np.timedelta64(1, "D")

    def moments(self, table: Table, name: str) -> np.ndarray:
        """The column as datetime64, in UTC where a cell has a zone."""
        cells = table.columns[name]
        if pa.types.is_timestamp(cells.type):
            return cells.to_numpy().astype("datetime64[us]")
        texts, codes = distinct(cells)
        texts = pc.utf8_trim_whitespace(texts)
        missing = pc.is_in(pc.utf8_lower(texts), pa.array(MISSING | MISSING_NUMBER))
        with suppress(pa.ArrowInvalid):
            iso = pc.if_else(missing, None, texts).cast(pa.timestamp("us"))
            return iso.to_numpy(zero_copy_only=False)[codes]

        order = table.dates or self.order
        parts = pc.extract_regex(pc.utf8_lower(pc.utf8_normalize(texts, "NFKC")), _MOMENT)
        spelled, places = distinct(pa.chunked_array([pc.struct_field(parts, "date")]))
        dates = [tidy(text) for text in spelled.to_pylist()]
        days = np.array([_day(text, order) for text in dates], dtype="datetime64[us]")[places]
        unread = (np.isnat(days) & ~as_flags(missing))[codes]
        if unread.any():
            text = dates[places[codes[unread.argmax()]]]
            table.refuse(name, unread, _problem(text, order))
        return (days + _clock(parts))[codes]


def _problem(text: str, order: str | None) -> str:
    if not any(_day(text, other) for other in DATE_ORDERS):
        return "is not a date such as 2024-01-31, 31/01/2024 or Jan 31, 2024 14:30"
    if order is None:
        return _AMBIGUOUS
    return f"is not a date in the column's order, {DATE_ORDERS[order]}; see dataset.dates"


def _day(text: str, order: str | None) -> date | None:
    parts: dict[str, str | None] = {}
    if unsure := re.fullmatch(_UNSURE, text):
        numbers = re.findall(r"\d+", unsure["numbers"])
        if order or int(numbers[0]) == int(numbers[1]):
            parts = dict(zip(DATE_ORDERS[order or "dmy"].split("/"), numbers, strict=True))
    elif sure := next(filter(None, (form.fullmatch(text) for form in _SURE_FORMS)), None):
        parts = sure.groupdict()
    if len(parts.get("year") or "") < 2:
        return None
    name = parts.pop("name", None)
    found = {key: int(value) for key, value in parts.items() if value}
    year = found["year"]
    if year < 100:
        year += 1900 if year >= 69 else 2000
    month = _MONTHS.index(name) + 1 if name else found.get("month", 3 * found.get("quarter", 1) - 2)
    with suppress(ValueError):
        if "week" in found:
            return date.fromisocalendar(year, found["week"], 1)
        return date(year, month, found.get("day", 1))
    return None


def _clock(parts: pa.StructArray) -> np.ndarray:
    """The time since midnight in UTC."""

    def field(key: str) -> pa.Array:
        return pc.struct_field(parts, key).fill_null("")

    def number(key: str) -> np.ndarray:
        return as_floats(pc.if_else(pc.equal(field(key), ""), "0", field(key)))

    def holds(key: str, text: str) -> np.ndarray:
        return as_flags(pc.equal(field(key), text))

    hours = np.where(holds("half", ""), number("hour"), number("hour") % 12)
    hours += 12 * holds("half", "p")
    zone = (60 * number("zone_hour") + number("zone_minute")) * np.where(holds("sign", "-"), -1, 1)
    seconds = 60 * (60 * hours + number("minute") - zone) + number("second")
    return np.rint(1e6 * seconds).astype("timedelta64[us]")


def holds_dates(cells: Cells) -> bool:
    if not is_text(cells):
        return bool(pa.types.is_timestamp(cells.type))
    words = [tidy(cell[:60]).lower() for cell in sample_of(cells)[:30] if is_word(cell)]
    moments = filter(None, (re.match(_MOMENT, word) for word in words))
    count = sum(any(_day(moment["date"], order) for order in DATE_ORDERS) for moment in moments)
    return len(words) > 1 and count > len(words) / 2


def find_dates(table: Table, name: str) -> Dates:
    """Takes the order that the user gave, or the only one in which every cell is a date."""
    cells = table.columns[name]
    if table.dates or not is_text(cells):
        return Dates(table.dates)
    found = pc.extract_regex(cells, rf"(?i)^\s*{_UNSURE}")
    texts = pc.unique(pc.struct_field(found, "numbers")).drop_null().to_pylist()
    days = {order: [day for text in texts if (day := _day(text, order))] for order in DATE_ORDERS}
    first, second = sorted(("dmy", "mdy"), key=lambda order: -len(days[order]))
    if len(days["ymd"]) > len(days[first]):
        return Dates("ymd")
    if len(days[first]) == len(days[second]):
        return Dates()
    # 24-01-31 could be a day in 2031, but the column would then span more years.
    if len(days["ymd"]) == len(days[first]) and _span(days["ymd"]) <= _span(days[first]):
        return Dates()
    return Dates(first)


def _span(days: list[date]) -> int:
    return (max(days) - min(days)).days
