"""The axes of a search space. Importing this module loads no numerical library."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from ordbench.errors import InputError

Params = dict[str, Any]

# How far a LogRange with no limits of its own may widen, as a factor on each side.
DEFAULT_WIDENING = 1000.0


@dataclass(frozen=True)
class LinearRange:
    """A number searched evenly from `low` to `high`, which may be zero or below."""

    low: float
    high: float
    limits: tuple[float, float] | None = None
    integer: bool = False
    per_feature: bool = False
    unless: Mapping[str, Sequence[Any]] = field(default_factory=dict)

    def at(self, position: float) -> float:
        """The value at a position, where `low` is at 0 and `high` at 1, within the limits."""
        floor, ceiling = self._limits()
        low, high = self._to_scale(self.low), self._to_scale(self.high)
        value = min(max(self._from_scale(low + position * (high - low)), floor), ceiling)
        # Rounded, so that equal points are equal and read well.
        return round(value) if self.integer else self._rounded(value)

    def position(self, value: float) -> float:
        """The inverse of `at`."""
        low, high = self._to_scale(self.low), self._to_scale(self.high)
        return (self._to_scale(value) - low) / (high - low) if high > low else 0.0

    def spread(self, count: int) -> list[Any]:
        """Up to `count` values from end to end."""
        return list(dict.fromkeys(self.at(step / max(count - 1, 1)) for step in range(count)))

    def _absolute(self, n_features: float) -> Self:
        unit = n_features if self.per_feature else 1
        floor, ceiling = (end / unit for end in self._limits())
        floor = max(floor, 1) if self.integer and floor > 0 else floor
        low, high = (max(end / unit, floor) for end in (self.low, self.high))
        return replace(self, low=low, high=high, limits=(floor, ceiling), per_feature=False)

    def _limits(self) -> tuple[float, float]:
        return self.limits or (self.low, self.high)

    def _rounded(self, value: float) -> float:
        digits = 4 - math.floor(math.log10(self.high - self.low or 1))
        return min(max(round(float(value), digits), self._limits()[0]), self._limits()[1])

    _to_scale = _from_scale = staticmethod(lambda value: value)


@dataclass(frozen=True)
class LogRange(LinearRange):
    """A positive number, searched on a log scale from `low` to `high`."""

    def _limits(self) -> tuple[float, float]:
        return self.limits or (self.low / DEFAULT_WIDENING, self.high * DEFAULT_WIDENING)

    def _rounded(self, value: float) -> float:
        return float(f"{value:.4g}")

    _to_scale = staticmethod(lambda value: math.log10(value))
    _from_scale = staticmethod(lambda value: 10.0**value)


@dataclass(frozen=True)
class Choice:
    """A parameter that takes one of a few values."""

    values: Sequence[Any]
    unless: Mapping[str, Sequence[Any]] = field(default_factory=dict)

    def spread(self, count: int) -> list[Any]:
        """All the values, whatever `count` is."""
        return list(self.values)


Axis = LinearRange | Choice
SearchSpace = Mapping[str, Axis]


def require_valid(space: SearchSpace) -> None:
    for name, axis in space.items():
        if not isinstance(axis, Axis):
            raise InputError(
                f"search {name} with a LinearRange, a LogRange or a Choice, not {axis!r}"
            )
        if not all(isinstance(idle, list | tuple | set) for idle in axis.unless.values()):
            raise InputError(f"`unless` for {name} gives each other parameter a list of values")
        if isinstance(axis, Choice):
            if isinstance(axis.values, str) or len(axis.values) == 0:
                raise InputError(f"the Choice for {name} needs a list of values")
            continue
        floor, ceiling = axis.limits or (axis.low, axis.high)
        bottom = 0 if isinstance(axis, LogRange) else -math.inf
        if not (bottom < floor <= axis.low < axis.high <= ceiling < math.inf):
            raise InputError(
                f"the {type(axis).__name__} for {name} needs {bottom} < low < high, "
                "within finite limits"
            )


def is_active(axis: Axis, values: Mapping[str, Any]) -> bool:
    return not any(name in values and values[name] in idle for name, idle in axis.unless.items())


def free_axes(space: SearchSpace, fixed: Mapping[str, Any], values: Params) -> SearchSpace:
    """What is left to tune, given what the user has fixed and the estimator's values."""
    settled = {name: value for name, value in values.items() if name in fixed or name not in space}
    return {n: axis for n, axis in space.items() if n not in fixed and is_active(axis, settled)}


def active_params(space: SearchSpace, params: Params) -> Params:
    """A candidate without the parameters that its own other values leave without effect."""
    kept = {
        n: value for n, value in params.items() if n not in space or is_active(space[n], params)
    }
    idle = params.keys() - kept.keys()
    # What depends on an idle parameter is idle too.
    orphans = [n for n in kept if n in space and idle & space[n].unless.keys()]
    return {name: value for name, value in kept.items() if name not in orphans}


def absolute(space: SearchSpace, n_features: float) -> SearchSpace:
    """The space with every range in the parameter's own units, and with limits."""
    return {
        name: axis if isinstance(axis, Choice) else axis._absolute(n_features)
        for name, axis in space.items()
    }
