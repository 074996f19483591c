"""Exhaustive searches: the user's grid, and the OCVM paper's two steps."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from ordbench import Choice, Evaluate, InputError, LogRange, Params, SearchSpace

Grid = Mapping[str, Sequence[Any]]

GRID_POINTS = 5
MOST_POINTS = 100_000
# log10 C and log10 beta run over [-3, 3], and the paper's beta is 1 / (2 gamma).
PAPER_RANGES = {"C": LogRange(1e-3, 1e3), "gamma": LogRange(0.5e-3, 0.5e3)}
COARSE_POINTS = 7
FINE_STEPS = np.linspace(-0.8, 0.8, 9)


def best_of(grid: Grid, evaluate: Evaluate) -> Params | None:
    """The best point, the first of any that tie; None if no point has a loss."""
    axes = [_ascending(values) for values in grid.values()]
    candidates = [dict(zip(grid, point, strict=True)) for point in itertools.product(*axes)]
    losses = evaluate(candidates)
    return None if np.isnan(losses).all() else candidates[int(np.nanargmin(losses))]


def grid_space(space: SearchSpace, grid: Grid | None = None) -> SearchSpace:
    if not isinstance(grid or {}, Mapping):
        raise InputError("tuning.grid maps parameters to lists: tuning.grid.C=[1,10]")
    for name, values in (grid or {}).items():
        if isinstance(values, str) or not hasattr(values, "__len__") or len(values) == 0:
            raise InputError(f"tuning.grid.{name} is a list such as [1,10], not {values!r}")
    if grid:
        # The search space's order is the one that the solver's path is fastest in.
        names = [name for name in dict.fromkeys([*space, *grid]) if name in grid]
        space = {n: Choice(grid[n], space[n].unless if n in space else {}) for n in names}
    if math.prod(len(axis.spread(GRID_POINTS)) for axis in space.values()) > MOST_POINTS:
        raise InputError(f"the grid has more than {MOST_POINTS:,} points: use tuning=auto")
    return space


def search_grid(
    space: SearchSpace, evaluate: Evaluate, seed: int, grid: Grid | None = None
) -> Params | None:
    return best_of({name: axis.spread(GRID_POINTS) for name, axis in space.items()}, evaluate)


def paper_space(space: SearchSpace) -> SearchSpace:
    """C and gamma. A solver that lacks either has the first of its other parameters instead."""
    names = sorted(space, key=lambda name: name not in PAPER_RANGES)[:2]
    return {
        name: replace(PAPER_RANGES[name], unless=axis.unless)
        if isinstance(axis, LogRange) and name in PAPER_RANGES
        else axis
        for name, axis in space.items()
        if name in names
    }


def search_paper(space: SearchSpace, evaluate: Evaluate, seed: int) -> Params | None:
    """7 x 7 points, then 9 x 9 around the best at a fifth of the step."""
    best = best_of({name: axis.spread(COARSE_POINTS) for name, axis in space.items()}, evaluate)
    if best is None:
        return None
    fine = {name: [best[name]] for name in space}
    for name, axis in space.items():
        if not isinstance(axis, Choice):
            positions = axis.position(best[name]) + FINE_STEPS / (COARSE_POINTS - 1)
            fine[name] = [axis.at(position) for position in positions]
    return best_of(fine, evaluate)


def _ascending(values: Sequence[Any]) -> list[Any]:
    """Numbers in the order that lets a path start each fit from the one before."""
    return sorted(values) if all(isinstance(value, Real) for value in values) else list(values)
