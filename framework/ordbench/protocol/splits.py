"""Asks a splitter for splits and inner folds, and holds them to what honest scores need."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from ordbench.errors import InputError
from ordbench.protocol.datasets import one_copy, subset
from ordbench.specs import Dataset, Folding, SplitterSpec

MAX_SPLITS = 10_000
MAX_ROWS_OF_ALL_SPLITS = 200_000_000

RowPair = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class Split:
    """Row numbers of the data set, and the seed of all that is random within the split."""

    index: int
    seed: int
    train: np.ndarray
    test: np.ndarray


@dataclass(frozen=True, eq=False)
class Splitting:
    """A splitter with its keys. Unless `grouped`, it is not shown the groups."""

    spec: SplitterSpec
    keys: Mapping[str, Any] = field(default_factory=dict)
    grouped: bool = True

    def splits(self, dataset: Dataset, seed: int) -> list[Split]:
        dataset, splits = self._shown(dataset), list[Split]()
        stacked = len(one_copy(dataset)) < len(dataset.y)
        repeats = self.keys.get("repeats")
        for index, pair in enumerate(self.spec.split(dataset, seed, **self.keys)):
            train, test = _checked(pair, dataset, np.arange(len(dataset.y)), f"split {index}")
            count = max(index + 1, repeats if isinstance(repeats, int) else 0)
            if count > MAX_SPLITS or count * (len(train) + len(test)) > MAX_ROWS_OF_ALL_SPLITS:
                raise InputError(
                    f"a run takes at most {MAX_SPLITS:,} splits, with {MAX_ROWS_OF_ALL_SPLITS:,} "
                    "rows in all of them together: ask for fewer"
                )
            if stacked and not any(np.isin(train, own).all() for own, _ in dataset.splits or ()):
                raise InputError(
                    "each published split of this data set has its own copy of the rows, so new "
                    "splits would train on copies of their test rows: use protocol=published"
                )
            # Native libraries take a signed 32-bit seed.
            own_seed = int(np.random.SeedSequence([seed, index]).generate_state(1)[0] >> 1)
            splits.append(Split(index, own_seed, train, test))
        if not splits:
            raise InputError(f"protocol={self.spec.name} gives no splits")
        return splits

    def folds(self, dataset: Dataset, asked: Folding) -> list[RowPair]:
        dataset = self._shown(dataset)
        make = self.spec.folds or partial(_folds_as_splits, self.spec)
        pairs = make(dataset, asked, **self.keys)
        folds = [_checked(pair, dataset, asked.rows, "an inner fold") for pair in pairs]
        if not folds:
            raise InputError(f"protocol={self.spec.name} gives no inner folds: use tuning=none")
        if dataset.classes is None:
            return folds
        # Holding out a class's only row can leave one class, which no classifier fits.
        return [fold for fold in folds if np.ptp(np.asarray(dataset.y)[fold[0]]) > 0] or folds

    def _shown(self, dataset: Dataset) -> Dataset:
        return dataset if self.grouped else replace(dataset, groups=None)


def looks_ahead(dataset: Dataset, train: np.ndarray, test: np.ndarray) -> bool:
    """Whether every test row is later than every training row."""
    times = dataset.times
    return times is not None and bool(
        np.asarray(times)[train].max() < np.asarray(times)[test].min()
    )


def shares_groups(dataset: Dataset, train: np.ndarray, test: np.ndarray) -> bool:
    groups = np.asarray(dataset.groups)
    return bool(pd.Series(groups[test]).isin(groups[train]).any())


def _checked(pair: Any, dataset: Dataset, allowed: np.ndarray, name: str) -> RowPair:
    train, test = sides = [np.asarray(rows) for rows in pair]
    for rows in sides:
        numbered = rows.dtype.kind in "iu" and rows.ndim == 1 and rows.size
        if not (numbered and np.isin(rows, allowed).all()):
            raise InputError(f"{name} needs, on each side, numbers of the rows that were given")
    if np.isin(test, train).any():
        raise InputError(f"{name} tests on rows that it trains on")
    # A forecast may well be for people who have been seen before.
    grouped = dataset.groups is not None and not looks_ahead(dataset, train, test)
    if grouped and shares_groups(dataset, train, test):
        raise InputError(
            f"{name} has a group on both sides ({dataset.group_name}): use a protocol that keeps "
            "groups whole, or accept that with protocol.grouped=false"
        )
    return np.sort(train).astype(np.int32), np.sort(test).astype(np.int32)


def _folds_as_splits(
    spec: SplitterSpec, dataset: Dataset, asked: Folding, **keys: Any
) -> Iterator[RowPair]:
    """Split the training rows as the data set was split."""
    if "repeats" in inspect.signature(spec.split).parameters:
        keys["repeats"] = asked.count
    pairs = spec.split(subset(dataset, asked.rows), asked.seed, **keys)
    rng = np.random.default_rng(asked.seed)
    for fit, held_out in islice(pairs, asked.count):
        yield rng.permutation(asked.rows[fit])[: asked.size], asked.rows[held_out]


def from_class(cls: Any) -> SplitterSpec:
    """A spec for a scikit-learn splitter, whose keys are its constructor's parameters."""
    if not callable(getattr(cls, "split", None)):
        raise InputError(f"{cls!r} is no splitter: it has no split method")
    return SplitterSpec(cls.__name__, partial(_split_by, cls), partial(_folds_by, cls))


def _split_by(cls: Any, dataset: Dataset, seed: int, /, **keys: Any) -> Iterator[RowPair]:
    if keys.get("random_state", ...) is None and keys.get("shuffle", True):
        keys["random_state"] = seed
    # Splitters of time series take the rows' order for that of time.
    times = np.arange(len(dataset.y)) if dataset.times is None else np.asarray(dataset.times)
    order = np.argsort(times, kind="stable")
    ordered = subset(dataset, order)
    with warnings.catch_warnings(action="ignore"):  # that it ignores groups, which we check
        pairs = cls(**keys).split(ordered.X, ordered.y, ordered.groups)
    for train, test in pairs:
        train, test = order[train], order[test]
        if times[train].max() == times[test].min():
            train = train[times[train] < times[test].min()]
        if len(train):
            yield train, test


def _folds_by(cls: Any, dataset: Dataset, asked: Folding, /, **keys: Any) -> Iterator[RowPair]:
    keys |= {"n_splits": asked.count} if "n_splits" in keys else {}
    # Numbers of rows were chosen for the whole data set.
    keys |= {key: None for key in ("train_size", "test_size") if isinstance(keys.get(key), int)}
    return _folds_as_splits(from_class(cls), dataset, asked, **keys)
