"""Records that a table repeats, label and all.

A smooth model takes a row's noise for noise. But where equal rows nearly always share their label,
as when records were entered twice, that label is the best prediction for another copy.
"""

from typing import TypedDict

import numpy as np

from ordbench_plugins.numerics.rows import Rows, row_hashes

_STANDARD_ERRORS = 2.0
_INSET = 0.4  # how far inside its class's interval a remembered row is put


class Repeats(TypedDict):
    hashes: np.ndarray
    ranks: np.ndarray


def find_repeats(
    X: Rows, ranks: np.ndarray, counts: np.ndarray, held: np.ndarray, predicted: np.ndarray
) -> Repeats | None:
    """The rows whose copies agree, if copies predict each other clearly better than the model.

    Each row stands for `counts` copies, and the model `predicted` the ranks of the rows `held`.
    """
    hashes, record = np.unique(row_hashes(X), return_inverse=True)
    # One copy of each held-out row is left out. The others agree if their ranks have no variance.
    size, total, squares = (
        np.bincount(record, counts * ranks**power)[record[held]] - ranks[held] ** power
        for power in (0, 1, 2)
    )
    agree = (size > 0) & (size * squares == total**2)
    cases = held[agree]
    gain = (
        np.abs(predicted[agree] - ranks[cases]) - np.abs(total / size.clip(1) - ranks[held])[agree]
    )
    share = counts[cases] / (size[agree] + 1)
    gain = np.bincount(record[cases], share * gain)
    if not gain.sum() > _STANDARD_ERRORS * np.linalg.norm(gain):
        return None
    lowest, highest = np.full(len(hashes), ranks.max()), np.zeros(len(hashes), ranks.dtype)
    np.minimum.at(lowest, record, ranks)
    np.maximum.at(highest, record, ranks)
    return {"hashes": hashes[lowest == highest], "ranks": lowest[lowest == highest]}


def recall(repeats: Repeats, X: Rows, projection: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """The projections, with those of remembered rows moved into their classes."""
    if not len(repeats["hashes"]):
        return projection
    hashes = row_hashes(X)
    place = np.searchsorted(repeats["hashes"], hashes).clip(max=len(repeats["hashes"]) - 1)
    rank = repeats["ranks"][place]
    edges = np.concatenate([[-np.inf], thresholds, [np.inf]])
    inset = np.minimum(_INSET * np.diff(edges), 1.0)[rank]
    moved = projection.clip(edges[rank] + inset, edges[rank + 1] - inset)
    return np.where(repeats["hashes"][place] == hashes, moved, projection)
