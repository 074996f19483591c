"""What the harness relies on in a splitter, beyond what it checks of every split."""

import inspect
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ordbench.checks.check import Check, expect, require_keys
from ordbench.protocol.splits import Splitting, looks_ahead
from ordbench.specs import Dataset, Folding, SplitterSpec

ROWS = np.arange(240)
# It has all that a splitter may go by. Groups follow each other in time, so that any can pass.
DATA = Dataset(
    np.random.default_rng(0).normal(size=(len(ROWS), 3)),
    ROWS % 4,
    range(4),
    groups=ROWS // 6,
    times=ROWS // 6,
    splits=[(ROWS[: 120 + 24 * k], ROWS[120 + 24 * k :]) for k in range(3)],
)


def splitter_checks(spec: SplitterSpec, keys: Mapping[str, Any]) -> list[Check]:
    require_keys(spec.name, spec.split, None, None, **keys)
    functions = [
        keeps_rows_and_groups_apart,
        is_deterministic_under_a_seed,
        makes_inner_folds_as_it_makes_splits,
    ]
    if "repeats" in inspect.signature(spec.split).parameters:
        functions.append(changes_no_split_for_more_repeats)
    return [Check(f"{spec.name} (splitter)", check, Splitting(spec, keys)) for check in functions]


def _rows(splitting: Splitting) -> list[list[list[int]]]:
    return [[split.train.tolist(), split.test.tolist()] for split in splitting.splits(DATA, 0)]


def keeps_rows_and_groups_apart(splitting: Splitting) -> None:
    expect(_rows(splitting), "it gives no splits")


def is_deterministic_under_a_seed(splitting: Splitting) -> None:
    expect(_rows(splitting) == _rows(splitting), "two calls differ: draw from the seed it is given")


def makes_inner_folds_as_it_makes_splits(splitting: Splitting) -> None:
    splits = splitting.splits(DATA, 0)
    folds = splitting.folds(DATA, Folding(splits[0].train, 3, 0, len(ROWS)))
    if len(splits) > 1 and all(looks_ahead(DATA, split.train, split.test) for split in splits):
        published = all(
            any(np.array_equal(s.test, test) for _, test in DATA.splits or ()) for s in splits
        )
        by_time = all(looks_ahead(DATA, *fold) for fold in folds)
        expect(by_time or published, "its splits go by time, and its inner folds do not")


def changes_no_split_for_more_repeats(splitting: Splitting) -> None:
    few, many = (_rows(replace(splitting, keys={**splitting.keys, "repeats": n})) for n in (1, 2))
    expect(many[: len(few)] == few, "the first splits depend on the number of repeats")
