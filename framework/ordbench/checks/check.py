"""A named check, and how it fails."""

import inspect
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ordbench.errors import InputError


class CheckFailed(AssertionError):
    """The plugin ran, and did the wrong thing."""


@dataclass(frozen=True)
class Check:
    """Call it: it raises if `subject` does not conform."""

    label: str
    function: Callable[[Any], None]
    subject: Any

    def __call__(self) -> None:
        # Awkward inputs are meant to provoke warnings, and pytest may be set to fail on them.
        with warnings.catch_warnings(action="ignore"):
            self.function(self.subject)

    def __str__(self) -> str:
        return f"{self.label}: {self.function.__name__.replace('_', ' ')}"


def expect(condition: Any, otherwise: str) -> None:
    if not condition:
        raise CheckFailed(otherwise)


def require_keys(name: str, function: Callable[..., Any], /, *arguments: Any, **keys: Any) -> None:
    try:
        inspect.signature(function).bind(*arguments, **keys)
    except TypeError as error:
        raise InputError(f"{name}: {error}") from error
