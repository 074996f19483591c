"""Reads and writes Hydra's overrides, adding the quotes that its grammar wants around text."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from typing import Any

import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException

from ordbench.errors import InputError

SWEEP_FUNCTION = re.compile(r"(glob|range|choice|sort|shuffle|interval|tag|int|float|str|bool)\(")


def add_quotes(argument: str) -> str:
    """The override as the user meant it, though it holds accents, brackets or a path's commas."""
    key, equals, value = argument.partition("=")
    if key.endswith((".path", ".uri")) and os.path.exists(os.path.expanduser(value)):  # noqa: PTH110, PTH111
        return f"{key}={format_value(value)}"
    if _parse(argument):
        return argument
    if key.endswith(".uri") and "://" in value:
        return f"{key}={_quoted(value)}"
    if value.startswith("{") and (mapping := _as_yaml(value)):
        # Hydra's grammar has no quotes for a key, and OmegaConf can read them from YAML.
        text = QuotedString(json.dumps(mapping), Quote.single).with_quotes()
        return f"{key}={QuotedString(f'${{oc.create:{text}}}', Quote.double).with_quotes()}"
    if equals and not SWEEP_FUNCTION.match(value) and not value.startswith(("'", '"', "{")):
        listed = value.startswith("[") and value.endswith("]")
        items = (value[1:-1] if listed else value).split(",")
        value = ",".join(item if _parse(f"k={item}") else _quoted(item.strip()) for item in items)
        mended = f"{key}=[{value}]" if listed else f"{key}={value}"
        if _parse(mended):
            return mended
    raise InputError(
        f"Cannot read '{argument}'. Write key=value, key=[a,b] for a list, "
        """or "key='any text'" with both pairs of quotes."""
    )


def format_value(value: Any) -> str:
    """The text that Hydra reads back as this value."""
    if value is None:
        return "null"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list | tuple):
        return f"[{','.join(map(format_value, value))}]"
    if isinstance(value, Mapping):
        text = "{" + ",".join(f"{key}:{format_value(item)}" for key, item in value.items()) + "}"
        return text if _parse(f"k={text}") else json.dumps(value, ensure_ascii=False)
    if not isinstance(value, str):
        return str(value)
    plain = re.fullmatch(r"[A-Za-z_/.][\w/.:-]*", value, re.ASCII) and _parse(f"k={value}")
    return value if plain and plain.value() == value else _quoted(value)


def _as_yaml(mapping: str) -> Any:
    spaced = re.sub(r"""("[^"]*"|'[^']*')|:""", lambda found: found[1] or ": ", mapping)
    try:
        return yaml.safe_load(spaced)
    except yaml.YAMLError:
        return None


def _quoted(text: str) -> str:
    return QuotedString(text.replace("${", r"\${"), Quote.single).with_quotes()


def _parse(override: str) -> Override | None:
    try:
        return OverridesParser.create().parse_override(override)
    except HydraException:
        return None
