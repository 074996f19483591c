"""An ordinal problem as (row, threshold) pairs, with duplicate rows merged."""

from dataclasses import dataclass

import numpy as np

from ordbench_plugins.numerics.rows import Rows, row_hashes

MOST_PAIRS = 20_000_000


@dataclass(frozen=True)
class Pairs:
    """Each pair asks that f at `row` lie on the side `sign` of a threshold.

    The pairs of threshold k are `starts[k]:starts[k + 1]`.
    """

    row: np.ndarray
    sign: np.ndarray
    weight: np.ndarray
    starts: np.ndarray
    reach: int

    @property
    def n_thresholds(self) -> int:
        return len(self.starts) - 1

    @property
    def threshold(self) -> np.ndarray:
        return np.repeat(np.arange(self.n_thresholds), np.diff(self.starts))


def distinct_rows(X: Rows, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One index for each distinct row with weight, and each row's place among them (or -1).

    They come in a shuffled order that depends on their values alone.
    """
    kept = np.flatnonzero(weight > 0)
    _, first, inverse = np.unique(row_hashes(X)[kept], return_index=True, return_inverse=True)
    place = np.full(len(weight), -1)
    place[kept] = inverse
    return kept[first], place


def merge_duplicates(X: Rows, y: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One index for each distinct (row, target) with weight, and its total weight.

    The targets are ranks or real numbers. The order depends on the values alone.
    """
    kept, (_, place) = np.flatnonzero(weight > 0), distinct_rows(X, weight)
    targets, target = np.unique(y[kept], return_inverse=True)
    labelled = place[kept] * len(targets) + target
    _, first, inverse = np.unique(labelled, return_index=True, return_inverse=True)
    return kept[first], np.bincount(inverse, weight[kept])


def make_pairs(
    place: np.ndarray, ranks: np.ndarray, weight: np.ndarray, n_classes: int, reach: int
) -> Pairs:
    """Pair each threshold with the rows in the `reach` classes on either side of it."""
    n_rows = int(place.max()) + 1
    if n_rows * min(2 * reach, n_classes - 1) > MOST_PAIRS:
        raise ValueError(
            f"{n_rows:,} rows and {n_classes} classes make more than {MOST_PAIRS:,} (row, "
            "threshold) pairs. Bin the target into fewer classes, or use OCVM's default algorithm."
        )
    kept = np.flatnonzero(weight > 0)
    kept = kept[np.argsort(ranks[kept], kind="stable")]
    place, weight = place[kept], weight[kept]
    bounds = np.searchsorted(ranks[kept], np.arange(n_classes + 1))
    rows, weights = [], []
    for cut in range(1, n_classes):
        for low, high in ((max(cut - reach, 0), cut), (cut, min(cut + reach, n_classes))):
            side = slice(bounds[low], bounds[high])
            totals = np.bincount(place[side], weight[side])
            rows.append(totals.nonzero()[0])
            weights.append(totals[rows[-1]])
    sizes = [len(side_rows) for side_rows in rows]
    return Pairs(
        row=np.concatenate(rows),
        sign=np.repeat([-1.0, 1.0] * (n_classes - 1), sizes),
        weight=np.concatenate(weights),
        starts=np.cumsum([0, *sizes])[::2].copy(),
        reach=reach,
    )
