"""From the user's terms, labels and column names, to the ranks and places that a solver sees."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ordbench.errors import InputError, unknown
from ordbench.protocol.preprocessing import Preprocessor, loosely
from ordbench.space import Params
from ordbench.specs import Dataset


def speaks_of_data(key: str, value: Any) -> bool:
    name = key.rpartition("__")[2]
    return name.startswith(("class", "monoton")) and isinstance(value, Mapping | list | tuple)


def translated(
    params: Params, dataset: Dataset, preprocessor: Preprocessor, ranks: np.ndarray
) -> Params:
    """Those of the parameters that speak of labels or columns, for a fit to these ranks."""
    found: Params = {}
    for key, value in params.items():
        name = key.rpartition("__")[2]
        if name == "class_weight" and isinstance(value, Mapping):
            weights = {_rank(key, label, dataset): weight for label, weight in value.items()}
            found[key] = {rank: weights.get(rank, 1) for rank in np.unique(ranks).tolist()}
        elif name == "classes" and isinstance(value, list | tuple) and dataset.classes:
            whole = list(range(len(dataset.classes)))
            if list(value) != whole and [_rank(key, label, dataset) for label in value] != whole:
                raise InputError(f"solver.{key} differs from the data set's classes: unset it")
            found[key] = whole
        elif name.startswith("monoton") and isinstance(value, Mapping | list | tuple):
            found[key] = _by_place(key, value, preprocessor)
    return found


def _rank(key: str, label: Any, dataset: Dataset) -> int:
    if dataset.classes is None:
        raise InputError(f"solver.{key} names classes, and the target is continuous")
    for spelling in (str, loosely):
        if spelling(label) in (spelt := [spelling(own) for own in dataset.classes]):
            return spelt.index(spelling(label))
    classes = ", ".join(map(str, dataset.classes))
    raise InputError(f"solver.{key} names the class '{label}', and the classes are {classes}")


def _by_place(key: str, given: Any, preprocessor: Preprocessor) -> list[Any]:
    features = [str(name) for name in preprocessor.features]
    if not isinstance(given, Mapping):
        if len(given) != len(features):
            raise InputError(
                f"solver.{key} has {len(given)} values for the {len(features)} features "
                f"{', '.join(features[:20])}: give them by name, as in {{{features[0]}:1}}"
            )
        given = dict(zip(features, given, strict=True))
    signs = {str(name): sign for name, sign in given.items()}
    unordered = {str(name) for name in [*preprocessor.categories_, *preprocessor.text]}
    for name, sign in signs.items():
        if name not in features:
            raise unknown(f"column in solver.{key}:", name, features)
        if sign and name in unordered:
            raise InputError(f"solver.{key} constrains '{name}', whose values have no order")
    return [signs.get(name, 0) for name in preprocessor.names]
