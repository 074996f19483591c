"""What the harness relies on in a data set."""

import pickle
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from ordbench.checks.check import Check, expect, require_keys
from ordbench.protocol.datasets import BY_ROW, require_valid_dataset
from ordbench.protocol.preprocessing import Preprocessor
from ordbench.protocol.splits import Splitting
from ordbench.registry import discover
from ordbench.specs import Dataset, DatasetSpec

Loader = Callable[[], Dataset]


def dataset_checks(spec: DatasetSpec, params: Mapping[str, Any]) -> list[Check]:
    require_keys(f"The data set {spec.name}", spec.load, **params)
    functions = [
        is_well_formed,
        has_a_target_that_varies,
        loads_the_same_twice,
        survives_pickling,
        can_be_split,
        has_usable_features,
        keeps_its_target_out_of_the_features,
    ]
    load = partial(spec.load, **params)
    return [Check(f"{spec.name} (data set)", function, load) for function in functions]


def is_well_formed(load: Loader) -> None:
    require_valid_dataset(load())


def has_a_target_that_varies(load: Loader) -> None:
    expect(len(np.unique(load().y)) > 1, "every row has the same target")


def loads_the_same_twice(load: Loader) -> None:
    _expect_same(load(), load(), "between two loads: give the loader a seed parameter")


def survives_pickling(load: Loader) -> None:
    dataset = load()
    _expect_same(dataset, pickle.loads(pickle.dumps(dataset)), "after pickling")


def can_be_split(load: Loader) -> None:
    Splitting(discover().splitters["auto"]).splits(load(), seed=0)


def has_usable_features(load: Loader) -> None:
    dataset = load()
    X = Preprocessor(text=dataset.text).fit(dataset.X).transform(dataset.X)
    expect((X.max(axis=0) != X.min(axis=0)).sum(), "no feature varies")


def keeps_its_target_out_of_the_features(load: Loader) -> None:
    dataset = load()
    copies = [np.asarray(dataset.y)]
    if dataset.classes is not None:
        copies.append(np.array(dataset.classes, dtype=object)[copies[0].astype(np.intp)])
    for name, column in () if issparse(dataset.X) else pd.DataFrame(dataset.X).items():
        leaks = any(column.eq(copy).fillna(False).all() for copy in copies)
        expect(not leaks, f"the feature {name!r} is the target")


def _expect_same(first: Dataset, second: Dataset, when: str) -> None:
    if issparse(first.X):
        expect(not (first.X != second.X).sum(), f"X differs {when}")
    else:
        expect(pd.DataFrame(first.X).equals(pd.DataFrame(second.X)), f"X differs {when}")
    for name in ("classes", *BY_ROW):
        expect(
            np.array_equal(getattr(first, name), getattr(second, name)), f"{name} differs {when}"
        )
    splits = [[list(rows) for pair in d.splits or () for rows in pair] for d in (first, second)]
    expect(splits[0] == splits[1], f"the splits differ {when}")
