"""The config keys that belong to no plugin, with their defaults and checks."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any

from ordbench.errors import InputError

Config = dict[str, Any]

DEFAULT_EXPERIMENT = "ordbench"
REQUIRED = inspect.Parameter.empty
# The groups whose options are plugins: the registry's catalog, and the key that names an option.
GROUPS = {
    "solver": ("solvers", "name"),
    "dataset": ("datasets", "name"),
    "protocol": ("splitters", "kind"),
    "tuning": ("tuners", "method"),
}

Check = tuple[str, Callable[[Any], bool]]


def _number(wanted: str, kind: type, above: int = 0) -> Check:
    return wanted, lambda v: isinstance(v, kind) and not isinstance(v, bool) and v > above  # type: ignore[operator]


SWITCH: Check = "true or false", lambda value: isinstance(value, bool)
NAME: Check = "a name", lambda value: value != "" and not isinstance(value, list | dict)
COUNT = _number("a whole number above 0", Integral)
SEVERAL = _number("a whole number, at least 2", Integral, 1)


def _key(key: str, default: Any, check: Check) -> Any:
    return field(default=default, metadata={"key": key, "check": check})


@dataclass(frozen=True)
class General:
    seed: int = _key("seed", 0, _number("a whole number, at least 0", Integral, -1))
    fresh: bool = _key("fresh", False, SWITCH)
    grouped: bool = _key("protocol.grouped", True, SWITCH)
    standardize: bool = _key("protocol.standardize", True, SWITCH)
    timeout: float | None = _key(
        "protocol.timeout", None, _number("a number of seconds above 0", Real)
    )
    memory: float | None = _key("protocol.memory", None, _number("a number of GB above 0", Real))
    metric: str | None = _key("tuning.metric", None, NAME)
    folds: int = _key("tuning.folds", 5, SEVERAL)
    rows: int | None = _key("tuning.rows", None, SEVERAL)
    uri: str | None = _key("tracking.uri", None, NAME)
    experiment: str = _key("tracking.experiment", DEFAULT_EXPERIMENT, NAME)
    save_model: bool = _key("tracking.save_model", False, SWITCH)
    workers: int | None = _key("execution.workers", None, COUNT)
    threads: int = _key("execution.threads", 1, COUNT)

    def __post_init__(self) -> None:
        for own in fields(self):
            value, (wanted, holds) = getattr(self, own.name), own.metadata["check"]
            if own.default is not None if value is None else not holds(value):
                raise InputError(f"{own.metadata['key']} is {wanted}, not {value!r}")
        object.__setattr__(self, "experiment", str(self.experiment))

    def by_key(self) -> Config:
        return {key: getattr(self, name) for key, name in GENERAL_KEYS.items()}


GENERAL_KEYS = {own.metadata["key"]: own.name for own in fields(General)}


def nested(flat: Mapping[str, Any]) -> Config:
    config: Config = {}
    for key, value in flat.items():
        group, _, name = key.partition(".")
        config[group] = {**config.get(group, {}), name: value} if name else value
    return config


def default_config() -> Config:
    return nested(General().by_key())


def keys_of(function: Callable[..., Any], after: int = 0) -> Config:
    """A plugin's keys with their defaults: its function's parameters after the first few."""
    parameters = list(inspect.signature(function).parameters.values())[after:]
    return {
        p.name: p.default for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)
    }


def loader_keys(spec: Any) -> Config:
    """`y` is how the reader of tables gets the targets of an array, and is no key."""
    return {k: v for k, v in keys_of(spec.load).items() if not (spec.reads_tables and k == "y")}


def source_keys(spec: Any) -> list[str]:
    """The keys of a data set that say what is read, as against what is made of it."""
    keys = keys_of(spec.load).items()
    return [*spec.source] or [
        k for k, default in keys if default is REQUIRED or k in ("path", "id")
    ]
