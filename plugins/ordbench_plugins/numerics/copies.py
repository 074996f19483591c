"""Equal rows: merging them, counting them, and parting them again where folds need that."""

import numpy as np
import pandas as pd

from ordbench_plugins.numerics.pairs import merge_duplicates
from ordbench_plugins.numerics.rows import Rows

_SORTED_COLUMNS = 6
_FEW_PATTERNS = 30
_SOME_COPIES, _MANY_COPIES = 4, 20
_SINGLE_SHARE = 0.1  # of the rows, which must have the least weight if that is to be the unit
_PIECES_IN_ALL, _PIECES_OF_A_ROW = 2000, (5, 25)


def shuffled_distinct(
    X: Rows,
    ranks: np.ndarray,
    weight: np.ndarray,
    apart: list[np.ndarray | None],
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """One index for each distinct row, rank and code in `apart`, and its total weight."""
    key = ranks.astype(np.int64)
    for codes in apart:
        key = key if codes is None else key * (codes.max() + 1) + codes
    rows, weight = merge_duplicates(X, key, weight)
    order = rng.permutation(len(rows))
    if isinstance(X, np.ndarray):  # so that a column's unit or offset changes no fold
        order = np.lexsort(X[rows, :_SORTED_COLUMNS].T)[order]
    return rows[order], weight[order]


def whole_counts(ranks: np.ndarray, weight: np.ndarray) -> np.ndarray | None:
    """The weights as whole multiples of the least in their class, or else of the least of all.

    None if that is not what they are. A stray small weight divides the others too, but is no unit.
    """
    for kinds in (ranks, np.zeros_like(ranks)):
        multiples = weight / pd.Series(weight).groupby(kinds).transform("min").to_numpy()
        counts, sizes = multiples.round(), np.bincount(kinds)
        singles, many = (np.bincount(kinds, rows) for rows in (counts == 1, counts > _MANY_COPIES))
        common = (singles >= np.minimum(sizes, 1 + _SINGLE_SHARE * sizes)) & (many <= sizes / 2)
        if common.all() and np.allclose(multiples, counts, rtol=1e-9):
            return counts
    return None


def is_table_of_patterns(record: np.ndarray, weight: np.ndarray, n_columns: int) -> bool:
    """Whether new rows will repeat these records, so that holding a whole one out would mislead.

    Whole weights alone do not show that, as they may be a survey's. Records with several labels do.
    """
    totals = np.bincount(record, weight)
    few, mixed = len(totals) <= _FEW_PATTERNS, np.mean(np.bincount(record) > 1) > 0.1
    needed = _SOME_COPIES if few or n_columns == 1 else _MANY_COPIES
    return bool((few or mixed) and not (weight % 1).any() and np.median(totals) >= needed)


def split_copies(counts: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Part each count into a few whole pieces. Return, shuffled, each one's source and size."""
    pieces = np.minimum(counts, np.clip(_PIECES_IN_ALL // len(counts), *_PIECES_OF_A_ROW))
    source = np.repeat(np.arange(len(counts)), pieces.astype(int))
    place = np.arange(len(source)) - (pieces.cumsum() - pieces)[source]
    sizes = (counts // pieces)[source] + (place < (counts % pieces)[source])
    order = rng.permutation(len(source))
    return source[order], sizes[order]
