"""The protocol that suits the data set."""

from collections.abc import Iterable
from typing import Any

from ordbench import Dataset, Folding, InputError
from ordbench_plugins.splitters import at_random, by_time
from ordbench_plugins.splitters.sampler import RowPair


def split(
    dataset: Dataset,
    seed: int,
    repeats: int | None = None,
    train_size: float | None = None,
    test_size: float | None = None,
    stratified: bool = True,
    folds: int | None = None,
) -> Iterable[RowPair]:
    if dataset.times is not None:
        return by_time.split(
            dataset, seed, folds or by_time.WINDOWS, repeats, train_size, test_size
        )
    if folds is not None:
        raise InputError("protocol.folds needs protocol=kfold or protocol=time")
    chosen = at_random.published if dataset.splits else at_random.holdout
    return chosen(dataset, seed, repeats, train_size, test_size, stratified)


def folds(dataset: Dataset, asked: Folding, **keys: Any) -> Iterable[RowPair]:
    return (at_random if dataset.times is None else by_time).folds(dataset, asked, **keys)
