"""Training rows with some held out, for the estimators that tune themselves."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ordbench_plugins.numerics.rows import Rows

_FOLDS = 5
_ENOUGH_ROWS = 900
_ROWS_IN_A_LARGE_FOLD = (1500, 10_000)


class Fold(NamedTuple):
    train: np.ndarray
    held: np.ndarray


@dataclass(frozen=True)
class Sample:
    """Rows with positive weights, in a shuffled order."""

    X: Rows
    ranks: np.ndarray
    weight: np.ndarray
    n_classes: int
    folds: list[Fold]
    grouped: bool = False
    timed: bool = False

    @cached_property
    def held(self) -> np.ndarray:
        """The held-out rows, fold after fold."""
        return np.concatenate([np.empty(0, dtype=int), *(fold.held for fold in self.folds)])

    @property
    def held_out_rows(self) -> str:
        """In words."""
        if not self.folds:
            return "no held-out rows, since none could be spared"
        kind = " from later times" * self.timed or " from other groups" * self.grouped
        return f"{len(self.held):,} held-out rows{kind}"

    def head(self, count: int) -> Self:
        folds = [Fold(*(rows[rows < count] for rows in fold)) for fold in self.folds]
        X, ranks, weight = self.X[:count], self.ranks[:count], self.weight[:count]
        return replace(self, X=X, ranks=ranks, weight=weight, folds=_usable(iter(folds), ranks))


def make_folds(
    ranks: np.ndarray, units: np.ndarray, times: np.ndarray | None, *, grouped: bool
) -> list[Fold]:
    """Up to five folds, and only as many as it takes to hold out enough rows.

    Rows of one unit stay on one side: these are the groups if `grouped`, and else equal rows.
    With `times`, every held-out row is later than every row that its fold trains on.
    """
    share = min(1 / _FOLDS, np.clip(len(ranks) / 10, *_ROWS_IN_A_LARGE_FOLD) / len(ranks))
    if times is None:
        return _usable(_dealt(ranks, units, round(1 / share)), ranks)
    if grouped:
        late = times >= _instant(times, 2 / 3)
        apart = (Fold(a[~late[a]], b[late[b]]) for a, b in _dealt(ranks, units, _FOLDS))
        # Where groups are too few to part as well, the order of time is what can be kept.
        if folds := _usable(apart, ranks):
            return folds
    return _usable(_windows(times, min(share, 0.15)), ranks)


def _dealt(ranks: np.ndarray, units: np.ndarray, count: int) -> Iterator[Fold]:
    """Units are dealt like cards, class by class."""
    _, first, unit = np.unique(units, return_index=True, return_inverse=True)
    fold = np.lexsort((first, ranks[first])).argsort()[unit] % count
    for index in range(count):
        yield Fold(np.flatnonzero(fold != index), np.flatnonzero(fold == index))


def _windows(times: np.ndarray, share: float) -> Iterator[Fold]:
    """Three windows, the latest first."""
    before = np.ones(len(times), dtype=bool)
    for index in range(1, 4):
        earlier = times < _instant(times, 1 - index * share)
        yield Fold(np.flatnonzero(earlier), np.flatnonzero(before & ~earlier))
        before = earlier


def _instant(times: np.ndarray, share: float) -> np.ndarray:
    """The time before which about this share of the rows lie. It is not the first of several."""
    instants, counts = np.unique(times, return_counts=True)
    index = int(np.searchsorted(counts.cumsum(), share * len(times), side="right"))
    return instants[min(max(index, 1), len(instants) - 1)]


def _usable(folds: Iterator[Fold], ranks: np.ndarray) -> list[Fold]:
    kept: list[Fold] = []
    for fold in folds:
        if len(fold.held) and len(np.unique(ranks[fold.train])) > 1:
            kept.append(fold)
        if sum(len(fold.held) for fold in kept) >= _ENOUGH_ROWS:
            break
    return kept
