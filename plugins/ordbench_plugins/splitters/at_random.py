"""Splits and inner folds that ignore time. Each depends on the data, the seed and its number."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ordbench import Dataset, Folding, InputError
from ordbench_plugins.splitters.sampler import RowPair, Sampler, count_of, size_of, size_within

HOLDOUTS = 5
TRAIN_FRACTION = 0.75


def holdout(
    dataset: Dataset,
    seed: int,
    repeats: int | None = None,
    train_size: float | None = None,
    test_size: float | None = None,
    stratified: bool = True,
) -> Iterator[RowPair]:
    n_rows = len(dataset.y)
    n_test = size_of("test_size", test_size, n_rows)
    usual = dataset.train_size or (n_rows - n_test if n_test else round(TRAIN_FRACTION * n_rows))
    n_train = size_of("train_size", train_size, n_rows) or usual
    if n_train < 2 or n_train + (n_test or 1) > n_rows:
        raise InputError(
            f"cannot take {n_train} training rows and {n_test or 'any'} test rows from {n_rows}: "
            "change protocol.train_size or protocol.test_size"
        )
    for repeat in range(HOLDOUTS if repeats is None else count_of("repeats", repeats, 1)):
        sampler = Sampler(dataset, stratified, [seed, repeat])
        rows = sampler.shuffle(np.arange(n_rows))
        train = sampler.leading(rows, n_train)
        # Testing on the far end keeps the test rows the same along a learning curve.
        test = sampler.apart_from(rows, train)[::-1][:n_test]
        if len(test) == 0:
            raise InputError(
                f"{n_train} training rows leave none of the {sampler.count_units(rows)} groups to "
                "test on: lower protocol.train_size, or split by row with protocol.grouped=false"
            )
        yield train, test


def kfold(
    dataset: Dataset,
    seed: int,
    folds: int = 5,
    repeats: int | None = None,
    train_size: float | None = None,
    test_size: float | None = None,
    stratified: bool = True,
) -> Iterator[RowPair]:
    rows = np.arange(len(dataset.y))
    for repeat in range(1 if repeats is None else count_of("repeats", repeats, 1)):
        sampler = Sampler(dataset, stratified, [seed, repeat])
        if (units := sampler.count_units(rows)) < count_of("folds", folds, 2):
            raise InputError(f"protocol.folds={folds} exceeds the {units} rows or groups")
        for pair in sampler.folds(rows, folds):
            yield _cut(pair, train_size, test_size, sampler)


def published(
    dataset: Dataset,
    seed: int,
    repeats: int | None = None,
    train_size: float | None = None,
    test_size: float | None = None,
    stratified: bool = True,
) -> Iterator[RowPair]:
    if not dataset.splits:
        raise InputError("this data set has no published splits: use protocol=holdout")
    if repeats is not None and count_of("repeats", repeats, 1) > len(dataset.splits):
        raise InputError(
            f"protocol.repeats={repeats}, but only {len(dataset.splits)} splits are "
            "published, and none is used twice: ask for fewer"
        )
    for index, (train, test) in enumerate(dataset.splits[:repeats]):
        sampler = Sampler(dataset, stratified, [seed, index])
        yield _cut((np.asarray(train), np.asarray(test)), train_size, test_size, sampler)


def folds(dataset: Dataset, asked: Folding, stratified: bool = True, **_: Any) -> Iterator[RowPair]:
    """Cross-validation on a sample of the rows. Rows outside it are validated on too."""
    sampler = Sampler(dataset, stratified, [asked.seed])
    shuffled = sampler.shuffle(asked.rows)
    sample = sampler.leading(shuffled, asked.size) if asked.size < len(shuffled) else shuffled
    count = min(asked.count, sampler.count_units(sample))
    if count < 2:
        raise InputError(
            "tuning needs two training rows or more, from two groups where there are groups: "
            "raise protocol.train_size or tuning.rows, or use tuning=none"
        )
    spare = sampler.apart_from(shuffled, sample)
    for k, (fit, held_out) in enumerate(sampler.folds(sample, count)):
        yield fit, np.union1d(held_out, np.roll(spare, k * len(spare) // count)[: asked.spare])


def _cut(pair: RowPair, train_size: Any, test_size: Any, sampler: Sampler) -> RowPair:
    """Subsample both sides of a given split to the sizes asked for."""
    train, test = pair
    return (
        sampler.shuffle(train)[: size_within("train_size", train_size, train)],
        sampler.shuffle(test)[: size_within("test_size", test_size, test)],
    )
