"""Hands a tuner what is left to search, and a function that scores candidates."""

import sys
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np

from ordbench.errors import InputError
from ordbench.protocol.estimators import estimator_for_split, require_parameters
from ordbench.protocol.recipe import Recipe
from ordbench.protocol.splits import RowPair
from ordbench.protocol.validation import Lanes, Validation
from ordbench.space import Params, SearchSpace, absolute, active_params, free_axes, require_valid
from ordbench.specs import Dataset, Folding, Need, SolverSpec, TunerSpec

# For tuners that sample. Below this many rows a fit costs next to nothing.
MIN_SAMPLE_ROWS = 300
# Predicting is cheap, and a quieter loss needs fewer fits.
MAX_SPARE_ROWS = 2500


@dataclass(frozen=True)
class Tuned:
    params: Params = field(default_factory=dict)
    edges: list[str] = field(default_factory=list)
    fits: int = 0
    dropped: list[str] = field(default_factory=list)


def searched(
    solver: SolverSpec,
    fixed: Mapping[str, Any],
    defaults: Params,
    tuner: TunerSpec,
    keys: Mapping[str, Any],
) -> SearchSpace:
    if tuner.search is None:
        return {}
    require_valid(solver.search_space)
    space = free_axes(solver.search_space, fixed, {**defaults, **fixed})
    return tuner.space(space, **keys) if tuner.space else space


def tuned_space(recipe: Recipe, dataset: Dataset) -> SearchSpace:
    """What tuning will search. Raises InputError, before any fit, if it cannot."""
    spec, tuner = recipe.solver, recipe.tuning.spec
    estimator = estimator_for_split(spec, recipe.params, dataset, 0)
    space = searched(spec, recipe.params, estimator.get_params(), tuner, recipe.tuning.keys)
    for name in space.keys() & recipe.params.keys():
        raise InputError(f"solver.{name} is set, and tuning={tuner.name} searches it too: keep one")
    require_parameters(
        spec, estimator, [*space, *(n for axis in space.values() for n in axis.unless)]
    )
    metric = recipe.metrics[0]
    if space and Need.PROBABILITIES in metric.needs and not hasattr(estimator, "predict_proba"):
        raise InputError(
            f"tuning.metric={metric.name} needs probabilities, and {spec.name} gives none"
        )
    return space


def inner_folds(recipe: Recipe, dataset: Dataset, rows: np.ndarray, seed: int) -> list[RowPair]:
    tuning, size = recipe.tuning, dataset.tune_size or len(rows)
    if tuning.spec.samples:
        size = min(max(size, MIN_SAMPLE_ROWS), recipe.solver.max_tune_size)
    spare = MAX_SPARE_ROWS * tuning.spec.samples
    return recipe.splitting.folds(
        dataset, Folding(rows, tuning.folds, seed, tuning.rows or size, spare)
    )


def tune(
    recipe: Recipe,
    dataset: Dataset,
    estimator: Any,
    rows: np.ndarray,
    seed: int,
    width: float,
    lanes: Lanes | None,
) -> Tuned:
    space, search = absolute(tuned_space(recipe, dataset), width), recipe.tuning.spec.search
    if not space or search is None:
        return Tuned()
    folds = inner_folds(recipe, dataset, rows, seed)
    validation = Validation(recipe, dataset, estimator, folds, space)
    # Poor candidates are expected to warn. The final fit's warnings are kept.
    with warnings.catch_warnings(action="ignore"), validation.spread(lanes):
        best = search(space, validation, seed, **recipe.tuning.keys)
    if best is None or validation.raised(best):
        if not validation.failures:
            raise InputError(
                f"tuning.metric={recipe.metrics[0].name} is undefined at every candidate"
            )
        params, error = next(iter(validation.failures.items()))
        cause, _, lines = error.partition("\n")
        print(lines, file=sys.stderr)
        raise RuntimeError(f"no candidate could be tuned; at {params} it raised {cause}")
    best = active_params(space, best)
    edges = [name for name in best if _on_edge(name, best[name], validation.tried)]
    if carry_over := recipe.solver.carry_over:
        sampled = len(np.unique(np.concatenate([fit for fit, _ in folds])))
        best = carry_over(best, sampled, len(rows)) if sampled < len(rows) else best
    dropped = [f"{key}: {error.splitlines()[0]}" for key, error in validation.failures.items()]
    return Tuned(best, edges, len(validation.tried), dropped)


def _on_edge(name: str, value: Any, tried: list[Params]) -> bool:
    numbers = {params[name] for params in tried if isinstance(params.get(name), Real)}
    return len(numbers) > 2 and value in (min(numbers), max(numbers))
