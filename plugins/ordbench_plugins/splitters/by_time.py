"""Windows of time. Each is tested on after training on all that came before it."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from ordbench import Dataset, Folding, InputError
from ordbench_plugins.splitters.sampler import RowPair, count_of, size_within

WINDOWS = 5


def split(
    dataset: Dataset,
    seed: int,
    folds: int = WINDOWS,
    repeats: int | None = None,
    train_size: float | None = None,
    test_size: float | None = None,
) -> Iterator[RowPair]:
    """`train_size` keeps the latest rows of the past, and `test_size` a window's earliest."""
    if dataset.times is None:
        raise InputError("protocol=time needs dataset.time=COLUMN")
    if repeats is not None and count_of("repeats", repeats, 1) > count_of("folds", folds, 1):
        raise InputError(
            f"protocol.repeats={repeats}, but time is cut into protocol.folds={folds} windows, "
            "and none is used twice: raise that"
        )
    rows = np.arange(len(dataset.y))
    for past, window in islice(_windows(dataset, rows, count_of("folds", folds, 1)), repeats):
        n_train = size_within("train_size", train_size, past)
        yield past[-n_train:], window[: size_within("test_size", test_size, window)]


def folds(dataset: Dataset, asked: Folding, **_: Any) -> Iterator[RowPair]:
    for past, window in _windows(dataset, asked.rows, asked.count):
        most = max(asked.size // asked.count, 1) + asked.spare
        yield past[-asked.size :], window[:: -(-len(window) // most)]


def _windows(dataset: Dataset, rows: np.ndarray, count: int) -> Iterator[RowPair]:
    """The later half of the rows in up to `count` windows, the latest first."""
    rows = rows[np.argsort(np.asarray(dataset.times)[rows], kind="stable")]
    times = np.asarray(dataset.times)[rows]
    starts = np.flatnonzero(times[1:] != times[:-1]) + 1  # of each instant but the first
    if len(starts) == 0:
        raise InputError(
            f"the rows to split all have the same {dataset.time_name}: a split by time needs two "
            "different times, and tuning within it a third (or tuning=none)"
        )
    wanted = np.linspace(len(rows) / 2, len(rows), count + 1)[:-1]
    cuts = {starts[np.abs(starts - place).argmin()] for place in wanted}
    end = len(rows)
    for cut in sorted(cuts, reverse=True):
        yield rows[:cut], rows[cut:end]
        end = cut
