"""Checks on the values of `dataset.<key>`, which arrive untyped from the command line."""

from collections.abc import Collection, Iterable, Mapping
from math import isfinite
from numbers import Integral, Real
from typing import Any

from ordbench import InputError

SEPARATORS = {"tab": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}
DECIMAL_MARKS = {"point": ".", "comma": ","}
DATE_ORDERS = {"dmy": "day/month/year", "mdy": "month/day/year", "ymd": "year/month/day"}
# The cells that a bare word in a YAML file may have meant, once it has become False or True.
YAML_TRUTHS = {False: ("false", "no", "off", "0"), True: ("true", "yes", "on", "1")}


def check_count(key: str, value: object, least: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"dataset.{key} must be a whole number, at least {least}, not {value!r}")


def check_noise(value: object) -> None:
    if not isinstance(value, Real) or not isfinite(value) or value < 0:
        raise InputError(f"dataset.noise must be a standard deviation, 0 or more, not {value!r}")


def check_choice(key: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"dataset.{key} must be one of {', '.join(choices)}, not {value!r}")


def is_single(value: object) -> bool:
    return isinstance(value, str) or not isinstance(value, Iterable)


def check_single(key: str, value: object, what: str) -> None:
    if not isinstance(value, str | Integral | None) or isinstance(value, bool):
        raise InputError(f"dataset.{key} takes {what}, not {value!r}")


def as_list(key: str, value: Any) -> list[Any]:
    """A key that takes several values may be given a list, one value, or 'a,b,c'."""
    if value is None:
        return []
    if isinstance(value, str):
        return [item.strip() for item in value.split(",")]
    items = [value] if is_single(value) else list(value)
    if isinstance(value, Mapping) or not all(map(is_single, items)):
        raise InputError(f"dataset.{key} takes a plain list such as [a,b], not {value!r}")
    if any(item is None for item in items):
        raise InputError(f"dataset.{key} holds a null; if that is a word in the data, quote it")
    return [item.item() if hasattr(item, "item") else item for item in items]


def look_up(key: str, value: str | None, marks: Mapping[str, str]) -> str | None:
    """A punctuation mark, given as itself or by its name, which needs no quoting in a shell."""
    if value is None or (isinstance(value, str) and value in marks.values()):
        return value
    check_choice(key, value, marks)
    return marks[value]
