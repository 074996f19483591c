"""Reads `dataset.costs`: the cost of predicting each class when each is true."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from math import inf
from numbers import Real
from typing import Any

import numpy as np

from ordbench import Dataset, InputError
from ordbench_plugins.datasets.options import YAML_TRUTHS, is_single
from ordbench_plugins.datasets.tables.spelling import fold, listed

COST_METRIC = "cost"


def with_costs(dataset: Dataset, costs: Any) -> Dataset:
    """The dataset with `costs`, as rows of true classes or as {true: {predicted: cost}}."""
    if costs is None:
        return dataset
    classes = dataset.classes
    if classes is None:
        raise InputError(
            f"dataset.costs needs classes, but {dataset.target!r} is continuous; "
            "set dataset.bins or dataset.order"
        )
    if hasattr(costs, "columns"):
        costs = costs.to_dict("index")
    matrix = np.zeros((len(classes), len(classes)))
    for true, row in enumerate(_by_rank(costs, classes, "a row for each true class")):
        what = f"a cost for each prediction when {classes[true]!r} is true"
        for predicted, cost in enumerate(_by_rank({} if row is None else row, classes, what)):
            if cost is not None or predicted != true:
                matrix[true, predicted] = _checked(cost, classes[true], classes[predicted])
    if not np.ptp(matrix, axis=1).any():
        raise InputError("dataset.costs makes every prediction cost the same")
    true, predicted = divmod(int(matrix.argmax()), len(classes))
    note = (
        f"the dearest error, at {matrix.max():g}, is to predict {classes[predicted]!r} "
        f"when {classes[true]!r} is true"
    )
    return replace(dataset, costs=matrix, metric=COST_METRIC, notes=[*dataset.notes, note])


def _checked(cost: Any, true: Any, predicted: Any) -> float:
    if isinstance(cost, bool) or not isinstance(cost, Real) or not 0 <= float(cost) < inf:
        raise InputError(
            f"dataset.costs needs a number, 0 or more, for predicting {predicted!r} "
            f"when {true!r} is true; it has {'none' if cost is None else repr(cost)}"
        )
    return float(cost)


def _by_rank(given: Any, classes: Sequence[Any], what: str) -> list[Any]:
    """The entries of a list or of a mapping by label, with None where a class has none."""
    if isinstance(given, Mapping):
        entries = {_rank(label, classes): entry for label, entry in given.items()}
        if len(entries) < len(given):
            raise InputError(f"dataset.costs names a class twice among {listed(list(given))}")
        return [entries.get(rank) for rank in range(len(classes))]
    if is_single(given) or len(given) != len(classes):
        raise InputError(
            f"dataset.costs needs {what}, in the order {listed(classes)} or by label, "
            f"not {repr(given)[:80]}"
        )
    return list(given)


def _rank(label: Any, classes: Sequence[Any]) -> int:
    spellings = YAML_TRUTHS[label] if isinstance(label, bool) else [str(label)]
    for key in (str, _loosely):
        known = [key(str(other)) for other in classes]
        for spelling in map(key, spellings):
            if spelling in known:
                return known.index(spelling)
    raise InputError(f"dataset.costs names {label!r}, which is not among {listed(classes)}")


def _loosely(label: str) -> object:
    with suppress(ValueError):
        return float(label)
    return fold(label)
