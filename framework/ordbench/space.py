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
    """A number that is searched evenly, in a range that may include zero.

    Parameters
    ----------
    low, high : float
        The ends. Where scores are alike, the default search leans to the middle and below.
    limits : (float, float), optional
        How far a search may widen the range when the best value is on an edge: by default
        not at all.
    integer : bool, default=False
        Whether to round the values.
    per_feature : bool, default=False
        Whether to divide all these values by the number of features, as suits `gamma`.
    unless : dict of str to list, optional
        Values of other parameters, fixed or tuned, under which this one has no effect. It
        is then neither set nor reported.

    Examples
    --------
    >>> LinearRange(0, 1).spread(3)
    [0.0, 0.5, 1.0]
    """

    low: float
    high: float
    limits: tuple[float, float] | None = None
    integer: bool = False
    per_feature: bool = False
    unless: Mapping[str, Sequence[Any]] = field(default_factory=dict)

    def at(self, position: float) -> float:
        """Give the value at a position.

        Parameters
        ----------
        position : float
            `low` is at 0, and `high` at 1.

        Returns
        -------
        float or int
            The value, rounded and within the limits.
        """
        floor, ceiling = self._limits()
        low, high = self._to_scale(self.low), self._to_scale(self.high)
        value = min(max(self._from_scale(low + position * (high - low)), floor), ceiling)
        # Rounded, so that equal points are equal and read well.
        return round(value) if self.integer else self._rounded(value)

    def position(self, value: float) -> float:
        """Give the position of a value.

        Parameters
        ----------
        value : float
            A value of the parameter.

        Returns
        -------
        float
            The inverse of `at`.
        """
        low, high = self._to_scale(self.low), self._to_scale(self.high)
        return (self._to_scale(value) - low) / (high - low) if high > low else 0.0

    def spread(self, count: int) -> list[Any]:
        """Give values from end to end.

        Parameters
        ----------
        count : int
            The most values.

        Returns
        -------
        list
            Different values, in ascending order.
        """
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
    """A positive number that is searched on a log scale.

    Parameters
    ----------
    low, high : float
        The ends. Where scores are alike, the default search leans to the middle and below.
    limits : (float, float), optional
        How far a search may widen the range when the best value is on an edge: by default
        1000 times each way.
    integer : bool, default=False
        Whether to round the values.
    per_feature : bool, default=False
        Whether to divide all these values by the number of features, as suits `gamma`.
    unless : dict of str to list, optional
        Values of other parameters, fixed or tuned, under which this one has no effect. It
        is then neither set nor reported.

    Examples
    --------
    >>> LogRange(0.1, 10, unless={"kernel": ["linear"]}).spread(3)
    [0.1, 1.0, 10.0]
    """

    def _limits(self) -> tuple[float, float]:
        return self.limits or (self.low / DEFAULT_WIDENING, self.high * DEFAULT_WIDENING)

    def _rounded(self, value: float) -> float:
        return float(f"{value:.4g}")

    _to_scale = staticmethod(lambda value: math.log10(value))
    _from_scale = staticmethod(lambda value: 10.0**value)


@dataclass(frozen=True)
class Choice:
    """A parameter that takes one of a few values.

    Parameters
    ----------
    values : sequence
        The values.
    unless : dict of str to list, optional
        Values of other parameters, fixed or tuned, under which this one has no effect. It
        is then neither set nor reported.

    Examples
    --------
    >>> Choice(["rbf", "linear"]).spread(5)
    ['rbf', 'linear']
    """

    values: Sequence[Any]
    unless: Mapping[str, Sequence[Any]] = field(default_factory=dict)

    def spread(self, count: int) -> list[Any]:
        """Give all the values.

        Parameters
        ----------
        count : int
            It has no effect, and is there so that all axes are alike.

        Returns
        -------
        list
            The values.
        """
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
