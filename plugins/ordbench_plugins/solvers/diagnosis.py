"""Why a fitted model may be useless, in sentences that name the cause."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from ordbench_plugins.numerics.kernels import Columns
from ordbench_plugins.numerics.rows import Rows, median_row, stored_like
from ordbench_plugins.numerics.typical import is_wild, tamed_weights, typical_variances, variances

Names = Sequence[Any] | np.ndarray | None

_SAMPLE_ROWS = 500
_ROWS_PER_CLASS = 16
_SWAMPS_EACH, _SWAMPS_ALL = 50.0, 10.0  # ratios of variances
_FAR_OUT = 100.0  # standard deviations
_NO_OVERLAP = 1e-4


def doubt(
    model: Any,
    X: Rows,
    weight: np.ndarray,
    predicted: np.ndarray,
    columns: Columns,
    centred: bool = False,
) -> str | None:
    """What is wrong with a classifier on these kernel functions, if anything.

    `predicted` are its labels for `rows_of_each_class`. `centred` says that it ignores offsets.
    """
    names, kernel = getattr(model, "feature_names_in_", None), columns.kernel
    [(label, count)] = Counter(predicted.tolist()).most_common(1)
    constant = count >= len(predicted) - (
        len(predicted) > _ROWS_PER_CLASS + 4
    )  # but for a wild row
    local = kernel.name in ("rbf", "matern", "laplacian")
    cause = None
    if isinstance(kernel.name, str) and kernel.name != "precomputed":
        cause = swamping(X, weight, names)
        if kernel.name.endswith(("linear", "poly")):
            offset = None if centred else _far_from_zero(X, weight, names)
            cause = offset or _wild_cell(X, weight, names) or cause
    # With few distinct rows, a narrow kernel is a table of them, and may serve well.
    if local and (constant or 5 * len(columns) > np.count_nonzero(weight)):
        cause = cause or narrowness(columns, X, weight)
    cause = cause or wild_weight(weight)
    if not constant:
        return cause
    cause = cause or _weak_fit(X, weight, model.C, kernel.gamma if local else None)
    return f"It predicts {label!r} for the rows of every class. {cause}"


def swamping(X: Rows, weight: np.ndarray, names: Names = None) -> str | None:
    """Name the columns whose spread hides the others from any distance, if there are such."""
    spreads = _spreads(_sample(X, weight))
    order = np.argsort(-spreads)[: np.count_nonzero(spreads)]
    falling = spreads[order] ** 2
    rest = falling[::-1].cumsum()[::-1]
    gaps = falling[:-1] > np.maximum(_SWAMPS_EACH * falling[1:], _SWAMPS_ALL * rest[1:])
    half = (len(order) + 1) // 2
    if gaps.any():
        wide, narrow = np.split(order, [gaps.argmax() + 1])
    elif half < len(order) and 2 * _SWAMPS_EACH * rest[half] < rest[0]:  # no gap, but a long slope
        wide, narrow = order[:half][falling[:half] > falling.mean()], order[half:]
    else:
        return None
    factor = spreads[wide[-1]] / spreads[narrow[0]]
    return (
        f"The spread of {_listed(wide, names)} swamps that of {_listed(narrow, names)}, by a "
        f"factor of {factor:,.0f} or more. Correct any wild cells, and standardise the features."
    )


def _far_from_zero(X: Rows, weight: np.ndarray, names: Names = None) -> str | None:
    """Name the columns whose offset outweighs all else in a dot product."""
    sample = _sample(X, weight)
    spreads, centre = _spreads(sample), median_row(sample)
    if len(offset := np.flatnonzero((spreads > 0) & (np.abs(centre) > _FAR_OUT * spreads))):
        return (
            f"The values of {_listed(offset, names)} lie far from zero for their spread, near "
            f"{centre[offset[0]]:.4g}, which a dot product cannot ignore. Standardise the features."
        )
    return None


def _wild_cell(X: Rows, weight: np.ndarray, names: Names) -> str | None:
    """Name a cell that outweighs all else in a dot product."""
    rows, sample = np.flatnonzero(weight), _sample(X, weight)
    spreads, centre = _spreads(sample), median_row(sample)
    lowest, highest = _extremes(X)
    reach = np.maximum(highest - centre, centre - lowest)
    column = int(reach.argmax())
    values = stored_like(X[:, [column]], centre)[rows, 0]
    farthest = np.abs(values - centre[column]).argmax()
    if abs(values[farthest] - centre[column]) > _FAR_OUT * spreads.max() > 0:
        return (
            f"Row {rows[farthest]} holds {values[farthest]:.4g} in {_listed([column], names)}, so "
            "far out that it can decide that column's part in the model. Correct it or clip it."
        )
    return None


def wild_weight(weight: np.ndarray) -> str | None:
    """Name a row that weighs more than all ordinary rows together."""
    row, tamed = weight.argmax(), tamed_weights(weight)
    if weight[row] <= tamed.sum():
        return None
    return (
        f"Row {row} has a weight of {weight[row]:.4g}, more than all ordinary rows together, so "
        "the model may bend to it. Check sample_weight."
    )


def narrowness(columns: Columns, X: Rows, weight: np.ndarray) -> str | None:
    """Say so if a kernel that falls with distance joins hardly any row to another."""
    if len(columns) < 2:
        return None
    values = columns(X[_spaced(np.flatnonzero(weight), _ROWS_PER_CLASS)])
    has_neighbour = (values > _NO_OVERLAP).sum(axis=1) > 1  # one of them may be the row itself
    if has_neighbour.mean() > 0.1:
        return None
    return (
        f"At gamma={columns.kernel.gamma:.3g} the kernel is so narrow that no row is near another, "
        "so new rows all get the same prediction. Standardise the features, or lower gamma."
    )


def rows_of_each_class(ranks: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """A few rows on which any model that is not constant will show it."""
    counted = np.where(weight > 0, ranks, -1)
    present = np.flatnonzero(np.bincount(ranks, weight))
    return np.concatenate([_spaced(np.flatnonzero(counted == k), _ROWS_PER_CLASS) for k in present])


def _weak_fit(X: Rows, weight: np.ndarray, C: float, gamma: float | None) -> str:
    """The likeliest cause of a constant model, when no single column or row is to blame."""
    variance = typical_variances(_sample(X, weight)).sum()
    if variance == 0:
        return "The features hardly vary."
    if C * weight.sum() < 5:
        return (
            f"C={C:.3g} times the total weight, {weight.sum():.3g}, makes errors cost next to "
            "nothing. Raise C, or scale the weights to a mean of 1."
        )
    if gamma is None and variance < 0.01:
        return f"The features' total variance is only {variance:.2g}. Standardise them."
    if gamma is not None and gamma * variance < 0.01:
        return (
            f"At gamma={gamma:.3g} the kernel is so wide that all rows look alike. Standardise "
            "the features, or raise gamma or C."
        )
    return (
        "The features may say too little to outvote that class. Raise C, or try "
        'class_weight="balanced".'
    )


def _sample(X: Rows, weight: np.ndarray) -> Rows:
    return X[_spaced(np.flatnonzero(weight), _SAMPLE_ROWS)]


def _spaced(rows: np.ndarray, most: int) -> np.ndarray:
    return rows[:: len(rows) // most + 1]


def _extremes(X: Rows) -> tuple[np.ndarray, np.ndarray]:
    if isinstance(X, np.ndarray):
        return X.min(axis=0), X.max(axis=0)
    lowest, highest = np.zeros((2, X.shape[1]), X.dtype)  # as if each had an empty cell
    np.minimum.at(lowest, X.indices, X.data)
    np.maximum.at(highest, X.indices, X.data)
    return lowest, highest


def _spreads(sample: Rows) -> np.ndarray:
    """Standard deviations, but at least a quarter of the range, as suits a rare category."""
    tame = sample[np.flatnonzero(~is_wild(sample))]
    lowest, highest = (stored_like(end, np.empty(0)) for end in (tame.min(0), tame.max(0)))
    return np.maximum(np.sqrt(variances(tame)), (highest - lowest) / 4)


def _listed(columns: Sequence[int] | np.ndarray, names: Names) -> str:
    shown = ", ".join(str(j) if names is None else repr(str(names[j])) for j in columns[:3])
    more = f" and {len(columns) - 3} more" if len(columns) > 3 else ""
    return f"column{'s' * (len(columns) > 1)} {shown}{more}"
