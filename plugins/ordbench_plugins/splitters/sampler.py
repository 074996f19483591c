"""Random draws of rows, and the checks of the keys that size them."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ordbench import Dataset, InputError, Task

RowPair = tuple[np.ndarray, np.ndarray]


class Sampler:
    """Draws rows at random, keeping the classes in proportion or else the groups whole."""

    def __init__(self, dataset: Dataset, stratified: bool, seed: list[int]) -> None:
        if not isinstance(stratified, bool):
            raise InputError(f"protocol.stratified is true or false, not {stratified!r}")
        self._rng = np.random.default_rng(seed)
        self._groups = None
        self._classes = np.zeros(len(dataset.y), dtype=np.intp)
        if dataset.groups is not None:
            self._groups = np.unique(dataset.groups, return_inverse=True)[1]
        elif stratified and dataset.task is Task.ORDINAL:
            self._classes = np.asarray(dataset.y, dtype=np.intp)

    def shuffle(self, rows: np.ndarray) -> np.ndarray:
        """Order the rows so that every leading part is a fair sample."""
        if self._groups is not None:
            rows = self._rng.permutation(rows)
            place = self._rng.permutation(self._groups.max() + 1)
            return rows[np.argsort(place[self._groups[rows]], kind="stable")]
        rows = self._by_class(rows)
        classes = self._classes[rows]
        counts = np.bincount(classes)
        within_class = np.arange(len(rows)) - (np.cumsum(counts) - counts)[classes]
        offsets = self._rng.random(len(counts))
        return rows[np.argsort((within_class + offsets[classes]) / counts[classes], kind="stable")]

    def apart_from(self, rows: np.ndarray, taken: np.ndarray) -> np.ndarray:
        """The rows that are not taken and share no group with those that are."""
        if self._groups is None:
            return rows[~np.isin(rows, taken)]
        return rows[~np.isin(self._groups[rows], self._groups[taken])]

    def leading(self, shuffled: np.ndarray, count: int) -> np.ndarray:
        """The first `count` rows, unless one group is large enough to crowd out the others.

        That share of the groups is then taken instead, so that there are some on both sides.
        """
        if self._groups is None:
            return shuffled[:count]
        groups = self._groups[shuffled]
        sizes = np.bincount(groups)
        units = np.count_nonzero(sizes)
        if units < 3 or sizes.max() < min(count / 2, len(shuffled) - count):
            return shuffled[:count]
        share = int(np.clip(round(units * count / len(shuffled)), 2, units - 1))
        taken = np.cumsum(np.r_[True, groups[1:] != groups[:-1]]) <= share
        return self._rng.permutation(shuffled[taken])[:count]

    def count_units(self, rows: np.ndarray) -> int:
        """The most folds that these rows can be dealt into."""
        return len(rows if self._groups is None else np.unique(self._groups[rows]))

    def folds(self, rows: np.ndarray, count: int) -> Iterator[RowPair]:
        """Deal rows, or groups, like cards: a class smaller than `count` leaves no fold empty."""
        if self._groups is None:
            rows = self._by_class(rows)
            fold = np.arange(len(rows)) % count
        else:
            present, group = np.unique(self._groups[rows], return_inverse=True)
            fold = self._rng.permutation(len(present))[group] % count
        return ((np.sort(rows[fold != k]), np.sort(rows[fold == k])) for k in range(count))

    def _by_class(self, rows: np.ndarray) -> np.ndarray:
        rows = self._rng.permutation(rows)
        return rows[np.argsort(self._classes[rows], kind="stable")]


def count_of(key: str, value: Any, least: int) -> int:
    if not hasattr(value, "__index__") or isinstance(value, bool) or value < least:
        raise InputError(f"protocol.{key} is a whole number, at least {least}, not {value!r}")
    return int(value)


def size_of(key: str, size: Any, n_rows: int) -> int | None:
    """A number of rows, from a number or a fraction of `n_rows`."""
    if isinstance(size, float) and 0 < size < 1:
        return max(1, round(size * n_rows))
    if size is None or (hasattr(size, "__index__") and not isinstance(size, bool) and size >= 1):
        return size
    raise InputError(
        f"protocol.{key} is a whole number of rows or a fraction between 0 and 1, not {size!r}"
    )


def size_within(key: str, size: Any, rows: np.ndarray) -> int:
    count = size_of(key, size, len(rows)) or len(rows)
    if count > len(rows):
        raise InputError(f"protocol.{key}={count}, but the split has only {len(rows)} such rows")
    return count
