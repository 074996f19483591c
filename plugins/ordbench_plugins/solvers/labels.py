"""Class labels, their order and their weights."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

_MOST_FRACTIONAL_CLASSES = 32
_ENCODED_ADVICE = (
    " scikit-learn's ensembles number the labels alphabetically, and so does cross_val_predict "
    "when asked for probabilities or scores. Give them ranks, pandas.Categorical(y, classes).codes,"
    " and leave out classes=. The columns are then in the order of the scale."
)


def declared_classes(y: Any, classes: Sequence[Any] | None) -> Sequence[Any] | None:
    """The `classes` parameter, else the order that an ordered Categorical carries."""
    dtype = y.dtypes.iloc[0] if isinstance(y, pd.DataFrame) else getattr(y, "dtype", None)
    if classes is None and isinstance(dtype, pd.CategoricalDtype) and dtype.ordered:
        return list(dtype.categories)
    return classes


def encode_labels(
    y: np.ndarray, weight: np.ndarray, classes: Sequence[Any] | None, *, ordered: bool = True
) -> tuple[np.ndarray, np.ndarray]:
    """Return the classes, lowest first, and each row's rank. Rows of weight zero do not count."""
    labels = np.unique(y)
    label_of_row = labels.searchsorted(y)
    counted = np.bincount(label_of_row, weight) > 0
    present = labels[counted]
    if len(present) < 2:
        raise ValueError(f"y has only one class, {present.tolist()[0]!r}; at least two are needed.")
    scale = _infer_classes(present, ordered) if classes is None else np.asarray(classes)
    rank_of = {label: rank for rank, label in enumerate(scale.tolist())}
    if len(rank_of) < len(scale):
        raise ValueError(f"classes={scale.tolist()} names a class twice.")
    if unknown := [label for label in present.tolist() if label not in rank_of]:
        message = f"y has labels {unknown[:5]} that are not in classes={scale.tolist()}."
        encoded = present.dtype.kind == "i" and present[0] >= 0 and present[-1] < len(scale)
        raise ValueError(message + _ENCODED_ADVICE * bool(encoded))
    ranks = np.array([rank_of.get(label, 0) for label in labels.tolist()], dtype=np.int32)
    return scale, ranks[label_of_row]


def _infer_classes(present: np.ndarray, ordered: bool) -> np.ndarray:
    if present.dtype == object and not any(isinstance(label, str) for label in present):
        present = np.array(present.tolist())
    if ordered and present.dtype.kind in "OSU":
        raise ValueError(
            f"The labels {present[:5].tolist()} are text, so their order is unknown. Give it, "
            "lowest first, as classes=[...], or pass y as an ordered pandas Categorical."
        )
    if present.dtype.kind == "f" and len(present) > _MOST_FRACTIONAL_CLASSES and any(present % 1):
        raise ValueError(
            f"Unknown label type: y looks continuous, with {len(present)} distinct values. "
            "Bin it, or list them as classes=[...] if they are classes."
        )
    return present


def weigh_classes(
    weight: np.ndarray,
    ranks: np.ndarray,
    classes: np.ndarray,
    class_weight: Mapping[Any, float] | str | None,
) -> np.ndarray:
    """Row weights times class weights. "balanced" gives each class present the same total."""
    if class_weight is None:
        return weight
    totals = np.bincount(ranks, weight, len(classes))
    if isinstance(class_weight, str):
        share = totals.sum() / np.count_nonzero(totals)
        factors = np.divide(share, totals, out=np.zeros_like(totals), where=totals > 0)
    else:
        labels = classes.tolist()
        if unknown := [label for label in class_weight if label not in labels]:
            raise ValueError(f"class_weight names {unknown}, which are not among {labels}.")
        factors = np.array([class_weight.get(label, 1.0) for label in labels], dtype=np.float64)
        if not np.all(np.isfinite(factors) & (factors >= 0)):
            raise ValueError("class_weight must be finite and not negative.")
        if np.count_nonzero(factors * totals) < 2:
            raise ValueError("class_weight must leave at least two classes with weight.")
    return weight * factors[ranks]
